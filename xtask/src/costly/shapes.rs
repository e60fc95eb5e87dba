//! Invented mail that makes calls expensive. Each shape has the Message-IDs `first` and `last`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use data_encoding::BASE64_MIME;
use jiff::Timestamp;

pub(super) const COMMIT: &str = "1a2b3c4d5e6f";
pub(super) const TRACE: &str = "BUG: KASAN: use-after-free in lark_put+0x1b/0x70\nCall Trace:\n \
                                lark_put+0x1b/0x70\n lark_evict+0x2c/0x90\n lark_close+0x11/0x40\n";
const ADA: &str = "Ada Voss <ada@example.org>";
/// The start of 2025.
const START: i64 = 1_735_689_600;

pub(super) struct Shape {
    pub(super) name: &'static str,
    /// The base size, which is passed to `write` times the multiple under test.
    pub(super) size: usize,
    write: fn(&mut Mbox, usize) -> io::Result<()>,
}

pub(super) const SHAPES: &[Shape] = &[
    Shape { name: "resent", size: 500, write: resent },
    Shape { name: "lone", size: 10_000, write: lone },
    Shape { name: "one-id", size: 10_000, write: one_id },
    Shape { name: "chain", size: 10_000, write: chain },
    Shape { name: "one-title", size: 1_000, write: one_title },
    Shape { name: "rivals", size: 10_000, write: rivals },
    Shape { name: "named", size: 5_000, write: named },
    Shape { name: "crowd", size: 20_000, write: crowd },
    Shape { name: "bugs", size: 5_000, write: bugs },
    Shape { name: "big-mails", size: 10, write: big_mails },
    Shape { name: "big-diffs", size: 29_000, write: big_diffs },
    Shape { name: "dense", size: 6, write: dense },
    Shape { name: "bombs", size: 8, write: bombs },
];

impl Shape {
    pub(super) fn write_mbox(&self, size: usize, path: &Path) -> io::Result<()> {
        let mut mbox = Mbox { file: BufWriter::new(File::create(path)?), sent: 0 };
        (self.write)(&mut mbox, size)?;
        mbox.file.flush()
    }
}

struct Mbox {
    file: BufWriter<File>,
    sent: i64,
}

impl Mbox {
    /// Each mail is sent a second after the last.
    fn mail(
        &mut self,
        id: &str,
        parent: Option<&str>,
        from: &str,
        subject: &str,
        body: &str,
    ) -> io::Result<()> {
        self.entity(id, parent, from, subject, &format!("\n{body}"))
    }

    /// Writes a mail. `entity` is any `Content-*` headers, an empty line and the body.
    fn entity(
        &mut self,
        id: &str,
        parent: Option<&str>,
        from: &str,
        subject: &str,
        entity: &str,
    ) -> io::Result<()> {
        self.sent += 1;
        let time = Timestamp::from_second(START + self.sent).map_err(io::Error::other)?;
        let parent: String =
            parent.iter().map(|id| format!("In-Reply-To: <{id}@example.org>\n")).collect();
        write!(
            self.file,
            "From mboxrd@z Thu Jan  1 00:00:00 1970\nFrom: {from}\nDate: {}\n\
             Message-ID: <{id}@example.org>\n{parent}Subject: {subject}\n{entity}\n",
            time.strftime("%a, %d %b %Y %T +0000")
        )
    }
}

/// The id of mail number `n`, which runs from 1 to `size`.
fn id(n: usize, size: usize) -> String {
    match n {
        1 => "first".to_owned(),
        _ if n == size => "last".to_owned(),
        _ => format!("m{n}"),
    }
}

fn person(n: usize) -> String {
    format!("Bo Lind{n} <bo{n}@example.org>")
}

fn diff(path: &str, lines: usize, line: impl Fn(usize) -> String) -> String {
    let added: String = (0..lines).map(|n| format!("+{}\n", line(n))).collect();
    format!(
        "--- a/fs/lark/{path}\n+++ b/fs/lark/{path}\n@@ -1,0 +1,{lines} @@ int probe(void)\n{added}"
    )
}

fn patch(n: usize) -> String {
    let lines = ["\tlark_shared_step(inode);".to_owned(), format!("\tlark_step_{n}(inode);")];
    let diff = diff(&format!("f{}.c", n % 1000), 2, |at| lines[at].clone());
    format!("The lark probe fails.\n\n{TRACE}\nSigned-off-by: {ADA}\n---\n{diff}")
}

