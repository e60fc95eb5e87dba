//! The address of snapshot storage, with its access keys.

use std::fmt;
use std::path::PathBuf;

use super::folder::Folder;
use super::s3::{Bucket, S3};
use super::web::Web;
use super::{Downloads, Readable, Result, StorageError, Uploads, Writable};
use crate::Upstream;

/// Where snapshots are stored. It displays in a canonical form, and without its keys.
#[derive(Clone)]
pub struct Location(Kind);

#[derive(Clone)]
enum Kind {
    Folder(PathBuf),
    S3(Bucket),
    Web(Upstream),
}

impl Location {
    /// Reads a path, or a `file`, `s3`, `http` or `https` URL. For S3, `variable` is asked for
    /// `AWS_ENDPOINT_URL`, `AWS_REGION`, `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and
    /// `AWS_SESSION_TOKEN`. Keys are looked for nowhere else; without them, access is anonymous.
    pub fn parse(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let folder = |path: &str| match std::path::absolute(path) {
            Ok(path) => Ok(Kind::Folder(path.components().collect())),
            Err(_) => Err(StorageError::BadLocation),
        };
        Ok(Self(match text.split_once("://") {
            None => folder(text)?,
            Some(("file", path)) if path.starts_with('/') => folder(path)?,
            Some(("s3", path)) => Kind::S3(Bucket::parse(path, variable)?),
            Some(_) => Kind::Web(text.parse().map_err(|_| StorageError::BadLocation)?),
        }))
    }

    /// Opens it for reading. This makes no request yet.
    pub fn downloads(&self) -> Result<Downloads> {
        let backend: Box<dyn Readable> = match &self.0 {
            Kind::Folder(root) => Box::new(Folder::to_read(root)),
            Kind::S3(bucket) => Box::new(S3::open(bucket)?),
            Kind::Web(site) => Box::new(Web::open(site)?),
        };
        Ok(Downloads { backend, place: self.to_string() })
    }

    /// Opens it for publishing. A folder is made if need be, and locked; a bucket must exist.
    pub fn uploads(&self) -> Result<Uploads> {
        let backend: Box<dyn Writable> = match &self.0 {
            Kind::Folder(root) => Box::new(Folder::to_write(root)?),
            Kind::S3(bucket) => Box::new(S3::open(bucket)?),
            Kind::Web(site) => return Err(StorageError::ReadOnly(site.to_string())),
        };
        Ok(Uploads { backend, place: self.to_string() })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Folder(root) => root.display().fmt(formatter),
            Kind::S3(bucket) => bucket.fmt(formatter),
            Kind::Web(site) => site.fmt(formatter),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Location({self})")
    }
}

#[test]
fn one_place_has_one_spelling_and_no_url_holds_a_secret() {
    for (typed, expected) in [
        ("/srv/./snapshots/", Some("/srv/snapshots")),
        ("file:///srv/snapshots", Some("/srv/snapshots")),
        ("s3://lore/", Some("s3://lore")),
        ("s3://lore/a/b/", Some("s3://lore/a/b")),
        ("https://Example.org/lore/", Some("https://example.org/lore")),
        ("", None),
        ("s3://", None),
        ("s3://key:secret@lore", None),
        ("s3://lore/../other", None),
        ("s3://lore/a?X-Amz-Signature=secret", None),
        ("https://ada:secret@example.org", None),
        ("gs://lore", None),
    ] {
        let shown = Location::parse(typed, &|_| None).ok().map(|place| place.to_string());
        assert_eq!(shown.as_deref(), expected, "{typed}");
    }
}
