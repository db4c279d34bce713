//! The files that the gateway needs before it listens: its state, what its config names, and its service's programs.

mod named_files;
mod stored_state;

use std::path::{Path, PathBuf};

use plugplan_files::{Files, is_absent};
use plugplan_index::Probe;
use plugplan_options::Options;
use plugplan_text::{paths, regex};

use super::state::ArchivedState;
use super::{Config, Site, host};

const MAX_BYTES: u64 = 1 << 20;

/// What is wrong with a file or folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileProblem {
    DamagedDatabase,
    NewerDatabase,
    /// A database, session store or workspace file in an earlier release's format.
    OldState,
    DamagedOldState,
    OldApprovals,
    SecondStateFolder,
    Absent,
    NotAFolder,
    NotPem,
    /// A private key that belongs to another certificate.
    OtherKey,
    /// It must lie in this folder.
    Outside(PathBuf),
    ProgramGone,
    UnsupportedNode {
        version: String,
        supported: String,
    },
}

/// What a problem does to the start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Stops,
    /// The gateway may get past it in a way that the files do not show.
    MayStop,
    /// The start migrates the file, and stops if that fails.
    IsMigrated,
    /// The gateway starts, and some of its work fails.
    BreaksLater,
}

#[derive(Debug, Clone)]
pub struct FileFault {
    pub path: PathBuf,
    /// The key that names the path, if the fault is the config's.
    pub pointer: Option<String>,
    pub problem: FileProblem,
    pub effect: Effect,
}

#[derive(Debug)]
pub struct StartFiles {
    pub faults: Vec<FileFault>,
    pub inputs: Vec<PathBuf>,
}

impl StartFiles {
    pub fn read(site: &Site, config: &Config, state: &ArchivedState, options: &Options, files: &Files) -> Self {
        let mut search = Search { site, config, probe: Probe::new(files, Path::new("")), faults: Vec::new() };
        search.service();
        search.stored_state(state, options);
        search.certificates();
        search.hook_transforms();
        Self { faults: search.faults, inputs: search.probe.paths().collect() }
    }
}

struct Search<'a> {
    site: &'a Site,
    config: &'a Config,
    probe: Probe<'a>,
    faults: Vec<FileFault>,
}

fn stops_if(is_certain: bool) -> Effect {
    if is_certain { Effect::Stops } else { Effect::MayStop }
}

impl Search<'_> {
    fn add(&mut self, path: &Path, problem: FileProblem, effect: Effect) {
        self.faults.push(FileFault { path: path.to_owned(), pointer: None, problem, effect });
    }

    fn add_at_key(&mut self, pointer: &str, path: &Path, problem: FileProblem, effect: Effect) {
        let pointer = Some(self.config.rewrites.written(pointer));
        self.faults.push(FileFault { path: path.to_owned(), pointer, problem, effect });
    }

    fn is_gone(&mut self, path: &Path) -> bool {
        self.probe.kind(path).is_err_and(|error| is_absent(&error))
    }

    fn service(&mut self) {
        let Some(command) = &self.site.command else { return };
        let files = self.probe.unrecorded();
        for program in command.programs() {
            if self.is_gone(program) {
                self.add(program, FileProblem::ProgramGone, stops_if(!self.site.may_get_files()));
            } else if paths::stem(program) == "node"
                && let Some(version) = self.node_version(program)
                && let Some(supported) = self.site.host.as_ref().and_then(|host| host.node_range(files))
                && host::is_out_of_range(&version, &supported)
            {
                let effect = stops_if(!self.site.release.quirks.finds_another_node);
                self.add(program, FileProblem::UnsupportedNode { version, supported }, effect);
            }
        }
    }

    /// Version managers and Homebrew name the folder by the version, and other installations ship a header with it.
    fn node_version(&mut self, node: &Path) -> Option<String> {
        let real = self.probe.real(node).ok()?;
        let in_path = regex!(r"[/-]v?(\d+\.\d+\.\d+)(?:_\d+|/installation)?/(?:bin/node|node\.exe)$");
        if let Some(found) = in_path.captures(&paths::with_slashes(&real)) {
            return Some(found[1].to_owned());
        }
        let header = self.probe.read(&paths::resolve(&real, "../../include/node/node_version.h"), MAX_BYTES).ok()?;
        let header = String::from_utf8_lossy(&header);
        let parts = regex!(r"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)").captures_iter(&header);
        Some(Vec::from_iter(parts.map(|part| part[1].to_owned())).join("."))
    }
}
