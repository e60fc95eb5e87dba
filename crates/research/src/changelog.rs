//! Finds what a sender says has changed between revisions.

use klmcp_graph::{version_named, words_of};
use klmcp_mail::Mail;

/// The section of the mail's changelog for `version`, or the whole changelog if there is none.
pub(crate) fn find(mail: &Mail, version: u32) -> Option<&str> {
    mail.own_runs().find_map(|(_, run)| {
        let lines = run
            .split_inclusive('\n')
            .scan(0, |offset, line| Some((std::mem::replace(offset, *offset + line.len()), line)));
        let mut lines = lines.skip_while(|(_, line)| heading(line).is_none());
        let first: (usize, &str) = lines.next()?;
        let log: Vec<(usize, &str)> =
            std::iter::once(first).chain(lines.take_while(|(_, line)| !ends_log(line))).collect();

        let own = log.iter().position(|(_, line)| heading(line) == Some(Some(version)));
        let section: &[(usize, &str)] = match own {
            Some(start) => {
                let rest = log[start + 1..]
                    .iter()
                    .take_while(|(_, line)| heading(line).flatten().is_none());
                &log[start..=start + rest.count()]
            }
            None => &log,
        };
        let (&(start, _), &(last, line)) = section.first().zip(section.last())?;
        Some(run[start..last + line.len()].trim())
    })
}

/// `Some` if `line` heads a changelog or a section of one, with the version that it introduces.
fn heading(line: &str) -> Option<Option<u32>> {
    const LEADS: [&str; 12] = [
        "changes",
        "change",
        "changed",
        "changelog",
        "changelogs",
        "log",
        "history",
        "in",
        "since",
        "from",
        "to",
        "vs",
    ];
    let line = line.to_lowercase();
    let (head, has_colon): (&str, bool) =
        line.split_once(':').map_or((&line, false), |(head, _)| (head, true));
    let words: Vec<&str> = words_of(head).filter(|word| !["rfc", "patch"].contains(word)).collect();
    let versions: Vec<u32> = words.iter().filter_map(|word| version_named(word)).collect();
    let is_heading = words.iter().all(|word| LEADS.contains(word) || version_named(word).is_some())
        && (!versions.is_empty() || words.iter().any(|word| word.starts_with("change") || *word == "history"))
        // The end of a wrapped sentence is not a heading.
        && (has_colon || !head.trim_end().ends_with(['.', ',']));
    let is_since =
        versions.len() == 1 && words.iter().any(|word| ["since", "from", "vs"].contains(word));
    is_heading.then(|| versions.iter().max().map(|latest| latest.saturating_add(is_since.into())))
}

/// Whether `line` ends a changelog: a shortlog, a diffstat, `---` or a sign-off.
fn ends_log(line: &str) -> bool {
    let line = line.trim_end();
    let is_diffstat = line.starts_with(' ')
        && line.split_once(" | ").is_some_and(|(path, _)| !path.trim().contains(' '));
    let is_shortlog = line
        .strip_suffix("):")
        .and_then(|rest| rest.rsplit_once(" ("))
        .is_some_and(|(_, count)| count.parse::<u32>().is_ok());
    is_diffstat || is_shortlog || line == "---" || line.starts_with("Signed-off-by:")
}

#[cfg(test)]
mod tests {
    fn find(body: &str, version: u32) -> Option<String> {
        super::find(&klmcp_mail::Mail::parse(format!("Subject: x\n\n{body}").as_bytes()), version)
            .map(str::to_owned)
    }

    #[test]
    fn the_section_of_the_version_is_found_in_any_style_and_order() {
        let cases = [
            (
                "Intro.\n\nChanges in v3:\n- c\n- Link to v2: x\n\nChanges in v2:\n- b\n",
                "Changes in v3:\n- c\n- Link to v2: x",
            ),
            ("---\nv2: b\nv3: c\n    more\n\n fs/a.c | 2 +-\n", "v3: c\n    more"),
            ("Changelog:\nv2 -> v3\n * c\nv1->v2\n * b\n", "v2 -> v3\n * c"),
            ("Since v2:\n- c\n\nAda Voss (2):\n  one\n", "Since v2:\n- c"),
            ("History:\n- reworded\n---\nrest\n", "History:\n- reworded"),
        ];
        for (body, section) in cases {
            assert_eq!(find(body, 3).as_deref(), Some(section));
        }
        assert_eq!(find("It broke in\nv6.1 and is as in\nv2.\n", 3), None);
    }
}
