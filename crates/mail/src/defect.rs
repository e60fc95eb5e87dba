//! What can be wrong with a mail.

/// A flaw that parsing worked around.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Defect {
    /// The input has no mail headers; all of it was taken as the body.
    UnparsableMail,
    /// There is no Message-ID; one was derived from the content.
    MissingMessageId,
    /// There are several Message-IDs; the first one names the mail.
    SeveralMessageIds,
    /// The Date header is absent or unreadable.
    MissingDate,
    /// The Date header lies before 1980, or over two days after the mail was received.
    ImplausibleDate,
    /// The From header is absent or empty.
    MissingSender,
    /// The Subject header is absent or empty.
    MissingSubject,
    /// A MIME part is cut short or wrongly encoded; what would not decode was kept as it stands.
    UndecodablePart,
    /// The lines of a hunk do not add up to the counts in its header, or a mail program has altered them.
    DamagedHunk,
    /// A multipart's boundary is undeclared or never appears; its body was taken as plain text.
    MissingBoundary,
    /// Multiparts and attached mails nest over 32 deep; the rest was taken as plain text.
    NestedTooDeep,
    /// A header field opens over 16 encoded words without closing one; it was left encoded.
    UnterminatedWords,
    /// A Content-Type or Content-Disposition is over 8 KiB long; only that much was read.
    OverlongContentField,
    /// Compressed attachments exceed the inflation limits; the rest cannot be searched.
    InflatedTooLarge,
    /// There are 100,000 trailers or more; later ones are plain prose.
    TooManyTrailers,
}

impl Defect {
    /// A stable `snake_case` name, for statistics and machine-readable output.
    pub fn name(self) -> &'static str {
        match self {
            Defect::UnparsableMail => "unparsable_mail",
            Defect::MissingMessageId => "missing_message_id",
            Defect::SeveralMessageIds => "several_message_ids",
            Defect::MissingDate => "missing_date",
            Defect::ImplausibleDate => "implausible_date",
            Defect::MissingSender => "missing_sender",
            Defect::MissingSubject => "missing_subject",
            Defect::UndecodablePart => "undecodable_part",
            Defect::DamagedHunk => "damaged_hunk",
            Defect::MissingBoundary => "missing_boundary",
            Defect::NestedTooDeep => "nested_too_deep",
            Defect::UnterminatedWords => "unterminated_words",
            Defect::OverlongContentField => "overlong_content_field",
            Defect::InflatedTooLarge => "inflated_too_large",
            Defect::TooManyTrailers => "too_many_trailers",
        }
    }
}
