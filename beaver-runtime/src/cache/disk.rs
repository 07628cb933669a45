//! The disk tier: one file for each entry, shared between processes without a lock.
//!
//! A file appears by renaming, so it is whole or absent, and it may vanish at any moment. Nothing
//! is synced, since the digest catches what a power cut leaves. A file's time of modification is
//! its last use.

use super::entry;
use super::status::{CacheStats, Lookup, Tier};
use crate::ffi::{Mapping, user_id};
use crate::support::Digest;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

const ENTRIES: &str = "beaver-entries";
const EXTENSION: &str = ".entry";
const PARTIAL: &str = ".beaver-partial-";
/// Each writer appends the bytes that it added, so that none has to list the directory to learn
/// its size. A record lost in a race only delays the next pruning, which counts afresh.
const LEDGER: &str = "beaver-ledger";
const LONGEST_LEDGER: usize = 64 << 10;
/// After an edit, a compile waits for the entries of all its other functions. From so many on, two threads read them.
const WORTH_A_THREAD: usize = 64;
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

pub(super) struct Disk {
    directory: PathBuf,
    entries: PathBuf,
    limit: u64,
    has_existed: AtomicBool,
}

struct Listed {
    used: SystemTime,
    size: u64,
    path: PathBuf,
    is_partial: bool,
}

