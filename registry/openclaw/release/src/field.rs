//! The manifest's lists of names, as one table.

use enumset::{EnumSet, EnumSetType};

/// A list of names in a manifest. The index stores a field by its number, and the first fourteen are numbered as the
/// reasons that they give for a trigger.
#[derive(Debug, Hash, EnumSetType, strum::IntoStaticStr, strum::FromRepr)]
#[enumset(repr = "u64")]
#[repr(u8)]
#[non_exhaustive]
pub enum Field {
    #[strum(serialize = "activation.onCapabilities")]
    OnCapabilities,
    #[strum(serialize = "activation.onCommands")]
    OnCommands,
    #[strum(serialize = "activation.onProviders")]
    OnProviders,
    #[strum(serialize = "activation.onAgentHarnesses")]
    OnAgentHarnesses,
    #[strum(serialize = "activation.onChannels")]
    OnChannels,
    #[strum(serialize = "activation.onRoutes")]
    OnRoutes,
    #[strum(serialize = "cliCommands")]
    CliCommands,
    #[strum(serialize = "commandAliases")]
    CommandAliases,
    #[strum(serialize = "providers")]
    Providers,
    #[strum(serialize = "setup.providers")]
    SetupProviders,
    #[strum(serialize = "channels")]
    Channels,
    #[strum(serialize = "contracts.tools")]
    Tools,
    #[strum(serialize = "hooks")]
    Hooks,
    #[strum(serialize = "cliBackends")]
    CliBackends,
    #[strum(serialize = "contracts.codeModeExecutors")]
    CodeModeExecutors,
    #[strum(serialize = "contracts.embeddedExtensionFactories")]
    EmbeddedExtensionFactories,
    #[strum(serialize = "contracts.agentToolResultMiddleware")]
    AgentToolResultMiddleware,
    #[strum(serialize = "contracts.trustedToolPolicies")]
    TrustedToolPolicies,
    #[strum(serialize = "contracts.externalAuthProviders")]
    ExternalAuthProviders,
    #[strum(serialize = "contracts.decisionProviders")]
    DecisionProviders,
    #[strum(serialize = "contracts.embeddingProviders")]
    EmbeddingProviders,
    #[strum(serialize = "contracts.speechProviders")]
    SpeechProviders,
    #[strum(serialize = "contracts.realtimeTranscriptionProviders")]
    RealtimeTranscriptionProviders,
    #[strum(serialize = "contracts.realtimeVoiceProviders")]
    RealtimeVoiceProviders,
    #[strum(serialize = "contracts.mediaUnderstandingProviders")]
    MediaUnderstandingProviders,
    #[strum(serialize = "contracts.transcriptSourceProviders")]
    TranscriptSourceProviders,
    #[strum(serialize = "contracts.documentExtractors")]
    DocumentExtractors,
    #[strum(serialize = "contracts.imageGenerationProviders")]
    ImageGenerationProviders,
    #[strum(serialize = "contracts.videoGenerationProviders")]
    VideoGenerationProviders,
    #[strum(serialize = "contracts.musicGenerationProviders")]
    MusicGenerationProviders,
    #[strum(serialize = "contracts.webContentExtractors")]
    WebContentExtractors,
    #[strum(serialize = "contracts.webFetchProviders")]
    WebFetchProviders,
    #[strum(serialize = "contracts.webSearchProviders")]
    WebSearchProviders,
    #[strum(serialize = "contracts.workerProviders")]
    WorkerProviders,
    #[strum(serialize = "contracts.usageProviders")]
    UsageProviders,
    #[strum(serialize = "contracts.migrationProviders")]
    MigrationProviders,
    #[strum(serialize = "contracts.gatewayMethodDispatch")]
    GatewayMethodDispatch,
    #[strum(serialize = "contracts.storageProviders")]
    StorageProviders,
    #[strum(serialize = "contracts.workerProfileSuggestions")]
    WorkerProfileSuggestions,
    #[strum(serialize = "activation.onConfigPaths")]
    OnConfigPaths,
    #[strum(serialize = "setup.cliBackends")]
    SetupCliBackends,
    #[strum(serialize = "legacyPluginIds")]
    LegacyPluginIds,
    #[strum(serialize = "autoEnableWhenConfiguredProviders")]
    AutoEnableProviders,
    #[strum(serialize = "requiresPlugins")]
    RequiresPlugins,
    #[strum(serialize = "modelSupport.modelPrefixes")]
    ModelPrefixes,
    #[strum(serialize = "modelSupport.modelPatterns")]
    ModelPatterns,
    /// Derived: the `name` of an alias whose `cliCommand` differs.
    #[strum(serialize = "commandAliases.name")]
    SlashCommands,
    /// Derived: other names of the plugin's own providers.
    #[strum(serialize = "providerAuthAliases")]
    ProviderAliases,
    /// Derived: further names that startup takes for the plugin's id.
    #[strum(serialize = "modelCatalog")]
    IdAliases,
    /// Derived: the keys under `channels` whose `enabled` switches the plugin.
    #[strum(serialize = "channels")]
    ChannelSwitches,
}

/// A set of fields.
pub type Fields = EnumSet<Field>;

impl Field {
    /// Where the field stands in the manifest, such as `activation.onCommands`.
    pub fn path(self) -> &'static str {
        self.into()
    }

    /// The key under `contracts`, for a field that stands there.
    pub fn contract_key(self) -> Option<&'static str> {
        self.path().strip_prefix("contracts.")
    }

    /// The field at that key under `contracts`.
    pub fn of_contract(key: &str) -> Option<Self> {
        Fields::all().iter().find(|field| field.contract_key() == Some(key))
    }

    /// Whether the list is worked out from others, and not written as such.
    pub fn is_derived(self) -> bool {
        matches!(self, Self::SlashCommands | Self::ProviderAliases | Self::IdAliases | Self::ChannelSwitches)
    }

    /// For a contract that accepts one value only: that value.
    pub fn sole_value(self) -> Option<&'static str> {
        match self {
            Self::EmbeddedExtensionFactories => Some("codex-app-server"),
            Self::GatewayMethodDispatch => Some("authenticated-request"),
            Self::CodeModeExecutors => Some("quickjs"),
            _ => None,
        }
    }

    /// Fields that answer one trigger share a posting list, so that a plan is a single lookup.
    #[inline]
    pub const fn posting_kind(self) -> u8 {
        (match self {
            Self::CliCommands | Self::CommandAliases => Self::OnCommands,
            Self::Providers | Self::SetupProviders => Self::OnProviders,
            Self::Channels => Self::OnChannels,
            other => other,
        }) as u8
    }
}