/// A series with each patch sent again as v2, in reply to itself.
fn resent(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    mbox.mail("first", None, ADA, &format!("[PATCH 0/{size}] lark: rework"), "All of it.\n")?;
    for n in 1..=size {
        let subject = format!("[PATCH {n}/{size}] lark: step {n}");
        mbox.mail(&format!("p{n}"), Some("first"), ADA, &subject, &patch(n))?;
    }
    for n in 1..=size {
        // Patches sent within an hour of each other would be taken for one revision.
        mbox.sent += 3600;
        let subject = format!("[PATCH v2 {n}/{size}] lark: step {n}");
        mbox.mail(&id(n + 1, size + 1), Some(&format!("p{n}")), ADA, &subject, &patch(size + n))?;
    }
    Ok(())
}

/// Lone patches in one thread.
fn lone(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    (1..=size).try_for_each(|n| {
        let subject = format!("[PATCH] lark: step {n}");
        mbox.mail(&id(n, size), (n > 1).then_some("first"), ADA, &subject, &patch(n))
    })
}

/// Lone patches under one Message-ID.
fn one_id(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    for n in 1..size {
        mbox.mail("first", None, ADA, &format!("[PATCH] lark: step {n}"), &patch(n))?;
    }
    mbox.mail("last", Some("first"), ADA, "[PATCH v2] lark: step 1", &patch(1))
}

/// A patch, and verdicts on it that each answer the one before.
fn chain(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    mbox.mail("first", None, ADA, "[PATCH] lark: step", &patch(1))?;
    (2..=size).try_for_each(|n| {
        let review = format!("Reviewed-by: {}\n", person(n));
        let body = ["NAK.\n", "Applied, thanks.\n", "I dropped it.\n", &review][n % 4];
        mbox.mail(&id(n, size), Some(&id(n - 1, size)), &person(n), "Re: [PATCH] lark: step", body)
    })
}

/// Patches of one title that name one commit, each in a thread of its own.
fn one_title(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    (1..=size).try_for_each(|n| {
        let body = format!("See commit {COMMIT} (\"lark: step\").\n{}", patch(1));
        mbox.mail(&id(n, size), None, ADA, &format!("[PATCH v{}] lark: step", n % 90 + 1), &body)
    })
}

/// Different people's patches, of which 100 at a time edit the same 32 spots. Every other is applied.
fn rivals(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    (1..=size).try_for_each(|n| {
        let edits: String =
            (0..32).map(|at| format!("-\told_{at}();\n+\tnew_{n}();\n \tnext();\n")).collect();
        let path = format!("f{}.c", n / 100);
        let diff = format!(
            "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1,64 +1,64 @@\n{edits}"
        );
        let own = id(n, size);
        mbox.mail(&own, None, &person(n), &format!("[PATCH] lark: mend{n}"), &diff)?;
        if n % 2 == 0 {
            mbox.mail(&format!("r{n}"), Some(&own), ADA, "Re: it", "Applied, thanks.")?;
        }
        Ok(())
    })
}

/// One patch, and mails that each name a commit of their own by its title.
fn named(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    mbox.mail("first", None, ADA, "[PATCH] lark: step", &patch(1))?;
    (2..=size).try_for_each(|n| {
        let commit = if n == size { COMMIT.to_owned() } else { format!("{n:06x}c0ffee") };
        let body = format!("Fixes: {commit} (\"lark: step\")\n{}", patch(n));
        mbox.mail(&id(n, size), None, &person(n), &format!("[PATCH] lark: mend {n}"), &body)
    })
}

/// Unthreaded patches with many words of one prefix, whose senders are not their authors.
fn crowd(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    (1..=size).try_for_each(|n| {
        let words: String =
            (0..20).map(|at| format!("a{} ", (n * 31 + at * 7919) % 50_021)).collect();
        let body = format!("From: {}\n\n{words}\n{}", person(n), patch(n));
        let subject = format!("[PATCH {}/9] lark: step {n}", n % 9 + 1);
        mbox.mail(&id(n, size), None, ADA, &subject, &body)
    })
}

