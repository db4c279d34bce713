//! Reads a packed plugin into memory. Nothing is unpacked on disk.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::GzDecoder;
use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Files, open_without_waiting};
use plugplan_javascript::{MAX_FILE_BYTES, PACKAGE_FILE};

use super::super::MANIFEST_FILE;

/// The most files and folders that an archive may hold, as for OpenClaw's installer.
const MAX_ENTRIES: usize = 50_000;
/// The most that it may unpack to, as for OpenClaw's installer.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
/// The folder in which npm puts a package's files.
const NPM_FOLDER: &str = "package";
/// Of other files only the name matters.
const READ_ENDINGS: [&str; 9] = ["json", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

/// Makes `files` show the package in `archive` as a folder below the archive's own path, and returns that folder.
///
/// An archive that the installer would refuse gives an error with the code `not-installable`.
pub fn lay_over(files: &mut Files, archive: &Path) -> Result<PathBuf> {
    let file = open_without_waiting(archive).map_err(|error| Error::new(Code::Unreadable, error.to_string()));
    let entries = file.and_then(read_entries).map_err(|error| error.in_file(archive))?;
    let top = package_folder(&entries).ok_or_else(|| refusal("it holds no package").in_file(archive))?;
    let folder = archive.join(NPM_FOLDER);
    for (path, contents) in entries {
        if let Ok(below) = path.strip_prefix(&top) {
            files.pretend(folder.join(below), contents);
        }
    }
    Ok(folder)
}

fn refusal(reason: impl Display) -> Error {
    Error::new(Code::NotInstallable, format!("`openclaw plugins install` refuses the archive: {reason}"))
        .with_help("make it with `npm pack`")
}

/// Each regular file, with its contents where they are needed.
fn read_entries(packed: impl Read) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    // Past the limit the stream ends, so that no header can ask for more memory than that.
    let mut archive = tar::Archive::new(Gunzip(Some(GzDecoder::new(BufReader::new(packed)))).take(MAX_UNPACKED_BYTES));
    let (mut found, mut unpacked) = (Vec::new(), 0u64);
    for (number, entry) in archive.entries().map_err(refusal)?.enumerate() {
        let entry = entry.map_err(refusal)?;
        unpacked = unpacked.saturating_add(entry.size());
        if number >= MAX_ENTRIES || unpacked > MAX_UNPACKED_BYTES {
            return Err(refusal(format!("it holds more than {MAX_ENTRIES} files or {} MiB", MAX_UNPACKED_BYTES >> 20)));
        }
        let (kind, path) = (entry.header().entry_type(), entry.path().map_err(refusal)?);
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refusal(format!("{} lies outside the package", path.display())));
        }
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if !kind.is_file() {
            return Err(refusal(format!("{} is a link or a device", path.display())));
        }
        let mut contents = Vec::new();
        if path.extension().is_some_and(|ending| READ_ENDINGS.iter().any(|read| ending == *read)) {
            // One byte over the limit is enough for the readers to see that it is too large.
            entry.take(MAX_FILE_BYTES + 1).read_to_end(&mut contents).map_err(refusal)?;
        }
        found.push((path, contents));
    }
    // The checksum and the length come after the last entry.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(refusal)?;
    Ok(found)
}

/// Reads each member of a gzip file in turn. As Node's zlib does, it ignores zeros that pad the last one.
struct Gunzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_more = member.get_mut().fill_buf()?.first().is_some_and(|&byte| byte != 0);
            self.0 = self.0.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// As `resolvePackedRootDir`: npm's folder, or else the top if a plugin lies there, or else the only folder.
fn package_folder(entries: &[(PathBuf, Vec<u8>)]) -> Option<PathBuf> {
    let in_folders = entries.iter().filter(|(path, _)| path.iter().count() > 1);
    let mut folders: Vec<_> = in_folders.filter_map(|(path, _)| path.iter().next()).collect();
    folders.sort_unstable();
    folders.dedup();
    if folders.iter().any(|folder| *folder == NPM_FOLDER) {
        Some(NPM_FOLDER.into())
    } else if entries.iter().any(|(path, _)| path == Path::new(PACKAGE_FILE) || path == Path::new(MANIFEST_FILE)) {
        Some(PathBuf::new())
    } else if let [only] = folders[..] {
        Some(only.into())
    } else {
        None
    }
}
