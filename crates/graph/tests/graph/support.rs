//! Reads an archive's graph tier in terms of the short names of its mail.

use std::collections::BTreeMap;

use klmcp_datadir::DocId;
use klmcp_graph::{Bug, Evidence, Fix, Label, Revision, Verdict};
use klmcp_mail::stable_hash;
use klmcp_testkit::series::day;
use klmcp_testkit::{Budget, Draft, Snapshot, TestArchive, mail};

pub(crate) const A: &str = "a1a1a1a1a1a1";
pub(crate) const B: &str = "b2b2b2b2b2b2";

pub(crate) fn name(snapshot: &Snapshot, doc: DocId) -> String {
    snapshot.message(doc).unwrap().mail.message_id.trim_end_matches("@example.org").to_owned()
}

pub(crate) fn verdict(archive: &TestArchive, patch: &str) -> Verdict {
    let snapshot = archive.snapshot();
    snapshot.graph(&Budget::unlimited()).unwrap().verdict(archive.doc(patch)).unwrap().expect(patch)
}

/// Checks each patch's state, and the sign and the mail of its best evidence.
#[track_caller]
pub(crate) fn check(archive: &TestArchive, table: &[(&str, &str)]) {
    for (patch, expected) in table {
        let Verdict { state, evidence, .. } = verdict(archive, patch);
        let first = evidence.first();
        let mail = first.and_then(|one| one.mail).map(|doc| name(&archive.snapshot(), doc));
        let facts = [Some(state.name()), first.map(|one| one.sign.name()), mail.as_deref()];
        assert_eq!(facts.into_iter().flatten().collect::<Vec<_>>().join(" "), *expected, "{patch}");
    }
}

/// The leads of the series that the mail `member` is in, oldest first.
pub(crate) fn revisions(archive: &TestArchive, member: &str) -> String {
    let snapshot = archive.snapshot();
    let graph = snapshot.graph(&Budget::unlimited()).unwrap();
    let lead = graph.place(archive.doc(member)).unwrap().expect(member).revision;
    let leads = graph.series(graph.revision(lead).unwrap().unwrap().series).unwrap();
    leads.into_iter().map(|doc| name(&snapshot, doc)).collect::<Vec<_>>().join(" ")
}

/// Lines of code that are long enough to be recognised, each with `marker`.
pub(crate) fn code(marker: char, words: &str) -> Vec<String> {
    words.split_whitespace().map(|word| format!("{marker}\tlark_call_the_step({word});")).collect()
}

/// A signed patch to `fs/lark/x.c` that has the `context`, and adds the lines `added`.
pub(crate) fn change(name: &str, days: i64, subject: &str, context: &str, added: &str) -> Draft {
    let draft = mail(name).at(day(days)).subject(subject);
    let draft = draft.text("Why.\n\nSigned-off-by: Ada Voss <ada@example.org>");
    with_diff(draft, context, added)
}

/// Adds such a diff. Its blobs are those of a file that has only these lines.
pub(crate) fn with_diff(draft: Draft, context: &str, added: &str) -> Draft {
    let draft = draft.diff("fs/lark/x.c", &[code(' ', context), code('+', added)].concat());
    draft.blobs(stable_hash(context), stable_hash(format!("{context} {added}")))
}

/// All that the tier says of each message, without ids, which depend on the order of ingest.
pub(crate) fn dump(archive: &TestArchive) -> BTreeMap<String, String> {
    let snapshot = archive.snapshot();
    let (graph, index) = (snapshot.graph(&Budget::unlimited()).unwrap(), snapshot.metadata());
    let names: BTreeMap<DocId, String> =
        index.live().iter().map(|id| (DocId(id), name(&snapshot, DocId(id)))).collect();
    let of = |doc: DocId| &names[&doc];
    let all = |docs: &[DocId]| docs.iter().map(|&doc| of(doc)).collect::<Vec<_>>();
    let evidence = |list: &[Evidence]| {
        let one = |it: &Evidence| {
            format!("{:?}", (it.sign, it.mail.map(of), &it.commit, &it.tree, &it.quote))
        };
        list.iter().map(one).collect::<Vec<_>>()
    };
    let verdict = |it: Verdict| {
        let follow_ups = graph.follow_ups(&it.commits, Some(&it), index).unwrap();
        let follow_ups: Vec<_> = follow_ups.into_iter().map(|(doc, how)| (of(doc), how)).collect();
        let lists = (evidence(&it.evidence), evidence(&it.history), all(&it.reviews), follow_ups);
        (it.state, it.confidence, it.commits.clone(), it.applied_instead.map(of), lists)
    };
    let revision = |it: Revision| {
        let members: Vec<_> =
            it.members().map(|one| (of(one.doc), one.index, all(&one.replies))).collect();
        let links =
            (it.amends.map(of), it.revises.map(of), it.link.map(|(link, to)| (link, of(to))));
        (members, it.version, it.total, links, all(&graph.series(it.series).unwrap()))
    };
    let bug = |it: Bug| {
        let fix = |it: &Fix| {
            let mails = [it.mail, it.patch, it.commit_from].map(|doc| doc.map(of));
            format!("{:?}", (it.sign, it.confidence, mails, &it.commit, &it.title, it.is_applied))
        };
        let fixes: Vec<String> = it.fixes.iter().map(fix).collect();
        let culprits: Vec<_> =
            it.culprits.iter().map(|it| (it.commit.clone(), of(it.mail))).collect();
        let mails = [it.closing.map(|closing| closing.mail), it.reproducer].map(|doc| doc.map(of));
        (it.state, it.confidence, it.reporter, all(&it.other_reports), fixes, culprits, mails)
    };
    let describe = |doc: DocId| {
        let place = graph.place(doc).unwrap().map(|it| (of(it.revision), of(it.member)));
        let listed = klmcp_graph::State::ALL
            .iter()
            .filter(|&&it| graph.in_state(it).unwrap().contains(doc.0));
        let stored =
            (graph.verdict(doc).unwrap().map(verdict), graph.revision(doc).unwrap().map(revision));
        let report = (graph.report_of(doc).unwrap().map(of), graph.bug(doc).unwrap().map(bug));
        let labels = graph.labels(doc).unwrap();
        format!("{place:?} {:?} {stored:?} {report:?} {labels:?}", listed.collect::<Vec<_>>())
    };
    for &state in klmcp_graph::State::ALL {
        assert!(graph.in_state(state).unwrap().is_subset(index.live()));
    }
    let reports = graph.labelled(&Label::Report).unwrap();
    assert!(
        reports
            .iter()
            .eq(index.live().iter().filter(|&id| graph.bug(DocId(id)).unwrap().is_some()))
    );
    names.iter().map(|(&doc, name)| (name.clone(), describe(doc))).collect()
}
