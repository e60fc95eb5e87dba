//! Storage in S3, or anything that speaks its protocol.

mod bucket;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, ClientOptions, Error as S3Error, GetOptions, GetRange, GetResult,
    MultipartUpload, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, PutOptions, RetryConfig,
    UpdateVersion,
};
use reqwest::redirect::Policy;

pub(super) use bucket::Bucket;

use super::{Body, OBJECTS, POINTER, Readable, Result, StorageError, StoredPointer, Writable};
use crate::error::root_cause;
use crate::net::Net;

const PART_BYTES: usize = 8 << 20;
/// S3's limit for one object.
const MAX_PARTS: usize = 10_000;
const PARTS_AT_ONCE: usize = 4;
/// Retries for transient failures. A lasting failure is left to the next run.
const RETRIES: usize = 3;

pub(super) struct S3 {
    store: AmazonS3,
    bucket: Bucket,
    net: Net,
}

/// Gives the library our client in place of its own, which would follow redirects and any proxy.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl S3 {
    pub(super) fn open(bucket: &Bucket) -> Result<Self> {
        let net: Net = Net::new(bucket.endpoint.as_ref(), Policy::none)
            .map_err(|cause| StorageError::failed(&bucket.to_string(), &cause))?;
        let retry = RetryConfig {
            max_retries: RETRIES,
            retry_timeout: Duration::from_secs(180),
            ..RetryConfig::default()
        };
        let builder = bucket.builder().with_http_connector(Connector(net.client.clone()));
        match builder.with_retry(retry).build() {
            Ok(store) => Ok(Self { store, bucket: bucket.clone(), net }),
            Err(cause) => Err(StorageError::failed(&bucket.to_string(), &harmless(bucket, &cause))),
        }
    }

    fn path(&self, name: &str) -> Path {
        self.bucket.prefix.parts().chain(Path::from(name).parts()).collect()
    }

    fn run<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.net.runtime.block_on(request).map_err(|cause| {
            StorageError::failed(&self.bucket.to_string(), &harmless(&self.bucket, &cause))
        })
    }

    async fn get(&self, path: &Path, from: u64) -> object_store::Result<Body<'_>> {
        // S3 refuses a range that starts at the end, with an error like any other.
        if from > 0 && self.store.head(path).await?.size <= from {
            return Ok(Body { bytes: Box::new(io::empty()), version: None });
        }
        let range = (from > 0).then_some(GetRange::Offset(from));
        let found: GetResult =
            self.store.get_opts(path, GetOptions::new().with_range(range)).await?;
        let version = found.meta.e_tag.clone();
        let chunks = found.into_stream().map_err(|cause| harmless(&self.bucket, &cause));
        Ok(Body { bytes: self.net.reader(chunks.boxed_local()), version })
    }

    async fn put_in_parts(&self, path: &Path, bytes: &[u8]) -> object_store::Result<()> {
        let mut upload: Box<dyn MultipartUpload> = self.store.put_multipart(path).await?;
        let parts = bytes.chunks(PART_BYTES.max(bytes.len().div_ceil(MAX_PARTS)));
        let sending = stream::iter(parts).map(|part| upload.put_part(part.to_vec().into()));
        let mut outcome: object_store::Result<()> =
            sending.buffer_unordered(PARTS_AT_ONCE).try_collect().await;
        if outcome.is_ok() {
            outcome = upload.complete().await.map(drop);
        }
        if outcome.is_err() {
            // Ignore a failure to abort: the first error is more useful.
            upload.abort().await.ok();
        }
        outcome
    }
}

impl Readable for S3 {
    fn open(&self, name: &str, from: u64) -> Result<Option<Body<'_>>> {
        self.run(async {
            match self.get(&self.path(name), from).await {
                Err(S3Error::NotFound { .. }) => Ok(None),
                other => other.map(Some),
            }
        })
    }
}

impl Writable for S3 {
    fn list(&self) -> Result<BTreeMap<String, u64>> {
        let folder = self.path(OBJECTS);
        let objects: Vec<ObjectMeta> =
            self.run(self.store.list_with_delimiter(Some(&folder)))?.objects;
        let describe =
            |object: &ObjectMeta| Some((object.location.filename()?.to_owned(), object.size));
        Ok(objects.iter().filter_map(describe).collect())
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path(name);
        if bytes.len() > PART_BYTES {
            self.run(self.put_in_parts(&path, bytes))
        } else {
            self.run(self.store.put(&path, bytes.to_vec().into())).map(drop)
        }
    }

    fn swap(&self, old: Option<&StoredPointer>, new: &[u8]) -> Result<bool> {
        let mode: PutMode = old.map_or(PutMode::Create, |old| {
            PutMode::Update(UpdateVersion { e_tag: old.version.clone(), version: None })
        });
        let attributes = Attributes::from_iter([
            (Attribute::ContentType, "application/json"),
            (Attribute::CacheControl, "no-cache"),
        ]);
        let options = PutOptions { mode, attributes, ..PutOptions::default() };
        self.run(async {
            match self.store.put_opts(&self.path(POINTER), new.to_vec().into(), options).await {
                Err(S3Error::Precondition { .. } | S3Error::AlreadyExists { .. }) => Ok(false),
                other => other.map(|_| true),
            }
        })
    }

    fn delete(&self, name: &str) -> Result<()> {
        self.run(self.store.delete(&self.path(name)))
    }
}

fn harmless(bucket: &Bucket, error: &S3Error) -> io::Error {
    io::Error::other(bucket.without_keys(&root_cause(error)))
}
