//! Decides whether two names and addresses belong to the same person.

use klmcp_graph::Identity;
use klmcp_mail::Person;

/// Whether they are the same person by the rule that states are derived by.
pub fn is_same_person(one: &Person, other: &Person) -> bool {
    Identity::of(one).is(Identity::of(other))
}
