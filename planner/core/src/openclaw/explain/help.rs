//! The next step for a finding that names none of its own.

use crate::Code;

/// What usually mends a finding with this code.
pub fn usual_help(code: Code) -> &'static str {
    use Code::*;
    match code {
        ConfigType | ConfigInvalid => "correct this value, or remove it",
        ConfigUnknownKey => "remove this key, or correct its spelling",
        SchemaInvalid => "correct the schema at this place",
        SlotUnknown | SlotWrongKind => "name an installed plugin of that `kind`, or remove the slot",
        ChannelUnknown | WebSearchUnknown | OwnerMissing => "install a plugin that provides it, or remove the setting",
        SchemaUnreadable | ManifestUnsafe => {
            "make the manifest a readable, regular file of at most 256 KiB, and no link"
        }
        ValueDropped => "give it that form, or remove it",
        KeyUnknown | BundledOnly => "remove it, unless another tool reads it",
        KeyDuplicate => "keep one of the two",
        ManifestTooDeep => "remove the deeply nested key",
        TooManyFindings => "mend these, and check again",
        PluginUnknown => "remove the name, or install that plugin",
        VariableUnset => "set the variable where the gateway reads it, such as in .env beside the config",
        DependencyUnmet => "install and enable the plugin that it requires",
        DependencyCycle => "take one of them out of `requiresPlugins`",
        ToolConflict => "disable one of the plugins, or have its tool renamed",
        ManifestMissing => {
            r#"add an openclaw.plugin.json, such as {"id": "my-plugin", "configSchema": {"type": "object"}}"#
        }
        ManifestSyntax | BundleInvalid | ManifestFieldInvalid => "correct the manifest at this place",
        ManifestNotObject => "make the manifest one object, with an `id` and a `configSchema`",
        ManifestIdMissing => r#"add an id, such as "id": "my-plugin""#,
        ManifestSchemaMissing => r#"add "configSchema": {"type": "object"}, even if the plugin has no settings"#,
        IdReserved | IdsDifferInCase => "give the plugin another id",
        WorkspacesDisagree | Shadowed | InstallRecordsCollide => "remove the copy that you do not mean to run",
        EntryMissing | EntryNotBuilt => "build the plugin, or correct the path in package.json",
        EntryUnsafe | EntryEscapes | BundledLinkEscapes => "put a regular file or folder there, inside the package",
        EntryIdsCollide => "give each entry a file name of its own",
        PackageEntriesInvalid => r#"write it as "openclaw": {"extensions": ["./index.js"]}"#,
        PluginApiMismatch | HostTooOld => "use a version of the plugin that suits this OpenClaw, or upgrade OpenClaw",
        MinHostVersionInvalid => r#"write it as ">=2026.6.1""#,
        LoadPathUnsupported => "name the plugin's folder, or its JavaScript or TypeScript file",
        LoadPathUnreadable => "correct the path, or take it out of plugins.load.paths",
        FolderUnreadable | EnvFileIgnored => "let the gateway's user read it",
        other => other.meaning(),
    }
}
