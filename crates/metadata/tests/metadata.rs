//! The metadata tier alone: look-ups, and overlays across segments.
#![allow(clippy::unwrap_used)]

use std::path::PathBuf;

use klmcp_datadir::{DocId, RecordId};
use klmcp_mail::Mail;
use klmcp_metadata::{
    CommitRole, Direction, Entry, Index, Kind, Lookup, Measure, Role, SegmentWriter,
};

struct Tier(tempfile::TempDir, Vec<PathBuf>);

impl Tier {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    fn write(&mut self, fill: impl FnOnce(&mut SegmentWriter)) -> Index {
        let mut writer = SegmentWriter::new(Index::open(&self.1).unwrap());
        fill(&mut writer);
        let path = self.0.path().join(self.1.len().to_string());
        writer.finish(&path, &path.with_extension("parquet")).unwrap();
        self.1.push(path);
        Index::open(&self.1).unwrap()
    }
}

/// Mail without a Date header is dated `time`.
fn entry(raw: &str, list: &str, time: u32) -> Entry {
    Entry::new(&Mail::parse(raw.as_bytes()), raw.as_bytes(), list, time)
}

fn add(writer: &mut SegmentWriter, raw: &str, time: u32) {
    let thread = writer.new_thread();
    writer.add(entry(raw, "netdev", time), RecordId(time), thread).unwrap();
}

fn found(index: &Index, lookup: Lookup) -> Vec<u32> {
    index.lookup(&lookup).unwrap().iter().collect()
}

const T: u32 = 1_700_000_000;

#[test]
fn people_paths_and_commits_match_by_whole_parts() {
    let index = Tier::new().write(|writer| {
        add(writer, "Cc: Ada Voss <ada@lark.example.org>, Ivo Brandt <ivo@example.org>\n\nFixes: 0123456789ab (\"x\")\n", T);
        add(writer, "Cc: Ada Brandt <nada@example.org>\n\n--- a/fs/lark/dir.c\n+++ b/fs/lark/dir.c\n@@ -1 +1 @@\n-a\n+b\n", T);
    });
    let people = [
        ("ada brandt", vec![1]),
        ("ada@example.org", vec![]),
        ("lark.example", vec![0]),
        ("bra*", vec![0, 1]),
    ];
    for (typed, docs) in people {
        assert_eq!(found(&index, Lookup::Person(Role::Cc, typed.into())), docs, "{typed}");
    }
    for typed in [
        "dir.c",
        "lark",
        "lark/",
        "/fs/lark/",
        "b/fs/lark/dir.c",
        "fs/*/d?r.c",
        "fs/l*",
        "fs/**/*.c",
    ] {
        assert_eq!(found(&index, Lookup::Path(typed.into())), [1], "{typed}");
    }
    for typed in ["ir.c", "lar", "/lark/", "dir.c/", "fs/*.c"] {
        assert_eq!(found(&index, Lookup::Path(typed.into())), [0; 0], "{typed}");
    }
    for (typed, docs) in
        [("0123456", vec![0]), ("0123456789ABCDEF", vec![0]), ("0123456789ac", vec![])]
    {
        assert_eq!(found(&index, Lookup::Commit(CommitRole::Fixes, typed.into())), docs, "{typed}");
    }
}

#[test]
fn later_segments_amend_earlier_rows() {
    let mut tier = Tier::new();
    let mails = ["a", "b", "c"].map(|id| format!("Message-ID: <{id}@example.org>\n\ntext\n"));
    tier.write(|writer| mails.iter().for_each(|raw| add(writer, raw, T)));
    tier.write(|writer| {
        writer.add_copy(DocId(0), entry(&mails[0], "bpf", T - 9), RecordId(7)).unwrap()
    });
    let index = tier.write(|writer| {
        let [first, second] = [0, 1].map(|id| writer.row(DocId(id)).unwrap().thread);
        writer.merge_threads(first, second).unwrap();
        writer.add_to_cover(DocId(1), &["fs/lark/dir.c".into()]).unwrap();
        writer.remove(DocId(2));
    });

    assert_eq!(found(&index, Lookup::List("netdev".into())), [0, 1]);
    assert_eq!(found(&index, Lookup::List("bpf".into())), [0]);
    assert_eq!(index.copies(DocId(0)).unwrap(), [RecordId(T), RecordId(7)]);
    assert_eq!(index.in_range(Measure::Received, &(0..=T - 1), index.live()).unwrap(), [0].into());
    assert_eq!(index.whole_threads(&[0].into()).unwrap(), [0, 1].into());
    for doc in [0, 1].map(DocId) {
        let row = index.row(doc).unwrap();
        assert_eq!(index.date_and_key(doc).unwrap(), (row.date, row.key));
        assert_eq!(index.thread_of(doc).unwrap(), index.row(DocId(0)).unwrap().thread);
    }
    assert_eq!(
        (found(&index, Lookup::Kind(Kind::Cover)), found(&index, Lookup::Path("dir.c".into()))),
        (vec![1], vec![1])
    );
}

