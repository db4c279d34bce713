//! The files and programs of `secrets.providers`. No program is run, and no value of a file is kept.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use plugplan_files::{Files, Kind, Meta, current_user, is_absent};
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, text};
use serde_json::Value;

use super::Site;

const USUAL_MAX_BYTES: u64 = 1 << 20;
/// The id by which a reference asks for a whole file.
const WHOLE_FILE: &str = "value";

/// Why the gateway does not take a secret from a file or a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceFault {
    Absent,
    Link,
    NotAFile,
    OutsideTrustedFolders,
    OthersCanRead,
    OthersCanWrite,
    OtherOwner,
    NotExecutable,
    TooLarge,
    NoJsonObject,
    NoSuchSecret,
}

/// What a provider will give.
#[derive(Debug, Clone)]
pub enum SecretSource {
    /// A file, with the ids of the secrets in it.
    Holds(HashSet<String>),
    Refused(SourceFault),
    /// A program that passes the gateway's checks, or a file that only the gateway can see.
    Unknown,
}

/// The providers that name a file or a program.
#[derive(Debug, Clone, Default)]
pub struct SecretSources {
    pub by_provider: HashMap<String, SecretSource>,
    pub inputs: Vec<PathBuf>,
}

impl SecretSources {
    pub fn read(site: &Site, config: &Value, files: &Files) -> Self {
        let mut sources = Self::default();
        for (name, provider) in config["secrets"]["providers"].members() {
            let Some(path) = provider["path"].text().or(provider["command"].text()) else { continue };
            // A variable that is still in the path may be one that only the gateway has.
            let may_appear = site.may_get_files() || (path.contains("${") && site.hidden_variables.is_some());
            let path = site.user_path(path);
            let source = match examine(site, provider, &path, files) {
                Ok(source) => source,
                Err(error) if is_absent(&error) && !may_appear => SecretSource::Refused(SourceFault::Absent),
                Err(_) => SecretSource::Unknown,
            };
            sources.by_provider.insert(name.to_owned(), source);
            sources.inputs.push(path);
        }
        sources
    }
}

/// `readSecureFile` and `assertSecureExecCommandPath`. The two keys that waive a check went with 2026.8.
fn examine(site: &Site, provider: &Value, path: &Path, files: &Files) -> io::Result<SecretSource> {
    let path = if provider["allowSymlinkCommand"] == true { files.real(path)? } else { path.to_owned() };
    let (meta, is_program) = (files.lstat(&path)?, provider["source"] == "exec");
    let trusted = Vec::from_iter(provider["trustedDirs"].texts().map(|folder| site.user_path(folder)));
    let checks_access = cfg!(unix) && !site.is_deployed && provider["allowInsecurePath"] != true;
    let max_bytes = provider["maxBytes"].as_u64().unwrap_or(USUAL_MAX_BYTES);
    let checks = [
        (meta.kind == Kind::Link, SourceFault::Link),
        (meta.kind != Kind::File, SourceFault::NotAFile),
        (
            !trusted.is_empty() && !trusted.iter().any(|it| paths::is_inside(&path, it)),
            SourceFault::OutsideTrustedFolders,
        ),
        (checks_access && meta.mode & 0o022 != 0, SourceFault::OthersCanWrite),
        (checks_access && !is_program && meta.mode & 0o044 != 0, SourceFault::OthersCanRead),
        (checks_access && has_other_owner(site, &meta, files), SourceFault::OtherOwner),
        (cfg!(unix) && is_program && meta.mode & 0o111 == 0, SourceFault::NotExecutable),
        (!is_program && meta.size > max_bytes, SourceFault::TooLarge),
    ];
    if let Some((_, fault)) = checks.into_iter().find(|(fails, _)| *fails) {
        return Ok(SecretSource::Refused(fault));
    }
    if is_program {
        return Ok(SecretSource::Unknown);
    }
    let (bytes, mut ids) = (files.read_known(&path, &meta, max_bytes)?, HashSet::default());
    let contents = String::from_utf8_lossy(&bytes);
    let contents = contents.trim_start_matches('\u{feff}');
    if provider["mode"] == "singleValue" {
        ids.extend((!text::trim(contents).is_empty()).then(|| WHOLE_FILE.to_owned()));
    } else if let Ok(object @ Value::Object(_)) = json::parse(contents.as_bytes(), Syntax::Json) {
        add_pointers(&object, "", &mut ids);
    } else {
        return Ok(SecretSource::Refused(SourceFault::NoJsonObject));
    }
    Ok(SecretSource::Holds(ids))
}

/// The gateway runs as the caller, or as the owner of its state folder.
fn has_other_owner(site: &Site, meta: &Meta, files: &Files) -> bool {
    Some(meta.owner) != current_user() && files.stat(&site.state).is_ok_and(|state| state.owner != meta.owner)
}

fn add_pointers(value: &Value, pointer: &str, found: &mut HashSet<String>) {
    let items = value.items().iter().enumerate().map(|(at, item)| (at.to_string(), item));
    for (key, child) in value.members().map(|(key, member)| (key.to_owned(), member)).chain(items) {
        let below = json::pointer_below(pointer, &[&key]);
        add_pointers(child, &below, found);
        found.insert(below);
    }
}
