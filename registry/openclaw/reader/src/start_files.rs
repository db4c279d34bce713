//! The files that the gateway needs before it listens: its state, what its config names, and its service's programs.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use plugplan_files::{Files, Kind, is_absent};
use plugplan_index::Probe;
use plugplan_options::Options;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, regex};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::agents::{self, Agents};
use super::logins::AGENT_DATABASE;
use super::sqlite::sibling;
use super::state::{self, ArchivedState};
use super::{Config, Site, host, site};

const MAX_BYTES: u64 = 1 << 20;
const MAX_OLD_STATE_BYTES: u64 = 64 << 20;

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
    /// The config lacks `gateway.mode` and its backup has it, so the gateway may restore that (`planSuspiciousConfigRead`).
    pub may_restore_mode: bool,
    pub inputs: Vec<PathBuf>,
}

impl StartFiles {
    pub fn read(site: &Site, config: &Config, state: &ArchivedState, options: &Options, files: &Files) -> Self {
        let mut search = Search { site, config, probe: Probe::new(files, Path::new("")), faults: Vec::new() };
        search.service();
        search.state_folders();
        search.databases(state, options);
        if site.release.quirks.refuses_old_state {
            search.session_stores();
            search.workspaces();
            search.approvals();
        }
        search.certificates();
        search.hook_transforms();
        let may_restore_mode = search.may_restore_mode();
        Self { faults: search.faults, may_restore_mode, inputs: search.probe.paths().collect() }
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

    /// The effect of what only the state's migrations see. Once they have passed, a release skips them for a while.
    fn stops_migrations(&self) -> Effect {
        stops_if(!state::was_migrated_by(&self.site.database(), self.site.host_version()))
    }

    fn service(&mut self) {
        let Some(command) = &self.site.command else { return };
        let files = self.probe.unrecorded();
        for program in command.programs() {
            if self.is_gone(program) {
                self.add(program, FileProblem::ProgramGone, stops_if(!self.site.may_get_files()));
            } else if paths::name(program) == "node"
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
        let in_path = regex!(r"[/-]v?(\d+\.\d+\.\d+)(?:_\d+|/installation)?/bin/node$");
        if let Some(found) = in_path.captures(&paths::text(&real)) {
            return Some(found[1].to_owned());
        }
        let header = self.probe.read(&paths::resolve(&real, "../../include/node/node_version.h"), MAX_BYTES).ok()?;
        let header = String::from_utf8_lossy(&header);
        let parts = regex!(r"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)").captures_iter(&header);
        Some(Vec::from_iter(parts.map(|part| part[1].to_owned())).join("."))
    }

    /// `autoMigrateLegacyStateDir`. A link in place of the old folder is what its migration leaves.
    fn state_folders(&mut self) {
        let [current, old] = site::usual_folders(&self.site.environment);
        if self.site.release.quirks.refuses_two_state_folders
            && self.site.environment.filled("OPENCLAW_STATE_DIR").is_none()
            && self.probe.lstat(&old).is_ok_and(|meta| meta.kind == Kind::Folder)
            && self.probe.exists(&current)
            && self.holds_a_file(&old)
        {
            self.add(&old, FileProblem::SecondStateFolder, self.stops_migrations());
        }
    }

    /// Links do not count, as they may lead into the new folder.
    fn holds_a_file(&mut self, folder: &Path) -> bool {
        let entries = self.probe.list(folder).unwrap_or_default();
        entries.iter().any(|(_, kind)| *kind == Kind::File)
            || entries.iter().any(|(name, kind)| *kind == Kind::Folder && self.holds_a_file(&folder.join(name)))
    }

    /// Those of agents that the config no longer has are among them.
    fn agent_folders(&mut self) -> Vec<PathBuf> {
        let parent = self.site.state.join("agents");
        let entries = self.probe.list(&parent).unwrap_or_default();
        entries.into_iter().filter(|(_, kind)| *kind == Kind::Folder).map(|(name, _)| parent.join(name)).collect()
    }

    fn databases(&mut self, state: &ArchivedState, options: &Options) {
        let (site, quirks, tables) = (self.site, self.site.release.quirks, self.site.release.tables);
        // Another release than that of the tables may have a later schema.
        let knows_schemas = site.host.is_some() && site.has_exact_tables();
        let schema = state.schema.to_native();
        if state.is_damaged {
            self.add(&site.database(), FileProblem::DamagedDatabase, Effect::Stops);
        } else if knows_schemas && schema > tables.state_schema {
            self.add(&site.database(), FileProblem::NewerDatabase, Effect::Stops);
        } else if quirks.refuses_old_audit_table && state::has_old_audit_table(&site.database(), schema) {
            self.add(&site.database(), FileProblem::OldState, Effect::Stops);
        }
        if !quirks.opens_agent_databases {
            return;
        }
        let agents = Agents::of(&self.config.value);
        let mut databases = IndexMap::new();
        for folder in self.agent_folders() {
            databases.insert(folder.join("agent").join(AGENT_DATABASE), None);
        }
        for agent in &agents.all {
            databases.insert(agents::agent_folder(site, agent).join(AGENT_DATABASE), Some(&agent.id));
        }
        for (database, agent_id) in databases {
            // The gateway can do without a second agent, but looks for no way round one that the config does not have.
            let is_needed = match agent_id {
                Some(id) => agents.default_agent().is_some_and(|default| default.id == *id),
                None => quirks.needs_every_agent_folder,
            };
            if !self.probe.exists(&database) {
                continue;
            }
            match state::agent_schema(&database, tables.agent_schema, options) {
                Ok(schema) if knows_schemas && schema > tables.agent_schema => {
                    self.add(&database, FileProblem::NewerDatabase, Effect::Stops);
                }
                Err(error) if state::is_damage(&error) => {
                    let effect = if !quirks.refuses_damaged_agent_database {
                        Effect::BreaksLater
                    } else if is_needed {
                        Effect::Stops
                    } else {
                        self.stops_migrations()
                    };
                    self.add(&database, FileProblem::DamagedDatabase, effect);
                }
                _ => {}
            }
        }
    }

    /// `None` if there is no such file.
    fn old_state(&mut self, path: &Path) -> Option<(FileProblem, Effect)> {
        self.probe.lstat(path).ok().filter(|meta| meta.kind == Kind::File)?;
        if !self.site.release.quirks.migrates_old_state {
            return Some((FileProblem::OldState, Effect::Stops));
        }
        let bytes = self.probe.read(path, MAX_OLD_STATE_BYTES).ok().filter(|_| paths::name(path).ends_with(".json"));
        if bytes.is_some_and(|bytes| json::parse(&bytes, Syntax::Json5).is_err()) {
            return Some((FileProblem::DamagedOldState, Effect::Stops));
        }
        Some((FileProblem::OldState, Effect::IsMigrated))
    }

    /// `assertSessionStoreMigrationComplete`.
    fn session_stores(&mut self) {
        let (site, config) = (self.site, &self.config.value);
        let mut stores = vec![site.state.join("sessions/sessions.json")];
        stores.extend(self.agent_folders().iter().map(|folder| folder.join("sessions/sessions.json")));
        if let Some(pattern) = config["session"]["store"].text().filter(|path| !path.ends_with(".sqlite")) {
            let agents = Agents::of(config);
            stores.extend(agents.all.iter().map(|agent| site.user_path(&pattern.replace("{agentId}", &agent.id))));
        }
        for store in stores {
            match self.old_state(&store) {
                // The doctor leaves a store in place while a plugin still has to migrate its part.
                Some((FileProblem::OldState, Effect::Stops)) if state::awaits_a_plugin(&site.database()) => {
                    self.add(&store, FileProblem::OldState, Effect::MayStop);
                }
                Some((problem, effect)) => self.add(&store, problem, effect),
                None => {}
            }
        }
    }

    /// `assertConfiguredWorkspaceStateReady`. One migration takes all of a workspace's files, so only the first is named.
    fn workspaces(&mut self) {
        for workspace in agents::workspaces(self.site, self.config) {
            let setup = workspace.join("openclaw-workspace-state.json");
            if self.probe.lstat(&setup).is_err_and(|error| error.kind() == ErrorKind::NotADirectory) {
                self.add(&workspace, FileProblem::NotAFolder, Effect::Stops);
            }
            let hash = Sha256::digest(paths::text(&workspace));
            let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
            let attestation = self.site.state.join(format!("workspace-attestations/{hash}.attested"));
            for file in [setup, workspace.join(".openclaw/workspace-state.json"), attestation] {
                if let Some((problem, effect)) = self.old_state(&file) {
                    self.add(&file, problem, effect);
                    break;
                }
            }
        }
    }

    /// `assertNoPendingLegacyExecApprovals` runs only once a command needs an approval.
    fn approvals(&mut self) {
        let file = self.site.state.join("exec-approvals.json");
        match self.old_state(&file) {
            Some((FileProblem::OldState, Effect::Stops)) => {
                self.add(&file, FileProblem::OldApprovals, Effect::BreaksLater);
            }
            Some((problem, Effect::Stops)) => self.add(&file, problem, self.stops_migrations()),
            Some((problem, effect)) => self.add(&file, problem, effect),
            None => {}
        }
    }

    /// `loadGatewayTlsServerRuntime`. It makes a certificate only where the key is absent too.
    fn certificates(&mut self) {
        let (site, tls) = (self.site, &self.config.value["gateway"]["tls"]);
        if tls["enabled"] != true {
            return;
        }
        let named = |key: &str| tls[key].text().map(|path| site.user_path(path));
        let mut needed = Vec::from(
            [("certPath", "gateway-cert.pem"), ("keyPath", "gateway-key.pem")]
                .map(|(key, usual)| (key, named(key).unwrap_or_else(|| site.root.join("gateway/tls").join(usual)))),
        );
        if tls["autoGenerate"] != false && needed.iter().all(|(_, path)| self.is_gone(path)) {
            needed.clear();
        }
        needed.extend(named("caPath").map(|path| ("caPath", path)));
        for (key, path) in needed {
            let problem = match self.probe.read(&path, MAX_BYTES) {
                Err(error) if is_absent(&error) => FileProblem::Absent,
                Ok(bytes) if key != "caPath" && memchr::memmem::find(&bytes, b"-----BEGIN ").is_none() => {
                    FileProblem::NotPem
                }
                _ => continue,
            };
            self.add_at_key(&format!("/gateway/tls/{key}"), &path, problem, stops_if(!site.may_get_files()));
        }
    }

    /// `resolveHookMappings`. A module is not loaded until its hook is called, so it need not exist.
    fn hook_transforms(&mut self) {
        let hooks = &self.config.value["hooks"];
        let mappings = hooks["mappings"].items();
        if hooks["enabled"] != true || (mappings.is_empty() && hooks["presets"].texts().all(|name| name != "gmail")) {
            return;
        }
        let root = paths::parent(&self.site.config_file).join("hooks/transforms");
        let folder = self.require_inside(&root, &hooks["transformsDir"], "/hooks/transformsDir");
        for (at, mapping) in mappings.iter().enumerate() {
            let pointer = format!("/hooks/mappings/{at}/transform/module");
            self.require_inside(&folder, &mapping["transform"]["module"], &pointer);
        }
    }

    /// The path that is `written`, taken from `folder`. Neither its text nor a link may lead out of that.
    fn require_inside(&mut self, folder: &Path, written: &Value, pointer: &str) -> PathBuf {
        let Some(path) = written.text().map(|path| paths::resolve(folder, path)) else { return folder.to_owned() };
        let real = path.ancestors().find_map(|existing| self.probe.real(existing).ok());
        let follows_link_out = self.probe.real(folder).ok().zip(real).is_some_and(|(own, real)| !real.starts_with(own));
        if !path.starts_with(folder) || follows_link_out {
            self.add_at_key(pointer, &path, FileProblem::Outside(folder.to_owned()), Effect::Stops);
        }
        path
    }

    fn may_restore_mode(&mut self) -> bool {
        if self.site.command.is_none() || !self.config.value["gateway"]["mode"].is_null() {
            return false;
        }
        let backup = self.probe.read(&sibling(&self.site.config_file, ".bak"), MAX_BYTES).unwrap_or_default();
        json::parse(&backup, Syntax::Json5).is_ok_and(|backup| backup["gateway"]["mode"] == "local")
    }
}
