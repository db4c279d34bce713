//! State that is damaged, too new, or left from an earlier release.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use plugplan_files::Kind;
use plugplan_openclaw_release::{Fit, Quirks};
use plugplan_options::Options;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::paths;

use super::{Effect, FileProblem, Search, stops_if};
use crate::agents::{self, Agents};
use crate::logins::AGENT_DATABASE;
use crate::state::{self, ArchivedState};
use crate::{sha256, site};

const MAX_OLD_STATE_BYTES: u64 = 64 << 20;
const FIRST_SCHEMA_OF_2026_8: u32 = 19;

/// The switches with which every kind of such state counts.
fn strictest(quirks: Quirks) -> Quirks {
    Quirks {
        refuses_old_state: true,
        refuses_old_workspaces: true,
        refuses_old_agent_database: true,
        refuses_two_state_folders: true,
        refuses_old_audit_table: true,
        refuses_damaged_agent_database: true,
        needs_every_agent_folder: true,
        ..quirks
    }
}

impl Search<'_> {
    /// Only a start shows what a release does with such state. So for one that is not built in, each is only a risk.
    pub(super) fn stored_state(&mut self, state: &ArchivedState, options: &Options) {
        let (is_known, first) = (self.site.fit() == Fit::Exact, self.faults.len());
        let quirks = if is_known { self.site.release.quirks } else { strictest(self.site.release.quirks) };
        if quirks.refuses_two_state_folders {
            self.state_folders();
        }
        self.databases(state, quirks, options);
        if quirks.refuses_old_state {
            self.session_stores();
            self.approvals();
        }
        if quirks.refuses_old_workspaces {
            self.workspaces();
        }
        for fault in self.faults[first..].iter_mut().filter(|fault| !is_known && fault.effect == Effect::Stops) {
            let stops_all = match fault.problem {
                FileProblem::DamagedDatabase => fault.path == self.site.database(),
                _ => fault.problem == FileProblem::NewerDatabase,
            };
            fault.effect = stops_if(stops_all);
        }
    }

    /// The effect of what only the state's migrations see. Once they have passed, a release skips them for a while.
    fn stops_migrations(&self) -> Effect {
        stops_if(!state::was_migrated_by(&self.site.database(), self.site.host_version()))
    }

    /// `autoMigrateLegacyStateDir`. A link in place of the old folder is what its migration leaves.
    fn state_folders(&mut self) {
        let [current, old] = site::usual_folders(&self.site.environment);
        if self.site.environment.filled("OPENCLAW_STATE_DIR").is_none()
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

    fn databases(&mut self, state: &ArchivedState, quirks: Quirks, options: &Options) {
        let (site, tables) = (self.site, self.site.release.tables);
        // Another release than that of the tables may have a later schema.
        let knows_schemas = site.host.is_some() && site.has_exact_tables();
        let schema = state.schema.to_native();
        if state.is_damaged || (quirks.checks_integrity && state::fails_integrity_check(&site.database(), options)) {
            let effect = if quirks.needs_state_database { Effect::Stops } else { Effect::BreaksLater };
            self.add(&site.database(), FileProblem::DamagedDatabase, effect);
        } else if knows_schemas && schema > tables.state_schema.to_native() {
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
            match state::agent_schema(&database, tables.agent_schema.to_native(), options) {
                Ok(schema) if knows_schemas && schema > tables.agent_schema.to_native() => {
                    self.add(&database, FileProblem::NewerDatabase, Effect::Stops);
                }
                Ok(1..FIRST_SCHEMA_OF_2026_8) if quirks.refuses_old_agent_database => {
                    self.add(&database, FileProblem::OldState, if is_needed { Effect::Stops } else { Effect::MayStop });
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
        let own = agents::workspaces(self.site, self.config).into_iter().map(|workspace| (workspace, true));
        for (workspace, is_in_use) in own.chain(self.sandbox_workspaces()) {
            let setup = workspace.join("openclaw-workspace-state.json");
            if self.probe.lstat(&setup).is_err_and(|error| error.kind() == ErrorKind::NotADirectory) {
                self.add(&workspace, FileProblem::NotAFolder, Effect::Stops);
            }
            let hash = sha256(&paths::text(&workspace));
            let attestation = self.site.state.join(format!("workspace-attestations/{hash}.attested"));
            for file in [setup, workspace.join(".openclaw/workspace-state.json"), attestation] {
                if let Some((problem, effect)) = self.old_state(&file) {
                    self.add(&file, problem, if effect == Effect::Stops { stops_if(is_in_use) } else { effect });
                    break;
                }
            }
        }
    }

    /// The folders in which sandboxed agents work (`listWorkspaceStateDirs`), and whether each is sure to be in use.
    /// That of a session is only while the session lasts.
    fn sandbox_workspaces(&mut self) -> Vec<(PathBuf, bool)> {
        let (site, agents, mut folders) = (self.site, Agents::of(&self.config.value), IndexMap::new());
        for agent in &agents.all {
            let setting = |key: &str| agent.settings["sandbox"][key].text().or(agents.defaults["sandbox"][key].text());
            if matches!(setting("mode"), None | Some("off")) || setting("workspaceAccess") == Some("rw") {
                continue;
            }
            let root =
                setting("workspaceRoot").map_or_else(|| site.state.join("sandboxes"), |path| site.user_path(path));
            match setting("scope") {
                Some("shared") => _ = folders.insert(root, true),
                Some("session") => {
                    for (name, _) in
                        self.probe.list(&root).unwrap_or_default().into_iter().filter(|(_, kind)| *kind == Kind::Folder)
                    {
                        folders.entry(root.join(name)).or_insert(false);
                    }
                }
                _ => {
                    let workspace = sha256(&paths::text(&agents::workspace(site, self.config, &agents, agent)));
                    let scope = sha256(&format!("agent:{}:workspace:{}", agent.id, &workspace[..32]));
                    folders.insert(root.join(format!("workspace-{}", &scope[..32])), true);
                }
            }
        }
        folders.into_iter().collect()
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
}
