//! One value for each release of OpenClaw whose rules are known: its tables, and a named switch for each quirk.
//!
//! Nothing else compares versions to choose a rule.

mod field;
pub mod official;
pub mod tables;
pub mod version;

use std::cmp::{Ordering, Reverse};
use std::sync::LazyLock;

pub use field::{Field, Fields};
pub use official::OfficialPlugin;
use plugplan_codes::{Code, Error, Result};
use plugplan_text::text;
use rkyv::util::{Align, AlignedVec};
use rkyv::vec::ArchivedVec;
pub use tables::{NativeLoading, Quirks};
use tables::{Tables, Words};

use crate::version::HostVersion;

/// No plugin may have this id.
pub const RESERVED_PLUGIN_ID: &str = "node-mcp";
pub const DEFAULT_MEMORY_PLUGIN: &str = "memory-core";
/// The core's own context engine, which is no plugin.
pub const DEFAULT_CONTEXT_ENGINE: &str = "legacy";

/// The rules of one release.
#[derive(Debug, Clone, Copy)]
pub struct Release {
    pub tables: &'static Tables,
    pub quirks: Quirks,
}

static ARCHIVE: &Align<[u8]> = &Align(*include_bytes!(concat!(env!("OUT_DIR"), "/releases.rkyv")));

/// By version, the text of each file in `releases/`, as one JSON object. The learner starts from these.
pub static SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/releases.json"));

/// Oldest first.
#[allow(unsafe_code)]
static KNOWN: LazyLock<Vec<Release>> = LazyLock::new(|| {
    // SAFETY: `build.rs` wrote these bytes from the same types, and a test checks them. Checking them at each start would
    // read every page.
    let all = unsafe { rkyv::access_unchecked::<ArchivedVec<Tables>>(&ARCHIVE.0) };
    all.iter().map(Release::of).collect()
});

/// Any host after the newest known release, until it is learnt.
static LATER: LazyLock<Release> =
    LazyLock::new(|| Release { quirks: Release::reference().quirks.for_later_hosts(), ..*Release::reference() });

/// How well a release's rules suit a host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// The host is that release, which is built in.
    Exact,
    /// They were learnt from the host on this machine.
    Learnt,
    HostIsNewer,
    Approximate,
}

/// The login with which an OpenAI model can be reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpenAiAccess {
    ApiKey,
    Subscription,
    Either,
}

impl Release {
    fn of(tables: &'static Tables) -> Self {
        Self { tables, quirks: tables::owned(&tables.switches) }
    }