#[test]
fn date_order_and_ranges_equal_a_sort_across_blocks() {
    let mut tier = Tier::new();
    let time = |id: u32| T + id / 3 + id * 7919 % 200;
    let mut index = Index::default();
    for ids in [0..700, 700..1000] {
        index = tier.write(|writer| {
            ids.for_each(|id| add(writer, &format!("Message-ID: <{id}@x>\n\n"), time(id)))
        });
    }
    let docs = (0..1000).filter(|id| id % 5 != 0).collect();
    for direction in [Direction::Newest, Direction::Oldest] {
        let keyed = |id| (direction.key(time(id), index.row(DocId(id)).unwrap().key), DocId(id));
        let mut sorted: Vec<_> = roaring::RoaringBitmap::iter(&docs).map(keyed).collect();
        sorted.sort();
        assert_eq!(index.by_date(&docs, direction, None).collect::<Vec<_>>(), sorted);
        assert_eq!(
            index.by_date(&docs, direction, Some(sorted[300].0)).collect::<Vec<_>>(),
            sorted[301..]
        );
    }
    for range in [T..=T + 310, T + 250..=T + 251, 0..=u32::MAX] {
        let expected = docs.iter().filter(|&id| range.contains(&time(id))).collect();
        assert_eq!(index.in_range(Measure::Date, &range, &docs).unwrap(), expected);
    }
}

#[test]
fn no_flipped_bit_lifts_a_tombstone_or_changes_a_row() {
    let mut tier = Tier::new();
    let mail = |id: u32| format!("Message-ID: <{id}@example.org>\n\n");
    drop(tier.write(|writer| {
        (0..3).for_each(|id| add(writer, &mail(id), T + id));
        writer.add_copy(DocId(0), entry(&mail(0), "bpf", T), RecordId(7)).unwrap();
        writer.remove(DocId(1));
    }));
    let questions: [fn(&Index) -> Option<String>; 7] = [
        |index| Some(format!("{:?}", index.live())),
        |index| Some(format!("{:?}", index.row(DocId(2)).ok()?)),
        |index| Some(format!("{:?}", index.copies(DocId(0)).ok()?)),
        |index| Some(format!("{:?}", index.lookup(&Lookup::List("netdev".into())).ok()?)),
        |index| Some(format!("{:?}", index.whole_threads(&[2].into()).ok()?)),
        |index| Some(format!("{:?}", index.in_range(Measure::Date, &(T..=T), index.live()).ok()?)),
        |index| {
            let order: Vec<_> = index.by_date(index.live(), Direction::Newest, None).collect();
            assert_eq!(order.len(), 2);
            let is_readable = order.iter().all(|&(_, doc)| index.row(doc).is_ok());
            assert_eq!(is_readable, index.damage().is_none());
            is_readable.then(|| format!("{order:?}"))
        },
    ];
    let answers = || questions.map(|ask| ask(&Index::open(&tier.1).ok()?));
    let (sound, expected) = (std::fs::read(&tier.1[0]).unwrap(), answers());
    assert!(expected.iter().all(Option::is_some));
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        std::fs::write(&tier.1[0], bytes).unwrap();
        for (answer, expected) in answers().iter().zip(&expected) {
            assert!(answer.is_none() || answer == expected, "byte {at}: {answer:?}");
        }
    }
}
