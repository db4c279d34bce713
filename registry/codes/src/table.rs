//! The table of codes. A code keeps its meaning across releases.

use super::{Level, Urgency};

/// In place of a usual help: each such finding names its own next step, or its meaning says it.
const OWN: &str = "";

// A finding's code has a level, an urgency and a usual help after it.
macro_rules! codes {
    ($(
        $(#[doc = $about:literal])+
        $topic:ident $title:literal {$(
            $(#[doc = $meaning:literal])+
            $code:ident $(= $label:literal)? $(: $level:ident $urgency:ident $help:expr)?,
        )*}
    )*) => {
        /// What a reason, cause, finding or error is. The protocol spells it in kebab case.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Code { $($( $(#[doc = $meaning])+ $(#[strum(serialize = $label)])? $code, )*)* }

        /// A group of codes, and a section of their docs.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Topic { $( $(#[doc = $about])+ $topic, )* }

        impl Code {
            /// The group in which it stands.
            pub fn topic(self) -> Topic {
                match self { $($( Self::$code => Topic::$topic, )*)* }
            }

            /// The usual level of a finding with this code. `None` for a code that no finding has.
            pub fn level(self) -> Option<Level> {
                match self { $($( Self::$code => None $(.or(Some(Level::$level)))?, )*)* }
            }

            /// How soon an operator should see a warning with this code.
            #[doc(hidden)]
            pub fn urgency(self) -> Option<Urgency> {
                match self { $($( Self::$code => None $(.or(Some(Urgency::$urgency)))?, )*)* }
            }

            /// The next step for a finding that names none of its own.
            pub fn usual_help(self) -> &'static str {
                let help = match self { $($( Self::$code => None $(.or(Some($help)))?, )*)* };
                help.filter(|help| !help.is_empty()).unwrap_or(self.meaning())
            }

            /// What it means, in Markdown.
            pub fn meaning(self) -> &'static str {
                match self { $($( Self::$code => concat!($($meaning),+).trim_ascii_start(), )*)* }
            }
        }

        impl Topic {
            /// Its heading in the docs.
            pub fn title(self) -> &'static str {
                match self { $( Self::$topic => $title, )* }
            }

            /// What its codes have in common, in Markdown.
            pub fn introduction(self) -> &'static str {
                match self { $( Self::$topic => concat!($($about),+).trim_ascii_start(), )* }
            }
        }
    };
}

#[allow(clippy::derivable_impls, reason = "the table has no place for attributes")]
impl Default for Code {
    fn default() -> Self {
        Self::UnknownName
    }
}

