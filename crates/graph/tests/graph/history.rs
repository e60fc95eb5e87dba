//! Any order of ingest, removal, change of a tree and crash gives the tier of a fresh derivation.

use std::collections::BTreeSet;

use klmcp_datadir::failpoint::with_failures;
use klmcp_testkit::bugs::{EXTID, announcement, rejection, syzbot, syzbot_address};
use klmcp_testkit::series::{ADA, BO, CY, day};
use klmcp_testkit::{Draft, Repository, TestArchive, mail, seeded};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{code, dump, with_diff};

/// The dice of one mail. Few titles, lines and people, so that mail often has something in common.
type Dice = [u8; 8];

const TITLES: [&str; 4] = ["lark: mend", "lark: tidy up", "fs: lark: mend", "lark: add a knob"];
const LINES: [&str; 6] =
    ["a b c d", "a b c e", "a b", "f g h i", "f g h i a b c d m n o p", "j k l"];
const CONTEXTS: [&str; 7] = ["top", "top", "top j k l", "a b c", "f g k l", "a", "b"];
const IDS: [&str; 3] = ["a1a1a1a1a1a1", "b2b2b2b2b2b2", "c3c3c3c3c3c3"];
const EXTIDS: [&str; 2] = [EXTID, "fedcba9876543210fedc"];
const PEOPLE: [&str; 4] = [ADA, ADA, BO, CY];
const WORDS: [&str; 13] = [
    "This was already fixed.",
    "Applied, thanks.",
    "Already applied.",
    "I applied this.",
    "Applied all but 2.",
    "I dropped it for now.",
    "NAK.",
    "Why?",
    "I will fix that.",
    "Patch set to Superseded.",
    "Applied to lark-next.",
    "Acked-by: Bo Lind <bo@example.org>",
    "Applied v2 to lark-next.",
];

fn pick<T: Copy>(choices: &[T], die: u8) -> T {
    choices[usize::from(die) % choices.len()]
}

