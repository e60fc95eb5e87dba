//! The story of a bug, as `lore_bug` shows it.

use klmcp_research::{Relation, Story};
use schemars::JsonSchema;
use serde::Serialize;

use super::entries::{Branch, Cve, Introduced, Report, Said};
use crate::ToolError;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{Dated, FixEntry, write_list, write_section};
use crate::room::starts_first;
use crate::text::MailText;
use crate::tools::status::Item;

/// The room for the start of each list on the first page.
const START_BYTES: usize = 2400;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    pub state: &'static str,
    /// How sure the state is: high or medium.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<&'static str>,
    /// The fix in mainline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub reports: Vec<Report>,
    /// The surest first.
    pub fixes: Vec<FixEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_by: Option<Said>,
    pub introduced_by: Vec<Introduced>,
    pub fixed_in: Vec<Branch>,
    /// Branches that the fix failed on, or was only proposed for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_in: Vec<Branch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<Report>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub duplicates: Vec<Report>,
    /// The mail that has or links one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<Dated>,
    pub cves: Vec<Cve>,
    /// Fixes of the fix. `kind` is set for a revert.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_fixes: Vec<Item>,
    /// CVEs that the fix has brought in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub caused_cves: Vec<Cve>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Report(Report),
    Fix(FixEntry),
    Cve(Cve),
    FixedIn(Branch),
    NotIn(Branch),
    Introduced(Introduced),
    Caused(Cve),
    Later(Item),
    Duplicate(Report),
}

impl Output {
    pub(super) fn new(
        call: &Call<'_>,
        story: &Story,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let said = |(mail, quote): &(std::sync::Arc<_>, String)| Said {
            report: Report::new(mail, None, None),
            quote: MailText::field(quote),
        };
        let mut output = Self {
            state: story.state.name(),
            confidence: story.confidence.map(|confidence| confidence.name()),
            commit: story.commit().map(str::to_owned),
            closed_by: story.closing.as_ref().map(said),
            duplicate_of: story
                .duplicate_of
                .as_ref()
                .map(|(it, state)| Report::new(it, None, Some(*state))),
            reproducer: story.reproducer.as_deref().map(Dated::new),
            ..Self::default()
        };
        let later = story.later.iter().map(|one| Item {
            kind: (one.relation == Relation::Revert).then(|| "revert".to_owned()),
            ..Item::follow_up(one)
        });
        let lists: [Vec<Entry>; 9] = [
            story
                .reports
                .iter()
                .map(|(it, by)| Entry::Report(Report::new(it, Some(*by), None)))
                .collect(),
            story.fixes.iter().map(FixEntry::new).map(Entry::Fix).collect(),
            story.cves.iter().map(Cve::new).map(Entry::Cve).collect(),
            story.fixed_in.iter().map(Branch::new).map(Entry::FixedIn).collect(),
            story.not_in.iter().map(Branch::new).map(Entry::NotIn).collect(),
            story.introduced_by.iter().map(Introduced::new).map(Entry::Introduced).collect(),
            story.caused.iter().map(Cve::new).map(Entry::Caused).collect(),
            later.map(Entry::Later).collect(),
            story
                .duplicates
                .iter()
                .map(|it| Entry::Duplicate(Report::new(it, None, None)))
                .collect(),
        ];
        let entries = starts_first(lists.map(|list| (list, START_BYTES)));
        for entry in call.page_of_lists(entries, &output, common)? {
            match entry {
                Entry::Report(one) => output.reports.push(one),
                Entry::Fix(one) => output.fixes.push(one),
                Entry::Cve(one) => output.cves.push(one),
                Entry::FixedIn(one) => output.fixed_in.push(one),
                Entry::NotIn(one) => output.not_in.push(one),
                Entry::Introduced(one) => output.introduced_by.push(one),
                Entry::Caused(one) => output.caused_cves.push(one),
                Entry::Later(one) => output.later_fixes.push(one),
                Entry::Duplicate(one) => output.duplicates.push(one),
            }
        }
        Ok(output)
    }

    pub(super) fn text(&self) -> Body {
        let mut out = Body::default();
        out.push("state: ").mark(Tone::of_state(self.state), self.state);
        out.extend(self.confidence.map(|how| format!(" (confidence: {how})")));
        out.push('\n');
        write_list("commit", &self.commit, &mut out);
        write_section("CVEs", &self.cves, Cve::write, &mut out);
        write_section("reports", &self.reports, Report::write, &mut out);
        let dated = |mail: &Dated, out: &mut Body| _ = mail.write(out.push("  ")).push('\n');
        write_section("reproducer", self.reproducer.as_slice(), dated, &mut out);
        write_section("introduced by", &self.introduced_by, Introduced::write, &mut out);
        write_section("fixes", &self.fixes, FixEntry::write, &mut out);
        let said = |said: &Said, out: &mut Body| {
            said.report.write(out);
            out.quote("    ", &said.quote);
        };
        write_section("last word", self.closed_by.as_slice(), said, &mut out);
        write_section("duplicate of", self.duplicate_of.as_slice(), Report::write, &mut out);
        write_section("duplicates", &self.duplicates, Report::write, &mut out);
        write_section("fixed in", &self.fixed_in, Branch::write, &mut out);
        write_section("not known to be fixed in", &self.not_in, Branch::write, &mut out);
        write_section("later fixes", &self.later_fixes, Item::write, &mut out);
        write_section("CVEs that the fix has brought in", &self.caused_cves, Cve::write, &mut out);
        out
    }
}
