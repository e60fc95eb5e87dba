//! A builder of raw mail.

use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// The blobs that a diff goes from and to.
const BLOBS: &str = "1a1a1a1..2b2b2b2";

/// A mail being built.
#[derive(Clone, Debug)]
pub struct Draft {
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

/// A well-formed mail from Ada Voss, sent and received on 2025-03-01, with no body yet.
pub fn mail(name: &str) -> Draft {
    Draft { headers: Vec::new(), body: Vec::new() }
        .at(time("2025-03-01T12:00:00"))
        .header("Message-ID", &format!("<{name}@example.org>"))
        .from("Ada Voss <ada@example.org>")
        .subject("untitled")
}

/// `m000`, `m001` ... a minute apart, each with the word `common`.
pub fn numbered(numbers: impl IntoIterator<Item = i64>) -> Vec<Draft> {
    let one = |n| mail(&format!("m{n:03}")).at(time("2025-03-01") + 60 * n).text("common");
    numbers.into_iter().map(one).collect()
}

/// The Unix time of `2025-03-01` or `2025-03-01T12:00:00`, in UTC.
pub fn time(utc: &str) -> i64 {
    TimeZone::UTC.to_timestamp(utc.parse::<civil::DateTime>().unwrap()).unwrap().as_second()
}

fn rfc2822(second: i64) -> String {
    DateTimePrinter::new().timestamp_to_string(&Timestamp::from_second(second).unwrap()).unwrap()
}

impl Draft {
    /// Sets a header, in place of any of that name.
    pub fn header(self, name: &str, value: &str) -> Self {
        self.without(name).another(name, value)
    }

    /// Adds a header, beside any of that name.
    pub fn another(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Drops every header of that name.
    pub fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self
    }

    /// Sets the sender.
    pub fn from(self, person: &str) -> Self {
        self.header("From", person)
    }

    /// Sets the subject.
    pub fn subject(self, subject: &str) -> Self {
        self.header("Subject", subject)
    }

    /// Sets both the `Date` and the `Received` header to this [`time`].
    pub fn at(self, second: i64) -> Self {
        self.header("Date", &rfc2822(second)).received(second)
    }

    /// Sets only the `Received` header to this [`time`].
    pub fn received(self, second: i64) -> Self {
        self.header("Received", &format!("by lists.example.org; {}", rfc2822(second)))
    }

    /// Makes the mail a reply. `ancestors` are short names, and the last is the parent.
    pub fn below(self, ancestors: &[impl AsRef<str>]) -> Self {
        let ids: Vec<_> =
            ancestors.iter().map(|name| format!("<{}@example.org>", name.as_ref())).collect();
        match ids.last() {
            Some(parent) => self.header("In-Reply-To", parent).header("References", &ids.join(" ")),
            None => self,
        }
    }

    /// Adds to the body, and ends the line.
    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.body.extend(text.as_ref());
        self.body.push(b'\n');
        self
    }

    /// Adds a diff of one hunk in the function `probe`. Each line starts with its marker.
    pub fn diff(self, path: &str, lines: &[impl AsRef<str>]) -> Self {
        let lines: Vec<&str> = lines.iter().map(AsRef::as_ref).collect();
        let [old, new] =
            ['+', '-'].map(|other| lines.iter().filter(|line| !line.starts_with(other)).count());
        self.text(format!(
            "---\ndiff --git a/{path} b/{path}\nindex {BLOBS} 100644\n\
             --- a/{path}\n+++ b/{path}\n@@ -1,{old} +1,{new} @@ int probe(void)\n{}",
            lines.join("\n")
        ))
    }

    /// Gives the last [`diff`](Self::diff) other blobs than all diffs have by default.
    pub fn blobs(mut self, old: u64, new: u64) -> Self {
        let [old, new] = [old, new].map(|blob| format!("{:07x}", blob >> 36));
        let at = self.body.windows(BLOBS.len()).rposition(|it| it == BLOBS.as_bytes()).unwrap();
        self.body[at..at + BLOBS.len()].copy_from_slice(format!("{old}..{new}").as_bytes());
        self
    }

    /// Makes the body so far the first MIME part, and `content` the second.
    pub fn attach(mut self, name: &str, content: &str) -> Self {
        let first = std::mem::take(&mut self.body);
        self.header("Content-Type", "multipart/mixed; boundary=cut")
            .text("--cut\nContent-Type: text/plain\n")
            .text(first)
            .text("--cut\nContent-Type: text/plain")
            .text(format!("Content-Disposition: attachment; filename={name}\n\n{content}\n--cut--"))
    }

    /// The copy that Mailman makes, with a subject tag and a footer.
    pub fn relayed_by(self, list: &str) -> Self {
        let (_, subject) = self.headers.iter().find(|(name, _)| name == "Subject").unwrap().clone();
        let address = format!("{list}@lists.example.org");
        self.subject(&format!("[{list}] {subject}"))
            .header("List-Id", &format!("<{list}.lists.example.org>"))
            .text(format!("{}\n{list} mailing list -- {address}", "_".repeat(47)))
    }

    /// The raw mail.
    pub fn bytes(&self) -> Vec<u8> {
        let headers: String =
            self.headers.iter().flat_map(|(name, value)| [name, ": ", value, "\n"]).collect();
        [headers.as_bytes(), b"\n", &self.body].concat()
    }
}
