//! Tells reports from other mail.

use klmcp_mail::{Mail, Person, Ticket};

use crate::Reporter;
use crate::facts::Facts;
use crate::facts::pattern::Pattern;

/// The words by which a person's subject says that something is wrong.
static TROUBLE: Pattern = Pattern::new(
    r"\b(regress(ions?|ed|es)|bugs?|bisect(ed|ion)?|oops(es)?|crash(es|ed|ing)?|panics?|warn(ings?)?|
    k[acm]sa?n|ubsan|splat|lockdep|null[ -](pointer|ptr)|deref|use[ -]after[ -]free|uaf|out[ -]of[ -]bounds|
    hangs?|hung|stuck|freez(es?|ing)|stalls?|deadlocks?|lock-?ups?|leaks?|corrupt(ed|ion|s)?|overflow|
    protection fault|broken?|breaks|breakage|fail(s|ed|ures?|ing)?|errors?|problems?|issues?|timeouts?|
    (not|no longer|stop(s|ped)) (work|detect|recogni[sz])\w*|n.t work|unable to|slow(er|down))\b",
);
/// Subjects with such words that report nothing.
static OTHER_TOPIC: Pattern = Pattern::new(
    r"\[[^\]]*\b(patch\w*|rfc|pull|announce\w*|topic|lsf|cfp|spam)\b|^\W*(applied|undeliver|delivery|
    returned mail|mail delivery)|regressions( report|/improvements)|\bopen syzbot bugs?\b|
    \bpass(es|ed)? [\w ]*regression test|regression tests? (pass|added)|
    \b(released?|bug ?fix(es)?)\W*$",
);
/// A word of [`TROUBLE`] that names a kind of test.
static KIND_OF_TEST: Pattern = Pattern::new(r"^regression[ -]test");
/// The senders of bounces, and of the summaries of test runs.
static MAILER: Pattern = Pattern::new(r"^(no-?reply|mailer-daemon|postmaster|archive|lkft)@");
static TRACE: Pattern = Pattern::new(r"call trace:|\bRIP: 00");
/// The test robot's mail that is about no single fault.
static ROBOT_DIGEST: Pattern =
    Pattern::new(r"\bBUILD (SUCCESS|REGRESSION|INCOMPLETE)|% improvement");
static REPRODUCER: Pattern = Pattern::new(
    r"(?m)^\W*((syz|c) repro(ducer)?:\s+http|(reproducer|poc|reproduce( \(.*\))?|
    (steps |how )?to reproduce[\w ]{0,24}|reproduction steps)\W*(:|$))|
    \b(attached|following|simple|minimal|small|here.?i?s an?|here.?i?s the) (c )?(reproducer|poc)\b|
    \breproducer (is )?(attached|below)",
);
static REPRODUCER_FILE: Pattern = Pattern::new(r"repro|^poc\b");

/// A person's report that links to more bugs than this is about none of them in particular.
const MAX_TICKETS: usize = 2;

/// Who reports a bug with `mail`, or with the mail whose subject it keeps.
pub(super) fn reporter(mail: &Mail, facts: &Facts) -> Option<Reporter> {
    let subject: &str = &mail.subject.raw;
    if facts.is_pull || facts.is_backport || facts.notice.is_some() || mail.is_cover() {
        return None;
    }
    let is_of_syzbot = mail.subject.has_tag("syzbot") && addressed(mail).is_some();
    match mail.ticket() {
        // syzbot forwards the patches that it is asked to test, and answers them.
        Some(Ticket::Syzbot(_)) if subject.starts_with("Forwarded:") || facts.is_patch => None,
        Some(Ticket::Syzbot(_)) if OTHER_TOPIC.is_in(subject) && facts.is_reply => None,
        Some(Ticket::Syzbot(_)) => Some(Reporter::Syzbot),
        Some(_) => Some(Reporter::Bugzilla),
        None if is_of_syzbot && !facts.is_patch => Some(Reporter::Syzbot),
        None if facts.is_bot && !facts.is_reply => {
            let is_one =
                is_test_robot(&mail.sender) && !facts.is_patch && !ROBOT_DIGEST.is_in(subject);
            is_one.then_some(Reporter::TestRobot)
        }
        None if !is_by_person(mail, facts) => None,
        // A patch that credits the person who forwards a ticket is for some other bug.
        None if passed_on(mail).is_some() => Some(Reporter::Bugzilla),
        None => Some(Reporter::Person),
    }
}

