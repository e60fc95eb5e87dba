//! Runs a DFA over several slices ("lanes") of a chunk at once.
//!
//! Each DFA step waits for the previous step's memory load. No match spans lines, so the lanes are
//! independent, and the processor can overlap their loads.

use regex_automata::dfa::Automaton;
use regex_automata::util::primitives::StateID;
use regex_automata::util::start;

const LANES: usize = 4;

/// Whether lanes help, which is when `dfa` must step through every byte. A DFA that can skip ahead,
/// such as to the next line for `^`, is faster on its own.
pub(crate) fn suit(dfa: &impl Automaton) -> bool {
    let is_skipping = |start: StateID| dfa.is_accel_state(walk(dfa, start, b"\0\0").0);
    dfa.get_prefilter().is_none()
        && dfa.start_state(&start::Config::new()).is_ok_and(|start| !is_skipping(start))
}

/// Whether an unanchored `dfa` matches in a line of `text`. `None` if the lines are too few.
pub(crate) fn accept(dfa: &impl Automaton, text: &[u8]) -> Option<bool> {
    let lanes: [&[u8]; LANES] = cut(text)?;
    let shortest = lanes.iter().map(|lane| lane.len()).min()?;
    let mut states: [StateID; LANES] = [dfa.start_state(&start::Config::new()).ok()?; LANES];
    let [a, b, c, d]: [&[u8]; LANES] = lanes;
    for (((&a, &b), &c), &d) in a.iter().zip(b).zip(c).zip(d) {
        // Spelled out, so that the states stay in registers.
        let step = |lane: usize, byte: u8| dfa.next_state(states[lane], byte);
        states = [step(0, a), step(1, b), step(2, c), step(3, d)];
        if states.iter().any(|&state| dfa.is_special_state(state) && dfa.is_match_state(state)) {
            return Some(true);
        }
    }
    Some(states.into_iter().zip(lanes).any(|(state, lane)| {
        let (last, has_matched) = walk(dfa, state, &lane[shortest..]);
        // A DFA reports a match one byte late, so feed it the end of input.
        has_matched || dfa.is_match_state(dfa.next_eoi_state(last))
    }))
}

/// The state after `text` or at the first match, and whether there was one.
fn walk(dfa: &impl Automaton, mut state: StateID, text: &[u8]) -> (StateID, bool) {
    let has_matched = text.iter().any(|&byte| {
        state = dfa.next_state(state, byte);
        dfa.is_match_state(state)
    });
    (state, has_matched)
}

/// Splits `text` at line ends into lanes of about equal length, dropping those newlines.
fn cut(mut text: &[u8]) -> Option<[&[u8]; LANES]> {
    let mut lanes: [&[u8]; LANES] = [&[]; LANES];
    for (number, lane) in lanes[..LANES - 1].iter_mut().enumerate() {
        let share = text.len() / (LANES - number);
        let end = share + memchr::memchr(b'\n', &text[share..])?;
        (*lane, text) = (&text[..end], &text[end + 1..]);
    }
    lanes[LANES - 1] = text;
    Some(lanes)
}
