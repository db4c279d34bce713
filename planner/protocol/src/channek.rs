use std::collections::BTreeMap;

use plugplan_codes::Code;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Results of command probes, by `<pluginId>/<requirementId>`.
pub type ProbeResults = BTreeMap<String, ProbeResult>;

/// Whether a requirement is met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ProbeResult {
    /// It is.
    Ready,
    /// It is not.
    Missing,
    /// Its probe was not run, or gave no answer.
    Unknown,
}

/// How far the requirements of a plugin or provider are met.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    /// There are no requirements, so nothing is known.
    Undeclared,
    /// One that it cannot do without is missing.
    NeedsSetup,
    /// One has not been tested.
    Unknown,
    /// Only an optional one, or one of a single provider, is missing.
    Degraded,
    /// All are met.
    Ready,
}

impl Readiness {
    /// As the protocol spells it.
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
    /// Such as `channek.tts`.
    pub capability: String,
    /// The inputs' values, by key.
    pub inputs: Map<String, Value>,
    /// Inputs whose value is in a file, each with the file's path.
    pub input_files: BTreeMap<String, String>,
    /// The value of `{{outputDir}}`.
    pub output_dir: Option<String>,
    /// Letters, digits, dots, dashes and underscores.
    pub run_id: Option<String>,
    /// The value of `{{tmpDir}}`, which also holds the files of inputs.
    pub tmp_dir: Option<String>,
    /// Providers to try first.
    pub prefer: Vec<String>,
    /// If any are given, the only providers to try.
    pub only: Vec<String>,
    /// The plugins that may be used beside the built-in ones. By default, all.
    pub trusted: Option<Vec<String>>,
    /// The results of command probes that the caller has run.
    pub probes: ProbeResults,
}

/// The calls to which a capability resolves.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResolveAnswer {
    /// As in the request.
    pub capability: String,
    /// To be tried in turn.
    pub chain: Vec<ChainLink>,
    /// The providers that cannot be called.
    pub skipped: Vec<SkippedProvider>,
    /// The ids of both lists, as routing ranks them.
    pub order: Vec<String>,
    /// Required inputs that the request lacks.
    pub missing_inputs: Vec<String>,
    /// What was passed over: values that a channel may not set, and names that lead nowhere.
    pub notes: Vec<String>,
}

/// A provider that can be called.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ChainLink {
    /// The provider's id.
    pub provider_id: String,
    /// The plugin's id.
    pub plugin_id: String,
    /// It can be called while the app is closed.
    pub offline: bool,
    /// Of the requirements that concern this provider.
    pub readiness: Readiness,
    /// With its placeholders filled.
    pub call: Call,
    /// The command probes that could still rule it out.
    pub probes: Vec<PendingProbe>,
}

/// A provider that is left out of the chain.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SkippedProvider {
    /// The provider's id.
    pub provider_id: String,
    /// The plugin's id.
    pub plugin_id: String,
    /// Such as `disabled`, `not-approved` or `missing-credential`.
    pub reason: Code,
    /// The reason in words.
    pub message: String,
}

/// What calling a provider does.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Call {
    /// Runs a program.
    Command(CommandCall),
    /// Makes a request.
    Http(HttpCall),
    /// Runs the plugin's code inside the app.
    Module,
    /// Runs an operation of the app.
    Host {
        /// The operation's name.
        op: String,
    },
}

/// A program to run, with no shell.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CommandCall {
    /// An absolute path, or a name to look up on `PATH`.
    pub program: String,
    /// `None` for a name that is not on `PATH`.
    pub program_path: Option<String>,
    /// Each is one argument.
    pub args: Vec<String>,
    /// The provider's own variables, without its credentials.
    pub env: BTreeMap<String, String>,
    /// The working folder.
    pub cwd: String,
    /// The folder is the plugin's own, and is created when needed.
    pub cwd_is_default: bool,
    /// Its time-out, credentials and result.
    #[serde(flatten)]
    pub terms: CallTerms,
}

/// A request to make.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HttpCall {
    /// `GET`, `POST` or `PUT`.
    pub method: String,
    /// With the values of inputs percent-encoded.
    pub url: String,
    /// Without the credentials.
    pub headers: BTreeMap<String, String>,
    /// `None` for a request with no body.
    pub body_kind: Option<BodyKind>,
    /// The JSON value, the fields of the form, or the text of a binary body.
    pub body: Value,
    /// The file that is sent as a binary body.
    pub body_file: Option<String>,
    /// Its time-out, credentials and result.
    #[serde(flatten)]
    pub terms: CallTerms,
}

