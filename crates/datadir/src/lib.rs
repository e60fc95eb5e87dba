//! The data directory: ids, versioned files, the generation and the writer lock.
//!
//! Every file is written once and never changed. The *generation* file names the files that make
//! up the archive, and replacing it is the only commit point: a reader sees all of a commit or
//! none of it. This crate does not know what the files mean.
//!
//! ```
//! use klmcp_datadir::{DataDir, FileReader, FileWriter, Format, Tier};
//!
//! const NOTES: Format = Format::new(*b"NOTE", 1);
//! # let folder = tempfile::tempdir()?;
//! let dir = DataDir::new(folder.path());
//!
//! let mut writer = dir.lock()?;
//! let path = writer.new_file(Tier::Store, "notes");
//! let mut file = FileWriter::create(&path, NOTES)?;
//! file.section("greeting", b"hello")?;
//! file.finish()?;
//! writer.add(Tier::Store, &path)?;
//! writer.commit()?;
//!
//! let generation = dir.generation()?;
//! for path in dir.paths(&generation, Tier::Store, "notes") {
//!     assert_eq!(&*FileReader::open(&path, NOTES)?.section("greeting")?, b"hello");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Columns are mapped straight into memory, and the format fixes their byte order.
#[cfg(target_endian = "big")]
compile_error!("klmcp's files are little-endian, and are read in place");

mod adopt;
mod bytes;
mod dir;
mod disk;
mod error;
#[cfg(feature = "failpoints")]
pub mod failpoint;
mod file;
mod frame;
mod generation;
mod id;
mod keys;
mod lock;
mod open_files;
mod paged;
mod postings;
mod private;
mod reading;
mod scrub;
mod terms;
mod tier;
mod verify;
mod writer;

pub use bytes::{Access, Bytes, Column};
pub use dir::{DataDir, Stamp};
pub use disk::{NewFile, remove, rename, replace_file};
pub use error::{Error, Result};
pub use file::{FileReader, FileWriter, Format};
pub use generation::{FileEntry, Generation, Origin};
pub use id::{DocId, RecordId};
pub use keys::Keys;
pub use lock::Lock;
pub use open_files::OpenFiles;
pub use paged::Paged;
pub use postings::Postings;
pub use private::create_private_folder;
pub use scrub::{Fault, Scrub, ScrubStep};
pub use terms::{Terms, TermsWriter};
pub use tier::Tier;
pub use verify::Verification;
pub use writer::Writer;