/// The mail numbered `number`, with any that were sent together with it.
fn mails(
    number: usize,
    [kind, title, lines, person, gap, target, version, other]: Dice,
) -> Vec<Draft> {
    let name = format!("m{number}");
    let target = format!("m{}", usize::from(target) % number.max(1));
    let (title, id) = (pick(&TITLES, title), pick(&IDS, other));
    let date = day(number as i64 * pick(&[0, 1, 1, 9], gap)) + number as i64;
    let draft = |name: &str| mail(name).at(date).from(pick(&PEOPLE, person));
    let version = pick(&["", " v2", " v3"], version);
    let link = format!("https://lore.kernel.org/r/{target}@example.org");
    let (extid, cve) = (pick(&EXTIDS, other), pick(&["CVE-2025-1001", "CVE-2025-1002"], gap));
    let closing = [
        format!("Closes: {link}"),
        format!("Reported-by: {}", syzbot_address(extid)),
        format!("Reported-by: {BO}"),
        format!("Link: {link}"),
        format!("Tested-by: {CY}"),
    ];
    let trailers =
        ["", "", &closing[3], &closing[0], &closing[0], &closing[1], &closing[2], &closing[4]];
    let patch = |name: &str, counter: &str, title: &str, lines: u8| {
        let draft = draft(name).subject(&format!("[PATCH{version}{counter}] {title}"));
        let text =
            format!("{}\nSigned-off-by: Ada Voss <ada@example.org>", pick(&trailers, kind / 32));
        with_diff(draft.text(text), pick(&CONTEXTS, other), pick(&LINES, lines))
    };
    let reply = |text: &str| draft(&name).subject("Re: it").below(&[&target]).text(text);
    let cover = draft(&name).subject(&format!("[PATCH{version} 0/2] {title}"));
    let parts = [1, 2].map(|it| {
        patch(&format!("{name}-{it}"), &format!(" {it}/2"), pick(&TITLES, lines / it), lines / it)
    });
    let sayings = [
        format!("#syz fix: {title}"),
        format!("#regzbot fix: {title}"),
        format!("#regzbot ^introduced {id}"),
        format!("The fix is at {link}"),
        "#syz invalid".to_owned(),
        klmcp_testkit::crash::trace("WARNING", "lark_put"),
        "That fixes it.".to_owned(),
        format!("> It is caused by {id} (\"{title}\")."),
    ];
    let trouble = [format!("lark: hang {lines}"), format!("hang with \"{title}\"")];
    let trouble = pick(&trouble.each_ref(), gap);
    let saying = pick(&sayings.each_ref(), lines);
    let fixes = format!("Fixes: {}", pick(&IDS, lines));
    match kind % 24 {
        16 => vec![syzbot(&name, extid, "WARNING in lark_put", "").at(date)],
        17 | 18 => vec![draft(&name).subject(trouble).text(format!("It is caused by {id}."))],
        19 => vec![reply(saying)],
        20 => vec![reply(saying).subject(&format!("Re: {trouble}")).header("To", BO)],
        21 => vec![draft(&name).header("To", &syzbot_address(extid)).text(saying)],
        22 | 23 => {
            let announced = announcement(
                cve,
                title,
                &[["6.0", IDS[0], "6.1.9", IDS[2]], ["6.0", IDS[0], "6.8", id]],
            );
            let sent = if lines % 3 == 0 { rejection(cve, title, 0) } else { announced };
            vec![sent.header("Message-ID", &format!("<{name}@example.org>")).at(date)]
        }
        2 if gap % 2 == 0 => {
            let answer = draft(&format!("{name}-1")).subject("Re: it").below(&[&name]);
            let answer = if gap % 4 == 0 {
                answer.text("Please ignore.")
            } else {
                answer.from(CY).text("NAK.")
            };
            vec![patch(&name, "", title, lines), answer]
        }
        0..=2 => vec![patch(&name, "", title, lines)],
        3 => vec![
            patch(&name, pick(&["", " 1/2", " 2/2"], gap), title, lines)
                .below(&[format!("{target}{}", pick(&["", "-1", "-2"], gap))]),
        ],
        4 | 5 => {
            let text = format!("{} {link}", pick(&["v1:", "v2:", "It depends on"], gap));
            [cover.text(text)].into_iter().chain(parts.map(|part| part.below(&[&name]))).collect()
        }
        6 => [cover].into_iter().chain(parts).collect(),
        7..=9 => vec![reply(pick(&WORDS, lines))],
        10 => vec![reply(&format!("Applied, thanks!\n\n[1/1] {title}\n      commit: {id}"))],
        11 => vec![
            reply("Signed-off-by: Bo Lind <bo@example.org>")
                .diff("fs/lark/x.c", &code('+', pick(&LINES, lines))),
        ],
        12 => {
            let text =
                format!("Ada Voss (1):\n      {}", pick(&[title, "lark: add a new knob"], lines));
            vec![draft(&name).subject("[GIT PULL] lark").text(text)]
        }
        13 => vec![
            draft(&name)
                .subject("[PATCH] lark: more")
                .text(format!("Fixes: {id} (\"{title}\")"))
                .diff("y.c", &["+y"]),
        ],
        14 => vec![
            draft(&name)
                .subject(&format!("[PATCH 6.1 1/90] {title}"))
                .text(format!("commit {id} upstream.\n\n{}", pick(&["", &link, &fixes], gap)))
                .diff("fs/lark/x.c", &code('+', pick(&LINES, lines))),
        ],
        _ => {
            let text = format!(
                "The patch titled\n  Subject: {title}\nhas been added to the mm branch.\n\nLink: {link}"
            );
            vec![draft(&name).subject("+ it.patch added to mm branch").text(text)]
        }
    }
}

/// Commits the lines of a patch, under one of the titles and perhaps with a link.
fn commit(repository: &Repository, [_, title, lines, _, _, target, has_link, _]: Dice) {
    let link = format!("\n\nLink: https://lore.kernel.org/r/m{}@example.org", target % 24);
    let old = std::fs::read_to_string(repository.path.join("fs/lark/x.c")).unwrap_or_default();
    repository.write("fs/lark/x.c", old + &code(' ', pick(&LINES, lines)).join("\n") + "\n");
    // Commits are a day apart, and must keep up with the mail.
    (0..4).for_each(|_| drop(repository.commit_index("other")));
    repository.commit(&format!("{}{}", pick(&TITLES, title), pick(&["", &link], has_link)));
}

