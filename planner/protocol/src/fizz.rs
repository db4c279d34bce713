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

/// What one plugin's code declares.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ObservedPlugin {
    /// The services that it waits for.
    pub inject: Vec<String>,
    /// The tools that it registers once applied, in order.
    pub tools: Vec<ObservedTool>,
}

/// A tool that a plugin registers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ObservedTool {
    /// The tool's name.
    pub name: String,
    /// Of several tools with one name, the highest wins.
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
    /// The plugins whose services are all there.
    pub applied: Vec<String>,
    /// Those that wait for one.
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
    /// The plugin's id.
    pub plugin_id: String,
    /// The services that the context lacks.
    pub waits_for: Vec<String>,
}

/// Who gets a tool's name. An owner is a plugin id, or `@host` for Fizz itself.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolContest {
    /// The tool's name.
    pub name: String,
    /// The highest priority.
    pub priority: f64,
    /// `None` on a tie.
    pub winner: Option<String>,
    /// The owners that share the highest priority.
    pub tied: Vec<String>,
    /// Those with a lower one.
    pub outranked: Vec<String>,
}

/// Asks for the views that Fizz's enabled plugins declare.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SurfacesRequest {
    /// Only this plugin's.
    pub plugin: Option<String>,
}

/// The views of Fizz's enabled plugins.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SurfacesAnswer {
    /// In Fizz's order.
    pub surfaces: Vec<ListedSurface>,
}

/// One view of a plugin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ListedSurface {
    /// `<pluginId>:view:<id>`.
    pub key: String,
    /// The plugin's id.
    pub plugin_id: String,
    /// Unique within the plugin.
    pub id: String,
    /// The name that Fizz shows.
    pub title: String,
    /// A lower one comes first.
    pub order: i64,
    /// Its own, or else the plugin's.
    pub icon: Option<String>,
    /// The file that draws it.
    pub client_entry: String,
    /// A click on the plugin opens this one.
    pub opens_first: bool,
}

/// Asks for the signatures by which Fizz notices a changed plugin.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct FingerprintRequest {
    /// Only this plugin's signatures, and no context's fingerprint.
    pub plugin: Option<String>,
    /// By plugin id: the fingerprint of its saved settings, which plugplan does not read.
    pub saved_settings: BTreeMap<String, String>,
}

/// The signatures by which Fizz notices a changed plugin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct FingerprintAnswer {
    /// One for each plugin.
    pub plugins: Vec<SourceSignature>,
    /// One for each context.
    pub contexts: Vec<ContextFingerprint>,
}

/// The paths, times and sizes of a plugin's source files.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SourceSignature {
    /// The plugin's id.
    pub plugin_id: String,
    /// Where the plugin was found, such as `bundled`.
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
    /// The context's label.
    pub context: &'static str,
    /// A line for each of its plugins.
    pub fingerprint: String,
}

/// The npm packages that Fizz would install.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackagesAnswer {
    /// Those in which a plugin has dependencies.
    pub roots: Vec<RootPackages>,
}

/// The packages of one root of plugins.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RootPackages {
    /// The root's scope.
    pub origin: &'static str,
    /// The root's folder.
    pub path: String,
    /// As in the `package.json` that Fizz writes there.
    pub dependencies: BTreeMap<String, String>,
    /// By package: the plugins that name it. The first fixes the range.
    pub wanted_by: BTreeMap<String, Vec<String>>,
    /// The ranges that lose to an earlier plugin's.
    pub conflicts: Vec<PackageConflict>,
}

/// Two plugins want different ranges of a package.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackageConflict {
    /// The package's name.
    pub package: String,
    /// The wish that fixes the range.
    pub kept: PackageWish,
    /// The one that is passed over.
    pub dropped: PackageWish,
}

/// The range of a package that one plugin wants.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PackageWish {
    /// The plugin's id.
    pub plugin_id: String,
    /// As its manifest spells it.
    pub range: String,
}
