//! What patterns match, which are refused, and how far their plans narrow a search.

use klmcp_trigram::{Error, Pattern};

use crate::archive::Archive;

fn regex(source: &str) -> Pattern {
    Pattern::regex(source, false).unwrap()
}

#[test]
fn a_regex_that_needs_a_line_break_is_refused() {
    for source in [r"foo\nbar", "foo\nbar", r"foo\r?\n", r"a[\r\n]+b", r"(a\n|b\x0a){2}", r"a[\n]"]
    {
        let refusal = Pattern::regex(source, false).unwrap_err().to_string();
        assert!(refusal.contains("line break"), "{source}: {refusal}");
    }
    assert_eq!(Archive::of(&["+foo\n"]).search(&regex(r"foo\n?")), [0]);
}

#[test]
fn a_match_never_spans_lines() {
    let archive = Archive::of(&["+foo\n+bar\n"]);
    for source in [r"foo\s\+bar", r"foo[^x]\+bar", r"(?s)foo.+bar", r"foo\n|baz", r"foo[^é]", "^$"]
    {
        assert_eq!(archive.search(&regex(source)), [0; 0], "{source}");
    }
    assert_eq!(archive.search(&Pattern::substring("foo\n+bar", b"").unwrap()), [0; 0]);
}

#[test]
fn all_anchors_are_line_anchors() {
    let archive = Archive::of(&["+a\n+b\n+c\n", "+bb\n"]);
    for source in [r"^\+b$", r"\A\+b\z", r"(?m)^\+b$", r"(?-m)^\+b$"] {
        assert_eq!(archive.search(&regex(source)), [0], "{source}");
    }
}

#[test]
fn a_marker_is_no_part_of_a_substring() {
    let archive = Archive::of(&["+i;\n", "++i;\n", "-+i;\n"]);
    assert_eq!(archive.search(&Pattern::substring("+i;", b"+").unwrap()), [1]);
    assert_eq!(archive.search(&Pattern::substring("+i;", b"").unwrap()), [0, 1, 2]);
}

#[test]
fn letters_beyond_ascii_match_and_fold() {
    let archive = Archive::of(&["+Jürgen Groß\n", "+JÜRGEN GROẞ\n", "+Jurgen 内核\n"]);
    assert_eq!(archive.search(&Pattern::substring("jürgen groß", b"+").unwrap()), [0, 1]);
    assert_eq!(archive.search(&Pattern::substring("内", b"+").unwrap()), [2]);
    assert_eq!(archive.search(&regex("Jürgen")), [0]);
    assert_eq!(archive.search(&regex("J[uü]rgen")), [0, 2]);
    assert_eq!(archive.search(&Pattern::regex("jü+rgen", true).unwrap()), [0, 1]);
}

#[test]
fn text_need_not_be_utf8() {
    let archive = Archive::of(&[b"+caf\xe9 \0 au lait\n"]);
    assert_eq!(archive.search(&regex(r"caf\xe9 . au")), [0]);
}

#[test]
fn a_long_needle_is_matched_to_its_end() {
    for piece in ["abcdefghij", "äöüéñ"] {
        let needle = piece.repeat(100);
        let archive = Archive::of(&[format!("+{needle}!\n"), format!("+{needle}?\n")]);
        let pattern = Pattern::substring(&format!("{}?", needle.to_uppercase()), b"+").unwrap();
        assert_eq!(archive.search(&pattern), [1]);
    }
}

#[test]
fn everyday_regexes_compile() {
    for source in [
        r"\bfoo\(.*\);$",
        r"^-\s+.*x\([a-z]+",
        ".{100,}",
        "[{}]{3}",
        ".*",
        "",
        "[0-9a-f]{40}",
        r"^\+.*\b(kmalloc|kzalloc|kcalloc|kvmalloc|vmalloc)\(.*\*.*GFP_(KERNEL|ATOMIC|NOFS)\)",
        r"(spin_lock|mutex_lock|down_read)\w*\(&\w+->\w+\).*(return|goto)\s+\w+;",
    ] {
        for ignore_case in [false, true] {
            Pattern::regex(source, ignore_case).unwrap();
        }
    }
}

#[test]
fn a_bounded_gap_is_searched_though_its_one_pass_dfa_is_huge() {
    let gap = |len| format!("+x\n+if if {}goto\n", ".".repeat(len));
    let archive = Archive::of(&[gap(0), gap(59), gap(60)]);
    for source in ["if.{0,60}goto", "[a-i][a-z].{0,60}goto"] {
        assert_eq!(archive.search(&regex(source)), [0, 1], "{source}");
    }
}

#[test]
fn huge_automata_are_refused() {
    let nested = format!("{}a{}", "(".repeat(200), ")".repeat(200));
    let long = "a".repeat(5000);
    for source in ["(a|b)*a(a|b){30}", "((a{100}){100}){100}", "a{4000000000}", &nested, &long] {
        let refusal = Pattern::regex(source, false);
        assert!(matches!(refusal, Err(Error::RegexComplexity(_))), "{source}: {refusal:?}");
    }
}

#[test]
fn a_syntax_error_has_its_offset() {
    for (source, at) in [("foo(", 3), ("é[a", 2), (r"a\1", 1), (r"ab\pL", 2), (r"a(?u)\b", 3)] {
        let refusal = Pattern::regex(source, false);
        let is_placed = matches!(refusal, Err(Error::RegexSyntax { offset, .. }) if offset == at);
        assert!(is_placed, "{source}: {refusal:?}");
    }
}

#[test]
fn plans_rule_out_documents() {
    let archive = Archive::of(&["+kfree(skb);\n", "-vfree(buf);\n", "+reg = 0x1f;\n", ""]);
    let check = |source, docs: &[u32]| {
        for ignore_case in [false, true] {
            let pattern = Pattern::regex(source, ignore_case).unwrap();
            assert_eq!(archive.candidates(&pattern), docs, "{source}");
        }
    };
    check(r"\bkfree\(.*\);$", &[0]);
    check("[kv]free", &[0, 1]);
    check("(skb|reg).*;", &[0, 2]);
    check(r"^-vf\w+", &[1]);
    check("0x[0-9a-f]+", &[2]);
    check(r"reg\s+=", &[2]);
    check("absent", &[]);
    check("skb|.", &[0, 1, 2]);
}
