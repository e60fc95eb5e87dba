//! What robots said about a patch, as one finding for each mail.

use klmcp_graph::Intent;
use klmcp_mail::{Mail, Weight};
use klmcp_query_router::{Message, Result};

use crate::trim::own_passages;
use crate::{Member, Posting, Research, gist};

/// How compilers and checkers mark a diagnostic, the gravest first.
const DIAGNOSTICS: [&str; 9] = [
    "error:",
    "ERROR:",
    "undefined reference",
    "undefined symbol",
    "BUG:",
    "warning:",
    "warn:",
    "WARNING:",
    "sparse:",
];

/// One mail of a robot or an AI reviewer.
#[derive(Debug)]
#[non_exhaustive]
pub struct Check<'a> {
    /// The revision that it is about.
    pub posting: &'a Posting,
    /// The cover or the patch that it is about.
    pub member: &'a Member,
    /// The mail.
    pub reply: &'a Message,
    /// Whether it reports an error or a warning.
    pub is_failure: bool,
    /// The lines that say what it found.
    pub finding: Vec<&'a str>,
}

impl Research<'_> {
    pub(super) fn checks<'s>(
        &self,
        posting: &'s Posting,
        member: &'s Member,
    ) -> Result<Vec<Check<'s>>> {
        let mut checks = Vec::new();
        for reply in &member.replies {
            let intent = self.graph()?.head(reply.doc)?.intent;
            if matches!(intent, Intent::Failure | Intent::Report) {
                let is_failure = intent == Intent::Failure;
                let finding = finding(&reply.mail, is_failure);
                checks.push(Check { posting, member, reply, is_failure, finding });
            }
        }
        Ok(checks)
    }
}

fn finding(mail: &Mail, is_failure: bool) -> Vec<&str> {
    const MAX_ITEMS: usize = 12;
    let lines = || mail.prose_runs().flat_map(|(_, run)| run.lines()).map(str::trim);
    if is_failure {
        // The kernel test robot marks what is new with `>>`, and the first such line is the error.
        let log = mail.text.split_once("(new ones prefixed by >>)").map_or("", |(_, log)| log);
        let marked = log.lines().find_map(|line| line.strip_prefix(">> "));
        let diagnostic =
            || DIAGNOSTICS.iter().find_map(|mark| lines().find(|line| line.contains(mark)));
        // Others give their log under a heading.
        let is_heading = |line: &&str| {
            line.ends_with(':') && (line.contains("errors") || line.contains("warnings"))
        };
        let logged = || {
            lines()
                .skip_while(|line| !is_heading(line))
                .find(|it| !it.is_empty() && !is_heading(it))
        };
        return marked
            .or_else(diagnostic)
            .or_else(logged)
            .or_else(|| gist(mail))
            .into_iter()
            .collect();
    }
    // An AI reviewer lists its findings as `- [High] ...`, or else puts each below a quote.
    let listed: Vec<&str> =
        lines().filter(|line| line.starts_with("- [")).take(MAX_ITEMS).collect();
    if !listed.is_empty() {
        return listed;
    }
    let below_quote = own_passages(mail).filter(|passage| passage.quote().next().is_some());
    let mut remarks = below_quote.filter_map(|passage| passage.saying(mail, Weight::Substance));
    let first = remarks.next().and_then(|span| mail.text[span].split("\n\n").next());
    first.or_else(|| gist(mail)).into_iter().collect()
}
