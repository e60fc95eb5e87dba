//! Links from a posting to other mail, and whether their words call that an earlier revision.

use klmcp_mail::{Mail, message_id_from_url};

use crate::changelog::{version, words};

#[derive(Debug)]
pub(crate) struct Citation {
    pub(crate) id: String,
    /// The versions that the words beside the link name.
    versions: Vec<u32>,
    /// They say `RFC` or `previous`.
    says_earlier: bool,
}

impl Citation {
    /// Whether the link is labelled as one to `version`.
    pub(crate) fn names(&self, version: u32) -> bool {
        self.versions.contains(&version) || (self.versions.is_empty() && self.says_earlier)
    }
}

/// The links to lore in `mail`, but not those to what it builds on.
pub(crate) fn citations(mail: &Mail) -> Vec<Citation> {
    let mut found: Vec<Citation> = Vec::new();
    let mut line_before = "";
    for line in
        mail.own_runs().flat_map(|(_, run)| run.lines()).filter(|line| !line.trim().is_empty())
    {
        let above: &str = std::mem::replace(&mut line_before, line);
        let Some(start) = line.find("http") else { continue };
        let (url, after) = line[start..].split_once(' ').unwrap_or((&line[start..], ""));
        let Some(id) = message_id_from_url(url.trim_end_matches(['.', ',', ')', '>', ']'])) else {
            continue;
        };
        let beside = format!("{} {after}", &line[..start]);
        let is_alone = !beside.contains(char::is_alphanumeric) && !above.contains("http");
        let label: String = if is_alone { above.to_lowercase() } else { beside.to_lowercase() };
        if !["depend", "based on", "top of", "prereq"].iter().any(|sign| label.contains(sign)) {
            let says_earlier =
                words(&label).any(|word| ["rfc", "previous", "prev"].contains(&word));
            found.push(Citation {
                id,
                versions: words(&label).filter_map(version).collect(),
                says_earlier,
            });
        }
    }
    found
}
