//! Plugins packaged for other tools, which OpenClaw also loads: Claude, Codex, Cursor and Agent Plugins.

use std::path::Path;

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_files::Files;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, text};
use serde_json::Value;

use super::entry::INDEX_FILES;
use super::manifest::{self, MAX_MANIFEST_BYTES, Manifest};
use super::root::Root;
use super::{MANIFEST_FILE, Plugin};

const MCP_FILE: &str = ".mcp.json";
const AGENT_SCHEMA: &str = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";
/// Any of these makes a folder with no manifest and no code a Claude bundle.
const CLAUDE_LAYOUT: [&str; 7] =
    ["skills", "commands", "agents", "hooks/hooks.json", MCP_FILE, ".lsp.json", "settings.json"];

pub(super) struct Format {
    pub name: &'static str,
    file: &'static str,
    activation: &'static str,
    /// Where hooks lie unless the manifest says otherwise. `None` if OpenClaw runs none from this format.
    hooks: Option<&'static str>,
}

const CODEX: Format =
    Format { name: "codex", file: ".codex-plugin/plugin.json", activation: "/activation", hooks: Some("hooks") };
const CURSOR: Format = Format { name: "cursor", file: ".cursor-plugin/plugin.json", hooks: None, ..CODEX };
const CLAUDE: Format =
    Format { name: "claude", file: ".claude-plugin/plugin.json", hooks: Some("hooks/hooks.json"), ..CODEX };
const AGENT: Format =
    Format { name: "agent", file: "plugin.json", activation: "/extensions/ai.openclaw/activation", hooks: None };

pub(super) fn detect(root: &mut Root<'_, '_>) -> Option<&'static Format> {
    if let Some(format) = [&CODEX, &CURSOR, &CLAUDE].into_iter().find(|format| root.has(format.file)) {
        return Some(format);
    }
    if root.has(MANIFEST_FILE) {
        return None;
    }
    let shared = root.read(AGENT.file, MAX_MANIFEST_BYTES).ok().flatten();
    if shared
        .and_then(|bytes| json::parse(&bytes, Syntax::Json).ok())
        .is_some_and(|value| value["$schema"] == AGENT_SCHEMA)
    {
        return Some(&AGENT);
    }
    let has_code = INDEX_FILES.iter().any(|name| root.has(name));
    (!has_code && CLAUDE_LAYOUT.iter().any(|name| root.has(name))).then_some(&CLAUDE)
}

/// For a folder that is taken as a native plugin, though it is also a bundle with MCP servers.
pub(super) fn hidden_servers(root: &mut Root<'_, '_>, shown: &Path, manifest: &Manifest) -> Option<Diagnostic> {
    if !root.has(MCP_FILE) {
        return None;
    }
    let format = [&CODEX, &CURSOR, &CLAUDE].into_iter().find(|format| root.has(format.file))?;
    let native = json::parse(&root.read(MANIFEST_FILE, MAX_MANIFEST_BYTES).ok()??, Syntax::Json5).ok()?;
    if native.get("mcpServers").is_some() {
        return None;
    }
    let message = format!(
        "OpenClaw takes this folder as a native plugin and not as a {} bundle, so it does not read {MCP_FILE}",
        format.name
    );
    // A package for several hosts often gives OpenClaw the same tools in code.
    let has_tools = native["contracts"]["tools"].texts().next().is_some();
    let finding = Diagnostic::new(Code::McpServersHidden, shown.join(MCP_FILE), message).about(&manifest.id);
    Some(if has_tools { finding.with_level(Level::Note) } else { finding })
}

/// The names of the MCP servers that a plugin brings, in its manifest or in a bundle's files (`loadBundleMcpConfig`).
pub fn mcp_servers(plugin: Plugin<'_>, files: &Files) -> Vec<String> {
    let read = |name: &str| {
        let bytes = files.read(&paths::resolve(plugin.root(), name), MAX_MANIFEST_BYTES).ok()?;
        json::parse(&bytes, Syntax::Json5).ok()
    };
    let manifest = plugin.folder().manifest_file.as_deref().and_then(read).unwrap_or_default();
    let declared = &manifest["mcpServers"];
    let mut lists = Vec::new();
    match plugin.folder().bundle.as_deref() {
        None => lists.push(declared.clone()),
        Some(format) if format == AGENT.name => lists.extend(read("mcp.json")),
        Some(_) => {
            lists.extend([MCP_FILE].into_iter().chain(declared.text()).chain(declared.texts()).filter_map(read));
            lists.push(declared.clone());
        }
    }
    let servers =
        lists.iter().flat_map(|list| list.get("mcpServers").or(list.get("servers")).unwrap_or(list).members());
    servers.filter(|(_, server)| server.is_object()).map(|(name, _)| name.to_owned()).collect()
}

impl Format {
    /// The bundle's manifest, and its file if it has one. `shown` is the folder as discovered.
    pub fn read(
        &self,
        root: &mut Root<'_, '_>,
        shown: &Path,
    ) -> Result<(Manifest, Option<&'static str>), Box<Diagnostic>> {
        let invalid = |problem: &str| {
            Diagnostic::new(
                Code::BundleInvalid,
                shown.join(self.file),
                format!("OpenClaw refuses this {} bundle: {problem}", self.name),
            )
        };
        let bytes = root.read(self.file, MAX_MANIFEST_BYTES).map_err(|reason| invalid(&reason))?;
        let value = json::parse(bytes.as_deref().unwrap_or(b"{}"), Syntax::Json5)
            .map_err(|error| invalid(&error.message).at(Some(error.position)))?;
        if !value.is_object() {
            return Err(invalid("its manifest is not an object").into());
        }
        if self.name == AGENT.name && value["name"].text().is_none() {
            return Err(invalid("its manifest needs a `name`").into());
        }
        let name = text::fold(value["name"].text().unwrap_or(paths::name(shown)));
        let id = Some(text::slug(&name, |c| c.is_ascii_alphanumeric())).filter(|id| !id.is_empty());
        let hooks = self.hooks(root, &value["hooks"]);
        let manifest =
            manifest::activation_only(id.unwrap_or_else(|| "bundle-plugin".into()), &value, self.activation, &hooks);
        Ok((manifest, bytes.map(|_| self.file)))
    }

    fn hooks<'a>(&self, root: &mut Root<'_, '_>, declared: &'a Value) -> Vec<&'a str> {
        let Some(usual) = self.hooks else { return Vec::new() };
        let declared: Vec<_> = declared.text().into_iter().chain(declared.texts()).collect();
        if declared.is_empty() && root.has(usual) { vec![usual] } else { declared }
    }
}
