//! Finds the posting that a commit of somebody's checkout was made from.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashSet;
use klmcp_mail::{FileDiff, Mail, message_id_from_url};
use klmcp_metadata::{CommitRole, Direction, Kind, Lookup};
use klmcp_query_router::{Message, Result, State};
use roaring::RoaringBitmap;

use crate::likeness::{Changes, SAME_PATCH};
use crate::person::is_same_person;
use crate::{Change, Member, Research};

/// So many of the newest patches that share an id or the title with a commit are compared with it.
const MAX_CANDIDATES: usize = 64;
/// So many threads with like lines are tried for a commit that was retitled.
const MAX_ALIKE: usize = 3;

/// The posting behind a commit.
#[derive(Debug)]
#[non_exhaustive]
pub struct Origin {
    /// The patch.
    pub patch: Arc<Message>,
    /// Whether the commit adds and removes the very lines that the patch does.
    pub is_unchanged: bool,
}

impl Research<'_> {
    /// The posting behind the commit `id`, which no tree of the archive needs to have. `commit` is
    /// what `git format-patch` makes of it.
    pub fn origin(&self, id: &str, commit: &Mail) -> Result<Option<Origin>> {
        let known: RoaringBitmap = match self.snapshot.resolve(id, self.budget)? {
            klmcp_graph::Resolved::Posted(patches) => {
                patches.iter().take(1).map(|doc| doc.0).collect()
            }
            _ => RoaringBitmap::new(),
        };
        let patch = match self.messages(&known)?.pop() {
            None if commit.has_patch() => self.likeliest_source(commit)?,
            known => known,
        };
        Ok(patch.map(|patch| Origin { is_unchanged: has_same_changes(commit, &patch.mail), patch }))
    }

    fn likeliest_source(&self, commit: &Mail) -> Result<Option<Arc<Message>>> {
        let lookup = |lookup: Lookup| self.index().lookup(&lookup);
        let mut linked = RoaringBitmap::new();
        for trailer in self.budget.each(&commit.trailers) {
            let id = match &*trailer.name {
                "message-id" => Some(trailer.value.trim_matches(['<', '>']).to_owned()),
                "link" => message_id_from_url(&trailer.value),
                _ => None,
            };
            linked |= id.map(|id| lookup(Lookup::MessageId(id))).transpose()?.unwrap_or_default();
        }
        let title = commit.subject.title_words();
        let mut twins = RoaringBitmap::new();
        for id in commit.patch_ids() {
            twins |= lookup(Lookup::Commit(CommitRole::PatchId, id))?;
        }
        let docs = lookup(Lookup::Title(title.clone()))? | &linked | &twins;
        let docs = self.originals(docs & self.of_kind(Kind::Patch)?)?;
        let paths: HashSet<&str> = commit.files().flat_map(FileDiff::paths).collect();
        let changes = Changes::of([commit], self.budget);
        let applied = self.graph()?.in_state(State::Applied)?;
        // What speaks for a patch, the strongest first; `None` if too little does.
        let merit = |patch: &Arc<Message>| {
            let likeness = changes.likeness(&Changes::of([&patch.mail], self.budget));
            // Renames and binary files change no line.
            let is_same = twins.contains(patch.doc.0)
                || (likeness > 0.0 && has_same_changes(commit, &patch.mail));
            let is_linked = linked.contains(patch.doc.0);
            let is_by_author =
                is_same_person(Member::alone(Arc::clone(patch)).author(), &commit.sender);
            let signs = [
                is_linked,
                is_by_author,
                patch.mail.subject.title_words() == title,
                likeness >= SAME_PATCH,
            ];
            // Code that was ported from another project has like lines, but other paths.
            let has_path =
                patch.mail.files().flat_map(FileDiff::paths).any(|path| paths.contains(path));
            let is_source = patch.mail.is_patch()
                && (has_path || signs[2])
                && (is_same || signs.iter().filter(|&&sign| sign).count() > 1);
            let order = (patch.row.date, Reverse(patch.row.key));
            is_source.then_some((
                is_linked,
                is_same,
                is_by_author,
                applied.contains(patch.doc.0),
                (likeness * 100.0) as u8,
                order,
            ))
        };
        let best = |patches: Vec<Arc<Message>>| {
            let patches =
                self.budget.each(patches).filter_map(|patch| Some((merit(&patch)?, patch)));
            patches.max_by_key(|&(merit, _)| merit).map(|(_, patch)| patch)
        };
        let mut found =
            best(self.messages(&self.first(MAX_CANDIDATES, Direction::Newest, &docs))?);
        if found.is_none() {
            let seen = self.seen_change(&Change::of(commit.clone()), MAX_ALIKE)?;
            found = best(seen.sightings.into_iter().map(|sighting| sighting.message).collect());
        }
        self.budget.check_time().map(|()| found)
    }
}

/// Whether two diffs add and remove the same lines, in whatever order of files.
fn has_same_changes(one: &Mail, other: &Mail) -> bool {
    let [one, other] = [one, other].map(|mail| {
        let lines = mail.diff_lines().map(|(_, line)| line.trim_end());
        let mut changed: Vec<&str> = lines.filter(|line| line.starts_with(['+', '-'])).collect();
        changed.sort_unstable();
        changed
    });
    one == other
}
