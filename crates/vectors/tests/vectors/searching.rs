//! The scan, against plain arithmetic.

use klmcp_vectors::{Bag, Code, DocId, Error, Index, RoaringBitmap, SegmentWriter, Vector};

use crate::{TOPICS, sample, trained, words};

#[test]
fn the_nearest_are_those_of_all_allowed_ids_however_they_are_split_and_merged() {
    let (model, folder) = trained(sample());
    let mut random = fastrand::Rng::with_seed(1);
    let mut mixture = || {
        let text: Vec<String> = (0..3).map(|_| words("cause", random.usize(..TOPICS))).collect();
        model.vector(&Bag::of(&text.join(" "))).unwrap()
    };
    let (sought, vectors): (Vector, Vec<Vector>) =
        (mixture(), (0..700).map(|_| mixture()).collect());
    // The second segment is longer than one thread's share.
    let paths = [0..100, 100..40_000].map(|ids| {
        let path = folder.path().join(ids.start.to_string());
        let mut writer = SegmentWriter::create(&path, DocId(ids.start)).unwrap();
        ids.for_each(|id| writer.push(&vectors[id as usize % 700].code()).unwrap());
        writer.finish().unwrap();
        path
    });
    let index = Index::open(&paths).unwrap();
    let within: RoaringBitmap = (0..41_000).filter(|id| id % 3 > 0).collect();
    let mut all: Vec<(DocId, f32)> =
        within.iter().map(DocId).zip(index.likenesses(&sought, &within).unwrap()).collect();
    for &(doc, cosine) in &all[..500] {
        assert!((cosine - sought.likeness(&vectors[doc.0 as usize % 700])).abs() < 0.07, "{doc:?}");
    }
    all.sort_by(|one, other| other.1.total_cmp(&one.1));
    assert_eq!(index.nearest(&sought, &within, 300, &|| false).unwrap(), all[..300]);

    let merged = folder.path().join("merged");
    index.merge(&merged, &within).unwrap();
    let merged = Index::open(&[merged]).unwrap();
    assert_eq!(
        merged.nearest(&sought, &(0..40_000).collect(), 300, &|| false).unwrap(),
        all[..300]
    );
    assert_eq!(merged.code(DocId(3)).unwrap(), Code::default());
    assert!(matches!(
        Index::open(&[paths[1].clone(), paths[0].clone()]),
        Err(Error::OutOfOrder(_))
    ));
}
