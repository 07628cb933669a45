//! The shared tier, on S3 or in a directory. It is trusted only as far as each entry's HMAC.
//!
//! `RemoteCache` is what a user configures, and `Remote` is the open store. Its requests run on an executor of its own,
//! so it works inside a caller's too. A server that fails is left alone for a while, so that it slows only one compile.

use super::status::{Lookup, Tier};
use crate::support::{Digest, Error, ErrorKind, Result, Unpoisoned};
use futures_util::{StreamExt, TryStreamExt, stream};
use hmac::{Hmac, KeyInit, Mac};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path as StorePath;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use sha2::Sha256;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const REQUESTS_AT_ONCE: usize = 32;
/// How long a server that failed is left alone.
const REST: Duration = Duration::from_secs(300);

/// A cache that machines share. Whoever has the secret can make them all run code.
#[derive(Clone)]
#[must_use = "pass it to `RuntimeBuilder::remote_cache`"]
pub struct RemoteCache {
    place: Place,
    secret: Vec<u8>,
    endpoint: Option<String>,
    credentials: Option<(String, String)>,
    read_only: bool,
    timeout: Duration,
}

#[derive(Clone)]
enum Place {
    Bucket(String),
    Directory(PathBuf),
}

impl RemoteCache {
    /// An S3 bucket, as `bucket` or `bucket/prefix`. What is not set here comes from the usual
    /// `AWS_*` variables. Credentials are required: no metadata service is ever asked for them.
    pub fn s3(bucket: impl Into<String>, secret: impl AsRef<[u8]>) -> Self {
        Self::new(Place::Bucket(bucket.into()), secret.as_ref())
    }

    /// A directory, such as one on a network file system.
    pub fn directory(path: impl Into<PathBuf>, secret: impl AsRef<[u8]>) -> Self {
        Self::new(Place::Directory(path.into()), secret.as_ref())
    }

    fn new(place: Place, secret: &[u8]) -> Self {
        Self {
            place,
            secret: secret.to_vec(),
            endpoint: None,
            credentials: None,
            read_only: false,
            timeout: Duration::from_secs(5),
        }
    }

    /// Sets the URL of an S3 server other than Amazon's.
    pub fn endpoint(self, url: impl Into<String>) -> Self {
        Self { endpoint: Some(url.into()), ..self }
    }

    /// Sets the S3 access key.
    pub fn credentials(self, key_id: impl Into<String>, secret_key: impl Into<String>) -> Self {
        Self { credentials: Some((key_id.into(), secret_key.into())), ..self }
    }

    /// Reads entries but stores none.
    pub fn read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Bounds each batch of requests. The default is 5 s. After one fails or runs out of time, the
    /// server is left alone for five minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn open(&self) -> Result<(Arc<dyn ObjectStore>, StorePath), String> {
        let location = match &self.place {
            Place::Directory(path) => {
                let path = StorePath::from_absolute_path(
                    resolved(path).map_err(|cause| cause.to_string())?,
                );
                return Ok((
                    Arc::new(LocalFileSystem::new()),
                    path.map_err(|cause| cause.to_string())?,
                ));
            }
            Place::Bucket(location) => location,
        };
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let credentials = self
            .credentials
            .clone()
            .or_else(|| variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY")));
        let (key_id, secret_key) = credentials
            .ok_or("it has no credentials; set `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`")?;
        let (bucket, prefix) = location.split_once('/').unwrap_or((location, ""));
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_access_key_id(key_id)
            .with_secret_access_key(secret_key)
            .with_region(
                variable("AWS_REGION")
                    .or_else(|| variable("AWS_DEFAULT_REGION"))
                    .unwrap_or_else(|| "us-east-1".to_owned()),
            )
            .with_retry(RetryConfig { max_retries: 1, ..RetryConfig::default() });
        if self.credentials.is_none()
            && let Some(token) = variable("AWS_SESSION_TOKEN")
        {
            builder = builder.with_token(token);
        }
        if let Some(endpoint) = self
            .endpoint
            .clone()
            .or_else(|| variable("AWS_ENDPOINT_URL_S3"))
            .or_else(|| variable("AWS_ENDPOINT_URL"))
            .or_else(|| variable("AWS_ENDPOINT"))
        {
            if !endpoint.starts_with("http://") && !endpoint.starts_with("https://") {
                return Err(format!(
                    "the endpoint `{endpoint}` does not start with `https://` or `http://`"
                ));
            }
            builder =
                builder.with_allow_http(endpoint.starts_with("http://")).with_endpoint(endpoint);
        }
        let prefix: Vec<_> = prefix.split('/').filter(|part| !part.is_empty()).collect();
        let prefix = StorePath::parse(prefix.join("/")).map_err(|cause| cause.to_string())?;
        Ok((Arc::new(builder.build().map_err(|cause| cause.to_string())?), prefix))
    }
}

