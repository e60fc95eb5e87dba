//! Writing mail as mboxrd, the form that lore serves and `git am` and b4 read.

/// One raw mail as an entry of an mboxrd file.
///
/// ```
/// let entry = klmcp_mail::mboxrd(b"Subject: x\n\nFrom here on\n>From there");
/// assert!(entry.ends_with(b"1970\nSubject: x\n\n>From here on\n>>From there\n\n"));
/// ```
pub fn mboxrd(raw: &[u8]) -> Vec<u8> {
    let mut entry: Vec<u8> = b"From mboxrd@z Thu Jan  1 00:00:00 1970\n".to_vec();
    // Some archived mail still starts with the separator of the mbox that it came from.
    let stray = usize::from(raw.starts_with(b"From "));
    for line in raw.split_inclusive(|&byte| byte == b'\n').skip(stray) {
        let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
        if line[quotes..].starts_with(b"From ") {
            entry.push(b'>');
        }
        entry.extend_from_slice(line);
    }
    entry.extend_from_slice(if entry.ends_with(b"\n") { b"\n" } else { b"\n\n" });
    entry
}
