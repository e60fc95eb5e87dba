//! One segment each of the trigram and the BM25 tier.

use std::path::PathBuf;

use klmcp_datadir::{DocId, Tier, Writer};
use klmcp_mail::Mail;
use rayon::prelude::*;

use crate::Result;

type Analysed = (DocId, klmcp_trigram::Document, klmcp_bm25::Document);

pub(crate) struct TextTiers {
    trigram: klmcp_trigram::SegmentWriter,
    bm25: klmcp_bm25::SegmentWriter,
    files: [(Tier, PathBuf); 2],
    /// The previous batch. Each writer uses one core, so it is written while the next is analysed.
    waiting: Vec<Analysed>,
}

impl TextTiers {
    pub(crate) fn new(writer: &mut Writer) -> Result<Self> {
        let trigram = writer.new_file(Tier::Trigram, klmcp_trigram::EXTENSION);
        let bm25 = writer.new_file(Tier::Bm25, klmcp_bm25::EXTENSION);
        Ok(Self {
            trigram: klmcp_trigram::SegmentWriter::create(&trigram)?,
            bm25: klmcp_bm25::SegmentWriter::create(&bm25)?,
            files: [(Tier::Trigram, trigram), (Tier::Bm25, bm25)],
            waiting: Vec::new(),
        })
    }

    pub(crate) fn add(&mut self, messages: Vec<(DocId, Mail)>) -> Result<()> {
        let waiting: &[Analysed] = &self.waiting;
        let (bm25, (trigram, analysed)) = rayon::join(
            || waiting.iter().try_for_each(|(doc, _, words)| self.bm25.add(*doc, words)),
            || {
                rayon::join(
                    || waiting.iter().try_for_each(|(doc, diff, _)| self.trigram.add(*doc, diff)),
                    || messages.into_par_iter().map(analyse).collect::<Result<Vec<Analysed>>>(),
                )
            },
        );
        bm25?;
        trigram?;
        self.waiting = analysed?;
        Ok(())
    }

    /// Completes both segments, and returns their files.
    pub(crate) fn finish(mut self) -> Result<[(Tier, PathBuf); 2]> {
        self.add(Vec::new())?;
        let (trigram, bm25) = rayon::join(|| self.trigram.finish(), || self.bm25.finish());
        trigram?;
        bm25?;
        Ok(self.files)
    }
}

fn analyse((doc, mail): (DocId, Mail)) -> Result<Analysed> {
    let mut diff = String::with_capacity(mail.text.len());
    diff.extend(mail.diff_lines().flat_map(|(_, line)| [line, "\n"]));
    let prose = mail.prose_runs().map(|(_, run)| run);
    let words = klmcp_bm25::Document::new(&mail.subject.title, prose);
    Ok((doc, klmcp_trigram::Document::new(diff.as_bytes())?, words))
}
