//! When word vectors are trained, and what they keep.

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::files;
use klmcp_testkit::topics::{ENOUGH, causes, mails};
use klmcp_testkit::{TestArchive, mail};
use klmcp_vectors::{Code, DocId, Term};

fn model(archive: &TestArchive) -> Option<Vec<u8>> {
    files(archive, Tier::Vectors, "model").pop().map(|path| std::fs::read(path).unwrap())
}

fn has_vector(archive: &TestArchive, doc: DocId) -> bool {
    archive.snapshot().vectors().unwrap().1.code(doc).unwrap() != Code::default()
}

#[test]
fn a_model_comes_with_enough_mail_serves_new_mail_and_is_renewed_once_outgrown() {
    let archive = TestArchive::of(&mails(0..ENOUGH - 1));
    assert_eq!(model(&archive), None);
    archive.add("dev", &mails(ENOUGH - 1..ENOUGH));
    let first = model(&archive).unwrap();
    archive.writer().reindex().unwrap();
    assert!(model(&archive) == Some(first.clone()), "the seed is fixed");

    for number in ENOUGH..ENOUGH + 6 {
        archive.add("dev", &mails(number..number + 1));
        assert!(has_vector(&archive, archive.doc(&format!("t{number}"))));
    }
    assert!(model(&archive) == Some(first.clone()));
    assert!(files(&archive, Tier::Vectors, "vec").len() <= 3);

    archive.add("dev", &mails(ENOUGH + 6..ENOUGH * 3 / 2));
    assert!(model(&archive).is_some_and(|renewed| renewed != first));
}

#[test]
fn nothing_of_erased_mail_stays_in_the_model_or_among_the_vectors() {
    let secrets = ["a", "b", "c", "d"].map(|name| mail(name).subject(name).text("wombat"));
    let archive = TestArchive::of(&[mails(0..ENOUGH), secrets.to_vec()].concat());
    let knows_it = || archive.snapshot().vectors().unwrap().0.knows(Term::of("wombat")).unwrap();
    assert!(knows_it());

    archive.add("dev", &[mail("late").text(causes(1))]);
    let (late, before) = (archive.doc("late"), model(&archive));
    assert!(has_vector(&archive, late));
    archive.redact("late");
    assert!(!has_vector(&archive, late));
    assert!(model(&archive) == before, "it was not trained on that mail");

    archive.redact("a");
    assert!(!knows_it(), "three mails are too few for a word");
}
