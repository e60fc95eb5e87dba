//! An archive of invented mail, some of it removed or redacted, and the questions to put to it.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use jiff::Timestamp;
use klmcp_datadir::{DataDir, Tier};
use klmcp_metadata::Index;
use klmcp_store::Store;
use serde_json::{Value, json};

use super::Program;
use crate::lot::lot;
use crate::program::Cost;
use crate::questions::Question;

/// A word that is in the headers, text and diff of each hidden mail, and in no other mail.
pub(super) const SECRET: &str = "quillwort";

/// Threads of four: a patch, and three replies. The first ingest takes those below `LATER`.
const MAILS: usize = 192;
const LATER: usize = 160;
/// The hits of one topic fit on one page, so a search for each topic reads every mail.
const TOPICS: usize = 16;
const LISTS: [&str; 2] = ["lark", "wren"];
/// The only redacted mail. Each takedown adds a segment, and more would trigger a merge, which
/// drops the tombstoned rows that this test needs.
const REDACTED: usize = 48;
/// A list removes these after the first ingest, so they stay in the store.
const REMOVED: [usize; 9] = [1, 6, 24, 35, 66, 100, 141, 166, 180];
/// 1 March 2025.
const START: i64 = 1_740_787_200;
const PEOPLE: [&str; 5] = ["Ada Voss", "Ivo Brandt", "Devi Rao", "Emeka Obi", "Gwen Hale"];
const WORDS: [&str; 12] = [
    "extent", "journal", "lock", "race", "inode", "leak", "the", "fix", "queue", "page", "free",
    "use",
];

/// A commit's message, and its one file with the contents.
type Commit = (String, String, String);

/// Has `writer` make the archive in a folder below `scratch`.
pub(super) fn make(writer: Program<'_>, scratch: &Path) -> anyhow::Result<DataDir> {
    let (dir, mirror, tree) = (scratch.join("sound"), scratch.join("mirror"), scratch.join("tree"));
    let ingest = |is_later: bool| -> anyhow::Result<Cost> {
        for (number, list) in LISTS.into_iter().enumerate() {
            write_history(&mirror.join(list).join("git/0.git"), &shard(number, is_later))?;
        }
        Cost::of(writer.on(&dir)?.arg("ingest").arg(&mirror))
    };
    ingest(false)?;
    Cost::of(writer.on(&dir)?.args(["redact", &id(REDACTED)]))?;
    ingest(true)?;
    let applied = (0..MAILS).step_by(4).filter(|&number| !is_hidden(number)).map(|number| {
        let message =
            format!("{}\n\nLink: https://lore.kernel.org/r/{}", title(number), id(number));
        (message, format!("f{number}.c"), format!("{}\n", code(number)))
    });
    write_history(&tree, &applied.collect::<Vec<_>>())?;
    Cost::of(writer.on(&dir)?.args(["tree", "add", "lark"]).arg(&tree))?;

    let dir = DataDir::new(dir);
    let store = Store::open(&dir.paths(&dir.generation()?, Tier::Store, klmcp_store::EXTENSION))?;
    let mut is_stored = false;
    for copy in store.copies() {
        is_stored |= String::from_utf8_lossy(store.reader().read(copy?.id)?).contains(SECRET);
    }
    let index =
        Index::open(&dir.paths(&dir.generation()?, Tier::Metadata, klmcp_metadata::EXTENSION))?;
    ensure!(
        is_stored && index.holds_removed(0),
        "the archive holds no hidden mail, so none could show"
    );
    Ok(dir)
}

/// The questions to ask. The first reads only what opening the archive reads.
pub(super) fn questions() -> Vec<Question> {
    let call = |tool, arguments: Value| Question { kind: String::new(), tool, arguments };
    let count = |by: &str| call("lore_count", json!({ "query": "rt:all", "by": by }));
    let about = |tool, number: usize| call(tool, json!({ "message_id": id(number) }));
    let searches = [
        "b:\"the lock\"",
        "journal race",
        "tok1*",
        "dfb:value_8",
        r"dfb:/value_\d4 /",
        "dfn:fs/lark/",
        "f:voss l:wren",
        "d:2025-03-03..2025-03-04",
        SECRET,
    ];
    let mut questions = vec![count("none")];
    questions.extend(["sender", "list", "file", "day", "thread"].map(count));
    questions.extend((0..TOPICS).map(|topic| Question::search("", &format!("s:topic{topic}"))));
    questions.extend(searches.map(|query| Question::search("", query)));
    questions.extend([REDACTED, REMOVED[0], REMOVED[8]].map(|at| about("lore_message", at)));
    questions.extend([0, 164].map(|number| about("lore_thread", number)));
    questions.extend([12, 172].map(|number| about("lore_patch_status", number)));
    questions.push(about("lore_patch", 20));
    let raw = |number| call("lore_message", json!({ "message_id": id(number), "view": "raw" }));
    questions.extend([2, 165].map(raw));
    questions
}

