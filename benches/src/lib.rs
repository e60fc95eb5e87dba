//! Seeded, invented mail for the benchmarks: threads of one patch and its reviews.

use std::fmt::Write;

const THREAD_LENGTH: usize = 4;
const VOCABULARY: f64 = 20_000.0;

/// `count` raw mails, the same on every run. Word `wN` is about N times as rare as `w1`.
pub fn mails(count: usize) -> Vec<Vec<u8>> {
    let mut random = Random(1);
    (0..count).map(|number| mail(number, &mut random).unwrap_or_default().into_bytes()).collect()
}

fn mail(number: usize, random: &mut Random) -> Result<String, std::fmt::Error> {
    let root = number - number % THREAD_LENGTH;
    let mut mail = String::new();
    for hop in 0..8 {
        writeln!(
            mail,
            "Received: from relay{hop}.example.org by relay.example.org id {:x}",
            random.next()
        )?;
    }
    let sender: u32 = random.rank() % 500;
    writeln!(mail, "From: Developer N{sender} <dev{sender}@example.org>\nTo: list@example.org")?;
    writeln!(
        mail,
        "Date: {} Jan 2025 {:02}:{:02}:00 +0000",
        1 + number / 1440 % 28,
        number / 60 % 24,
        number % 60
    )?;
    writeln!(mail, "Message-ID: <{number}@example.org>")?;
    if number != root {
        writeln!(mail, "In-Reply-To: <{root}@example.org>\nSubject: Re: [PATCH] change {root}\n")?;
        for line in 0..24 {
            writeln!(mail, "{}{}", if line % 8 < 5 { "> " } else { "" }, random.words(10, " "))?;
        }
        return Ok(mail);
    }
    writeln!(mail, "Subject: [PATCH] {}\n\n{}\n", random.words(6, " "), random.words(80, " "))?;
    writeln!(mail, "Signed-off-by: Developer N{sender} <dev{sender}@example.org>\n---")?;
    for _ in 0..3 {
        let path = format!("fs/{}.c", random.words(2, "/"));
        writeln!(mail, "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}")?;
        writeln!(mail, "@@ -1,20 +1,20 @@ int {}(void)", random.words(2, "_"))?;
        for marker in " -+".chars().cycle().take(30) {
            writeln!(mail, "{marker}\tret = {}({});", random.words(2, "_"), random.words(2, ", "))?;
        }
    }
    Ok(mail)
}

/// A linear congruential generator, so that no crate's update changes the mail.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as u32
    }

    /// By Zipf's law, as words and senders are.
    fn rank(&mut self) -> u32 {
        VOCABULARY.powf(f64::from(self.next()) / f64::from(u32::MAX)) as u32
    }

    fn words(&mut self, count: usize, separator: &str) -> String {
        (0..count).map(|_| format!("w{}", self.rank())).collect::<Vec<String>>().join(separator)
    }
}
