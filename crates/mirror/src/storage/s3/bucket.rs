//! An S3 bucket's name, endpoint and keys.

use std::fmt;
use std::sync::Arc;

use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3Builder, AwsCredential};
use object_store::path::Path;

use crate::Upstream;
use crate::storage::{Result, StorageError};

const ENDPOINT: &str = "AWS_ENDPOINT_URL";
const REGION: &str = "AWS_REGION";
const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
const TOKEN: &str = "AWS_SESSION_TOKEN";

/// A bucket and its keys. It has no `Debug`, so that the keys cannot be printed.
#[derive(Clone)]
pub(in crate::storage) struct Bucket {
    name: String,
    pub(super) prefix: Path,
    pub(super) endpoint: Option<Upstream>,
    region: Option<String>,
    key_id: Option<String>,
    secret: Option<String>,
    token: Option<String>,
}

impl Bucket {
    /// `path` is `BUCKET/PREFIX`.
    pub(in crate::storage) fn parse(
        path: &str,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let bad =
            |name: &'static str, fault: &'static str| StorageError::BadVariable { name, fault };
        // A secret that is mounted from a file often ends in a newline.
        let value = |name: &'static str| match variable(name).as_deref().map(str::trim) {
            None | Some("") => Ok(None),
            Some(text) if text.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Some(text.to_owned()))
            }
            Some(_) => Err(bad(name, "has a space or an odd character in it; set it again")),
        };
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        if !is_name(name) || prefix.contains(['?', '#', '@']) {
            return Err(StorageError::BadLocation);
        }
        let endpoint = value(ENDPOINT)?.map(|url| url.parse::<Upstream>()).transpose();
        let bucket = Self {
            name: name.to_owned(),
            prefix: Path::parse(prefix).map_err(|_| StorageError::BadLocation)?,
            endpoint: endpoint.map_err(|_| {
                bad(ENDPOINT, "is no plain URL; write https://HOST:PORT, without a password")
            })?,
            region: value(REGION)?,
            key_id: value(KEY_ID)?,
            secret: value(SECRET)?,
            token: value(TOKEN)?,
        };
        let is_in_the_clear =
            bucket.endpoint.as_ref().is_some_and(|site| !site.may_get_credential());
        match (&bucket.key_id, &bucket.secret) {
            (Some(_), None) => Err(bad(SECRET, "is not set; set both keys, or neither")),
            (None, Some(_)) => Err(bad(KEY_ID, "is not set; set both keys, or neither")),
            // The secret key is only used to sign, but a session token is sent as it is.
            _ if bucket.token.is_some() && is_in_the_clear => {
                Err(bad(TOKEN, "would be sent unencrypted; unset it, or use an https endpoint"))
            }
            _ if !bucket.region.as_deref().is_none_or(is_name) => {
                Err(bad(REGION, "is no region; write it as in eu-west-1"))
            }
            _ => Ok(bucket),
        }
    }

    pub(super) fn builder(&self) -> AmazonS3Builder {
        let keys = AwsCredential {
            key_id: self.key_id.clone().unwrap_or_default(),
            secret_key: self.secret.clone().unwrap_or_default(),
            token: self.token.clone(),
        };
        // Always set keys, even empty ones, or the library would query a metadata service for them.
        let mut builder: AmazonS3Builder = AmazonS3Builder::new()
            .with_credentials(Arc::new(StaticCredentialProvider::new(keys)))
            .with_skip_signature(self.key_id.is_none())
            // Objects are deleted one at a time, and not every server has the bulk call.
            .with_disable_bulk_delete(true)
            .with_bucket_name(&self.name);
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint.to_string());
        }
        if let Some(region) = &self.region {
            builder = builder.with_region(region);
        }
        builder
    }

    /// Masks the keys in a server's error. Of its XML body, which echoes the request, only the
    /// error code is kept.
    pub(super) fn without_keys(&self, complaint: &str) -> String {
        let (start, body) = complaint.split_once('<').unwrap_or((complaint, ""));
        let code = body.split_once("Code>").and_then(|(_, rest)| rest.split('<').next());
        let keys = [&self.token, &self.secret, &self.key_id].into_iter().flatten();
        keys.fold([start, code.unwrap_or_default()].concat(), |text, key| text.replace(key, "***"))
    }
}

/// Whether `text` is safe as a bucket or region name, which may become part of a host name.
fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

impl fmt::Display for Bucket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(format!("s3://{}/{}", self.name, self.prefix).trim_end_matches('/'))?;
        self.endpoint.iter().try_for_each(|endpoint| write!(formatter, " at {endpoint}"))
    }
}
