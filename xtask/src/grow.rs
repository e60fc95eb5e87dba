//! Grows a mirror into lore's shape: hundreds of lists that span the same years, and share many threads.

use std::path::PathBuf;

use jiff::Timestamp;
use klmcp_mail::Mail;
use klmcp_store::NewCopy;
use rayon::prelude::*;
use tempfile::TempDir;

use crate::corpus::Corpus;
use crate::lot::lot;
use crate::shard;
use crate::variant::Variants;

/// So many threads in a hundred go to a second list. With the 4% that real lists of one subsystem share
/// already, further copies are then 38% of all, as on lore.
const SHARED_THREADS: u64 = 55;
/// In a transport field, a longer run of letters is part of a signature.
const MAX_NAME_BYTES: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The mail to start from
    mirror: PathBuf,
    /// A new folder, for the larger mirror
    out: PathBuf,
    /// How many times as many messages. Each round has two lists for each one in MIRROR
    #[arg(long, value_name = "N", default_value_t = 28)]
    times: u8,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    std::fs::create_dir(&options.out)?;
    let scratch = TempDir::new()?;
    let corpus = Corpus::ingest(&options.mirror, scratch.path())?;
    let variants = Variants::of_other_subsystems(&corpus)?;
    let mut lists: Vec<(&str, Vec<u64>)> = Vec::new();
    for list in corpus.lists()? {
        lists.push((
            list,
            corpus.mails(list).map(|mail| Ok(thread_lot(&mail?))).collect::<anyhow::Result<_>>()?,
        ));
    }
    let jobs = (0..options.times).flat_map(|round| lists.iter().map(move |list| (round, list)));
    let jobs = jobs.flat_map(|(round, list)| [0, 1].map(|half| (round, list, half)));
    jobs.par_bridge().try_for_each(|(round, (list, lots), half)| {
        let name = format!("r{round:02}-{list}-{half}");
        eprintln!("writing {name}");
        // Lists are ingested in the order of their names, so a second copy comes long after the first.
        let other =
            ((u16::from(round) + u16::from(options.times / 2)) % u16::from(options.times)) as u8;
        let own = corpus.mails(list).zip(lots).filter(|(_, lot)| (*lot >> 32) % 2 == half);
        let copies = own.flat_map(|(mail, lot)| match mail {
            Ok(mail) => {
                let is_shared = lot % 100 < SHARED_THREADS;
                let shared = is_shared.then(|| relayed(&name, variants.make(other, mail.clone())));
                [Some(variants.make(round, mail)), shared].map(|copy| copy.map(Ok))
            }
            Err(error) => [Some(Err(error)), None],
        });
        shard::append(&options.out, &name, copies.flatten())
    })
}

/// A number that the mail of one thread shares.
fn thread_lot(copy: &NewCopy) -> u64 {
    let mail = Mail::parse(&copy.raw);
    lot(0, mail.references.first().unwrap_or(&mail.message_id))
}

/// `copy` as another `list` gets it: with its own id and signatures, and some seconds sooner or later.
fn relayed(list: &str, mut copy: NewCopy) -> NewCopy {
    let draw = lot(copy.archived.into(), list);
    for range in klmcp_mail::transport_fields(&copy.raw) {
        let runs = copy.raw[range].split_mut(|byte| !byte.is_ascii_alphanumeric());
        for run in runs.filter(|run| run.len() > MAX_NAME_BYTES) {
            let turn = 1 + draw as usize % (run.len() - 1);
            run.rotate_left(turn);
        }
    }
    let time = Timestamp::from_second(i64::from(copy.archived) - 30 + (draw >> 32) as i64 % 60);
    let time = time.unwrap_or_default().strftime("%a, %d %b %Y %T +0000");
    let header = format!("Received: by lists.example.org; {time}\nList-Id: <{list}.example.org>\n");
    NewCopy { raw: [header.as_bytes(), &copy.raw].concat(), ..copy }
}

#[test]
fn a_relayed_copy_is_the_same_message_on_another_list() {
    use klmcp_store::{BlobId, Place};
    let raw = "DKIM-Signature: b=abcdefghijklmnopqrstuvwxyz0123\nFrom: ada@example.org\nMessage-ID: <1@x>\n\nHello\n";
    let place = Place { epoch: 0, position: 0 };
    let copy =
        relayed("fs", NewCopy { blob: BlobId([0; 20]), place, archived: 1 << 30, raw: raw.into() });
    let [first, second] = [raw.as_bytes(), &copy.raw].map(Mail::parse);
    assert_eq!(klmcp_metadata::CiteKey::of(&first), klmcp_metadata::CiteKey::of(&second));
    assert_eq!(second.list_id.as_deref(), Some("fs.example.org"));
    assert!(!String::from_utf8_lossy(&copy.raw).contains("abcdefghijklmnopqrstuvwxyz0123"));
}
