//! Takes the facts from the store, for an index that was built without them.

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_metadata::Index;
use klmcp_store::{Reader, Store};
use rayon::prelude::*;

use crate::{FactsWriter, PackedFacts, Result};

const BATCH_MAILS: usize = 4096;
/// The minimum number of consecutive messages per thread, since neighbours share store blocks.
const RUN: usize = 64;

/// Writes the facts of the live messages among `ids`, which are those of one segment of `metadata`,
/// to a new file at `path`.
pub fn extract_facts(store: &Store, metadata: &Index, ids: Range<u32>, path: &Path) -> Result<()> {
    let mut writer = FactsWriter::create(path, DocId(ids.start))?;
    let docs: Vec<DocId> = metadata.live().range(ids).map(DocId).collect();
    let read = |reader: &mut Reader<'_>, &doc: &DocId| -> Result<PackedFacts> {
        let mail = Mail::parse(reader.skim(metadata.row(doc)?.record)?);
        Ok(PackedFacts::new(&mail, mail.patch_ids().first().map(String::as_str)))
    };
    for batch in docs.chunks(BATCH_MAILS) {
        let facts = batch.par_iter().with_min_len(RUN).map_init(|| store.reader(), read);
        for (&doc, facts) in batch.iter().zip(facts.collect::<Result<Vec<_>>>()?) {
            writer.add(doc, &facts)?;
        }
    }
    Ok(writer.finish()?)
}
