//! The manifest's lists of names, as one table.

macro_rules! fields {
    ($($name:ident $path:literal,)*) => {
        /// A list of names in a manifest. Where a field is a trigger's reason, the order is OpenClaw's.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Field { $($name,)* }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// Where the field stands in the manifest, such as `activation.onCommands`.
            pub const fn path(self) -> &'static str {
                match self { $(Self::$name => $path,)* }
            }
        }
    };
}

fields! {
    OnCapabilities "activation.onCapabilities",
    OnCommands "activation.onCommands",
    OnProviders "activation.onProviders",
    OnAgentHarnesses "activation.onAgentHarnesses",
    OnChannels "activation.onChannels",
    OnRoutes "activation.onRoutes",
    CliCommands "cliCommands",
    CommandAliases "commandAliases",
    Providers "providers",
    SetupProviders "setup.providers",
    Channels "channels",
    Tools "contracts.tools",
    Hooks "hooks",
    CliBackends "cliBackends",
    CodeModeExecutors "contracts.codeModeExecutors",
    EmbeddedExtensionFactories "contracts.embeddedExtensionFactories",
    AgentToolResultMiddleware "contracts.agentToolResultMiddleware",
    TrustedToolPolicies "contracts.trustedToolPolicies",
    ExternalAuthProviders "contracts.externalAuthProviders",
    DecisionProviders "contracts.decisionProviders",
    EmbeddingProviders "contracts.embeddingProviders",
    SpeechProviders "contracts.speechProviders",
    RealtimeTranscriptionProviders "contracts.realtimeTranscriptionProviders",
    RealtimeVoiceProviders "contracts.realtimeVoiceProviders",
    MediaUnderstandingProviders "contracts.mediaUnderstandingProviders",
    TranscriptSourceProviders "contracts.transcriptSourceProviders",
    DocumentExtractors "contracts.documentExtractors",
    ImageGenerationProviders "contracts.imageGenerationProviders",
    VideoGenerationProviders "contracts.videoGenerationProviders",
    MusicGenerationProviders "contracts.musicGenerationProviders",
    WebContentExtractors "contracts.webContentExtractors",
    WebFetchProviders "contracts.webFetchProviders",
    WebSearchProviders "contracts.webSearchProviders",
    WorkerProviders "contracts.workerProviders",
    UsageProviders "contracts.usageProviders",
    MigrationProviders "contracts.migrationProviders",
    GatewayMethodDispatch "contracts.gatewayMethodDispatch",
    StorageProviders "contracts.storageProviders",
    WorkerProfileSuggestions "contracts.workerProfileSuggestions",
    OnConfigPaths "activation.onConfigPaths",
    SetupCliBackends "setup.cliBackends",
    LegacyPluginIds "legacyPluginIds",
    AutoEnableProviders "autoEnableWhenConfiguredProviders",
    RequiresPlugins "requiresPlugins",
    ModelPrefixes "modelSupport.modelPrefixes",
    ModelPatterns "modelSupport.modelPatterns",
    // The rest are derived. Here: the `name` of an alias whose `cliCommand` differs.
    SlashCommands "commandAliases.name",
    // Other names of the plugin's own providers.
    ProviderAliases "providerAuthAliases",
    // Further names that startup takes for the plugin's id.
    IdAliases "modelCatalog",
    // The keys under `channels` whose `enabled` switches the plugin.
    ChannelSwitches "channels",
}

impl Field {
    /// The key under `contracts`, for a field that stands there.
    pub fn contract_key(self) -> Option<&'static str> {
        self.path().strip_prefix("contracts.")
    }

    pub fn of_contract(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|field| field.contract_key() == Some(key))
    }

    /// Whether only releases after 2026.9.6 know the field.
    pub fn is_from_later_release(self) -> bool {
        matches!(self, Self::StorageProviders | Self::WorkerProfileSuggestions)
    }

    /// The JSON Pointer of the field in the manifest.
    pub fn pointer(self) -> String {
        format!("/{}", self.path().replace('.', "/"))
    }

    /// Fields that answer one trigger share a posting list, so that a plan is a single lookup.
    #[inline]
    pub(super) const fn posting_kind(self) -> u8 {
        (match self {
            Self::CliCommands | Self::CommandAliases => Self::OnCommands,
            Self::Providers | Self::SetupProviders => Self::OnProviders,
            Self::Channels => Self::OnChannels,
            other => other,
        }) as u8
    }
}

/// A set of fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fields(pub u64);

impl Fields {
    pub const fn of(fields: &[Field]) -> Self {
        match fields {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u8 | Self::of(rest).0),
        }
    }

    #[inline]
    pub const fn has(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 == 1
    }

    #[inline]
    pub const fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// In the order of [`Field`].
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Field> {
        std::iter::from_fn(move || {
            let field = *Field::ALL.get(self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(field)
        })
    }
}
