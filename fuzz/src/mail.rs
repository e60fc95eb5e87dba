//! Mail: its MIME tree and diffs, its subject and trailers.

use std::hint::black_box;
use std::ops::Range;

use klmcp_mail::{
    Defect, Mail, Subject, diff_as_sent, has_compressed_parts, lore_url, message_id_from_url,
    normalize, patch_mails, transport_fields,
};

/// Parses a raw mail. Every range is whole lines of its text, and no line is both prose and diff.
pub fn diff(raw: &[u8]) {
    let mail = Mail::parse(raw);
    let text: &str = &mail.text;
    assert!(!mail.message_id.is_empty());
    assert!(is_whole_lines(text, &(0..text.len())));
    assert!(mail.prose.iter().all(|run| !run.is_empty() && is_whole_lines(text, run)));
    assert!(mail.prose.is_sorted_by(|a, b| a.end < b.start));
    for own in &mail.own_words {
        let next: usize = mail.prose.partition_point(|run| run.end < own.end);
        assert!(is_whole_lines(text, own) && mail.prose[next].start <= own.start);
    }
    // Ingest sizes its batches by this.
    assert!(has_compressed_parts(raw) || !mail.defects.contains(&Defect::InflatedTooLarge));
    for patch in &mail.patches {
        assert!(is_whole_lines(text, &patch.span) && is_whole_lines(text, &patch.message));
        assert!(!patch.files.is_empty());
    }
    assert!(mail.files().all(|file| is_whole_lines(text, &file.span)));
    for hunk in mail.files().flat_map(|file| &file.hunks) {
        assert!(is_whole_lines(text, &hunk.lines));
        assert!(text[hunk.heading.clone()].contains(hunk.function(text).unwrap_or_default()));
    }
    for (offset, line) in mail.diff_lines() {
        assert!(text[offset..].starts_with(line));
        let next: usize = mail.prose.partition_point(|run| run.end <= offset);
        assert!(mail.prose.get(next).is_none_or(|run| offset < run.start));
    }
    assert!(mail.patch_ids().iter().all(|id| id.len() == 40));
    black_box((mail.identity(), mail.stats(), mail.times(1_700_000_000)));
    black_box((mail.is_patch(), mail.is_backport()));
    let diff: String = mail.as_written(mail.files().map(|file| file.span.clone())).collect();
    assert_eq!(
        normalize(&diff),
        mail.files().map(|file| &text[file.span.clone()]).collect::<String>()
    );
    black_box((patch_mails(raw, &[]), diff_as_sent(raw, &diff)));

    // The store keeps these fields apart, and what is searched is parsed without them.
    let mut bare: Vec<u8> = Vec::new();
    let mut kept: usize = 0;
    for field in transport_fields(raw) {
        bare.extend_from_slice(&raw[kept..field.start]);
        kept = field.end;
    }
    if kept > 0 {
        bare.extend_from_slice(&raw[kept..]);
        assert_eq!(Mail::parse(&bare), mail);
    }
}

/// Parses the first line as a subject, and the rest as the body of a mail with that subject.
pub fn subject(input: &[u8]) {
    let input = String::from_utf8_lossy(input).into_owned();
    let (line, body) = input.split_once('\n').unwrap_or((&input, ""));
    let subject = Subject::parse(line);
    assert!(subject.raw.ends_with(&subject.title));
    assert_eq!(subject.index.is_some(), subject.total.is_some());
    assert_eq!(Subject::parse(&subject.raw), subject);
    black_box(subject.title_words());

    let raw = format!("From: Ada Quill <ada@example.org>\nSubject: {line}\n\n{body}");
    let mail = Mail::parse(raw.as_bytes());
    assert!(mail.trailers.is_sorted_by_key(|trailer| trailer.span.start));
    for trailer in &mail.trailers {
        assert!(is_whole_lines(&mail.text, &trailer.span));
        assert!(!trailer.name.is_empty() && trailer.name == trailer.name.to_ascii_lowercase());
        assert!(!trailer.value.contains('\n'));
        assert!(trailer.commits.iter().all(|id| klmcp_mail::is_object_id(id)));
    }
    for id in mail.linked_ids().into_iter().filter(|id| id.contains('@')) {
        assert_eq!(message_id_from_url(&lore_url(&id)), Some(id));
    }
    black_box((mail.identity(), mail.is_patch(), mail.is_backport()));
}

fn is_whole_lines(text: &str, range: &Range<usize>) -> bool {
    let starts_line = |offset: usize| offset == 0 || text[..offset].ends_with('\n');
    text.get(range.clone()).is_some() && starts_line(range.start) && starts_line(range.end)
}