/// The store takes no `..`. What it means depends on symbolic links, so the part of the path that exists is looked up.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            resolved = resolved.canonicalize().unwrap_or(resolved);
            resolved.pop();
        } else {
            resolved.push(component);
        }
    }
    Ok(resolved)
}

pub(super) struct Remote {
    settings: RemoteCache,
    mac: Hmac<Sha256>,
    store: Arc<dyn ObjectStore>,
    prefix: StorePath,
    /// Present until the tier is dropped.
    executor: Option<tokio::runtime::Runtime>,
    failed_at: Mutex<Option<Instant>>,
}

impl Remote {
    /// Does `work`, unless the server has failed lately.
    pub(super) fn unless_resting<T>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, String>,
    ) -> Option<Result<T, String>> {
        let failed_at = || self.failed_at.lock().unpoisoned();
        if failed_at().is_some_and(|moment| moment.elapsed() < REST) {
            return None;
        }
        Some(work(self).inspect_err(|_| *failed_at() = Some(Instant::now())))
    }

    pub(super) fn connect(settings: RemoteCache) -> Result<Self> {
        let refuse = |cause: String| {
            Error::new(ErrorKind::Cache, format!("cannot use the shared cache: {cause}"))
        };
        if settings.secret.len() < 16 {
            return Err(refuse("its secret is shorter than 16 bytes".to_owned())
                .with_help("make one with `openssl rand -hex 32`"));
        }
        let mac =
            Hmac::new_from_slice(&settings.secret).map_err(|cause| refuse(cause.to_string()))?;
        let (store, prefix) = settings.open().map_err(refuse)?;
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|cause| refuse(cause.to_string()))?;
        Ok(Self {
            settings,
            mac,
            store,
            prefix,
            executor: Some(executor),
            failed_at: Mutex::default(),
        })
    }

    fn path(&self, key: Digest) -> StorePath {
        self.prefix.clone().join("beaver-1").join(key.to_string())
    }

    /// Covers the key, so that one entry cannot be passed off as another.
    fn sign(&self, key: Digest, contents: &[u8]) -> Hmac<Sha256> {
        self.mac.clone().chain_update(key).chain_update(contents)
    }

    /// Waits on a thread of its own, since the caller's may belong to another executor.
    fn wait<T: Send>(
        &self,
        requests: impl Future<Output = object_store::Result<T>> + Send,
    ) -> Result<T, String> {
        let timeout = self.settings.timeout;
        let run = || {
            Some(
                self.executor
                    .as_ref()?
                    .block_on(async { tokio::time::timeout(timeout, requests).await }),
            )
        };
        match std::thread::scope(|scope| scope.spawn(run).join()) {
            Ok(Some(Ok(outcome))) => outcome.map_err(|cause| cause.to_string()),
            Ok(Some(Err(_))) => Err(format!("it did not answer within {timeout:?}")),
            Ok(None) | Err(_) => Err("its client failed".to_owned()),
        }
    }

    /// An entry that the server refuses to give is `None`. S3 says that of a missing one, to who may not list the bucket.
    pub(super) fn get(&self, keys: Vec<Digest>) -> Result<Vec<Option<Lookup>>, String> {
        let fetch = |key| async move {
            let bytes = match self.store.get(&self.path(key)).await {
                Err(object_store::Error::NotFound { .. }) => return Ok(Some(Lookup::Absent)),
                Err(object_store::Error::PermissionDenied { .. }) => return Ok(None),
                found => found?.bytes().await?,
            };
            Ok(Some(match bytes.split_at_checked(32) {
                Some((tag, contents)) if self.sign(key, contents).verify_slice(tag).is_ok() => {
                    Lookup::Found(contents.into(), Tier::Remote)
                }
                _ => Lookup::Damaged,
            }))
        };
        self.wait(stream::iter(keys).map(fetch).buffered(REQUESTS_AT_ONCE).try_collect())
    }

    pub(super) fn put(&self, entries: &[(Digest, Arc<[u8]>)]) -> Result<(), String> {
        if self.settings.read_only || entries.is_empty() {
            return Ok(());
        }
        let store = |index: usize| async move {
            let (key, contents) = &entries[index];
            let signed =
                [&self.sign(*key, contents).finalize().into_bytes()[..], contents].concat();
            self.store.put(&self.path(*key), signed.into()).await.map(drop)
        };
        self.wait(
            stream::iter(0..entries.len())
                .map(store)
                .buffer_unordered(REQUESTS_AT_ONCE)
                .try_collect(),
        )
    }

    pub(super) fn remove(&self, key: Digest) -> Result<(), String> {
        if self.settings.read_only {
            return Ok(());
        }
        self.wait(async {
            match self.store.delete(&self.path(key)).await {
                Err(object_store::Error::NotFound { .. }) => Ok(()),
                outcome => outcome,
            }
        })
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // A plain drop would wait for a read that hangs, and panics inside another executor.
        if let Some(executor) = self.executor.take() {
            executor.shutdown_background();
        }
    }
}
