//! The functions that one line of a log names.

/// The prefixes of system call functions, which vary by architecture and kernel version.
const SYSCALL_WRAPPERS: [&str; 9] = [
    "sys_",
    "SyS_",
    "__x64_sys_",
    "__ia32_sys_",
    "__arm64_sys_",
    "__riscv_sys_",
    "__s390x_sys_",
    "__se_sys_",
    "__do_sys_",
];
/// No kernel symbol is longer.
const MAX_NAME_BYTES: usize = 512;

/// A function as a line of a stack names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Named<'a> {
    pub(super) function: &'a str,
    /// It was inlined into the next function. Only symbolized traces show such frames.
    pub(super) is_inline: bool,
    /// It has a `?`: the unwinder saw it on the stack, but it may be left from an earlier call.
    pub(super) is_guess: bool,
}

impl<'a> Named<'a> {
    pub(super) fn plain(function: &'a str) -> Self {
        Self { function, is_inline: false, is_guess: false }
    }
}

/// The frames in `line`. A mail client may have left the `?` of the first on the line above.
pub(super) fn frames<'a>(line: &'a str, above: &str) -> Vec<Named<'a>> {
    let mut found: Vec<Named<'a>> = Vec::new();
    // Fast path: most lines have no frame.
    if !line.contains("+0x") && !line.contains("[inline]") {
        return found;
    }
    let last_above = if above.trim_end().ends_with(" ?") { "?" } else { "" };
    let mut before: [&str; 3] = [""; 3];
    for word in line.split_whitespace() {
        let [third, second, first] = before;
        let named: Option<(&str, bool, &str)> = match word.split_once("+0x") {
            Some((symbol, _)) => Some((symbol, false, first)),
            None if word.starts_with("[inline]") && is_location(first) => {
                Some((second, true, third))
            }
            None => None,
        };
        if let Some((symbol, is_inline, mark)) = named {
            let is_guess =
                symbol.starts_with('?') || (if mark.is_empty() { last_above } else { mark }) == "?";
            found.extend(function(symbol).map(|function| Named { function, is_inline, is_guess }));
        }
        before = [second, first, word];
    }
    found
}

/// Parses a frame without an offset: `name file.c:7`, or `name (file.c:7)` as
/// `decode_stacktrace.sh` writes it. Within a stack, a name alone is enough.
pub(super) fn bare_frame(message: &str, is_in_stack: bool) -> Option<Named<'_>> {
    let message = message.strip_prefix("RIP: 0010:").unwrap_or(message);
    let mut words = message.split_whitespace();
    let symbol = words.next()?.trim_end_matches("()");
    let name = function(symbol).filter(|name| symbol.starts_with(name))?;
    let is_frame = match words.next() {
        Some(next) if is_location(next) => {
            is_in_stack || (name.contains('_') && (next.starts_with('(') || words.next().is_none()))
        }
        Some(module) => is_in_stack && module.starts_with('[') && words.next().is_none(),
        None => is_in_stack && (name.contains('_') || symbol == name.to_ascii_lowercase()),
    };
    is_frame.then_some(Named::plain(name))
}

/// The function of a title such as `KASAN: use-after-free Read in name`.
pub(super) fn titled(headline: &str) -> Option<&str> {
    let word = headline.rsplit_once(" in ")?.1.split_whitespace().next()?;
    function(word).filter(|name| *name == word && name.contains('_'))
}

/// What the kernel wrote, without quote marks, syslog's header, level, time and caller.
pub(super) fn message(line: &str) -> &str {
    let mut rest = line;
    // `,-;` ends a `/dev/kmsg` header: `4,812,5140900,-;`. `contains` is faster on a miss.
    for header in ["kernel: ", ",-;"].into_iter().filter(|header| line.contains(header)) {
        rest = rest.split_once(header).map_or(rest, |(_, message)| message);
    }
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '>' | '|'));
        let group: Option<(&str, &str)> = match rest.as_bytes() {
            [b'[', ..] => rest.split_once(']'),
            [b'<', b'0'..=b'9', ..] => rest.split_once('>'),
            _ => None,
        };
        match group {
            Some((_, after)) => rest = after,
            None => return rest.trim_end(),
        }
    }
}

/// One name for all the wrappers of a system call.
pub(super) fn canonical(function: &str) -> String {
    match SYSCALL_WRAPPERS.iter().find_map(|wrapper| function.strip_prefix(wrapper)) {
        Some(call) => format!("sys_{call}"),
        None => function.to_owned(),
    }
}

/// Every name whose [`canonical`] one is `name`.
pub(super) fn spellings(name: &str) -> Vec<String> {
    match name.strip_prefix("sys_") {
        Some(call) => SYSCALL_WRAPPERS.iter().map(|wrapper| format!("{wrapper}{call}")).collect(),
        None => vec![name.to_owned()],
    }
}

/// The name at the end of `symbol`, without a compiler's `.isra.0`, `.cold` or `$hash`.
fn function(symbol: &str) -> Option<&str> {
    let is_other = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$'));
    // PowerPC puts a dot in front.
    let name = symbol.rsplit(is_other).next()?.trim_start_matches('.').split(['.', '$']).next()?;
    let is_address = name.len() >= 8 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && (2..=MAX_NAME_BYTES).contains(&name.len());
    (is_name && !is_address).then_some(name)
}

/// Whether `word` is a source location such as `fs/open.c:12`, perhaps in parentheses.
fn is_location(word: &str) -> bool {
    word.split_once(':').is_some_and(|(path, line)| {
        [".c", ".h", ".S", ".rs"].iter().any(|ending| path.ends_with(ending))
            && line.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '?'))
    })
}
