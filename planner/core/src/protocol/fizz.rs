use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a running Fizz knows and its files do not.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Observed {
    /// By plugin id.
    pub plugins: BTreeMap<String, ObservedPlugin>,
    /// The names of Fizz's own tools.
    pub host_tools: Vec<String>,
    /// The project is on another machine.
    pub remote: bool,
    /// Whether a directory is bound. By default, whether a project was named.
    pub directory: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ObservedPlugin {
    /// The services that it waits for.
    pub inject: Vec<String>,
    /// The tools that it registers once applied, in order.
    pub tools: Vec<ObservedTool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ObservedTool {
    pub name: String,
    #[serde(default)]
    pub priority: f64,
}

/// What becomes of the plugins that a context is offered.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    /// The services that the context has.
    pub services: Vec<&'static str>,
    pub applied: Vec<String>,
    pub deferred: Vec<Deferral>,
    /// Offered, and not described by the request.
    pub unobserved: Vec<String>,
    /// In order of first registration.
    pub tools: Vec<ToolContest>,
    /// Two registrations of a tool tie at the top, which fails the whole turn.
    pub turn_fails: bool,
}

/// A plugin that is imported and never applied.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Deferral {
    pub plugin_id: String,
    pub waits_for: Vec<String>,
}

/// Who gets a tool's name. An owner is a plugin id, or `@host` for Fizz itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolContest {
    pub name: String,
    /// The highest priority.
    pub priority: f64,
    /// `None` on a tie.
    pub winner: Option<String>,
    pub tied: Vec<String>,
    pub outranked: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SurfacesRequest {
    /// Only this plugin's.
    pub plugin: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SurfacesAnswer {
    /// In Fizz's order.
    pub surfaces: Vec<ListedSurface>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListedSurface {
    /// `<pluginId>:view:<id>`.
    pub key: String,
    pub plugin_id: String,
    pub id: String,
    pub title: String,
    pub order: i64,
    /// Its own, or else the plugin's.
    pub icon: Option<String>,
    /// The file that draws it.
    pub client_entry: String,
    /// A click on the plugin opens this one.
    pub opens_first: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct FingerprintRequest {
    /// Only this plugin's signatures, and no context's fingerprint.
    pub plugin: Option<String>,
    /// By plugin id: the fingerprint of its saved settings, which plugplan does not read.
    pub saved_settings: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FingerprintAnswer {
    pub plugins: Vec<SourceSignature>,
    pub contexts: Vec<ContextFingerprint>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SourceSignature {
    pub plugin_id: String,
    pub origin: &'static str,
    /// Of the plugin's folder.
    pub signature: String,
    /// Of the entry file's folder. The code is imported again when this changes.
    pub module_signature: String,
}

/// A kept context is built again when its fingerprint changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ContextFingerprint {
    pub context: &'static str,
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackagesAnswer {
    /// Those in which a plugin has dependencies.
    pub roots: Vec<RootPackages>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RootPackages {
    pub origin: &'static str,
    pub path: String,
    /// As in the `package.json` that Fizz writes there.
    pub dependencies: BTreeMap<String, String>,
    /// By package: the plugins that name it. The first fixes the range.
    pub wanted_by: BTreeMap<String, Vec<String>>,
    pub conflicts: Vec<PackageConflict>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackageConflict {
    pub package: String,
    pub kept: PackageWish,
    pub dropped: PackageWish,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackageWish {
    pub plugin_id: String,
    pub range: String,
}