codes! {
    /// Why a plugin is a candidate for a trigger. The labels and their order are OpenClaw's own.
    TriggerReasons "Reasons for a trigger" {
        /// `activation.onCapabilities` names the capability.
        ActivationCapabilityHint,
        /// `activation.onCommands` names the command.
        ActivationCommandHint,
        /// `activation.onProviders` names the provider.
        ActivationProviderHint,
        /// `activation.onAgentHarnesses` names the runtime.
        ActivationAgentHarnessHint,
        /// `activation.onChannels` names the channel.
        ActivationChannelHint,
        /// `activation.onRoutes` names the route.
        ActivationRouteHint,
        /// `cliCommands` declares the command.
        ManifestCliCommandOwner,
        /// `commandAliases` declares the command.
        ManifestCommandAlias,
        /// `providers` declares the provider.
        ManifestProviderOwner,
        /// `setup.providers` declares the provider.
        ManifestSetupProviderOwner,
        /// `channels` declares the channel.
        ManifestChannelOwner,
        /// `contracts.tools` declares tools. Also a reason at startup.
        ManifestToolContract,
        /// `hooks` declares hooks.
        ManifestHookOwner,
        /// `cliBackends` declares the provider or runtime. This label is plugplan's, for a plan's `fallbacks`.
        ManifestCliBackendOwner,
    }

    /// Why a plugin starts. OpenClaw gives no reason; plugplan gives every one that applies.
    StartupReasons "Reasons at startup" {
        /// Its manifest has `activation.onStartup: true`.
        ActivationStartupHint,
        /// A path in its `activation.onConfigPaths` is set, and is neither `false` nor `{enabled: false}`.
        ActivationConfigPathHint,
        /// Its channel is set up.
        ConfiguredChannel,
        /// A model runs on its agent runtime.
        ConfiguredAgentHarness,
        /// An agent uses a model that needs it.
        ConfiguredModelProvider,
        /// Text to speech or Talk uses it.
        ConfiguredSpeechProvider,
        /// A voice model, or Talk's realtime mode, uses it.
        ConfiguredVoiceProvider,
        /// It is the web search provider.
        ConfiguredWebSearchProvider,
        /// An image, video or music model uses it.
        ConfiguredGenerationProvider,
        /// Memory search uses it.
        ConfiguredEmbeddingProvider,
        /// A decision model uses it.
        ConfiguredDecisionProvider,
        /// A cloud worker profile uses it.
        ConfiguredWorkerProvider,
        /// A storage location uses it. Hosts after 2026.9.6.
        ConfiguredStorageProvider,
        /// It holds the memory slot.
        MemorySlot,
        /// It holds the context engine slot.
        ContextEngineSlot,
        /// It does the dreaming for the plugin in the memory slot.
        MemoryDreamingSidecar,
        /// Its entry sets a hook policy, or its manifest asks to be loaded for hooks.
        HookPolicy,
        /// It declares a trusted tool policy.
        TrustedToolPolicy,
        /// It is a single file in `plugins.load.paths`. Hosts after 2026.9.6.
        ManifestlessFile,
    }

    /// The first steps in the `chain` of `why`.
    Enabled "Why a plugin is enabled" {
        /// OpenClaw finds the plugin, and accepts its manifest.
        Admitted,
        /// Its entry switches it on.
        EnabledInConfig,
        /// `plugins.allow` names it.
        InAllowlist,
        /// Its channel is switched on.
        ChannelEnabled,
        /// A slot names it.
        SelectedForSlot,
        /// The rest of the config needs it, so the gateway switches it on in memory.
        AutoEnabled,
        /// It is bundled, and its manifest has `enabledByDefault`.
        BundledOnByDefault,
        /// It is installed, and the config does not mention it.
        InstalledOnByDefault,
    }

    /// The cause of a state other than `starts`. A blocked plugin has a code of [discovery](#discovery).
    NotStarted "Why a plugin does not start" {
        /// `plugins.enabled` is false.
        PluginsDisabled,
        /// `plugins.deny` names it.
        Denied,
        /// Its entry switches it off, or auto-enable prefers another plugin for its channel.
        DisabledInConfig,
        /// Its channel is switched off.
        ChannelDisabled,
        /// `plugins.allow` is set, and does not name it.
        NotInAllowlist,
        /// It is bundled and off by default, and nothing has switched it on.
        BundledOffByDefault,
        /// It is in a workspace, and the config neither enables nor allows it.
        WorkspaceOffByDefault,
        /// It would start or supply a contract, but only if the config enables it by name.
        NotExplicitlyEnabled,
        /// `activation.onStartup` is misspelt or has the wrong type.
        StartupHintDropped,
        /// Its manifest says not to start it, and nothing in the config needs it.
        StartupHintFalse,
        /// It is a memory plugin or context engine, and the slot names another.
        SlotNotHeld,
        /// It is a bundle, so it is in the plan but has no code to import.
        NoCode,
        /// None of its channels is set up.
        ChannelNotConfigured,
        /// It is an official plugin that is not installed; in a `diff`, any plugin that is gone.
        NotInstalled,
        /// The name is that of one of OpenClaw's own tools.
        CoreTool,
        /// The tool is OpenClaw's own or an MCP server's, and the policy allows it. Whether it is there depends on a
        /// login, the model, the kind of session or the server.
        ToolConditional,
        /// The name is one of OpenClaw's own slash commands.
        CoreCommand,
        /// The name is a skill that no plugin brings.
        StandaloneSkill,
        /// The name is a `HOOK.md` hook that no plugin brings.
        StandaloneHook,
        /// The name is a model of a provider that `models.providers` describes, so it needs no plugin.
        DescribedProvider,
        /// The name is that of a server in `mcp.servers`, or of one of its tools.
        McpServer,
        /// The config or a variable asks for an official plugin, so the gateway tries to install it when it starts.
        WillInstall,
        /// Nothing has that name.
        UnknownName,
    }

    /// A tool whose plugin is off has the plugin's code.
    Tools "Whether a tool is usable" {
        /// The agent can use the tool.
        Usable,
        /// `tools.profile` does not include it.
        HiddenByProfile,
        /// A tool allowlist lacks it.
        NotInToolAllowlist,
        /// A tool denylist matches it.
        ToolDenied,
        /// The agent's `sandbox.mode` is `all`, and the sandbox's lists do not let it in.
        HiddenBySandbox,
        /// Its block in `tools.web` or `mcp.servers` has `enabled: false`.
        ToolSwitchedOff,
        /// The core, or a plugin that loads earlier, has a tool with its name or with its plugin's id.
        ToolNameTaken,
        /// It is optional, and no allowlist asks for it.
        OptionalNotRequested,
        /// None of its config or auth signals is met. The message names the keys and variables that would do.
        NotSetUp,
        /// The files do not set the tool up, but a login that plugplan cannot see may do so.
        LoginUnknown,
    }

    /// An owner may also be off, or have `not-explicitly-enabled` or `bundled-only`.
    Owners "Why a plugin does not own a contract" {
        /// The contract accepts one value, and this is another.
        IllegalValue,
        /// This plugin has the id only as an alias, and another plugin has it as its own.
        AliasOutranked,
    }

    /// `allowlist` also gives a plugin's reason at startup, or the reason why it is enabled.
    Allowlist "Why an allowlist keeps a plugin" {
        /// The config has settings for it.
        HasSettings,
        /// A tool policy names it or one of its tools.
        ToolAllowed,
        /// It serves a model, channel or provider that the config names.
        InUse,
        /// The config names no default model, so OpenClaw uses this provider.
        DefaultProvider,
        /// There is a stored login or an API key variable for its provider.
        HasLogin,
        /// `--keep` names it.
        Kept,
        /// A plugin that is kept, or in Channek's plan, needs it.
        Dependency,
    }

    /// With any of these, `boots` is false.
    BootFaults "Faults that stop the gateway" {
        /// A value of the config has the wrong type.
        ConfigType: Error Boot "correct this value, or remove it",
        /// The config has a key that OpenClaw neither knows nor migrates.
        ConfigUnknownKey: Error Boot "remove this key, or correct its spelling",
        /// An object of the config lacks a key that it needs.
        ConfigMissingKey: Error Boot OWN,
        /// A value is not one of the allowed choices, is out of range, or has the wrong format.
        ConfigValue: Error Boot OWN,
        /// Keys that are each valid break a rule together, such as `allow` beside `alsoAllow`.
        ConfigConflict: Error Boot OWN,
        /// The config has an old key, and the gateway does not migrate it: the config has an `$include` or is read-only,
        /// or all its old keys are those of plugins and channels.
        ConfigOldKey: Error Boot OWN,
        /// `meta.lastTouchedVersion` is a later release than the host.
        ConfigTooNew: Error Boot OWN,
        /// A later release has upgraded the state database, or an agent's.
        StateTooNew: Error Boot OWN,
        /// The state database or an agent's is damaged, or a file that the start must migrate is not JSON.
        StateDamaged: Error Boot OWN,
        /// A session store, a workspace's state or the state database is in an earlier format, and this release leaves
        /// its migration to `openclaw doctor --fix`.
        StateNotMigrated: Error Boot OWN,
        /// The old state folder `.clawdbot` holds files, and `.openclaw` exists too.
        TwoStateFolders: Error Boot OWN,
        /// A certificate or its key is absent or not PEM, a workspace is no folder, or a hook's transform is outside
        /// `hooks/transforms`.
        FileUnusable: Error Boot OWN,
        /// The service runs a program that is gone or a Node that the host does not support, or has a flag that the
        /// gateway refuses.
        ServiceBroken: Error Boot OWN,
        /// `gateway.mode` is not `local`, and the service does not pass `--allow-unconfigured`.
        ServiceNeedsMode: Error Boot OWN,
        /// The config or an include is not a JSON5 object, or an `$include` cannot be followed. Nothing else is checked.
        ConfigMalformed: Error Boot "correct the file at this place, or restore `openclaw.json.bak`",
        /// The gateway needs a token or a password, and neither the config nor the service gives a usable one.
        ServiceNeedsLogin: Error Boot OWN,
        /// A binding or a role names an agent that the config does not have.
        AgentUnknown: Error Boot OWN,
        /// A secret that the gateway needs at its start, such as its own token, names an unset variable, no provider,
        /// or a file or program that the gateway refuses.
        SecretUnavailable: Error Boot "give the gateway this secret; if it runs on another machine that has it, pass --assume-env",
        /// A heartbeat's `target` is neither a channel nor `owner`, `last` or `none`.
        HeartbeatTargetUnknown: Error Boot OWN,
        /// The config names a model that its provider's manifest lists under `modelCatalog.suppressions`.
        ModelWithdrawn: Error Boot OWN,
        /// A plugin's `config`, or a channel's block, fails its schema. No schema is fetched from the network.
        ConfigInvalid: Error Boot "correct this value, or remove it",
        /// `configSchema` or a channel's schema is not a valid JSON Schema. It stops the gateway only while the plugin
        /// is enabled or has settings, or the channel has a block.
        SchemaInvalid: Error Boot "correct the schema at this place",
        /// A `default` in `configSchema` does not pass that schema. It stops the gateway while the plugin is enabled
        /// and the config leaves that setting out.
        SchemaDefaultInvalid: Warning Other "correct the default, or remove it",
        /// Discovery has an error that the gateway does not pass over: in a plugin that the config names and does not
        /// switch on, or in a load path. Earlier releases pass over fewer.
        PluginBroken: Error Boot OWN,
        /// `plugins.slots.memory` names no admitted plugin.
        SlotUnknown: Error Boot "name an installed plugin of that `kind`, or remove the slot",
        /// `channels` has a block that no plugin declares.
        ChannelUnknown: Error Boot "install a plugin that provides it, or remove the setting",
        /// No plugin declares the web search provider.
        WebSearchUnknown: Error Boot "install a plugin that provides it, or remove the setting",
        /// The manifest with a schema that settings must fit cannot be read, as with a frozen index whose plugin is
        /// gone. The gateway reads it too.
        SchemaUnreadable: Error Boot "make the manifest a readable, regular file of at most 256 KiB, and no link",
    }

    /// What `check` finds in an OpenClaw manifest, whatever the config says.
    Manifests "Manifests" {
        /// The value has the wrong type or lacks a member, so OpenClaw drops it. A note for a command alias's `kind`,
        /// as the alias still works.
        ValueDropped: Warning Other "give it that form, or remove it",
        /// An unknown key that is close to a known one.
        KeyMisspelt: Warning Other OWN,
        /// A key is in the wrong place: the top level, `activation` or `contracts`.
        KeyMisplaced: Warning Other OWN,
        /// `providerAuthEnvVars`, `providerDiscoveryEntry`, `channelEnvVars` or `contracts.memoryEmbeddingProviders`.
        KeyRetired: Warning Other OWN,
        /// A later key of the same name replaces this one.
        KeyDuplicate: Warning Other "keep one of the two",
        /// Any other key that OpenClaw does not read. A warning in `activation` and `contracts`. On a host newer than
        /// the rules, an unknown contract passes. Keys that start with `$`, `_` or `/` pass, and so do
        /// those that only describe a package, such as `author` and `homepage`.
        KeyUnknown: Note Other "remove it, unless another tool reads it",
        /// Metadata, such as `toolMetadata`, for a tool, provider or channel that the manifest does not declare.
        UndeclaredId: Warning Other OWN,
        /// A contract that accepts one value only has another.
        ContractValueInvalid: Warning Other OWN,
        /// No event makes OpenClaw import the plugin. A note if it has skills, MCP servers or themes, which need no
        /// import; nothing if it then also says `"onStartup": false`.
        NeverActivated: Warning Other OWN,
        /// There is no `activation.onStartup`, and no channel or slot starts the plugin. As a cause: nothing in
        /// the config calls for the plugin either.
        NoStartupHint: Note Other OWN,
        /// At startup OpenClaw matches no entry or allowlist item to an id with capital letters.
        IdHasCapitals: Warning Other OWN,
        /// A declared channel has no `channelConfigs`.
        ChannelConfigMissing: Warning Other OWN,
        /// `enabledByDefault`, `enabledByDefaultOnPlatforms`, `nonSecretAuthMarkers` or
        /// `contracts.embeddedExtensionFactories` outside the bundle, where it has no effect.
        BundledOnly: Note Other "remove it, unless another tool reads it",
        /// A key that OpenClaw ignores is nested more than 120 deep, so most lints are skipped.
        ManifestTooDeep: Warning Other "remove the deeply nested key",
        /// The list for one manifest stops at 100.
        TooManyFindings: Warning Other "fix these, and check again",
    }

    /// What [a plugin's code](plugin-code.md) shows. Up to `load-throws`, the plugin does not load, and its state is
    /// `fails`. For a plugin that is disabled, each of these is a note.
    PluginCode "Plugin code" {
        /// The plugin's code imports a path of the `openclaw` package, such as `plugin-sdk/x`, that this host does not export.
        SdkImportMissing: Error Other OWN,
        /// It imports a name that the host's module does not export. A warning where the plugin loads all the same, as
        /// TypeScript does until it uses the name.
        SdkExportMissing: Error Other OWN,
        /// An npm dependency is not installed. Not for `check PATH`, as the installer fetches them.
        DependencyMissing: Error Other OWN,
        /// An import names no file, a package that is no dependency, or something that its module does not export.
        ImportMissing: Error Other OWN,
        /// A file that the plugin loads has a syntax error.
        CodeSyntax: Error Other OWN,
        /// A file mixes ES modules and CommonJS, imports JSON without saying so, or awaits at its top level.
        ModuleForm: Error Other OWN,
        /// The entry exports no `register` function.
        RegisterMissing: Error Other OWN,
        /// `register` returns a promise.
        RegisterAsync: Error Other OWN,
        /// The entry exports an `id` that is not the manifest's.
        EntryIdMismatch: Error Other OWN,
        /// Loading is sure to throw: by a bare `throw`, a member that the API lacks or keeps for official plugins, or a
        /// call that the API throws at, such as `registerHook` with no name.
        LoadThrows: Error Other OWN,
        /// A dependency needs a native addon that was never built. A warning where loading is not sure to use it.
        AddonUnbuilt: Error Other OWN,
        /// A tool has no `execute` or no `parameters`, so OpenClaw drops it.
        ToolIncomplete: Error Other OWN,
        /// A route, service, provider, channel or the like lacks a part, or has a name that is reserved, undeclared or
        /// taken by an earlier plugin.
        RegistrationDropped: Warning Other OWN,
        /// The code registers a tool that `contracts.tools` lacks, or any tool where it declares none. OpenClaw drops it,
        /// with the other tools that the same call names.
        ToolUndeclared: Error Other OWN,
        /// For `check PATH`: a source file has changed since the entry was built.
        BuildStale: Warning Other "build the plugin again",
        /// `contracts.tools` declares a tool that the code never registers.
        ToolUnregistered: Note Other OWN,
        /// A hook does not run until the config allows it to read conversations that the config lacks. A note for `check PATH`, and where the config withholds
        /// the grant in so many words.
        HookNeedsGrant: Warning Other OWN,
        /// The release has no hook of that name, or the code asks for it with `registerHook` in place of `on`. A note
        /// for an unknown name in a branch that may never be taken.
        HookIgnored: Warning Other OWN,
        /// A command has no description or handler, or its name is reserved, has a character that OpenClaw does not
        /// take, or belongs to an earlier plugin.
        CommandDropped: Warning Other OWN,
        /// A file is past a [limit](limits.md) or cannot be read, so nothing is known of it.
        CodeUnread: Warning Other OWN,
        /// `check PATH`: `openclaw plugins install` would refuse the package. As an error of `diff --install`: the folder
        /// holds no plugin that OpenClaw would admit.
        NotInstallable: Error Other OWN,
    }

    /// What `check` finds between an OpenClaw config and the plugins.
    Installations "Installations" {
        /// A name in `allow`, `deny` or `entries` is not the id of any plugin. For the first 50, the help says what it is
        /// instead, such as a command or a package. An entry of just `{"enabled": false}` passes, and so
        /// does one that only switches `config.sessionCatalog` off.
        PluginUnknown: Warning Typo "remove the name, or install that plugin",
        /// The config names a plugin that is installed where this gateway does not look: in another profile, or in the state
        /// folder's `node_modules`.
        PluginMisplaced: Warning Typo OWN,
        /// A folder is both a bundle and a native plugin. OpenClaw takes the plugin, and does not read `.mcp.json`. A
        /// note where the plugin has tools of its own.
        McpServersHidden: Warning Other "copy the servers to `mcpServers` in openclaw.plugin.json, or to `mcp.servers` in the config",
        /// A slot names a plugin whose manifest lacks that `kind`.
        SlotWrongKind: Warning Typo "name an installed plugin of that `kind`, or remove the slot",
        /// No installed plugin declares a configured channel, provider, runtime or slot holder.
        OwnerMissing: Warning InUse "install a plugin that provides it, or remove the setting",
        /// A channel, provider, runtime or slot that the config uses has plugins, but none of them will load.
        OwnerOff: Warning InUse OWN,
        /// An unset `${VAR}` in the plugin or tool policy, a workspace, or the name of a model or provider.
        VariableUnset: Warning Typo "set the variable where the gateway reads it, such as in .env beside the config",
        /// An entry switches the plugin on, and another rule keeps it off.
        EnabledButOff: Warning InUse OWN,
        /// The plugin is enabled, and with this config nothing loads it.
        NeverLoads: Warning Other OWN,
        /// An installed plugin asks to start, and the config does not enable it by name. Other events still load it.
        NotStarted: Warning Other OWN,
        /// A plugin in `requiresPlugins` is missing or disabled.
        DependencyUnmet: Warning Other "install and enable the plugin that it requires",
        /// Plugins require each other.
        DependencyCycle: Note Other "take one of them out of `requiresPlugins`",
        /// A plugin's tool is lost to another of the same name.
        ToolConflict: Warning Other "disable one of the plugins, or have its tool renamed",
        /// `gateway.mode` is not `local`, so the gateway starts only with `--allow-unconfigured`.
        GatewayModeMissing: Warning Boot OWN,
        /// The gateway lacks a login that it needs, unless its command line gives one or binds it to loopback.
        GatewayLoginMissing: Warning Boot OWN,
        /// The config has lost its `meta`, its `gateway.mode` or half its size, so the gateway's next start puts
        /// `openclaw.json.bak` in its place. The answer is for that backup.
        ConfigReplaced: Error Boot OWN,
        /// plugplan does not know this key or choice, but its rules are for another release, so the host may accept it.
        ConfigUnchecked: Warning Other OWN,
        /// In `unchecked`: no file that was read sets this variable, and the gateway may get it from its login shell, a
        /// wrapper, or a file that only its service manager can read.
        VariableUnknown,
        /// In `unchecked`: a secret that the start needs comes from a program, from OpenClaw's store, or from a file that
        /// only the gateway can see.
        SecretUnknown,
        /// In `unchecked`: the host's release is not built in and has not been learnt, so another's rules were used.
        RulesBorrowed,
        /// In `unchecked`: there is no host, or a load path is on the deployed machine, so no name is judged unknown.
        PluginsUnseen,
        /// In `unchecked`: a table or switch of this release could not be learnt, or it has a new check of a key in use.
        RuleNotLearnt,
        /// In `unchecked`: while this release was being learnt, it and plugplan gave different plans for a test installation.
        RuleDiffers,
        /// In `unchecked`: this release stops if it cannot install an official plugin that the config asks for.
        InstallNeeded,
        /// In `unchecked`: the start migrates a file of an earlier release, and stops if that fails.
        MigrationPending,
        /// A fault stops the gateway unless it gets past it in a way that files do not show: by skipping migrations that
        /// have passed before, by finding another Node, with a file that its service makes, or by a plugin's own migration.
        StartAtRisk: Warning Boot OWN,
        /// The gateway starts, but cannot use an agent's damaged database, or approvals that are still to be migrated.
        StateUnusable: Warning InUse OWN,
        /// A channel's `dmPolicy` and `allowFrom` together let no direct message through.
        DirectMessagesDropped: Warning InUse OWN,
        /// There are several agents and the config does not say which runs the heartbeat, so it never runs.
        HeartbeatOwnerMissing: Warning Other OWN,
        /// The gateway moves, rewrites or drops this old key as it reads the config.
        KeyMigrated: Note Other OWN,
        /// The next start stores a setting that makes the one after it enable more plugins.
        LaterStartDiffers: Note Other OWN,
        /// A name in a tool policy looks like a typo of a tool, plugin or group.
        ToolUnknown: Warning Typo OWN,
        /// A channel's plugin starts, and its credentials are absent or name an unset variable.
        ChannelNotReady: Warning InUse OWN,
    }

    /// What `status` and `why` take from the gateway's log. Each is only a warning once the files have changed since.
    Logged "The last start" {
        /// The gateway gave up, or never got as far as listening.
        StartFailed: Error Logged OWN,
        /// The gateway crashed several times in a row, so it has started without its channels.
        CrashLoop: Warning Logged OWN,
        /// A plugin threw as it was imported or registered.
        LoadFailed: Error Logged OWN,
        /// The gateway refused a tool, hook, command or other registration of a plugin.
        RegistrationRefused: Warning Logged OWN,
        /// The loader logged some other error or warning about a plugin.
        LoaderMessage: Warning Logged OWN,
        /// A plugin's service threw as it was started.
        ServiceFailed: Warning Logged OWN,
        /// A channel threw as it was started.
        ChannelFailed: Warning Logged OWN,
        /// A secret was not available, so what needs it stayed off.
        SecretUnresolved: Warning Logged OWN,
    }

    /// `list` reports these with OpenClaw's own levels. In `check`, whatever keeps a plugin out is an error; a shadowed
    /// copy is the exception.
    Discovery "Discovery" {
        /// A path given to `check` holds no plugin.
        NoPlugin: Error Other OWN,
        /// The folder has no manifest. Fizz and Channek skip such a folder, with a warning.
        ManifestMissing: Error Other r#"add an openclaw.plugin.json, such as {"id": "my-plugin", "configSchema": {"type": "object"}}"#,
        /// The manifest is a link, is not a regular file, or is larger than 256 KiB.
        ManifestUnsafe: Error Other "make the manifest a readable, regular file of at most 256 KiB, and no link",
        /// The manifest is not JSON5 in UTF-8; for Fizz and Channek, strict JSON with no byte order mark.
        ManifestSyntax: Error Other "correct the manifest at this place",
        /// The manifest is not an object.
        ManifestNotObject: Error Other "make the manifest one object, with an `id` and a `configSchema`",
        /// The manifest has no `id`.
        ManifestIdMissing: Error Other r#"add an id, such as "id": "my-plugin""#,
        /// The manifest has no `configSchema` object.
        ManifestSchemaMissing: Error Other r#"add "configSchema": {"type": "object"}, even if the plugin has no settings"#,
        /// `backupResources`, `categories`, `dashboard`, `controlUi` or `themes` is malformed.
        ManifestFieldInvalid: Error Other "correct the manifest at this place",
        /// The manifest of a Claude, Codex, Cursor or agent bundle is refused.
        BundleInvalid: Error Other "correct the manifest at this place",
        /// The id belongs to OpenClaw itself.
        IdReserved: Error Other "give the plugin another id",
        /// Two ids differ only in letter case, so neither loads.
        IdsDifferInCase: Error Other "give the plugin another id",
        /// Agents' workspaces hold different copies of one id.
        WorkspacesDisagree: Error Other "remove the copy that you do not mean to run",
        /// There is a manifest and no entry file.
        NoEntry: Warning Other OWN,
        /// An entry file that `package.json`, or Fizz's manifest, names does not exist.
        EntryMissing: Error Other "build the plugin, or correct the path in package.json",
        /// An installed plugin has a TypeScript entry and no compiled file.
        EntryNotBuilt: Warning Other "build the plugin, or correct the path in package.json",
        /// An entry is outside the plugin, or is a link that OpenClaw refuses.
        EntryUnsafe: Error Other "put a regular file or folder there, inside the package",
        /// `index.js` or the like is a link out of the plugin.
        EntryEscapes: Warning Other "put a regular file or folder there, inside the package",
        /// Two entries have one file name.
        EntryIdsCollide: Error Other "give each entry a file name of its own",
        /// `openclaw.extensions` or `openclaw.runtimeExtensions` is malformed.
        PackageEntriesInvalid: Error Other r#"write it as "openclaw": {"extensions": ["./index.js"]}"#,
        /// This OpenClaw is outside `openclaw.compat.pluginApi`.
        PluginApiMismatch: Warning Other "use a version of the plugin that suits this OpenClaw, or upgrade OpenClaw",
        /// This OpenClaw is older than `openclaw.install.minHostVersion`.
        HostTooOld: Warning Other "use a version of the plugin that suits this OpenClaw, or upgrade OpenClaw",
        /// `openclaw.install.minHostVersion` is not of the form `>=x.y.z`.
        MinHostVersionInvalid: Error Other r#"write it as ">=2026.6.1""#,
        /// Anyone may write to the folder or its entry.
        WorldWritable: Warning Other OWN,
        /// The folder or its entry belongs to neither this user nor root.
        ForeignOwner: Warning Other OWN,
        /// The folder has only an `openclaw.extension.json`.
        LegacyDeclaration: Warning Other OWN,
        /// A bundled plugin is a link out of the package.
        BundledLinkEscapes: Error Other "put a regular file or folder there, inside the package",
        /// Several install records name one path.
        InstallRecordsCollide: Error Other "remove the copy that you do not mean to run",
        /// A load path is a file that is not JavaScript or TypeScript.
        LoadPathUnsupported: Error Other "name the plugin's folder, or its JavaScript or TypeScript file",
        /// A load path cannot be read, which switches auto-enable off.
        LoadPathUnreadable: Warning Typo "correct the path, or take it out of plugins.load.paths",
        /// A plugin root cannot be listed.
        FolderUnreadable: Warning Other "let the gateway's user read it",
        /// A `.env` file cannot be read.
        EnvFileIgnored: Warning Other "let the gateway's user read it",
        /// `package.json` has a byte order mark or comments, or is otherwise not plain JSON, so OpenClaw ignores it.
        PackageIgnored: Warning Other OWN,
        /// Another copy of this id runs instead. A note for a bundled copy that an installed one replaces.
        Shadowed: Warning Other "remove the copy that you do not mean to run",
    }

    /// Both hosts also give `manifest-missing` and `manifest-syntax`.
    FizzAndChannek "Fizz and Channek" {
        /// The first step in the `chain` of `why`: the plugin is valid.
        Discovered,
        /// The manifest cannot be read.
        ManifestUnreadable: Error Other OWN,
        /// A plugin root cannot be listed. Fizz then loads no plugin.
        RootUnreadable: Error Other OWN,
        /// The manifest has a key that the host does not know. Fizz rejects it, even for `$schema`; for Channek this is
        /// a warning.
        UnknownField: Error Other OWN,
        /// An entry is not a relative path inside the plugin. Fizz refuses any `.` or `..` segment, so `./index.ts`
        /// fails; Channek refuses a link that leads out.
        BadEntry: Error Other OWN,
        /// `icon` breaks its rule.
        BadIcon: Error Other OWN,
        /// Another copy of this id hides this one.
        DuplicateId: Warning Other OWN,
        /// A switch names an id that no plugin has, and that is close to one.
        UnknownId: Warning Other OWN,
        /// A settings file is readable only as JSON5, so the app may refuse it.
        LooseJson: Warning Other OWN,
    }

    /// Why a context is offered a plugin, or is not.
    FizzReasons "Fizz: reasons" {
        /// Nothing switches it off, and it has no entry in `plugins.yml`.
        EnabledByDefault,
        /// Nothing switches it off, and it has an entry in `plugins.yml`.
        ConfiguredInPluginsYml,
        /// A plugin of the project hides it elsewhere, but not in this context.
        ProjectCopyNotScanned,
        /// The settings page mounts it for its icon.
        InspectedWhileDisabled,
        /// `globalPluginSettings.disabled` names it.
        DisabledGlobally,
        /// The project's `disabled` list names it.
        DisabledInProject,
        /// Its entry in `plugins.yml` has `enabled: false`.
        DisabledInPluginsYml,
        /// A root is at fault, so Fizz loads no plugin.
        DiscoveryFailed,
    }

    /// Fizz has no error codes; these are plugplan's.
    FizzFindings "Fizz: findings" {
        /// `plugin.json` is not an object.
        NotAnObject: Error Other OWN,
        /// `id` breaks its rule.
        BadId: Error Other OWN,
        /// `name` breaks its rule.
        BadName: Error Other OWN,
        /// `version` breaks its rule.
        BadVersion: Error Other OWN,
        /// `apiVersion` is not one that Fizz supports.
        BadApiVersion: Error Other OWN,
        /// `icon` is longer than Fizz allows.
        IconTooLarge: Error Other OWN,
        /// `engines` breaks its rule.
        BadEngines: Error Other OWN,
        /// `client` breaks its rule.
        BadClient: Error Other OWN,
        /// `client.entry` is not a relative path with no `.` or `..` segment.
        BadClientEntry: Error Other OWN,
        /// The file that `client.entry` names does not exist.
        ClientEntryMissing: Error Other OWN,
        /// A surface is malformed, which rejects the plugin.
        BadSurface: Error Other OWN,
        /// A surface has a `kind` that Fizz does not know.
        BadSurfaceKind: Error Other OWN,
        /// Two surfaces have one id.
        DuplicateSurface: Error Other OWN,
        /// `dependencies` is malformed.
        BadDependencies: Error Other OWN,
        /// A dependency's name is not one that npm allows.
        BadPackageName: Error Other OWN,
        /// A dependency is Fizz's to supply: `@fizz/*`, `zod` or `ai`.
        HostPackage: Error Other OWN,
        /// A dependency has no range that Fizz accepts; `latest` is none.
        BadRange: Error Other OWN,
        /// A `plugins.yml` is malformed, so Fizz loads no plugin.
        PluginsYml: Error Other OWN,
        /// Fizz passes over a link, even to a plugin.
        LinkIgnored: Warning Other OWN,
        /// An entry of `plugins.yml` applies to no plugin.
        EntryUnused: Warning Other OWN,
        /// In the map form of `plugins.yml`, `enabled` is only config, and switches nothing off.
        MapCannotDisable: Warning Other OWN,
        /// A `disabled` list names a plugin of a scope that it does not govern.
        SwitchHasNoEffect: Warning Other OWN,
        /// Plugins of one root want different ranges of a package.
        PackageConflict: Warning Other OWN,
        /// Fizz accepts the range, and pnpm will fail on it for the whole root.
        UnusableRange: Warning Other OWN,
        /// A value that holds no text is ignored.
        IgnoredValue: Warning Other OWN,
        /// For a folder that is named: Fizz would answer 409 to its installation, globally or into the project.
        InstallRefused: Warning Other OWN,
        /// For a folder that is named: Fizz would answer 400 to its installation.
        InstallTooLarge: Warning Other OWN,
        /// Installed globally, the plugin would be hidden by the project's copy.
        InstallHidden: Warning Other OWN,
        /// Fizz does not enforce `engines.fizz`.
        EnginesNotEnforced: Note Other OWN,
        /// A hot reload watches only the entry's folder.
        NarrowHotReload: Note Other OWN,
        /// `--workspace` is none of the projects in `agent-core.json`.
        UnknownProject: Note Other OWN,
    }

    /// Why Channek activates a plugin, or does not. `dependency` is a reason too.
    ChannekReasons "Channek: reasons" {
        /// `activation` lists the event.
        ActivationEvent,
        /// The event is the use of its command, panel, file viewer or generator.
        ContributionFirstUse,
        /// One of its tasks runs; `runAtStartup` counts as `onStartupFinished`.
        BackgroundTask,
        /// It runs when a capability is called.
        CapabilityProvider,
        /// It has no code. As a finding: it lists events all the same.
        NothingToActivate: Warning Other OWN,
        /// It has code, and nothing that would run it.
        NoActivation,
        /// Its record in the channel switches it off.
        DisabledInChannel,
        /// It is a user plugin with no record in the channel.
        NotEnabledInChannel,
        /// `minAppVersion` is above the app's version.
        Incompatible: Error Other OWN,
        /// A dependency is absent, off, out of its npm-style range, in a cycle, or blocked itself.
        Unresolved: Error Other OWN,
    }

    /// `V` and `S` codes are Channek's, and the others are plugplan's. An error in a provider refuses that provider;
    /// any other error in a manifest rejects the plugin.
    ChannekFindings "Channek: findings" {
        /// A required field is missing or has the wrong type.
        RequiredField = "V1": Error Other OWN,
        /// The id must be dotted and lower-case, name the folder, and start with `channek.` only if built in.
        IdForm = "V2": Error Other OWN,
        /// A version is not a whole semver version.
        VersionForm = "V3": Error Other OWN,
        /// A declarative plugin has a field that is for code.
        DeclarativeWithCode = "V5": Error Other OWN,
        /// A plugin with code lacks what its tier must have.
        TierIncomplete = "V6": Error Other OWN,
        /// A permission is unknown, or a wildcard.
        PermissionUnknown = "V9": Error Other OWN,
        /// A contribution is not a list.
        ContributionNotList = "V11": Error Other OWN,
        /// An extension point is malformed, or does not start with the plugin's id.
        ExtensionPointInvalid = "V12": Error Other OWN,
        /// A command does not start with the plugin's id.
        CommandNotOwn = "V13": Error Other OWN,
        /// A dependency has no range, or is the plugin itself.
        DependencyInvalid = "V14": Error Other OWN,
        /// A provider uses an input that its own manifest does not define.
        InputUndeclared = "V15": Error Other OWN,
        /// A requirement is malformed.
        RequirementInvalid = "V16": Error Other OWN,
        /// `channelConfig` is malformed.
        ChannelConfigInvalid = "V17": Error Other OWN,
        /// A settings file has a value for a setting that the plugin does not declare.
        SettingUndeclared = "S1": Warning Other OWN,
        /// A card has a value for a setting that only the machine's user may set.
        SettingIsMachineLevel = "S2": Warning Other OWN,
        /// A channel-level setting stands in a provider's `program`, `cwd`, `env`, `Host` header or credential.
        CardChoosesProgram = "S3": Error Other OWN,
        /// A settings file has a value for a secret, which is never read from a file.
        SecretInFile = "S5": Warning Other OWN,
        /// A placeholder stands in a variable or header whose name ends in `KEY`, `TOKEN`, `SECRET`, `PASSWORD` or
        /// `Authorization`, in any case.
        SecretFromPlaceholder = "S6": Error Other OWN,
        /// `trust` is no tier that the plugin may have.
        BadTrust: Error Other OWN,
        /// `background` breaks its rule.
        BadBackground: Error Other OWN,
        /// A credential's `as` breaks its rule.
        CredentialAs: Error Other OWN,
        /// A [mistake in the choice of providers](channek-calls.md#the-chain), in the card or the user's settings. A warning
        /// where it can switch nothing off.
        BadPreference: Error Other OWN,
        /// A list has more declarations than plugplan reads.
        ManifestLimit: Error Other OWN,
        /// A path in the card's `plugins` is absolute, leaves the channel or cannot be reached.
        ChannelPluginPath: Error Other OWN,
        /// An input stands in a provider's `program`, `cwd`, `env`, `Host` header or credential.
        InputMisplaced: Error Other OWN,
        /// A card or an input could choose a URL's scheme, host or port.
        UrlHost: Error Other OWN,
        /// `saveAs` leaves the output folder. A warning for a program that is never told that folder.
        OutputElsewhere: Error Other OWN,
        /// A command needs `privileged`; `args`, `method`, `body`, `result` and `credentials` have their documented
        /// shapes.
        ProviderContract: Error Other OWN,
        /// The card's `requires` asks for another version of the app.
        CardNeedsApp: Error Other OWN,
        /// The card's `requires` asks for a plugin that cannot load. A note for an optional one.
        CardNeedsPlugin: Error Other OWN,
        /// A call of a capability in the card's `requires` is certain to fail.
        CardNeedsCapability: Error Other OWN,
        /// Channek documents no such key under `contributes`.
        UnknownContribution: Warning Other OWN,
        /// Channek fires no such event.
        UnknownEvent: Warning Other OWN,
        /// A setting's `scope` is not `user`, `workspace` or `both`, and counts as `user`.
        UnknownScope: Warning Other OWN,
        /// The text is no placeholder, and stays as written.
        UnknownPlaceholder: Warning Other OWN,
        /// A placeholder or program names a setting that the manifest does not have.
        UndeclaredSetting: Warning Other OWN,
        /// The manifest names a provider that it does not have.
        UndeclaredProvider: Warning Other OWN,
        /// The manifest names a file that the plugin does not have.
        FileMissing: Warning Other OWN,
        /// A setting has no `default`.
        SettingDefault: Warning Other OWN,
        /// A default, program or argument is a path on one machine.
        MachinePath: Warning Other OWN,
        /// The setting is machine-level, so no card can hold it.
        SnapshotIgnored: Warning Other OWN,
        /// A program's script comes from a setting, not from the plugin.
        ScriptFromSetting: Warning Other OWN,
        /// The program is whatever `PATH` offers.
        LookupProgram: Warning Other OWN,
        /// With no `{{runId}}` in its name, the output of two calls collides.
        OutputWithoutRunId: Warning Other OWN,
        /// A credential with no `as` must be present, and is never handed over.
        CredentialUnused: Warning Other OWN,
        /// A variable or header that looks secret has its value in the manifest.
        SecretInManifest: Warning Other OWN,
        /// A card can steer a request through a setting in its URL.
        UrlChannelSetting: Warning Other OWN,
        /// The provider seems to use the network, and lacks `needsNetwork`.
        TraitsHideNetwork: Note Other OWN,
        /// Channek's docs disagree on whether a plugin that is not privileged may have an `http` provider.
        HttpTier: Note Other OWN,
        /// With no `plugin.requirement`, the app can never show the plugin as ready.
        NoRequirements: Note Other OWN,
        /// A probe asks for more than the 30 seconds that it gets.
        ProbeTimeout: Warning Other OWN,
        /// Only the app may write a `component` remedy.
        ComponentRemedy: Warning Other OWN,
        /// The plugin has npm dependencies and no `package-lock.json`.
        NoLockfile: Warning Other OWN,
        /// The store refuses this name.
        ReservedName: Warning Other OWN,
        /// Only the app defines `channek.` capabilities.
        ReservedCapability: Warning Other OWN,
        /// A capability's id is not lower-case words with dots between them.
        CapabilityId: Warning Other OWN,
        /// A command has no `description` or `keywords`.
        CommandUndescribed: Note Other OWN,
        /// Two plugins have a provider of one id, so a preference names both.
        DuplicateProvider: Warning Other OWN,
        /// Two plugins define one capability differently.
        DefinitionConflict: Warning Other OWN,
        /// A settings file has a value that is none of the setting's options, so the default holds.
        UnlistedOption: Warning Other OWN,
    }

    /// The `reason` of a provider that `resolve` or `invoke` skips. Its plugin may also be `incompatible` or `unresolved`.
    ChannekSkips "Channek: why a provider is skipped" {
        /// `--only`, or the card's `fallback: false`, names others.
        NotNamed,
        /// Its plugin is disabled.
        Disabled,
        /// In `invoke`: its plugin is neither built in nor named by `--trust`.
        NotApproved,
        /// It is in `providers.off` of the user's settings.
        TurnedOff,
        /// It breaks a [rule](channek-calls.md#what-a-card-cannot-do), its declaration is malformed, or an off-switch
        /// cannot be read.
        Refused,
        /// A variable or file is missing. An `app-secret` always counts as missing, as only the app reads its keychain.
        MissingCredential,
        /// A `required` or `byo` requirement is missing, or a setting that the call needs is empty.
        NeedsSetup,
        /// An input cannot go where the provider puts it, such as a binary file into an argument. As an error: the
        /// request's inputs do not fit the capability.
        BadInput,
        /// In `invoke`: it runs only inside the app.
        NeedsApp,
    }

    /// An error leaves no answer to give: `{"error": {code, message, help?}}`, and exit status 2.
    Errors "Errors" {
        /// The request is malformed, has an unknown key, or does not suit the host.
        BadRequest,
        /// The request is over 1 MiB.
        RequestTooLong,
        /// No host was found. The message says where plugplan looked.
        HostNotFound,
        /// The host is older than every release whose rules are known.
        HostUnsupported,
        /// `learn` found no Node, or the host's package could not be run.
        NotLearnt,
        /// `fix` cannot change a file: it is read-only, is not UTF-8, or has changed meanwhile. Nothing is lost.
        NotRepaired,
        /// A path in the options or the request cannot be read.
        Unreadable,
        /// `invoke` cannot create its output or working folder.
        Unwritable,
        /// The config or an include cannot be read or parsed. It is never taken for empty.
        ConfigUnreadable,
        /// A settings file of Fizz or Channek is not a JSON object.
        ConfigSyntax,
        /// A value in a settings file of Channek has the wrong type.
        ConfigShape,
        /// `serve` and `watch`: the config has just disappeared, which counts as a save in progress.
        ConfigMissing,
        /// OpenClaw's database cannot be read.
        StateUnreadable,
        /// The index file does not suit.
        IndexRefused,
        /// `plugplan index` could not store the index.
        IndexUnsaved,
        /// A manifest is no longer what the index says.
        ManifestChanged,
        /// No admitted plugin has that name.
        UnknownPlugin,
        /// No Channek plugin defines or provides that capability.
        UnknownCapability,
        /// The log has no whole line that says what the gateway imported.
        BootLogUnreadable,
        /// The history has no such entry.
        HistoryEntryUnknown,
        /// Another process holds the history.
        HistoryLocked,
        /// The history cannot be written.
        HistoryUnwritable,
        /// The history is damaged, and was left as it is.
        HistoryDamaged,
        /// A later plugplan wrote the history.
        HistoryTooNew,
        /// `serve` cannot listen on that path.
        SocketRefused,
        /// `serve` has as many connections as it takes.
        TooManyConnections,
        /// All the workspaces that `serve` keeps open are in use.
        TooManyWorkspaces,
        /// The `workspace` of a request is no folder.
        WorkspaceNotFound,
        /// Node: an option is unknown or has the wrong type.
        BadOptions,
        /// Writing the output, or another call to the system, failed.
        IoFailed,
        /// A fault in plugplan itself.
        Internal,
    }
}
