//! The releases that were learnt on this machine, as the cache folder holds them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use plugplan_files::own_folder::OwnFolder;
use plugplan_files::{Environment, Files};
use plugplan_openclaw_release::Release;
use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::HostPackage;

const MAX_BYTES: u64 = 64 << 20;
const CHECKSUM_BYTES: usize = 16;

/// Where this build of the host is kept once it is learnt. `caller` is the environment that plugplan itself runs in.
pub fn file_for(host: &HostPackage, caller: &Environment, files: &Files) -> PathBuf {
    let build = files.read(&host.folder.join("dist/build-info.json"), MAX_BYTES).unwrap_or_default();
    let key = format!("{:?}", (host, xxh3_64(&build), Release::archive_format()));
    OwnFolder::Cache.path(caller).join(format!("releases/{:016x}.release", xxh3_64(key.as_bytes())))
}

/// The contents of such a file for an archive.
pub fn sealed(archive: &[u8]) -> Vec<u8> {
    [&xxh3_128(archive).to_le_bytes()[..], archive].concat()
}

/// `None` if the file is absent or damaged.
pub fn load(file: &Path) -> Option<&'static Release> {
    // A release is never freed, so a process that opens its installation again must not load another copy.
    static LOADED: Mutex<Vec<(u128, &'static Release)>> = Mutex::new(Vec::new());
    let bytes = Files::default().read(file, MAX_BYTES).ok()?;
    let (checksum, archive) = bytes.split_first_chunk::<CHECKSUM_BYTES>()?;
    let checksum = Some(u128::from_le_bytes(*checksum)).filter(|checksum| *checksum == xxh3_128(archive))?;
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, release)) = loaded.iter().find(|(known, _)| *known == checksum) {
        return Some(release);
    }
    let mut aligned = AlignedVec::new();
    aligned.extend_from_slice(archive);
    Release::from_archive(aligned).inspect(|release| loaded.push((checksum, release)))
}
