//! What `diff` needs to know of OpenClaw in particular.

use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Diagnostic, Error, Level, Result};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_settings::schema;
use plugplan_options::ConfigEdit;
use plugplan_protocol::{DiffAnswer, Loss};
use plugplan_text::json::{self, Lenient, Syntax};
use serde_json::{Value, json};

use super::inquiry::Inquiry;
use super::{check, uses};
use crate::installation::Installation;

/// What `diff` compares of an installation besides its outcome.
#[derive(Default)]
pub struct DiffSide {
    pub unmet_uses: Vec<Loss>,
    /// OpenClaw's own tools, and whether the default agent gets each.
    pub core_tools: Vec<(&'static str, bool)>,
    /// The errors and warnings about plugins' code.
    pub code_findings: Vec<Diagnostic>,
    /// All that `check` finds, with no fixes.
    pub findings: Vec<Diagnostic>,
}

pub fn diff_side(installation: &Installation) -> DiffSide {
    let inquiry = Inquiry::new(installation);
    let mut code_findings = check::code::of_installation(&inquiry);
    code_findings.retain(|finding| finding.level != Level::Note);
    let (unmet_uses, core_tools) = (uses::unmet_uses(&inquiry), uses::core_tools(&inquiry));
    DiffSide { unmet_uses, core_tools, code_findings, findings: check::findings(&inquiry) }
}

/// Outcomes hold no places, so each cause is made again, by the side that comes after.
pub fn place_causes(after: &Installation, answer: &mut DiffAnswer) {
    let after = Inquiry::new(after);
    let moved = answer.starts.iter_mut().chain(&mut answer.stops).map(|moved| (&moved.plugin_id, &mut moved.cause));
    let changed = answer.changes.iter_mut().map(|changed| (&changed.plugin_id, &mut changed.cause));
    for (id, cause) in moved.chain(changed) {
        if let Some(plugin) = after.catalog.with_id(id) {
            *cause = after.cause(plugin);
        }
    }
}

/// What `openclaw plugins install` does to the config for the plugins in `folders`, which are among the roots.
pub fn install_edits(installation: &Installation, folders: &[PathBuf]) -> Result<Vec<ConfigEdit>> {
    let mut installer = Installer { installation, config: installation.config.value.clone(), edits: Vec::new() };
    for folder in folders {
        let real = installation.files.real(folder).unwrap_or_else(|_| folder.clone());
        let is_there = |plugin: &Plugin<'_>| {
            plugin.root().starts_with(&real) || plugin.source().is_some_and(|file| Path::new(file) == real)
        };
        let plugins: Vec<_> = installation.plugins().filter(is_there).collect();
        if plugins.is_empty() {
            return Err(not_installable(installation, folder));
        }
        plugins.into_iter().try_for_each(|plugin| installer.install(plugin))?;
    }
    Ok(installer.edits)
}

fn not_installable(installation: &Installation, folder: &Path) -> Error {
    let cause = installation.catalog.diagnostics().find(|cause| Path::new(&cause.path).starts_with(folder));
    let problem = cause.map_or_else(|| "there is no plugin here".to_owned(), |cause| cause.message);
    Error::new(Code::NotInstallable, problem).in_file(folder).with_help("`plugplan check` on this folder says more")
}

struct Installer<'a> {
    installation: &'a Installation,
    /// With the edits so far.
    config: Value,
    edits: Vec<ConfigEdit>,
}

impl Installer<'_> {
    fn apply(&mut self, edit: ConfigEdit) -> Result<()> {
        edit.apply(&mut self.config)?;
        self.edits.push(edit);
        Ok(())
    }

    fn switch(&mut self, id: &str, enabled: bool) -> Result<()> {
        self.apply(ConfigEdit::set(["plugins", "entries", id, "enabled"], enabled.into()))
    }

    fn install(&mut self, plugin: Plugin<'_>) -> Result<()> {
        let id = plugin.id();
        let allow = self.config["plugins"]["allow"].items();
        if !allow.is_empty() && allow.iter().all(|listed| listed != id) {
            self.apply(ConfigEdit::set(["plugins", "allow", &allow.len().to_string()], id.into()))?;
        }
        while let Some(at) = self.config["plugins"]["deny"].items().iter().position(|listed| listed == id) {
            self.apply(ConfigEdit::unset(["plugins", "deny", &at.to_string()]))?;
        }
        let entry = &self.config["plugins"]["entries"][id];
        let is_enabled = entry["enabled"] != false && (entry["config"].is_object() || !self.needs_settings(plugin));
        self.switch(id, is_enabled)?;
        if is_enabled {
            self.take_slot("memory", plugin, |plugin| plugin.manifest().is_memory)?;
            self.take_slot("contextEngine", plugin, |plugin| plugin.manifest().is_context_engine)?;
        }
        Ok(())
    }

    /// The others of that kind are switched off, unless they hold another slot.
    fn take_slot(&mut self, slot: &str, plugin: Plugin<'_>, fits: fn(Plugin<'_>) -> bool) -> Result<()> {
        if !fits(plugin) {
            return Ok(());
        }
        self.apply(ConfigEdit::set(["plugins", "slots", slot], plugin.id().into()))?;
        for rival in self.installation.plugins().filter(|other| fits(*other)) {
            if self.config["plugins"]["slots"].members().all(|(_, holder)| holder != rival.id()) {
                self.switch(rival.id(), false)?;
            }
        }
        Ok(())
    }

    /// The installer leaves a plugin switched off until its required settings are there.
    fn needs_settings(&self, plugin: Plugin<'_>) -> bool {
        let Some((_, Ok(bytes))) = self.installation.read_manifest(plugin) else { return false };
        let manifest = json::parse(&bytes, Syntax::Json5).unwrap_or_default();
        let Some(schema) = manifest.get("configSchema") else { return false };
        schema::shape_fault(schema).is_none() && !schema::violations(schema, &json!({})).is_empty()
    }
}
