//! Word vectors that are trained on a mail archive, and a search for similar mail.
//!
//! A [`Model`] has a vector for each word that is common enough, and a mail's vector is the weighted
//! mean of those of its words. [`train`] learns them from pairs of texts that any archive has, such as
//! a title and its body, so it needs no download and no labels. An [`Index`] keeps 64 bytes for each
//! mail, and a search reads them all.
//!
//! This crate does not know which mail is deleted, or which files make up an archive. It neither syncs
//! nor removes a file.
//!
//! ```
//! use klmcp_vectors::{Bag, DocId, Index, Mail, Model, Passages, SegmentWriter, train};
//!
//! let mail = |number: u32| {
//!     let (title, body) = [("disk is slow", "the queue stalls"), ("no sound", "the codec is mute")][number as usize % 2];
//!     Passages::of(&Mail::parse(format!("Subject: {title} {number}\n\n{body}\n").as_bytes()))
//! };
//! # let folder = tempfile::tempdir()?;
//! let (model_path, path) = (folder.path().join("0.model"), folder.path().join("1.vec"));
//! train((0..200).map(mail).collect()).write(&model_path, &Default::default())?;
//!
//! let model = Model::open(&model_path)?;
//! let mut writer = SegmentWriter::create(&path, DocId(0))?;
//! for number in 0..2 {
//!     writer.push(&model.vector(&mail(number).whole())?.code())?;
//! }
//! writer.finish()?;
//!
//! let sought = model.vector(&Bag::of("mute"))?;
//! let nearest = Index::open(&[path])?.nearest(&sought, &(0..2).collect(), 1, &|| false)?;
//! assert_eq!(nearest[0].0, DocId(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bag;
mod contrast;
mod error;
mod index;
mod model;
mod pairs;
mod passages;
mod train;
mod vector;
mod writer;

pub use bag::{Bag, Term, each_part, each_word};
pub use error::{Error, Result};
pub use index::Index;
pub use klmcp_datadir::DocId;
pub use klmcp_mail::Mail;
pub use model::{Basis, Model};
pub use passages::{MAX_PROSE_WORDS, Passages, telling_lines};
pub use roaring::RoaringBitmap;
pub use train::{Trained, train};
pub use vector::{Code, Vector};
pub use writer::SegmentWriter;

/// The file name extension of a segment.
pub const EXTENSION: &str = "vec";
/// The file name extension of a model.
pub const MODEL_EXTENSION: &str = "model";