fn is_private(metadata: &Metadata) -> bool {
    (metadata.uid() == user_id() || metadata.uid() == 0) && metadata.mode() & 0o022 == 0
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl Disk {
    pub(super) fn new(directory: &Path, limit: u64) -> Self {
        let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
        Self {
            entries: directory.join(ENTRIES),
            directory,
            limit,
            has_existed: AtomicBool::new(false),
        }
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    fn path(&self, key: Digest) -> PathBuf {
        self.entries.join(format!("{key}{EXTENSION}"))
    }

    /// Whether the directory exists. Entries hold code that will run, so nobody else may write there.
    fn check(&self) -> io::Result<bool> {
        for directory in [&self.directory, &self.entries] {
            match unless_absent(fs::metadata(directory))? {
                None if self.has_existed.swap(false, Ordering::Relaxed) => {
                    return Err(io::Error::other("it has vanished"));
                }
                None => return Ok(false),
                Some(metadata) if !metadata.is_dir() => return Err(ErrorKind::NotADirectory.into()),
                Some(metadata) if !is_private(&metadata) => {
                    return Err(io::Error::other(
                        "other users can write to it (`chmod go-w` stops that)",
                    ));
                }
                Some(_) => {}
            }
        }
        self.has_existed.store(true, Ordering::Relaxed);
        Ok(true)
    }

    /// The directory must have been checked.
    fn open(&self, key: Digest) -> io::Result<Option<File>> {
        unless_absent(
            OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(self.path(key)),
        )
    }

    pub(super) fn get_all(&self, keys: &[Digest]) -> io::Result<Vec<Lookup>> {
        let exists = self.check()?;
        let get = |keys: &[Digest]| -> io::Result<Vec<_>> {
            keys.iter()
                .map(|key| if exists { self.get(*key) } else { Ok(Lookup::Absent) })
                .collect()
        };
        if keys.len() < WORTH_A_THREAD {
            return get(keys);
        }
        let (first, second) = keys.split_at(keys.len() / 2);
        std::thread::scope(|threads| {
            let Ok(helper) = std::thread::Builder::new().spawn_scoped(threads, || get(second))
            else {
                return get(keys);
            };
            let mut found = get(first)?;
            found.extend(helper.join().map_err(|_| io::Error::other("a reader has panicked"))??);
            Ok(found)
        })
    }

    fn get(&self, key: Digest) -> io::Result<Lookup> {
        let Some(mut file) = self.open(key)? else { return Ok(Lookup::Absent) };
        let metadata = file.metadata()?;
        if !metadata.is_file() || !is_private(&metadata) || metadata.len() > self.limit.max(1 << 30)
        {
            return Ok(Lookup::Damaged);
        }
        // A file is never changed in place, so its length is known. `read_to_end` would take three more system calls.
        let mut bytes = vec![0; metadata.len() as usize];
        if file.read_exact(&mut bytes).is_err() {
            return Ok(Lookup::Damaged);
        }
        let Some(contents) = entry::open(key, &bytes) else { return Ok(Lookup::Damaged) };
        // A read-only cache still serves hits.
        let _ = file.set_modified(SystemTime::now());
        Ok(Lookup::Found(contents.into(), Tier::Disk))
    }

    /// A constant's file holds nothing but its bytes, so that it can be mapped. Its name is their digest.
    pub(super) fn constant(&self, digest: Digest) -> io::Result<Option<Mapping>> {
        let Some(file) = (if self.check()? { self.open(digest)? } else { None }) else {
            return Ok(None);
        };
        let metadata = file.metadata()?;
        if !metadata.is_file() || !is_private(&metadata) {
            return Ok(None);
        }
        let _ = file.set_modified(SystemTime::now());
        Ok(Some(Mapping::of_own_file(&file)?).filter(|bytes| Digest::of_bulk(bytes) == digest))
    }

    pub(super) fn put_constant(&self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        self.write(std::iter::once((digest, Vec::new(), bytes)))
    }

    pub(super) fn put(&self, entries: &[(Digest, Arc<[u8]>)]) -> io::Result<()> {
        self.write(
            entries
                .iter()
                .map(|(key, contents)| (*key, entry::header(*key, contents), &**contents)),
        )
    }

    /// Each of `files` is a key, a header and the contents.
    fn write<'a>(
        &self,
        mut files: impl Iterator<Item = (Digest, Vec<u8>, &'a [u8])>,
    ) -> io::Result<()> {
        if !self.check()? {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.entries)?;
            self.check()?;
        }
        let mut added = 0;
        let written = files.try_for_each(|(key, header, contents)| {
            let size = (header.len() + contents.len()) as u64;
            // An entry over the bound would only push all the others out before it went itself.
            if size <= self.limit {
                self.replace(&self.path(key), &[&header, contents])?;
                added += size;
            }
            Ok(())
        });
        let recorded = self.record(added);
        written.and(recorded)
    }

    fn replace(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let mut file = tempfile::Builder::new()
            .prefix(PARTIAL)
            .tempfile_in(&self.entries)
            .map_err(|error| error.kind())?;
        for part in parts {
            file.as_file_mut().write_all(part)?;
        }
        file.as_file().set_modified(SystemTime::now())?;
        // A `clear` in another process may have taken the file, which is as it should be.
        unless_absent(file.persist(path).map_err(|error| error.error)).map(drop)
    }

    fn record(&self, added: u64) -> io::Result<()> {
        let path = self.entries.join(LEDGER);
        let Some(mut ledger) = unless_absent(File::options().append(true).open(&path))? else {
            return self.prune();
        };
        ledger.write_all(&added.to_le_bytes())?;
        let records = unless_absent(fs::read(&path))?.unwrap_or_default();
        let (sizes, torn) = records.as_chunks();
        let total = sizes
            .iter()
            .fold(0, |total: u64, size| total.saturating_add(u64::from_le_bytes(*size)));
        if total > self.limit || !torn.is_empty() || records.len() > LONGEST_LEDGER {
            // Going a tenth below the bound spares the next writers a listing each.
            self.shrink(self.limit, self.limit - self.limit / 10, ABANDONED_AFTER)?;
        }
        Ok(())
    }

    /// Only files with Beaver's own names.
    fn list(&self) -> io::Result<Vec<Listed>> {
        let mut listed = Vec::new();
        for file in unless_absent(fs::read_dir(&self.entries))?.into_iter().flatten() {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            let is_partial = name.starts_with(PARTIAL);
            if (is_partial || name.strip_suffix(EXTENSION).and_then(Digest::parse).is_some())
                && let Some(metadata) = unless_absent(file.metadata())?.filter(Metadata::is_file)
            {
                listed.push(Listed {
                    used: metadata.modified()?,
                    size: metadata.len(),
                    path: file.path(),
                    is_partial,
                });
            }
        }
        Ok(listed)
    }

    /// If more than `above` bytes are held, removes the oldest entries down to `target`.
    fn shrink(&self, above: u64, target: u64, abandoned_after: Duration) -> io::Result<()> {
        if !self.entries.is_dir() {
            return Ok(());
        }
        let (partial, mut whole): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|file| file.is_partial);
        for file in
            partial.iter().filter(|file| file.used.elapsed().unwrap_or_default() >= abandoned_after)
        {
            unless_absent(fs::remove_file(&file.path))?;
        }
        whole.sort_by_key(|file| file.used);
        let mut total: u64 = whole.iter().map(|file| file.size).sum();
        let target = if total > above { target } else { total };
        for file in &whole {
            if total <= target && target > 0 {
                break;
            }
            unless_absent(fs::remove_file(&file.path))?;
            total -= file.size;
        }
        self.replace(&self.entries.join(LEDGER), &[&total.to_le_bytes()])
    }

    pub(super) fn prune(&self) -> io::Result<()> {
        self.shrink(self.limit, self.limit, ABANDONED_AFTER)
    }

    pub(super) fn clear(&self) -> io::Result<()> {
        self.shrink(0, 0, Duration::ZERO)
    }

    pub(super) fn remove(&self, key: Digest) -> io::Result<bool> {
        Ok(unless_absent(fs::remove_file(self.path(key)))?.is_some())
    }

    pub(super) fn stats(&self) -> io::Result<CacheStats> {
        self.check()?;
        let sizes: Vec<_> =
            self.list()?.iter().filter(|file| !file.is_partial).map(|file| file.size).collect();
        Ok(CacheStats {
            entries: sizes.len(),
            disk_bytes: sizes.iter().sum(),
            disk_limit: self.limit,
            memory_bytes: 0,
        })
    }
}
