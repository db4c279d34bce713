//! What `diff`, `assert` and the history need to know of OpenClaw in particular.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use plugplan_registry::json::{self, Lenient, Syntax};
use plugplan_registry::openclaw::Plugin;
use serde_json::{Value, json};

use crate::diff::edit::place;
use crate::openclaw::{Entry, Installation, schema};
use crate::protocol::{DiffAnswer, Reason};
use crate::{Diagnostic, Error, Result};

impl Installation {
    /// The config file, which tells this installation from the user's others even across upgrades.
    pub fn config_file(&self) -> &Path {
        &self.site.config_file
    }

    /// The startup plan, less what the loader passes over: bundles, and memory plugins that do not hold the slot.
    pub(crate) fn imported_at_startup(&self) -> Vec<&str> {
        let evaluation = self.evaluate();
        let is_imported = |Entry { plugin, reasons }: &Entry<'_>| {
            plugin.folder().bundle.is_none()
                && (!evaluation.loses_memory_slot(*plugin) || reasons.contains(Reason::MemoryDreamingSidecar))
        };
        self.startup().entries.into_iter().filter(is_imported).map(|entry| entry.plugin.id()).collect()
    }

    /// Adds what outcomes lack: the place of each cause, and the boot faults that `before` does not have.
    pub(crate) fn complete_diff(&self, before: &Self, answer: &mut DiffAnswer) {
        let moved = answer.starts.iter_mut().chain(&mut answer.stops).map(|moved| (&moved.plugin_id, &mut moved.cause));
        let changed = answer.changes.iter_mut().map(|changed| (&changed.plugin_id, &mut changed.cause));
        self.explain(|explainer| {
            for (id, cause) in moved.chain(changed) {
                if let Some(plugin) = self.catalog.with_id(id) {
                    *cause = explainer.state_cause(plugin);
                }
            }
        });
        answer.boot_faults = self.boot_faults();
        if !answer.boot_faults.is_empty() {
            let known: HashSet<_> = before.boot_faults().into_iter().map(|fault| fault.message).collect();
            answer.boot_faults.retain(|fault| !known.contains(&fault.message));
        }
    }

    /// The config as `openclaw plugins install` leaves it for the plugins in `folders`, which are among the roots.
    pub(crate) fn config_after_installing(&self, folders: &[PathBuf]) -> Result<Value> {
        let mut config = self.config.value.clone();
        for folder in folders {
            let real = self.files.real(folder).unwrap_or_else(|_| folder.clone());
            let is_there = |plugin: &Plugin<'_>| {
                plugin.root().starts_with(&real) || plugin.source().is_some_and(|file| Path::new(file) == real)
            };
            let plugins: Vec<_> = self.plugins().filter(is_there).collect();
            if plugins.is_empty() {
                return Err(self.not_installable(folder));
            }
            plugins.into_iter().try_for_each(|plugin| self.install(plugin, &mut config))?;
        }
        Ok(config)
    }

    fn not_installable(&self, folder: &Path) -> Error {
        let cause = self.catalog.diagnostics().find(|cause| Path::new(&cause.path).starts_with(folder));
        let problem = cause.map_or_else(|| "there is no plugin here".to_owned(), |Diagnostic { message, .. }| message);
        Error::new("not-installable", problem).in_file(folder).with_help("`plugplan check` on this folder says more")
    }

    fn install(&self, plugin: Plugin<'_>, config: &mut Value) -> Result<()> {
        let id = plugin.id();
        if let Some(Value::Array(allow)) = config.pointer_mut("/plugins/allow")
            && !allow.is_empty()
            && allow.iter().all(|listed| listed != id)
        {
            allow.push(id.into());
        }
        if let Some(Value::Array(deny)) = config.pointer_mut("/plugins/deny") {
            deny.retain(|listed| listed != id);
        }
        let entry = &config["plugins"]["entries"][id];
        let is_enabled = entry["enabled"] != false && (entry["config"].is_object() || !self.needs_settings(plugin));
        *place(config, &["plugins", "entries", id, "enabled"])? = is_enabled.into();
        let slots = |plugin: Plugin<'_>| {
            [("memory", plugin.manifest().is_memory), ("contextEngine", plugin.manifest().is_context_engine)]
        };
        for (at, (slot, _)) in slots(plugin).into_iter().enumerate().filter(|(_, (_, fits))| *fits && is_enabled) {
            *place(config, &["plugins", "slots", slot])? = id.into();
            for rival in self.plugins().filter(|other| other.id() != id && slots(*other)[at].1) {
                if config["plugins"]["slots"].members().all(|(_, holder)| holder != rival.id()) {
                    *place(config, &["plugins", "entries", rival.id(), "enabled"])? = false.into();
                }
            }
        }
        Ok(())
    }

    /// The installer leaves a plugin switched off until its required settings are there.
    fn needs_settings(&self, plugin: Plugin<'_>) -> bool {
        let manifest = self.manifest_source(plugin).and_then(|(_, bytes)| json::parse(&bytes, Syntax::Json5).ok());
        manifest.as_ref().and_then(|manifest| manifest.get("configSchema")).is_some_and(|schema| {
            schema::shape_fault(schema).is_none() && !schema::violations(schema, &json!({})).is_empty()
        })
    }
}
