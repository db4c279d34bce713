use std::collections::BTreeMap;

use crate::Code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Results of command probes, by `<pluginId>/<requirementId>`.
pub type ProbeResults = BTreeMap<String, ProbeResult>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ProbeResult {
    Ready,
    Missing,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    /// There are no requirements, so nothing is known.
    Undeclared,
    NeedsSetup,
    Unknown,
    Degraded,
    Ready,
}

impl Readiness {
    pub fn label(self) -> &'static str {
        match self {
            Self::Undeclared => "undeclared",
            Self::NeedsSetup => "needs-setup",
            Self::Unknown => "unknown",
            Self::Degraded => "degraded",
            Self::Ready => "ready",
        }
    }
}

/// A placeholder for which the request has no value stays as it is written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ResolveRequest {
    pub capability: String,
    pub inputs: Map<String, Value>,
    /// Inputs whose value is in a file, each with the file's path.
    pub input_files: BTreeMap<String, String>,
    pub output_dir: Option<String>,
    /// Letters, digits, dots, dashes and underscores.
    pub run_id: Option<String>,
    pub tmp_dir: Option<String>,
    /// Providers to try first.
    pub prefer: Vec<String>,
    /// If any are given, the only providers to try.
    pub only: Vec<String>,
    /// The plugins that may be used beside the built-in ones. By default, all.
    pub trusted: Option<Vec<String>>,
    pub probes: ProbeResults,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResolveAnswer {
    pub capability: String,
    /// To be tried in turn.
    pub chain: Vec<ChainLink>,
    pub skipped: Vec<SkippedProvider>,
    /// The ids of both lists, as routing ranks them.
    pub order: Vec<String>,
    /// Required inputs that the request lacks.
    pub missing_inputs: Vec<String>,
    /// What was passed over: values that a channel may not set, and names that lead nowhere.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ChainLink {
    pub provider_id: String,
    pub plugin_id: String,
    /// It can be called while the app is closed.
    pub offline: bool,
    pub readiness: Readiness,
    pub call: Call,
    /// The command probes that could still rule it out.
    pub probes: Vec<PendingProbe>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SkippedProvider {
    pub provider_id: String,
    pub plugin_id: String,
    /// Such as `disabled`, `not-approved` or `missing-credential`.
    pub reason: Code,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Call {
    Command(CommandCall),
    Http(HttpCall),
    /// Runs the plugin's code inside the app.
    Module,
    /// Runs an operation of the app.
    Host {
        op: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CommandCall {
    /// An absolute path, or a name to look up on `PATH`.
    pub program: String,
    /// `None` for a name that is not on `PATH`.
    pub program_path: Option<String>,
    pub args: Vec<String>,
    /// The provider's own variables, without its credentials.
    pub env: BTreeMap<String, String>,
    pub cwd: String,
    /// The folder is the plugin's own, and is created when needed.
    pub cwd_is_default: bool,
    #[serde(flatten)]
    pub terms: CallTerms,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HttpCall {
    pub method: String,
    pub url: String,
    /// Without the credentials.
    pub headers: BTreeMap<String, String>,
    pub body_kind: Option<BodyKind>,
    /// The JSON value, the fields of the form, or the text of a binary body.
    pub body: Value,
    /// The file that is sent as a binary body.
    pub body_file: Option<String>,
    #[serde(flatten)]
    pub terms: CallTerms,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum BodyKind {
    Json,
    Form,
    Binary,
}

/// What command and HTTP calls both have.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CallTerms {
    pub timeout_ms: u64,
    pub result: ResultRule,
    pub credentials: Vec<Credential>,
    /// To be written before the call, and removed after it.
    pub files: Vec<InputFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum ResultRule {
    StdoutJson {
        ok_field: String,
        path_field: String,
    },
    Binary {
        save_as: String,
    },
    FilesInOutdir {
        glob: String,
    },
    /// A probe's: it passes on exit status 0.
    ExitStatus {
        stdout_contains: Option<String>,
    },
}

/// Where a secret is and where it goes; never the secret.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub source: CredentialSource,
    /// The variable that the program gets it in.
    pub env: Option<String>,
    pub header: Option<String>,
    /// Such as `Bearer`.
    pub scheme: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum CredentialSource {
    Env { name: String },
    File { path: String },
    AppSecret { secret_id: String },
}

impl std::fmt::Display for CredentialSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Env { name } => write!(f, "the variable {name}"),
            Self::File { path } => write!(f, "the file {path}"),
            Self::AppSecret { secret_id } => write!(f, "the keychain entry {secret_id}"),
        }
    }
}

/// A temporary file that holds an input.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct InputFile {
    pub path: String,
    pub input: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PendingProbe {
    /// `<pluginId>/<requirementId>`.
    pub key: String,
    pub call: CommandCall,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct CapabilitiesRequest {
    /// Only this one.
    pub capability: Option<String>,
    pub probes: ProbeResults,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilitiesAnswer {
    pub capabilities: Vec<Capability>,
    /// The plugins behind the providers.
    pub plugins: Vec<PluginReadiness>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Capability {
    pub id: String,
    pub label: Option<String>,
    pub inputs: Vec<CapabilityInput>,
    /// The plugins that define it. The first one's definition is used.
    pub defined_by: Vec<String>,
    /// Those whose inputs or output differ from the first one's.
    pub definition_conflicts: Vec<String>,
    /// As routing ranks them.
    pub providers: Vec<CapabilityProvider>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilityInput {
    pub key: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilityProvider {
    pub provider_id: String,
    pub plugin_id: String,
    /// `command`, `http`, `module` or `host`.
    pub kind: String,
    pub offline: bool,
    pub traits: Map<String, Value>,
    pub readiness: Readiness,
    /// Why it is left out of the chain, if it is.
    pub reason: Option<Code>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PluginReadiness {
    pub plugin_id: String,
    pub readiness: Readiness,
    pub requirements: Vec<RequirementStatus>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RequirementStatus {
    pub id: String,
    /// `required`, `optional` or `byo`.
    pub severity: &'static str,
    /// Empty where it concerns the whole plugin.
    pub providers: Vec<String>,
    pub state: ProbeResult,
    pub message: String,
    pub remedy: Option<String>,
}
