//! What a reader makes of damaged files, and the scrub that looks for them.

use std::fs;
use std::time::{Duration, Instant};

use klmcp_datadir::{DocId, Tier};
use klmcp_query_router::{Archive, Scrubber};
use klmcp_testkit::tiers::{files, flip, patches, section, with_removal};
use klmcp_testkit::{TestArchive, mail};

/// Lets a minute pass for `scrubber`, on the clock `now`.
fn scrub(scrubber: &mut Scrubber<'_>, now: &mut Instant) {
    let end = *now + Duration::from_secs(60);
    while *now < end {
        *now += scrubber.turn(*now).wait;
    }
}

#[test]
fn the_scrub_finds_damage_to_a_page_that_was_sound_when_read_and_sees_it_restored() {
    let archive = with_removal();
    let reader = Archive::new(archive.dir.root());
    let (mut scrubber, mut now) = (Scrubber::new(&reader, 1 << 20), Instant::now());
    scrub(&mut scrubber, &mut now);
    assert_eq!(reader.scrub_report().unchecked_files, Some(0));
    let row = || reader.snapshot().map(|it| it.metadata().row(klmcp_datadir::DocId(0)).unwrap());
    let before = row().unwrap();

    let path = &files(&archive, Tier::Metadata, "meta")[0];
    let sound = fs::read(path).unwrap();
    flip(path, section(path, "record").start);
    scrub(&mut scrubber, &mut now);
    assert!(row().unwrap_err().to_string().contains(path.to_str().unwrap()));

    // The generation is the same, and the open file is still the damaged one.
    fs::remove_file(path).unwrap();
    fs::write(path, sound).unwrap();
    scrub(&mut scrubber, &mut now);
    assert_eq!(row().unwrap(), before);
}

#[test]
fn a_replaced_generation_is_let_go_without_a_request_also_with_the_scrub_off() {
    let archive = TestArchive::of(&patches(0..2));
    let reader = Archive::new(archive.dir.root());
    let (mut scrubber, mut now) = (Scrubber::new(&reader, 0), Instant::now());
    let held = std::sync::Arc::downgrade(&reader.snapshot().unwrap());
    scrub(&mut scrubber, &mut now);
    assert_eq!((held.strong_count(), reader.scrub_report().unchecked_files), (1, None));
    archive.add("dev", &[mail("new")]);
    scrub(&mut scrubber, &mut now);
    assert_eq!(held.strong_count(), 0);
}

#[test]
fn no_flipped_bit_in_files_without_checksums_shows_hidden_mail() {
    let archive = TestArchive::fixture("format-1");
    // Every mail that it shows when it is opened anew.
    let shown = || -> Option<Vec<Vec<u8>>> {
        let snapshot = Archive::new(archive.dir.root()).snapshot().ok()?;
        snapshot.metadata().live().iter().map(|id| snapshot.raw(DocId(id)).ok()).collect()
    };
    let sound = shown().unwrap();
    let hiding = [
        (Tier::Metadata, "meta", &["tombstones", "record"][..]),
        (Tier::Store, "mail", &["copies", "blocks", "first"]),
        (Tier::Store, "redactions", &["blobs"]),
    ];
    for (tier, extension, names) in hiding {
        for path in files(&archive, tier, extension) {
            let length = fs::metadata(&path).unwrap().len() as usize;
            let in_sections =
                names.iter().flat_map(|name| section(&path, name).step_by(4).take(22));
            let frame = (0..16).chain((length - 200.min(length)..length).step_by(9));
            for at in in_sections.chain(frame).collect::<Vec<_>>() {
                flip(&path, at);
                assert!(shown().is_none_or(|found| found == sound), "{path:?}, byte {at}");
                flip(&path, at);
            }
        }
    }
}