pub(super) fn is_test_robot(person: &Person) -> bool {
    person.address == "lkp@intel.com" || person.name.ends_with(" test robot")
}

fn is_by_person(mail: &Mail, facts: &Facts) -> bool {
    let subject: &str = &mail.subject.raw;
    // The keeper of linux-next often mends a build in the mail that reports it.
    let is_submission =
        facts.is_patch && facts.is_signed && !subject.starts_with("linux-next: build");
    // A reply that answers nothing would be a second report of its bug.
    (mail.parent.is_some() || !facts.is_reply || mail.subject.is_forward())
        && !(facts.is_bot || is_submission || OTHER_TOPIC.is_in(subject))
        && !(MAILER.is_in(&mail.sender.address) || facts.announced_cve().is_some())
        && !subject.contains("CVE-")
        && (TROUBLE.find_all(subject).any(|word| !KIND_OF_TEST.is_in(&subject[word.start..]))
            || (!facts.is_reply && has_trace(mail)))
}

/// The one bug of syzbot that `mail` is sent to.
fn addressed(mail: &Mail) -> Option<Ticket> {
    let people = mail.to.iter().chain(mail.cc.iter());
    let mut all =
        people.filter_map(|person| Ticket::syzbot(person.address.strip_prefix("syzbot+")?));
    let first = all.next()?;
    all.all(|other| other == first).then_some(first)
}

/// The ticket whose mail this forwards or answers, by the `[Bug N]` in its subject. A new report that
/// only cites its ticket that way has none. Quoted lines are read too, as the URL is often in one.
fn passed_on(mail: &Mail) -> Option<Ticket> {
    let (before, rest) = mail.subject.raw.split_once("[Bug ")?;
    let (number, title) = rest.split_once(']')?;
    let is_of_tracker = before.contains("bugzilla") || title.starts_with(" New:");
    let is_passed_on = is_of_tracker || mail.is_reply() || mail.subject.is_forward();
    let wanted: u32 = number.parse().ok().filter(|_| is_passed_on)?;
    Ticket::all_in(&mail.text)
        .find(|ticket| matches!(ticket, Ticket::Bugzilla { number, .. } if *number == wanted))
}

/// The bugs in trackers that `mail` is from, is sent to, or passes on.
pub(super) fn tickets(mail: &Mail, reporter: Option<Reporter>) -> Vec<Ticket> {
    if let Some(own) = mail.ticket().or_else(|| addressed(mail)).or_else(|| passed_on(mail)) {
        return vec![own];
    }
    let is_opening = reporter.is_some() && (!mail.is_reply() || mail.parent.is_none());
    let linked = mail.prose_runs().filter(|_| is_opening).flat_map(|(_, run)| Ticket::all_in(run));
    let mut tickets: Vec<Ticket> = Vec::new();
    for ticket in linked.filter(|ticket| matches!(ticket, Ticket::Bugzilla { .. })) {
        if !tickets.contains(&ticket) {
            tickets.push(ticket);
        }
        if tickets.len() > MAX_TICKETS {
            return Vec::new();
        }
    }
    tickets
}

pub(super) fn has_trace(mail: &Mail) -> bool {
    mail.prose_runs().any(|(_, run)| TRACE.is_in(run))
}

pub(super) fn has_reproducer(mail: &Mail) -> bool {
    mail.own_runs().any(|(_, run)| REPRODUCER.is_in(run))
        || mail.attachments.iter().any(|file| REPRODUCER_FILE.is_in(&file.name))
}
