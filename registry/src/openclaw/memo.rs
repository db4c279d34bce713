//! Keeps a costly verdict about an installation, such as what `check` finds, until anything that it rests on changes.

use std::cell::RefCell;

use rkyv::Archived;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::code::CodeIndex;
use super::{Catalog, Config, Site};
use crate::files::failed_reads;
use crate::index::{Index, Scan, Source};
use crate::{Cache, Code, Error, Host, Options, Result};

/// These change from one command to the next, and OpenClaw reads none of them.
const VOLATILE_VARIABLES: [&str; 7] =
    ["_", "COLUMNS", "HYPERFINE_RANDOMIZED_ENVIRONMENT_OFFSET", "LINES", "OLDPWD", "PWD", "SHLVL"];

/// All that a verdict may rest on. Each part has just been checked against the disk.
pub struct Memo<'a> {
    /// Which verdict it is, and by which build of the rules.
    pub name: String,
    pub options: &'a Options,
    pub site: &'a Site,
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    /// `None` for a verdict that takes no account of code.
    pub code: Option<&'a CodeIndex>,
}

impl Memo<'_> {
    /// What `work` gave for these very inputs, or else what it gives now.
    pub fn or_work_out<T: Serialize + DeserializeOwned>(&self, work: impl Fn() -> T) -> T {
        let Some(digest) = self.digest() else { return work() };
        let key = format!("{} of {:?}", self.name, self.site.config_file);
        let source = Verdict { key, digest, work, fresh: RefCell::new(None) };
        let index = Index::open(
            &source,
            &Options::default(),
            self.options.environment.as_ref().unwrap_or(&self.site.environment),
        );
        let stored = || serde_json::from_str(index.ok()?.tables()).ok();
        source.fresh.take().or_else(stored).unwrap_or_else(&source.work)
    }

    /// A hash from which no secret can be had back. `None` where nothing is to be kept.
    fn digest(&self) -> Option<String> {
        let Self { options, site, config, .. } = self;
        let is_made_up = options.what_if || options.files.pretends_anything() || !options.config_edits.is_empty();
        if options.cache != Cache::User || is_made_up {
            return None;
        }
        let indexes = (self.catalog.settled_checksum()?, self.code.map_or(Some(0), CodeIndex::settled_checksum)?);
        let names = config.environment.filled_names().filter(|name| !VOLATILE_VARIABLES.contains(name));
        let mut variables = Vec::from_iter(names.map(|name| (name, config.environment.get(name))));
        variables.sort_unstable();
        let files = Vec::from_iter(config.documents.iter().map(|document| (&document.path, &*document.source)));
        let release = (site.release.version(), site.release.quirks.may_know_more);
        let host = site.host.as_ref().map(|host| (&host.folder, &host.version));
        let flags = (
            &options.home,
            &options.config,
            &options.profile,
            site.ambient_channels,
            format!("{:?}", site.hidden_variables),
        );
        let of_config = (files, config.exists, &config.value, variables, &site.local_variables);

        let mut hasher = Sha256::new();
        serde_json::to_writer(&mut hasher, &(indexes, release, host, flags, &site.diagnostics, of_config)).ok()?;
        // A config that is no file's has old keys and variables of which only its first form tells.
        if config.documents[0].source.is_empty() {
            serde_json::to_writer(&mut hasher, config.documents[0].value()).ok()?;
        }
        Some(format!("{:x}", hasher.finalize()))
    }
}

struct Verdict<T, F> {
    key: String,
    digest: String,
    work: F,
    /// What `work` gave, if it was called.
    fresh: RefCell<Option<T>>,
}

impl<T: Serialize, F: Fn() -> T> Source for Verdict<T, F> {
    const HOST: Host = Host::OpenClaw;
    type Unit = ();
    /// As JSON.
    type Tables = String;

    fn key(&self) -> String {
        self.key.clone()
    }

    fn inputs(&self) -> String {
        self.digest.clone()
    }

    fn discover(&self, _: &mut Scan<'_, ()>) -> Result<String> {
        let failed_before = failed_reads();
        let verdict = (self.work)();
        let text = serde_json::to_string(&verdict).ok().filter(|_| failed_reads() == failed_before);
        self.fresh.replace(Some(verdict));
        text.ok_or_else(|| Error::new(Code::Unreadable, "a read failed, so the verdict is not kept"))
    }

    fn is_coherent(_: &Archived<String>, _: usize) -> bool {
        true
    }
}
