//! A further copy of a mail borrows its body, and outlives whatever happens to the first.

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::{files, flip, store};
use klmcp_testkit::{Draft, Shard, TestArchive, mail, numbered};

/// Text that no compression makes much smaller.
fn large() -> Draft {
    let numbers =
        std::iter::successors(Some(1_u64), |n| Some(n.wrapping_mul(0x5851_f42d_4c95_7f2d) + 1));
    let lines: Vec<String> = numbers.take(4000).map(|n| format!("{:x}", n >> 16)).collect();
    mail("large").text("wombat").text(lines.join("\n"))
}

fn copies() -> [(&'static str, Draft); 3] {
    [
        ("a", large()),
        ("b", large().header("List-Id", "<b.example.org>")),
        ("c", large().relayed_by("c")),
    ]
}

/// Ingests each copy by itself. The first comes with other mail, so that the three segments do not merge.
fn apart(archive: &TestArchive) -> Shard {
    let mut first = archive.shard("a", 0);
    first.add(&numbered(0..120));
    for (list, copy) in copies() {
        if list == "a" {
            first.add(&[copy]);
        } else {
            archive.shard(list, 0).add(&[copy]);
        }
        archive.ingest();
    }
    assert_eq!(sizes(archive).len(), 3);
    first
}

fn sizes(archive: &TestArchive) -> Vec<u64> {
    files(archive, Tier::Store, "mail").iter().map(|path| path.metadata().unwrap().len()).collect()
}

#[track_caller]
fn check_stored(archive: &TestArchive, expected: &[(&str, Draft)]) {
    let store = store(archive);
    let stored = store.copies().flatten().filter(|it| !it.is_erased);
    let stored = stored.map(|it| (it.list, store.reader().read(it.id).unwrap().to_vec()));
    let mut large: Vec<_> = stored.filter(|(_, raw)| raw.len() > 20_000).collect();
    large.sort();
    assert!(large.into_iter().eq(expected.iter().map(|(list, mail)| (*list, mail.bytes()))));
}

#[test]
fn a_further_copy_costs_its_header_and_footer_whenever_it_comes() {
    let (later, together) = (TestArchive::new(), TestArchive::new());
    apart(&later);
    for (list, copy) in copies() {
        together.shard(list, 0).add(&[copy]);
    }
    together.ingest();
    let first = sizes(&later)[0];
    assert!(
        first > 20_000 && sizes(&later)[1..].iter().all(|&size| size < 2000),
        "{:?}",
        sizes(&later)
    );
    check_stored(&later, &copies());
    later.writer().compact().unwrap();
    for archive in [later, together] {
        assert!(
            matches!(sizes(&archive)[..], [size] if size < first + 2000),
            "{:?}",
            sizes(&archive)
        );
        check_stored(&archive, &copies());
        archive.check_with_reindex(&[("wombat l:a l:b l:c", "large")]);
    }
}

#[test]
fn the_other_copies_stay_whole_when_the_first_is_purged() {
    let archive = TestArchive::new();
    apart(&archive).purge_and_say_so(&large());
    assert_eq!(archive.ingest().erased.len(), 1);
    check_stored(&archive, &copies()[1..]);
    archive.check_with_reindex(&[("wombat l:b l:c", "large"), ("wombat l:a", "")]);
}

#[test]
fn a_takedown_leaves_nothing_of_any_copy() {
    let archive = TestArchive::new();
    apart(&archive);
    archive.redact("large");
    assert_eq!(archive.traces("wombat"), [""; 0]);
}

#[test]
fn damage_to_the_first_copy_is_reported_for_all_and_the_next_ingest_restores_them() {
    let archive = TestArchive::new();
    apart(&archive);
    flip(&files(&archive, Tier::Store, "mail")[0], 15_000);
    assert_eq!(archive.writer().reindex_dropping_damage().unwrap().losses.len(), 3);
    archive.check(&[("wombat", "")]);
    archive.ingest();
    archive.check_with_reindex(&[("wombat l:a l:b l:c", "large")]);
}

#[test]
fn a_reindex_of_an_incomplete_backup_drops_nothing_unasked() {
    let archive = TestArchive::new();
    apart(&archive);
    let (first, aside) =
        (files(&archive, Tier::Store, "mail").remove(0), tempfile::tempdir().unwrap());
    std::fs::copy(&first, aside.path().join("first")).unwrap();
    std::fs::remove_file(&first).unwrap();
    std::fs::remove_file(first.parent().unwrap().with_file_name("generation.json")).unwrap();
    let refusal = archive.writer().reindex().unwrap_err().to_string();
    assert!(refusal.contains("an earlier file of the store, which is missing"), "{refusal}");

    std::fs::copy(aside.path().join("first"), &first).unwrap();
    archive.writer().reindex().unwrap();
    check_stored(&archive, &copies());
}

#[test]
fn dropping_a_missing_file_without_an_index_warns_of_its_removals() {
    let archive = TestArchive::new();
    apart(&archive);
    let first = files(&archive, Tier::Store, "mail").remove(0);
    std::fs::remove_file(&first).unwrap();
    std::fs::remove_file(first.parent().unwrap().with_file_name("generation.json")).unwrap();
    let losses = archive.writer().reindex_dropping_damage().unwrap().losses;
    assert!(losses.contains(&klmcp_ingest::Loss::Removals), "{losses:?}");
}