/// How a request's body is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum BodyKind {
    /// As `application/json`.
    Json,
    /// As `application/x-www-form-urlencoded`.
    Form,
    /// As `application/octet-stream`.
    Binary,
}

/// What command and HTTP calls both have.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CallTerms {
    /// After this many milliseconds the call is ended.
    pub timeout_ms: u64,
    /// How its output becomes the artifact.
    pub result: ResultRule,
    /// The secrets that it needs.
    pub credentials: Vec<Credential>,
    /// To be written before the call, and removed after it.
    pub files: Vec<InputFile>,
}

/// How a call's output becomes its artifact.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum ResultRule {
    /// The output ends with a JSON object.
    StdoutJson {
        /// The member that must be `true`.
        ok_field: String,
        /// The member that names the artifact.
        path_field: String,
    },
    /// The output is the artifact.
    Binary {
        /// The file that takes it.
        save_as: String,
    },
    /// The call writes files in the output folder.
    FilesInOutdir {
        /// The pattern that they match.
        glob: String,
    },
    /// A probe's: it passes on exit status 0.
    ExitStatus {
        /// A text that its output must also hold.
        stdout_contains: Option<String>,
    },
}

/// Where a secret is and where it goes; never the secret.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    /// Where its value is.
    pub source: CredentialSource,
    /// The variable that the program gets it in.
    pub env: Option<String>,
    /// The header that a request gets it in.
    pub header: Option<String>,
    /// Such as `Bearer`.
    pub scheme: Option<String>,
}

/// Where a secret is kept.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum CredentialSource {
    /// In a variable.
    Env {
        /// The variable's name.
        name: String,
    },
    /// In a file.
    File {
        /// The file.
        path: String,
    },
    /// In the app's keychain, which only the app can read.
    AppSecret {
        /// The entry's id.
        secret_id: String,
    },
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
    /// Where the call expects it.
    pub path: String,
    /// The input's key.
    pub input: String,
}

/// A command probe that has not been run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PendingProbe {
    /// `<pluginId>/<requirementId>`.
    pub key: String,
    /// What running it does.
    pub call: CommandCall,
}

/// Asks for Channek's capabilities and their providers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct CapabilitiesRequest {
    /// Only this one.
    pub capability: Option<String>,
    /// The results of command probes that the caller has run.
    pub probes: ProbeResults,
}

/// Channek's capabilities and their providers.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilitiesAnswer {
    /// In the order of their ids.
    pub capabilities: Vec<Capability>,
    /// The plugins behind the providers.
    pub plugins: Vec<PluginReadiness>,
}

/// Something that plugins define and provide.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Capability {
    /// Such as `channek.tts`.
    pub id: String,
    /// The name that the app shows.
    pub label: Option<String>,
    /// What a call takes.
    pub inputs: Vec<CapabilityInput>,
    /// The plugins that define it. The first one's definition is used.
    pub defined_by: Vec<String>,
    /// Those whose inputs or output differ from the first one's.
    pub definition_conflicts: Vec<String>,
    /// As routing ranks them.
    pub providers: Vec<CapabilityProvider>,
}

/// One input of a capability.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilityInput {
    /// As in `{{input.KEY}}`.
    pub key: String,
    /// `text`, `string`, `number`, `boolean` or `file`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Whether a call must give it.
    pub required: bool,
    /// From the manifest.
    pub description: Option<String>,
}

/// One provider of a capability.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CapabilityProvider {
    /// The provider's id.
    pub provider_id: String,
    /// The plugin's id.
    pub plugin_id: String,
    /// `command`, `http`, `module` or `host`.
    pub kind: String,
    /// It can be called while the app is closed.
    pub offline: bool,
    /// The facts that it declares, such as `runsLocally`.
    pub traits: Map<String, Value>,
    /// Of the requirements that concern this provider.
    pub readiness: Readiness,
    /// Why it is left out of the chain, if it is.
    pub reason: Option<Code>,
    /// That reason in words.
    pub message: Option<String>,
}

/// How far a plugin's requirements are met.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct PluginReadiness {
    /// The plugin's id.
    pub plugin_id: String,
    /// Of the plugin as a whole.
    pub readiness: Readiness,
    /// Each of them.
    pub requirements: Vec<RequirementStatus>,
}

/// One requirement of a plugin.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RequirementStatus {
    /// Unique within the plugin.
    pub id: String,
    /// `required`, `optional` or `byo`.
    pub severity: &'static str,
    /// Empty where it concerns the whole plugin.
    pub providers: Vec<String>,
    /// Whether it is met.
    pub state: ProbeResult,
    /// How that is known.
    pub message: String,
    /// What the manifest advises if it is not.
    pub remedy: Option<String>,
}
