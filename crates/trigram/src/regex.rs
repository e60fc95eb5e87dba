//! Compiles a regex to a DFA of capped size, and runs it.
//!
//! The DFA is built in full before any text is read, so the cost of a search is known from the
//! length of the text, and threads share it without caches or locks.

use std::ops::Range;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::hybrid;
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::{Anchored, Input, MatchKind, Span};
use regex_syntax::hir::{Hir, HirKind, Repetition};

use crate::pattern::Stop;
use crate::{Error, Result, lanes};

const MAX_NFA_BYTES: usize = 128 << 10;
const MAX_DFA_BYTES: usize = 512 << 10;

/// Building a DFA visits each set of NFA states once per byte class. Capping the sets' total size
/// times the number of classes bounds how long it takes to reject a regex.
const MAX_BUILD_STEPS: usize = 1 << 20;

/// Always allow about a thousand state sets. A regex that names a few identifiers has many byte
/// classes, and a few more milliseconds are better than rejecting it.
const MIN_SET_BYTES: usize = 64 << 10;

/// The longest possible match for which `Scanner::Anchored` is used. Bounds its steps per byte.
const MAX_RETRIED_BYTES: usize = 256;

/// The largest NFA, in states, for which `Scanner::Loose` is used. Bounds its steps per byte.
const MAX_SIMULATED_STATES: usize = 1024;

/// The NFA cannot be interrupted, so it is never run on more bytes than this.
const MAX_SIMULATED_BYTES: usize = 4 << 10;

/// Searches that can take hundreds of steps per byte call `stop` once in this many bytes.
const BYTES_PER_CHECK: usize = 1024;

type Dfa = dense::DFA<Vec<u32>>;

pub(crate) struct Regex {
    scanner: Scanner,
    /// Finds where a match lies, in a line known to hold one. A reverse DFA would be faster, but
    /// doubles the time to compile and may be over the cap where the forward one is not.
    locator: PikeVM,
}

enum Scanner {
    /// One pass over the text.
    Unanchored(Dfa),
    /// One pass in several [`lanes`] at once, for a DFA that cannot skip bytes.
    Lanes(Dfa),
    /// An anchored search at each position that `starts` allows. An unanchored DFA for `a.{0,40}b`
    /// must remember each `a` of the last 40 bytes, and is huge; this one only counts to 40.
    Anchored { dfa: Dfa, starts: Option<Prefilter> },
    /// One pass for the regex [without its upper bounds](without_upper_bounds), then the NFA on the
    /// lines that match. For regexes such as `.*a.{0,40}b`, which suit neither DFA above.
    Loose(Dfa),
}

impl Regex {
    /// Compiles the output of [`crate::syntax::parse`].
    pub(crate) fn new(hir: &Hir) -> Result<Self> {
        let nfa: NFA = compile(hir).ok_or_else(too_big)?;
        let scanner = Scanner::new(hir, &nfa).ok_or_else(too_big)?;
        Ok(Self { scanner, locator: PikeVM::new_from_nfa(nfa).map_err(|_| too_big())? })
    }

    /// Whether `text` matches. Once `stop` returns true, the result may be a false positive.
    pub(crate) fn is_match(&self, text: &[u8], stop: Stop<'_>) -> bool {
        let input = Input::new(text).earliest(true);
        match &self.scanner {
            Scanner::Unanchored(dfa) => accepts(dfa, &input),
            Scanner::Lanes(dfa) => lanes::accept(dfa, text).unwrap_or_else(|| accepts(dfa, &input)),
            Scanner::Anchored { dfa, starts } => {
                let mut input = input.anchored(Anchored::Yes);
                let mut tries: usize = 0;
                while !input.is_done() {
                    tries += 1;
                    if let Some(starts) = starts {
                        let Some(Span { start, .. }) = starts.find(text, input.get_span()) else {
                            return false;
                        };
                        input.set_start(start);
                    }
                    if accepts(dfa, &input) || (tries.is_multiple_of(BYTES_PER_CHECK) && stop()) {
                        return true;
                    }
                    input.set_start(input.start() + 1);
                }
                false
            }
            Scanner::Loose(dfa) => text.split(|&byte| byte == b'\n').any(|line| {
                accepts(dfa, &Input::new(line).earliest(true))
                    && (stop() || self.simulate(line, stop))
            }),
        }
    }

    pub(crate) fn find(&self, line: &[u8], stop: Stop<'_>) -> Option<Range<usize>> {
        if !self.is_match(line, stop) {
            return None;
        }
        let locate = |window: Range<usize>| {
            let input = Input::new(line).range(window);
            self.locator.find(&mut self.locator.create_cache(), input).map(|found| found.range())
        };
        if line.len() <= MAX_SIMULATED_BYTES {
            return locate(0..line.len());
        }
        let end = self.first_end(line, stop)?;
        let start: usize = end.saturating_sub(MAX_SIMULATED_BYTES / 2);
        locate(start..line.len().min(start + MAX_SIMULATED_BYTES)).or(Some(start..end))
    }

    fn simulate(&self, line: &[u8], stop: Stop<'_>) -> bool {
        if line.len() <= MAX_SIMULATED_BYTES {
            self.locator.is_match(&mut self.locator.create_cache(), line)
        } else {
            self.first_end(line, stop).is_some()
        }
    }

