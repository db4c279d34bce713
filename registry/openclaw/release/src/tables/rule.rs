//! The checks on a config that OpenClaw makes with functions.

use rkyv::{Archive, Serialize};

/// One such check. The learner's `rules.mjs` finds the parts of a release's config that have it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Rule {
    Text(TextRule),
    Object(ObjectRule),
    Config(ConfigRule),
}

/// The form that a string or number must have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
pub enum TextRule {
    /// A path from the root.
    AbsolutePath,
    /// A path from the root or from `~`.
    AbsoluteOrHomePath,
    /// A relative path that stays inside its folder.
    RelativeModule,
    /// A program's name or path, with nothing that a shell would act on.
    SafeExecutable,
    /// `value`, or a JSON Pointer.
    FileSecretId,
    /// The id of a secret that a program supplies.
    ExecSecretId,
    /// One host name or address.
    Hostname,
    /// A domain of two labels or more.
    DnsDomain,
    /// Any URL.
    Url,
    /// An HTTP or HTTPS URL.
    HttpUrl,
    /// An HTTPS URL with a path.
    HttpsUrlWithPath,
    /// An HTTPS URL, or an HTTP one on this machine.
    SecureUrl,
    /// An HTTP or HTTPS URL with nothing but a host and a port.
    Origin,
    /// `provider/model`, or nothing.
    ModelOrEmpty,
    /// A runtime other than `auto` and `default`.
    NamedRuntime,
    /// Such as `2mb`.
    ByteSize,
    /// Such as `30d`, and more than none.
    PositiveDuration,
    /// A duration with its unit, of a minute or more.
    MinuteOrMore,
    /// An agent's id.
    AgentId,
    /// More than spaces.
    NotBlank,
    /// No spaces at either end.
    Trimmed,
    /// `host/owner/repository`, in lower case.
    Repository,
}

/// A check across the keys of one object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
pub enum ObjectRule {
    /// A tool policy has `allow` or `alsoAllow`.
    AllowOrAlsoAllow,
    /// `mode` comes without `security` and `ask`.
    ExecModeAlone,
    /// A browser profile has the keys that its driver needs, and none that it cannot use.
    BrowserProfile,
    /// A provider that is not built in has `baseUrl` and `models`.
    CustomProviders,
    /// Only an exact `provider/model` has `codeMode` or `pickerRuntimes`.
    ExactModelOptions,
    /// An MCP server on `stdio` has a command.
    StdioCommand,
    /// An MCP server with a login for each requester uses OAuth over HTTP.
    RequesterLogin,
    /// There is an agent, and several have either one default or explicit ownership.
    Roster,
    /// No two agents' keys stand for one id.
    DistinctAgentIds,
    /// A heartbeat's interval and hours can be read.
    Heartbeat,
    /// What a sandbox mounts is given by an absolute path.
    SandboxBinds,
    /// A sandbox is not on the host's network.
    NoHostNetwork,
    /// A sandbox is confined, and joins no other container's network.
    SandboxDocker,
    /// Nor does its browser.
    SandboxBrowserNetwork,
    /// An ACP binding names a peer.
    AcpPeer,
    /// A broadcast group's key names its channel.
    BroadcastGroups,
    /// The sizes under `session.maintenance` can be read.
    MaintenanceSizes,
    /// So can its durations.
    MaintenanceDurations,
    /// So can `cron.sessionRetention`.
    CronRetention,
    /// A persistent hook has a session key.
    PersistentHooks,
    /// No channel has `bindings.acp`.
    NoChannelBindings,
    /// `provider` is one of `providers`.
    ChosenProvider,
    /// Portals have a domain and a port of their own.
    PortalIngress,
    /// The default role is defined.
    DefaultRole,
    /// Header names are well formed, distinct, and not the transport's.
    EdgeHeaders,
    /// A cloud worker's secrets are references.
    WorkerSecrets,
    /// The thresholds of loop detection rise.
    LoopThresholds,
    /// `min` is at most `max`.
    MinBelowMax,
    /// A channel counts as stale no sooner than it is checked.
    StaleThreshold,
    /// An object has a key.
    NotEmpty,
    /// Behind Tailscale, the gateway binds to loopback.
    TailscaleBind,
    /// Behind Tailscale, the gateway asks for a login.
    TailscaleAuth,
}

/// A check of the whole config, once its shape has passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize, serde::Deserialize)]
pub enum ConfigRule {
    /// A binding names an agent that exists, or `main`.
    BindingAgents,
    /// A binding names `main` only if that exists.
    BindingToMain,
    /// A broadcast names agents that exist.
    BroadcastAgents,
    /// The heartbeat, the system agent and Talk name agents that exist.
    RoleAgents,
    /// No two agents share a folder.
    DistinctAgentFolders,
    /// An avatar is a URL, or a file in the agent's workspace.
    Avatars,
    /// `modelPolicy.allow` names models with their provider, or by an alias.
    ModelPolicy,
    /// A container's variables fit in an environment file.
    SandboxVariables,
}
