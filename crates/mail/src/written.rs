//! Maps [normalized](crate::normalize) text back to the original lines, for diffs that are to be
//! applied or hashed.

use std::ops::Range;

use crate::Mail;

impl Mail {
    /// The unnormalized text of each of `runs`, which are sorted ranges of whole lines in
    /// [`Mail::text`].
    ///
    /// ```
    /// let mail = klmcp_mail::Mail::parse("Subject: x\n\nHi.\nZoe\u{308}\n".as_bytes());
    /// assert_eq!(&mail.text[4..], "Zoë\n");
    /// assert_eq!(mail.as_written([4..mail.text.len()]).collect::<String>(), "Zoe\u{308}\n");
    /// ```
    pub fn as_written(
        &self,
        runs: impl IntoIterator<Item = Range<usize>>,
    ) -> impl Iterator<Item = &str> {
        let mut written = Written::new(&self.text, self.written.as_deref());
        runs.into_iter().map(move |run| written.get(run))
    }
}

/// A cursor over two texts that have the same lines.
pub(crate) struct Written<'a> {
    text: &'a str,
    written: Option<&'a str>,
    /// The offsets at which the current line starts in `text` and in `written`.
    at: (usize, usize),
}

impl<'a> Written<'a> {
    pub(crate) fn new(text: &'a str, written: Option<&'a str>) -> Written<'a> {
        Written { text, written, at: (0, 0) }
    }

    pub(crate) fn get(&mut self, run: Range<usize>) -> &'a str {
        let Some(written) = self.written else {
            return self.text.get(run).unwrap_or_default();
        };
        let start = self.advance(written, run.start);
        &written[start..self.advance(written, run.end)]
    }

    fn advance(&mut self, written: &str, offset: usize) -> usize {
        let passed: &[u8] = self.text.as_bytes().get(self.at.0..offset).unwrap_or_default();
        if let Some(last) = memchr::memchr_iter(b'\n', passed).count().checked_sub(1) {
            let end = memchr::memchr_iter(b'\n', &written.as_bytes()[self.at.1..]).nth(last);
            self.at = (offset, end.map_or(written.len(), |end| self.at.1 + end + 1));
        }
        self.at.1
    }
}