    /// The offset where the first match in `line` ends, or where `stop` returned true. This steps a
    /// lazy DFA by hand; it cannot fail, as it has no quit bytes and no limit on cache clears.
    fn first_end(&self, line: &[u8], stop: Stop<'_>) -> Option<usize> {
        let config = hybrid::dfa::Config::new().skip_cache_capacity_check(true);
        let nfa: NFA = self.locator.get_nfa().clone();
        let dfa = hybrid::dfa::Builder::new().configure(config).build_from_nfa(nfa).ok()?;
        let mut cache = dfa.create_cache();
        let mut state = dfa.start_state_forward(&mut cache, &Input::new(line)).ok()?;
        for (at, &byte) in line.iter().enumerate() {
            // A DFA reports a match one byte late, so `at` is already its end.
            state = dfa.next_state(&mut cache, state, byte).ok()?;
            if state.is_match() || (at.is_multiple_of(BYTES_PER_CHECK) && stop()) {
                return Some(at);
            }
        }
        dfa.next_eoi_state(&mut cache, state).ok()?.is_match().then_some(line.len())
    }
}

impl Scanner {
    fn new(hir: &Hir, nfa: &NFA) -> Option<Self> {
        let starts = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, hir);
        let fast_starts = starts.clone().filter(Prefilter::is_fast);
        if let Some(dfa) = build(nfa, StartKind::Unanchored, fast_starts) {
            return Some(if lanes::suit(&dfa) { Self::Lanes(dfa) } else { Self::Unanchored(dfa) });
        }
        if hir.properties().maximum_len().is_some_and(|len| len <= MAX_RETRIED_BYTES)
            && let Some(dfa) = build(nfa, StartKind::Anchored, None)
        {
            return Some(Self::Anchored { dfa, starts });
        }
        let loose = Some(without_upper_bounds(hir))
            .filter(|loose| loose != hir && nfa.states().len() <= MAX_SIMULATED_STATES)?;
        build(&compile(&loose)?, StartKind::Unanchored, None).map(Self::Loose)
    }
}

/// A regex that matches all that `hir` does, with `{2,}` for each `{2,40}`.
fn without_upper_bounds(hir: &Hir) -> Hir {
    let all = |parts: &[Hir]| parts.iter().map(without_upper_bounds).collect();
    match hir.kind() {
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            max: repetition.max.filter(|&max| max <= repetition.min.max(1)),
            ..repetition.with(without_upper_bounds(&repetition.sub))
        }),
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        _ => hir.clone(),
    }
}

fn compile(hir: &Hir) -> Option<NFA> {
    let config: thompson::Config = thompson::Config::new()
        .utf8(false)
        .which_captures(WhichCaptures::Implicit)
        .nfa_size_limit(Some(MAX_NFA_BYTES));
    thompson::Compiler::new().configure(config).build_from_hir(hir).ok()
}

fn build(nfa: &NFA, start_kind: StartKind, prefilter: Option<Prefilter>) -> Option<Dfa> {
    let set_bytes = MAX_BUILD_STEPS / nfa.byte_classes().alphabet_len();
    let config: dense::Config = dense::Config::new()
        .start_kind(start_kind)
        .prefilter(prefilter)
        .dfa_size_limit(Some(MAX_DFA_BYTES))
        .determinize_size_limit(Some(set_bytes.max(MIN_SET_BYTES)));
    dense::Builder::new().configure(config).build_from_nfa(nfa).ok()
}

fn accepts(dfa: &Dfa, input: &Input<'_>) -> bool {
    // A dense DFA fails only on a quit byte or on a kind of start that it was not built for. Ours
    // have no quit bytes, since `\b` is ASCII.
    matches!(dfa.try_search_fwd(input), Ok(Some(_)))
}

fn too_big() -> Error {
    Error::RegexComplexity(
        "its automaton is over the size cap; write `*` or `+` for counted repeats such as `{30}`, \
         or split it into several"
            .to_owned(),
    )
}

#[test]
fn lanes_find_a_match_at_either_end_of_any_line_and_none_across_lines() {
    for (source, hit, miss) in [
        ("[0-9]{2}[a-z]", "12a", "a12"),
        (r"[0-9][a-z]$|\b[A-Z]{3}", "--1a", "1a-"),
        (r"[0-9]\s[a-z]|^$", "", "a-1"),
    ] {
        let regex = Regex::new(&crate::syntax::parse(source, false).unwrap()).unwrap();
        assert!(matches!(regex.scanner, Scanner::Lanes(_)), "{source}");
        for count in 1..20 {
            for place in 0..=count {
                let lines = (0..count).map(|at| if at == place { hit } else { miss });
                let text = lines.collect::<Vec<_>>().join("\n");
                assert_eq!(
                    regex.is_match(text.as_bytes(), &|| false),
                    place < count,
                    "{source}: {text:?}"
                );
            }
        }
    }
}

#[test]
fn a_long_line_is_searched_to_its_end_unless_the_search_is_stopped() {
    let line = "a-".repeat(20_000) + &"-".repeat(50) + "b";
    for source in [".*a.{0,40}b", "a.{0,40}b"] {
        let regex = Regex::new(&crate::syntax::parse(source, false).unwrap()).unwrap();
        assert!(matches!(regex.scanner, Scanner::Loose(_) | Scanner::Anchored { .. }), "{source}");
        assert_eq!(regex.find(line.as_bytes(), &|| false), None, "{source}");
        let longer = line.clone() + "a-b";
        assert_eq!(regex.find(longer.as_bytes(), &|| false).unwrap().end, longer.len(), "{source}");

        let checks = std::cell::Cell::new(0);
        assert!(regex.is_match(line.as_bytes(), &|| checks.replace(checks.get() + 1) == 5));
        assert_eq!(checks.get(), 6, "{source}");
    }
}
