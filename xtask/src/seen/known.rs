//! The ground truth: an archive's traces and which are of the same bug, from a pass over all mail.

use std::collections::{BTreeMap, BTreeSet};

use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_metadata::ThreadId;
use klmcp_query_router::{Budget, Message, Snapshot};
use regex_automata::meta::Regex;

/// A mail has a trace if at least this many of its lines have a frame.
const MIN_FRAMES: usize = 5;
/// A trace starts this many lines above its first frame, and ends at a longer gap between frames.
const MARGIN: usize = 30;
const BATCH: usize = 2000;

pub(super) struct Trace {
    pub(super) id: String,
    pub(super) thread: ThreadId,
    /// Whether the mail is not a patch, cover letter, backport or pull request.
    pub(super) is_report: bool,
    pub(super) text: String,
    /// Its Message-ID, the syzbot ids that it names, and its title if it is a patch.
    names: Vec<String>,
}

#[derive(Default)]
pub(super) struct Known {
    pub(super) traces: Vec<Trace>,
    quoting: BTreeSet<ThreadId>,
    /// For a Message-ID or a syzbot id, the titles of the patches that close, link to or credit it.
    fixes: BTreeMap<String, BTreeSet<String>>,
    /// For each of a trace's `names` and each title of a fix, the indexes of the
    /// traces that have it.
    bugs: BTreeMap<String, Vec<usize>>,
    /// The patches of each title, without backports.
    patches: BTreeMap<String, Vec<(DocId, ThreadId)>>,
}

impl Known {
    pub(super) fn read(snapshot: &Snapshot) -> anyhow::Result<Self> {
        let frame = Regex::new(r"(?-u)\w\+0x[0-9a-f]+/0x[0-9a-f]+")?;
        let syzbot = Regex::new(r"syzbot\+[0-9a-f]{20}")?;
        let mut known = Self::default();
        for ids in Vec::from_iter(snapshot.metadata().live()).chunks(BATCH) {
            for message in snapshot.messages(&ids.iter().collect(), &Budget::unlimited())? {
                known.add(&message, &frame, &syzbot);
            }
        }
        for place in 0..known.traces.len() {
            for bug in known.bugs_of(&known.traces[place]) {
                known.bugs.entry(bug).or_default().push(place);
            }
        }
        Ok(known)
    }

    fn add(&mut self, Message { doc, row, mail, .. }: &Message, frame: &Regex, syzbot: &Regex) {
        let syzbot_ids = |text: &str| -> Vec<String> {
            syzbot.find_iter(text).map(|found| text[found.range()].to_owned()).collect()
        };
        let title = mail.subject.title_words();
        if mail.is_patch() {
            for trailer in &mail.trailers {
                let named: Vec<String> = match trailer.name.as_str() {
                    "reported-by" => syzbot_ids(&trailer.value),
                    "closes" | "link" => {
                        Vec::from_iter(klmcp_mail::message_id_from_url(&trailer.value))
                    }
                    _ => continue,
                };
                for name in named {
                    self.fixes.entry(name).or_default().insert(title.clone());
                }
            }
            if !mail.is_backport() {
                self.patches.entry(title.clone()).or_default().push((*doc, row.thread));
            }
        }
        if frame.find_iter(&mail.text).count() < MIN_FRAMES {
            return;
        }
        let Some(text) = first_trace(mail, frame) else {
            self.quoting.insert(row.thread);
            return;
        };
        let mut names = syzbot_ids(&mail.sender.address);
        if names.is_empty() {
            names = syzbot_ids(&mail.text);
        }
        names.push(mail.message_id.clone());
        names.extend(mail.is_patch().then_some(title));
        self.traces.push(Trace {
            id: mail.message_id.clone(),
            thread: row.thread,
            is_report: !(mail.is_patch()
                || mail.is_cover()
                || mail.is_backport()
                || mail.is_pull()),
            text,
            names,
        });
    }

    /// The other threads with the same bug: in a report if `are_reports`, else in a patch's trace.
    pub(super) fn same_bug(&self, trace: &Trace, are_reports: bool) -> BTreeSet<ThreadId> {
        let places = self.bugs_of(trace).into_iter().flat_map(|bug| &self.bugs[&bug]);
        let others = places.map(|&place| &self.traces[place]);
        let others =
            others.filter(|other| other.is_report == are_reports && other.thread != trace.thread);
        others.map(|other| other.thread).collect()
    }

    pub(super) fn is_fixed(&self, trace: &Trace) -> bool {
        trace.names.iter().any(|name| self.fixes.contains_key(name))
    }

    pub(super) fn only_quoted(&self) -> usize {
        let own: BTreeSet<ThreadId> = self.traces.iter().map(|trace| trace.thread).collect();
        self.quoting.difference(&own).count()
    }

    /// Each patch whose title is also that of a patch in another thread, with those threads.
    pub(super) fn revised(&self) -> Vec<(DocId, BTreeSet<ThreadId>)> {
        let all = self.patches.values().flat_map(|postings| {
            postings.iter().map(move |&(doc, own)| {
                let threads = postings.iter().map(|&(_, thread)| thread);
                (doc, threads.filter(|&thread| thread != own).collect::<BTreeSet<ThreadId>>())
            })
        });
        all.filter(|(_, others)| !others.is_empty()).collect()
    }

    fn bugs_of(&self, trace: &Trace) -> Vec<String> {
        let fixes = trace.names.iter().filter_map(|name| self.fixes.get(name)).flatten();
        trace.names.iter().chain(fixes).cloned().collect()
    }
}

/// The first stretch of unquoted lines that has enough frames, in the body or an attachment.
fn first_trace(mail: &Mail, frame: &Regex) -> Option<String> {
    let lines: Vec<&str> = mail.text.lines().filter(|line| !line.starts_with('>')).collect();
    let frames: Vec<usize> = (0..lines.len()).filter(|&at| frame.is_match(lines[at])).collect();
    let mut stretches = frames.chunk_by(|one, next| next - one <= MARGIN);
    let stretch = stretches.find(|stretch| stretch.len() >= MIN_FRAMES)?;
    Some(lines[stretch.first()?.saturating_sub(MARGIN)..=*stretch.last()?].join("\n"))
}
