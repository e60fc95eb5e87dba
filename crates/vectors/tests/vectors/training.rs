//! What a model learns, and from what.

use klmcp_vectors::{Bag, Term};

use crate::{TOPICS, passages, sample, trained, words};

#[test]
fn words_that_never_stand_in_one_text_are_brought_together_by_their_mails() {
    let (model, _folder) = trained(sample());
    let vector = |kind: &str, topic: usize| model.vector(&Bag::of(&words(kind, topic))).unwrap();
    for topic in 0..TOPICS {
        let likeness = |other: usize| vector("symptom", topic).likeness(&vector("cause", other));
        assert!(
            (0..TOPICS).all(|other| other == topic || likeness(other) + 0.2 < likeness(topic)),
            "{topic}"
        );
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        std::fs::read(pool.install(|| trained(sample())).1.path().join("model")).unwrap()
    });
    assert!(one == three);
}

#[test]
fn a_rare_word_is_not_kept_and_a_text_of_unknown_words_has_no_direction() {
    let mut sample = sample();
    sample.extend((0..3).map(|_| passages("Subject: wombat\n\nwombat")));
    let (model, _folder) = trained(sample);
    assert!(model.knows(Term::of("cause0x")).unwrap() && !model.knows(Term::of("wombat")).unwrap());
    assert!(model.vector(&Bag::of("wombat 内核")).unwrap().is_zero());
    assert!(trained(Vec::new()).0.vector(&Bag::of("any")).unwrap().is_zero());
}

#[test]
fn quotes_trailers_links_and_ids_are_no_words_of_a_mail() {
    let read = passages(
        "Subject: [PATCH] Lark\n\n> quoted\nSee https://example.org/hidden for lark_put in 0123abcd4567.\n\n\
         Reviewed-by: Ada Voss <ada@example.org>\n",
    );
    assert_eq!(read.title, Bag::of("lark"));
    assert_eq!(read.prose, Bag::of("see for lark_put in"));
    assert_eq!(read.prose.weight(Term::of("put")), Some(1.0));
}