/// Reports by one person of one ticket and one culprit, and as many patches that say they fix them.
fn bugs(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    const TICKET: &str = "https://bugzilla.example.org/show_bug.cgi?id=1";
    (1..=size).try_for_each(|n| {
        let report = format!("I bisected it to {COMMIT}.\n{TICKET}\n");
        mbox.mail(&id(n, size + 1), None, &person(0), &format!("lark hangs {n}"), &report)?;
        let trailers = format!("Fixes: {COMMIT}\nReported-by: {}\nCloses: {TICKET}\n", person(0));
        let name = if n == size { "last".to_owned() } else { format!("p{n}") };
        mbox.mail(&name, None, ADA, &format!("[PATCH] lark: mend {n}"), &(trailers + &patch(n)))
    })
}

/// A thread of mails of 10 MB.
fn big_mails(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    let log = "the lark probe failed again again again, and is tried once more\n".repeat(156_000);
    (1..=size).try_for_each(|n| {
        let body = format!("{log}again lark\n{}", patch(n));
        let subject = if n == 1 { "[PATCH] lark: step" } else { "Re: [PATCH] lark: step" };
        mbox.mail(&id(n, size), (n > 1).then_some("first"), &person(n), subject, &body)
    })
}

/// Two revisions whose diffs have the same lines in other orders.
fn big_diffs(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    for (version, id, stride) in [(1, "first", 1), (2, "last", 7919)] {
        let part = |name: &str, lines: usize| {
            diff(name, lines, |n| format!("\tlark_a_step(inode, {});", n * stride % lines))
        };
        let body = patch(1) + &part("a.c", size / 8) + &part("b.c", size - size / 8);
        mbox.mail(id, None, ADA, &format!("[PATCH v{version}] lark: step"), &body)?;
    }
    Ok(())
}

/// Mails of `size` MB, each filled with one thing that is expensive to parse: files, trailers,
/// verdicts, a single diff line, or one repeated word.
fn dense(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    let fill = |piece: &dyn Fn(usize) -> String| {
        let mut text = String::new();
        (0..).map(piece).all(|piece| {
            text.push_str(&piece);
            text.len() < size * 1_000_000
        });
        text
    };
    let files = fill(&|n| diff(&format!("d{}.c", n % 50_000), 1, |_| "a".to_owned()));
    mbox.mail("first", None, ADA, "[PATCH] lark: step", &(patch(1) + &files))?;
    for (id, body) in [
        ("trailers", fill(&|n| format!("Acked-by: {}\n", person(n % 50_000)))),
        ("verdicts", fill(&|_| "Applied, thanks. NAK. ".to_owned()) + "\n"),
        ("word", fill(&|_| "again ".to_owned()) + "but\nagain lark\n"),
    ] {
        mbox.mail(id, Some("first"), &person(1), "Re: [PATCH] lark: step", &body)?;
    }
    let line = fill(&|_| "a-".to_owned()) + &"-".repeat(50) + "00Z";
    let body = patch(1) + &diff("long.c", 1, |_| line.clone());
    mbox.mail("last", Some("first"), ADA, "[PATCH v2] lark: step", &body)
}

/// A thread of small mails that each inflate to a gigabyte of log, trailers, verdicts or files.
fn bombs(mbox: &mut Mbox, size: usize) -> io::Result<()> {
    let units = [
        "the lark probe failed again again again, and is tried once more, again and again\n"
            .to_owned(),
        format!("Cc: {}\n", "a@b,".repeat(32)),
        "Applied, thanks. NAK. ".to_owned(),
        diff("d.c", 1, |_| "a".to_owned()),
    ];
    (1..=size).try_for_each(|n| {
        let unit: &str = &units[n % units.len()];
        let frame = zstd::encode_all(unit.repeat((8 << 20) / unit.len()).as_bytes(), 1)?;
        let packed: Vec<u8> =
            [zstd::encode_all(patch(n).as_bytes(), 1)?, frame.repeat(128)].concat();
        let entity =
            format!("Content-Transfer-Encoding: base64\n\n{}", BASE64_MIME.encode(&packed));
        let subject = if n == 1 { "[PATCH] lark: step" } else { "Re: [PATCH] lark: step" };
        mbox.entity(&id(n, size), (n > 1).then_some("first"), &person(n), subject, &entity)
    })
}
