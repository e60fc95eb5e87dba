//! Text from outside the archive: pasted traces, and the MAINTAINERS file.

use std::collections::{BTreeSet, HashSet};
use std::hint::black_box;

use klmcp_research::{Crash, Maintainers, MaintainersError, Pasted, Section};

/// Reads the crashes in a text. They are in order, and each names functions of the text, once.
pub fn trace(input: &[u8]) {
    let text: &str = &String::from_utf8_lossy(input);
    let crashes: Vec<Crash> = Crash::all_in(text);
    let lines = text.lines().count();
    assert!(crashes.is_sorted_by(|one, next| one.line < next.line));
    for crash in &crashes {
        assert!((1..=lines).contains(&crash.line));
        let names: HashSet<&str> = crash.functions().collect();
        assert!(!names.is_empty() && names.len() == crash.functions().count());
    }
    if let Some(name) = crashes.first().and_then(|crash| crash.functions().next()) {
        assert!(text.contains(name.trim_start_matches("sys_")));
    }
    let pasted = Pasted::read(text);
    assert!(pasted.crashes.iter().all(|crash| crash.functions().next().is_some()));
}

/// Parses a MAINTAINERS file, and looks up its first line as a path.
pub fn maintainers(input: &[u8]) {
    let text: &str = &String::from_utf8_lossy(input);
    let maintainers: Maintainers = match Maintainers::parse(text) {
        Ok(maintainers) => maintainers,
        Err(MaintainersError::Pattern(line)) => {
            return assert!((1..=text.split(['\n', '\r']).count()).contains(&line));
        }
        Err(_) => return,
    };
    let path: &str = text.lines().next().unwrap_or_default();
    let sections: Vec<&Section> = maintainers.covering(path);
    for specific in maintainers.covering_any(&BTreeSet::from([path.to_owned()])) {
        assert!(sections.iter().any(|section| std::ptr::eq(*section, specific)));
    }
    black_box(maintainers.knows_folder(path));
}
