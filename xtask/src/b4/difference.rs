//! The differences between our view of a series and b4's.

use super::series::Patch;

pub(super) struct Difference {
    pub(super) kind: &'static str,
    pub(super) what: String,
}

impl Difference {
    pub(super) fn all(ours: &[Patch], theirs: &[Patch]) -> Vec<Self> {
        let mut all = Self::only(ours, theirs, "patch only ours", "trailer only ours");
        all.extend(Self::only(theirs, ours, "patch only theirs", "trailer only theirs"));
        if all.is_empty() && ours != theirs {
            all.push(Self { kind: "order of patches", what: String::new() });
        }
        all
    }

    /// What `one` has and `other` lacks.
    fn only(
        one: &[Patch],
        other: &[Patch],
        patch: &'static str,
        trailer: &'static str,
    ) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for Patch { message_id, trailers } in one {
            match other.iter().find(|twin| twin.message_id == *message_id) {
                None => found.push(Self { kind: patch, what: message_id.clone() }),
                Some(twin) => {
                    found.extend(trailers.difference(&twin.trailers).map(|line| Self {
                        kind: trailer,
                        what: format!("{line} on {message_id}"),
                    }))
                }
            }
        }
        found
    }
}

#[test]
fn every_kind_of_difference_is_seen_and_none_between_equals() {
    let kinds = |ours: &[(&str, &str)], theirs: &[(&str, &str)]| {
        let patch = |&(id, trailer): &(&str, &str)| Patch {
            message_id: id.into(),
            trailers: [trailer.into()].into(),
        };
        let [ours, theirs] = [ours, theirs].map(|side| side.iter().map(patch).collect::<Vec<_>>());
        Difference::all(&ours, &theirs).iter().map(|one| one.kind).collect::<Vec<_>>()
    };
    let (a, b) = (("a", "x"), ("b", "x"));
    assert!(kinds(&[a, b], &[a, b]).is_empty());
    assert_eq!(kinds(&[a, b], &[b, a]), ["order of patches"]);
    assert_eq!(kinds(&[a], &[b]), ["patch only ours", "patch only theirs"]);
    assert_eq!(kinds(&[a], &[("a", "y")]), ["trailer only ours", "trailer only theirs"]);
}
