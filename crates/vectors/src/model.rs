//! The table of word vectors, as a file that is read in place.

use std::path::Path;

use klmcp_datadir::{FileReader, FileWriter, Format, Paged};
use roaring::RoaringBitmap;

use crate::vector::{DIMENSIONS, add};
use crate::{Bag, Result, Term, Trained, Vector};

const FORMAT: Format = Format::new(*b"WVEC", 1);
/// The hash of each word, ascending. The file holds no word itself.
const TERMS: &str = "terms";
/// For each word its rarity, and the factor of its row.
const WEIGHTS: &str = "weights";
const ROWS: &str = "rows";
const SAMPLE: &str = "sample";
const POPULATION: &str = "population";

/// The rarity of a word that the model lacks. It is about that of the rarest that it has.
const UNKNOWN_RARITY: f32 = 10.0;

/// What a model was trained on, so that the caller can tell when to train anew.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Basis {
    /// The caller's own numbers for the mails of the sample.
    pub sample: RoaringBitmap,
    /// How many mails the sample was drawn from.
    pub population: u64,
}

/// A trained model.
#[derive(Debug)]
pub struct Model {
    file: FileReader,
    terms: Paged<u32>,
    weights: Paged<[f32; 2]>,
    rows: Paged<[i8; DIMENSIONS]>,
}

impl Trained {
    /// Writes the file that [`Model::open`] reads.
    pub fn write(&self, path: &Path, basis: &Basis) -> Result<()> {
        let mut weights: Vec<[f32; 2]> = Vec::with_capacity(self.rows.len());
        let mut rows: Vec<[i8; DIMENSIONS]> = Vec::with_capacity(self.rows.len());
        for (row, &(_, rarity)) in self.rows.iter().zip(&self.vocabulary) {
            let step = row.iter().fold(f32::EPSILON, |most, value| most.max(value.abs())) / 127.0;
            weights.push([rarity, step]);
            rows.push(row.map(|value| (value / step).round() as i8));
        }
        let mut sample: Vec<u8> = Vec::new();
        basis.sample.serialize_into(&mut sample).map_err(klmcp_datadir::Error::io(path))?;
        let mut file = FileWriter::create(path, FORMAT)?;
        file.section(TERMS, &self.vocabulary.iter().map(|(term, _)| term.0).collect::<Vec<u32>>())?;
        file.section(WEIGHTS, &weights)?;
        file.section(ROWS, &rows)?;
        file.section(SAMPLE, &sample)?;
        file.section(POPULATION, &[basis.population])?;
        Ok(file.finish()?)
    }
}

impl Model {
    /// Maps the file at `path`, and reads next to nothing of it.
    pub fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        Ok(Self {
            terms: file.paged(TERMS)?,
            weights: file.paged(WEIGHTS)?,
            rows: file.paged(ROWS)?,
            file,
        })
    }

    /// What it was trained on.
    pub fn basis(&self) -> Result<Basis> {
        let sample = RoaringBitmap::deserialize_from(&*self.file.section(SAMPLE)?);
        Ok(Basis {
            sample: sample.map_err(|cause| self.file.corrupt(cause))?,
            population: self.file.value(POPULATION)?,
        })
    }

    /// The vector of a text: the sum of those of its known words, each by its rarity and by the root
    /// of its count.
    pub fn vector(&self, bag: &Bag) -> Result<Vector> {
        let (terms, weights) = (self.terms.all()?, self.weights.all()?);
        let mut sum: [f32; DIMENSIONS] = [0.0; DIMENSIONS];
        for (term, count) in bag.iter() {
            let Some((at, [rarity, step])) = find(terms, weights, term) else { continue };
            add(&mut sum, count.sqrt() * rarity * step, self.rows.get(at)?);
        }
        Ok(Vector::along(sum).0)
    }

    /// For each term of `bag`, its inverse document frequency in the sample.
    pub fn rarities(&self, bag: &Bag) -> Result<Vec<f32>> {
        let (terms, weights) = (self.terms.all()?, self.weights.all()?);
        let rarity =
            |(term, _)| find(terms, weights, term).map_or(UNKNOWN_RARITY, |(_, own)| own[0]);
        Ok(bag.iter().map(rarity).collect())
    }

    /// Whether it has a vector for `term`.
    pub fn knows(&self, term: Term) -> Result<bool> {
        Ok(self.terms.all()?.binary_search(&term.0).is_ok())
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.file.bytes().damage()
    }
}

fn find(terms: &[u32], weights: &[[f32; 2]], term: Term) -> Option<(usize, [f32; 2])> {
    let at = terms.binary_search(&term.0).ok()?;
    Some((at, *weights.get(at)?))
}