    /// The release in an archive of [`tables::compile`], if that is sound. It stays in memory for good.
    pub fn from_archive(archive: AlignedVec) -> Option<&'static Self> {
        let all = rkyv::access::<ArchivedVec<Tables>, rkyv::rancor::Failure>(Box::leak(Box::new(archive))).ok()?;
        let mut release = Self::of(all.first()?);
        release.quirks.may_know_more = release.has_borrowed(&["hooks", "coreTools", "apiMembers", "registrationRules"]);
        Some(Box::leak(Box::new(release)))
    }

    /// Whether one of these tables could not be learnt, and is the nearest release's.
    pub fn has_borrowed(&self, tables: &[&str]) -> bool {
        self.tables.learning.as_ref().is_some_and(|it| tables.iter().any(|table| it.not_learnt.contains(table)))
    }

    /// Changes with the layout of an archive, and with the releases that the learner starts from.
    pub fn archive_format() -> (&'static str, usize) {
        (env!("CARGO_PKG_VERSION"), ARCHIVE.0.len())
    }

    /// The release that is assumed where no host is installed.
    pub fn reference() -> &'static Self {
        &KNOWN[KNOWN.len() - 1]
    }

    /// The releases whose rules are known, oldest first.
    pub fn known() -> &'static [Self] {
        &KNOWN
    }

    pub fn built_in(version: &str) -> Option<&'static Self> {
        KNOWN.iter().rfind(|release| release.version() == version)
    }

    /// The rules for a host of that version: its own, or those of the nearest release in its line, which is its month.
    pub fn for_host(version: &str) -> Result<&'static Self> {
        if let Some(own) = Self::built_in(version) {
            return Ok(own);
        }
        let Some(host) = HostVersion::parse(version) else { return Ok(Self::reference()) };
        if Self::reference().compare(version) == Some(Ordering::Greater) {
            return Ok(&LATER);
        }
        let releases = KNOWN.iter().rev().filter_map(|release| Some((release, HostVersion::parse(release.version())?)));
        let not_later = releases.filter(|(_, known)| known.line() <= host.line());
        let nearest = not_later.min_by_key(|(_, known)| (Reverse(known.line()), known.patch().abs_diff(host.patch())));
        nearest.map(|(release, _)| release).ok_or_else(|| {
            let oldest = KNOWN[0].version();
            let message =
                format!("OpenClaw {version} is older than any whose rules are known, so no answer would be reliable");
            Error::new(Code::HostUnsupported, message)
                .with_help(format!("upgrade OpenClaw, or pass `--rules {oldest}` for a rough answer"))
        })
    }

    /// Such as `2026.9.6`.
    pub fn version(&self) -> &'static str {
        &self.tables.release
    }

    pub fn fit(&self, host_version: &str) -> Fit {
        match self.tables.learning.as_ref() {
            Some(_) => Fit::Learnt,
            None if host_version == self.version() => Fit::Exact,
            None if self.quirks.may_know_more => Fit::HostIsNewer,
            None => Fit::Approximate,
        }
    }

    /// The built-in releases that came before a host, oldest first.
    pub fn before(host_version: &str) -> impl Iterator<Item = &'static Self> {
        let host = HostVersion::parse(host_version);
        KNOWN.iter().filter(move |release| host.is_none() || HostVersion::parse(release.version()) < host)
    }

    /// Tells these rules from all others, in the key of an index.
    pub fn identity(&self) -> String {
        let mark = self.tables.learning.as_ref().map_or("", |learning| &learning.mark);
        format!("{} {} {mark}", self.version(), self.quirks.may_know_more)
    }

    /// How the host compares with this release.
    fn compare(&self, host_version: &str) -> Option<Ordering> {
        Some(HostVersion::parse(host_version)?.without_correction().cmp(&HostVersion::parse(self.version())?))
    }

    /// Whether a host refuses a config for its `meta.lastTouchedVersion` (`shouldWarnOnTouchedVersion`).
    pub fn is_config_too_new(host_version: &str, touched_by: &str) -> bool {
        let (Some(host), Some(writer)) = (HostVersion::parse(host_version), HostVersion::parse(touched_by)) else {
            return false;
        };
        !writer.is_release_of(&host) && writer > host
    }

    /// Whether a config that `touched_by` wrote is from before an allowlist held for bundled providers too.
    pub fn predates_strict_allowlist(touched_by: Option<&str>) -> bool {
        touched_by.and_then(HostVersion::parse) < HostVersion::parse("2026.7.2")
    }

    /// Whether the release reads this list of a manifest.
    pub fn knows(&self, field: Field) -> bool {
        match field {
            Field::DecisionProviders => self.quirks.has_decision_providers,
            Field::CliCommands => self.quirks.has_cli_commands,
            Field::StorageProviders => self.quirks.has_storage_providers,
            Field::WorkerProfileSuggestions => self.quirks.has_worker_profile_suggestions,
            _ => true,
        }
    }

    /// The id of the channel that the core knows by `name`, whether or not its plugin is installed.
    pub fn known_channel(&self, name: &str) -> Option<&'static str> {
        self.tables.channel_aliases.key_for(&text::fold(name))
    }

    /// `name`, or the id of the known channel that it stands for.
    pub fn channel_id<'a>(&self, name: &'a str) -> &'a str {
        self.known_channel(name).unwrap_or(name)
    }

    /// Whether the config may name the channel with no plugin installed for it.
    pub fn is_built_in_channel(&self, id: &str) -> bool {
        self.tables.built_in_channels.contains(id)
    }

    /// Whether the core's schema for the channel fills an empty block with defaults.
    pub fn channel_has_defaults(&self, id: &str) -> bool {
        self.tables.channels_with_defaults.contains(id)
    }

    /// The known channels that have a variable which `is_set`.
    pub fn channels_with_variable(&self, is_set: impl Fn(&str) -> bool) -> impl Iterator<Item = &'static str> {
        self.tables.channel_variables.iter().filter(move |(_, names)| names.iter().any(&is_set)).map(|(id, _)| id)
    }

    /// The id that policy takes an old one for.
    pub fn renamed_plugin(&self, old_id: &str) -> Option<&'static str> {
        self.tables.plugin_id_aliases.first(old_id)
    }

    pub fn is_retired_plugin(&self, id: &str) -> bool {
        self.tables.retired_plugin_ids.contains(id)
    }

    /// Whether the core speaks this model API with no plugin.
    pub fn is_core_api(&self, api: &str) -> bool {
        self.tables.core_apis.contains(api)
    }

    /// `None` for a model that the core does not list.
    pub fn openai_access(&self, model: &str) -> Option<OpenAiAccess> {
        let lists = [
            (&self.tables.openai_api_key_only_models, OpenAiAccess::ApiKey),
            (&self.tables.openai_subscription_only_models, OpenAiAccess::Subscription),
            (&self.tables.openai_dual_route_models, OpenAiAccess::Either),
        ];
        lists.into_iter().find(|(models, _)| models.contains(model)).map(|(_, access)| access)
    }

    /// The name that tool policy takes `name` for.
    pub fn renamed_tool(&self, name: &str) -> Option<&'static str> {
        self.tables.tool_aliases.first(name)
    }

    pub fn is_core_tool(&self, name: &str) -> bool {
        self.tables.core_tools.contains(name)
    }

    /// The tools of a `tools.profile`.
    pub fn profile_tools(&self, profile: &str) -> impl Iterator<Item = &'static str> + use<> {
        self.tables.tool_sets.get(profile).into_iter().flat_map(Words::iter)
    }

    /// The tools of a name such as `group:web`. None for any other name.
    pub fn tool_group(&self, name: &str) -> impl Iterator<Item = &'static str> + use<> {
        let group = if name.starts_with("group:") { self.tables.tool_sets.get(name) } else { None };
        group.into_iter().flat_map(Words::iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_gets_the_rules_that_suit_it_best() {
        let chosen = |host| Release::for_host(host).map(|release| (release.version(), release.fit(host))).unwrap();
        assert_eq!(chosen("2026.7.35"), ("2026.7.35", Fit::Exact));
        assert_eq!(chosen("2026.9.4-beta.1"), ("2026.9.4", Fit::Approximate));
        assert_eq!(chosen("2026.8.40"), ("2026.8.2", Fit::Approximate));
        assert_eq!(chosen("2026.7.1-2"), ("2026.7.1-2", Fit::Exact));
        assert_eq!(Release::for_host("2026.5.28").unwrap_err().code(), Code::HostUnsupported);
        assert_eq!(chosen("2026.9.6"), ("2026.9.6", Fit::Exact));
        assert_eq!(chosen("2026.9.6-2"), ("2026.9.6", Fit::Approximate));
        assert_eq!(chosen("2026.10.1"), ("2026.9.6", Fit::HostIsNewer));
        assert_eq!(chosen("dev"), ("2026.9.6", Fit::Approximate));
    }

    #[test]
    fn the_embedded_archive_is_sound() {
        let all = rkyv::access::<ArchivedVec<Tables>, rkyv::rancor::BoxedError>(&ARCHIVE.0).unwrap();
        assert!(all.iter().map(|tables| HostVersion::parse(&tables.release).unwrap()).is_sorted());
    }

    #[test]
    fn a_release_inherits_what_its_file_leaves_out_and_loses_what_it_marks_as_gone() {
        let has_key = |release, key| Release::built_in(release).unwrap().tables.shapes.config.member(key).is_some();
        assert!(has_key("2026.7.35", "audio") && !has_key("2026.9.6", "audio"));
        assert!(has_key("2026.9.6", "tts") && !has_key("2026.7.35", "tts"));
        for release in Release::known() {
            assert!(release.tool_group("group:web").any(|tool| tool == "web_search"), "{release:?}");
            assert_eq!(release.renamed_tool("bash"), Some("exec"));
        }
    }

    #[test]
    fn only_a_later_release_makes_a_config_too_new() {
        let refuses = |(host, writer)| Release::is_config_too_new(host, writer);
        assert!(
            [("2026.9.6", "2026.10.1"), ("2026.9.6", "2026.9.7-beta.1"), ("2026.9.6-beta.1", "2026.9.6-beta.2")]
                .into_iter()
                .all(refuses)
        );
        assert!(
            ![
                ("2026.9.6", "2026.9.6-2"),
                ("2026.9.6-beta.1", "2026.9.6"),
                ("2026.9.6", "2026.9.5"),
                ("2026.9.6", "dev")
            ]
            .into_iter()
            .any(refuses)
        );
    }
}
