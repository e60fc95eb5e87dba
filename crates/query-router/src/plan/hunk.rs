//! `hunk:{...}`: terms that must hold for one and the same hunk of a diff.

use klmcp_mail::{Hunk, Mail, identifiers};
use klmcp_metadata::Lookup;

use super::{Compiled, Predicate};
use crate::error::malformed;
use crate::syntax::{Form, Meaning, Term, Tree};
use crate::{Budget, Result};

/// Refuses the terms that say nothing of a hunk.
pub(super) fn check(tree: &Tree<Term>) -> Result<()> {
    let refuse = |column: usize, what: &str| {
        let fix =
            "put it outside the braces; inside go the `df*:` terms for lines, `dfhh:` and regexes";
        malformed(column, format!("{what} is not about one hunk"), fix)
    };
    match tree {
        Tree::Leaf(term) => match (term.prefix.map(|prefix| prefix.meaning), term.form) {
            (Some(Meaning::Diff(..) | Meaning::Function), _) | (None, Form::Regex { .. }) => Ok(()),
            _ => refuse(term.column, &format!("`{term}`")),
        },
        Tree::And(parts) | Tree::Or(parts) => parts.iter().try_for_each(check),
        Tree::Not(inner) | Tree::Hunk(inner) => check(inner),
        Tree::Thread(_) => refuse(1, "`thread:`"),
    }
}

/// The first hunk of `mail` that `tree` holds for.
pub(crate) fn first_matching_hunk<'m>(
    mail: &'m Mail,
    tree: &Tree<Compiled>,
    budget: &Budget,
) -> Result<Option<&'m Hunk>> {
    let hunks = mail.files().flat_map(|file| &file.hunks);
    let found = budget.each(hunks).find(|hunk| holds(tree, mail, hunk, budget));
    // A pattern that has run out of time matches anything.
    budget.check_time().map(|()| found)
}

fn holds(tree: &Tree<Compiled>, mail: &Mail, hunk: &Hunk, budget: &Budget) -> bool {
    let part_holds = |part: &Tree<Compiled>| holds(part, mail, hunk, budget);
    match tree {
        Tree::Leaf(term) => term.any_of.iter().any(|predicate| match predicate {
            Predicate::Diff(pattern) => (budget.each_cheap(mail.lines_of(hunk)))
                .any(|(_, line)| pattern.find(line.as_bytes()).is_some()),
            Predicate::Found(Lookup::Function(typed), _) => {
                is_in_heading(typed, &mail.text[hunk.heading.clone()])
            }
            // A blob's id is of the whole file.
            _ => false,
        }),
        Tree::And(parts) => parts.iter().all(part_holds),
        Tree::Or(parts) => parts.iter().any(part_holds),
        Tree::Not(inner) => !part_holds(inner),
        Tree::Hunk(inner) | Tree::Thread(inner) => part_holds(inner),
    }
}

/// As [`Lookup::Function`] matches: all names, of which the last may end in a `*`.
fn is_in_heading(typed: &str, heading: &str) -> bool {
    let (typed, heading) = (typed.to_lowercase(), heading.to_lowercase());
    let names: Vec<&str> = identifiers(&typed).collect();
    let is_open = typed.ends_with('*');
    let Some((last, others)) = names.split_last() else {
        return is_open && identifiers(&heading).next().is_some();
    };
    identifiers(&heading).any(|name| name == *last || (is_open && name.starts_with(last)))
        && others.iter().all(|wanted| identifiers(&heading).any(|name| name == *wanted))
}