fn run(all: &[Dice], steps: &[Dice]) -> BTreeSet<String> {
    let mut waiting: Vec<Draft> =
        all.iter().enumerate().flat_map(|(at, &dice)| mails(at, dice)).collect();
    let (archive, repository) = (TestArchive::new(), Repository::new());
    let mut shard = archive.shard("dev", 0);
    let mut held: Vec<Draft> = Vec::new();
    for &dice @ [kind, one, two, three, ..] in steps {
        let at = |count: usize, die: u8| usize::from(die) % count;
        match kind % 10 {
            0 if !held.is_empty() => drop(shard.remove(&held.swap_remove(at(held.len(), one)))),
            1 if !held.is_empty() => drop(shard.purge(&held.swap_remove(at(held.len(), one)))),
            2 => {
                commit(&repository, dice);
                repository.add_to(&archive, pick(&["linux", "linux", "next"], three));
            }
            3 if one % 4 == 0 => drop(archive.writer().remove_tree("linux")),
            3 if !held.is_empty() => {
                // Another copy amends its row. It is removed from the first list only.
                let copy = held[at(held.len(), one)].clone().received(day(-1));
                archive.add("other", &[copy]);
            }
            _ => {
                let count = waiting.len().min(1 + at(6, two));
                let new: Vec<Draft> =
                    (0..count).map(|it| waiting.remove(at(waiting.len(), dice[it + 1]))).collect();
                shard.add(&new);
                held.extend(new);
            }
        }
        if three % 4 == 0 {
            with_failures(archive.dir.root(), u64::from(two % 64)..u64::MAX, || {
                archive.try_ingest().is_ok()
            });
        }
        archive.ingest();
    }
    let kept_up = dump(&archive);
    archive.writer().reindex().unwrap();
    let fresh = dump(&archive);
    assert_eq!(kept_up.len(), fresh.len());
    for (name, described) in &fresh {
        assert_eq!(kept_up[name], *described, "{name}");
    }
    fresh
        .values()
        .flat_map(|text| text.split(|it: char| !it.is_alphabetic()))
        .map(str::to_owned)
        .collect()
}

#[test]
fn any_history_gives_the_tier_of_a_fresh_derivation() {
    let cases = std::env::var("HISTORY_CASES").map_or(24, |count| count.parse().unwrap());
    let seen = std::cell::RefCell::new(BTreeSet::new());
    let histories = (vec(any::<Dice>(), 32), vec(any::<Dice>(), 22)).no_shrink();
    let outcome = seeded(cases).run(&histories, |(mails, steps)| {
        seen.borrow_mut().extend(run(&mails, &steps));
        Ok(())
    });
    outcome.unwrap();
    let of_patches = "TreeTitle Thanks PullRequest LaterPatch Rewritten Overtaken Withdrawn Words Reworked Nak Url";
    let of_bugs = "Fixed FixPosted SyzbotId Closes FixesCulprit Syzbot AnyCve Stable";
    for sign in of_patches.split(' ').chain(of_bugs.split(' ')) {
        assert!(seen.borrow().contains(sign), "no history has {sign}");
    }
}

#[test]
fn a_line_that_becomes_commonplace_and_rare_again_is_followed() {
    let patch = |name: &str, days: i64, title: &str, path: &str| {
        mail(name)
            .at(day(days))
            .subject(&format!("[PATCH] {title}"))
            .diff(path, &code('+', "a b c d"))
    };
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    let crowd: Vec<Draft> = (0..99)
        .map(|n| patch(&format!("n{n}"), 2, &format!("title {n}"), &format!("{n}.c")))
        .collect();
    let retitled = mail("new").at(day(1)).subject("[PATCH] other words");
    let retitled = retitled.diff("x.c", &code('+', "a b c d e"));
    shard.add(&[patch("old", 0, "the title", "x.c"), retitled]).add(&crowd[1..]);
    archive.ingest();
    archive.check(&[("state:superseded", "old")]);
    shard.add(&crowd[..1]);
    archive.ingest();
    archive.check(&[("state:superseded", "")]);
    shard.remove(&crowd[7]);
    archive.ingest();
    archive.check(&[("state:superseded", "old")]);
}