/// The history of one list's shard. Threads alternate between the lists. With `is_later`, the
/// second list also gets cross-posts from the first.
fn shard(list: usize, is_later: bool) -> Vec<Commit> {
    let is_own = |number: &usize| number / 4 % LISTS.len() == list;
    let commit = |file: &str, number| (String::new(), file.to_owned(), mail(number));
    let mut history: Vec<Commit> = (0..LATER).filter(is_own).map(|at| commit("m", at)).collect();
    if is_later {
        let copies = (0..LATER).step_by(16).filter(|&number| list == 1 && !is_hidden(number));
        history.extend((LATER..MAILS).filter(is_own).chain(copies).map(|at| commit("m", at)));
        history.extend(REMOVED.into_iter().filter(is_own).map(|at| commit("d", at)));
    }
    history
}

fn mail(number: usize) -> String {
    let (patch, secret) = (number / 4 * 4, if is_hidden(number) { SECRET } else { "" });
    let name = PEOPLE[number % PEOPLE.len()];
    let address = format!("{}{secret}@example.org", name.replace(' ', ".").to_lowercase());
    let date = Timestamp::from_second(START + number as i64 * 3600).unwrap_or_default();
    let date = date.strftime("%a, %d %b %Y %T +0000");
    let word = |place: usize| match lot(number as u64, place.to_le_bytes()) % 4096 {
        drawn if place.is_multiple_of(4) => format!("tok{drawn:x}"),
        drawn => WORDS[drawn as usize % WORDS.len()].to_owned(),
    };
    let prose = (0..32).map(word).collect::<Vec<_>>().join(" ");
    let head = format!(
        "Received: by {secret}relay.example.org; {date}\nFrom: {name} <{address}>\nDate: {date}\n\
         Message-ID: <{}>",
        id(number)
    );
    if number != patch {
        return format!(
            "{head}\nIn-Reply-To: <{}>\nSubject: Re: [PATCH] {} {secret}\n\n{secret} {prose}\n\n\
             Reviewed-by: {name} <{address}>\n",
            id(patch),
            title(patch)
        );
    }
    let path = format!("fs/lark/{secret}f{number}.c");
    format!(
        "{head}\nSubject: [PATCH] {} {secret}\n\n{secret} {prose}\n\nSigned-off-by: {name} <{address}>\n\
         ---\ndiff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n\
         @@ -1 +1 @@ int probe(void)\n-old\n+{}{secret}\n",
        title(number),
        code(number)
    )
}

fn is_hidden(number: usize) -> bool {
    number == REDACTED || REMOVED.contains(&number)
}

fn id(number: usize) -> String {
    format!("m{number}@example.org")
}

fn title(patch: usize) -> String {
    format!("lark: mend part{patch} of topic{}", patch / 4 % TOPICS)
}

fn code(patch: usize) -> String {
    format!("int value_{patch} = lark_read({patch});")
}

/// The import is deterministic, so a longer history keeps the ids of the commits that it extends.
fn write_history(path: &Path, history: &[Commit]) -> anyhow::Result<()> {
    let init = ["init", "--quiet", "--bare", "--template=", "--initial-branch=master"];
    Cost::of(Command::new("git").args(init).arg(path))?;
    let mut stream = tempfile::NamedTempFile::new()?;
    for (message, file, contents) in history {
        let time = START + MAILS as i64 * 3600;
        writeln!(
            stream,
            "commit refs/heads/master\ncommitter Gwen Hale <gwen@example.org> {time} +0000"
        )?;
        writeln!(stream, "data {}\n{message}\ndeleteall", message.len())?;
        writeln!(stream, "M 100644 inline {file}\ndata {}\n{contents}", contents.len())?;
    }
    let mut import = Command::new("git");
    import.env("GIT_DIR", path).args(["fast-import", "--quiet", "--force"]);
    Cost::of(import.stdin(fs::File::open(stream.path())?)).map(drop)
}
