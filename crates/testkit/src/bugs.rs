//! Builders of bug reports, backports and the announcements of CVEs.

use crate::series::day;
use crate::{Draft, mail};

/// The id of the bug that [`syzbot`] reports.
pub const EXTID: &str = "0123456789abcdef0123";

/// The address of syzbot for the bug `extid`.
pub fn syzbot_address(extid: &str) -> String {
    format!("syzbot+{extid}@syzkaller.appspotmail.com")
}

/// A report of the bug `extid`, with the footer that shows each command.
pub fn syzbot(name: &str, extid: &str, title: &str, fields: &str) -> Draft {
    let address = syzbot_address(extid);
    let draft = mail(name).at(day(0)).from(&format!("syzbot <{address}>"));
    draft.subject(&format!("[syzbot] [lark?] {title}")).text(format!(
        "syzbot found the following issue on:\n\nHEAD commit:    0a0a0a0a0a0a Merge tag\n{fields}\n\n\
         Reported-by: {address}\n\nTo close it, reply with:\n#syz fix: exact-commit-title\n\n\
         To have syzbot run the reproducer, reply with:\n#syz test: git://repo/address.git\n\n\
         #syz dup: exact-subject-of-another-report\n\n#syz invalid"
    ))
}

/// A stable maintainer's last review of the commit `id` for `branch`.
pub fn backport(name: &str, branch: &str, title: &str, id: &str) -> Draft {
    let draft = mail(name).at(day(200)).subject(&format!("[PATCH {branch} 3/90] {title}"));
    draft.text(format!("commit {id} upstream.")).diff("fs/lark/stable.c", &[format!("+{name}();")])
}

/// The announcement of `cve`. Each of `ranges` is a version and a commit that brought it in, and a
/// version and a commit that fix it.
pub fn announcement(cve: &str, title: &str, ranges: &[[&str; 4]]) -> Draft {
    // The team leaves out a branch on which no release had the fault.
    let lines = ranges.iter().filter(|[first, _, last, _]| first != last).map(|[first, bad, last, fix]| {
        format!("\tIssue introduced in {first} with commit {bad} and fixed in {last} with commit {fix}\n")
    });
    let links = ranges.iter().map(|[.., fix]| format!("\thttps://git.kernel.org/stable/c/{fix}\n"));
    let text: String = lines.chain(["\nThe fixes:\n".to_owned()]).chain(links).collect();
    mail(cve).at(day(300)).subject(&format!("{cve}: {title}")).text(text)
}

/// The rejection of `cve`, sent `days` after its [`announcement`].
pub fn rejection(cve: &str, title: &str, days: i64) -> Draft {
    let draft = mail(&format!("no-{cve}"))
        .at(day(300 + days))
        .subject(&format!("REJECTED: {cve}: {title}"));
    draft.text(format!("{cve} has now been rejected."))
}
