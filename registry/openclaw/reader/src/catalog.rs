//! The index's tables for OpenClaw, and the borrowed view through which the planner reads them.

use std::path::{Path, PathBuf};

use enumset::enum_set;
use plugplan_codes::{Diagnostic, Result};
use plugplan_files::{Environment, Files};
use plugplan_index::{ArchivedPosting, ArchivedStamps, Index, Opening, Postings, PostingsBuilder, Stamps, owned};
use plugplan_openclaw_release::{Field, Fields, Release};
use plugplan_options::{Options, Origin};
use plugplan_text::text;
use rkyv::{Archive, Serialize};

use super::admit::{Admitted, ArchivedRejected, Candidate, Rejected};
use super::manifest::{ArchivedManifest, Named};
use super::state::{InstallRecord, State};
use super::{ArchivedFolder, Discovery, Folder};

/// A plugin's place in the order of ids, which is the order of trigger plans.
pub type PluginNo = u32;

/// The posting kind for ids; the other kinds are fields.
const ID_KIND: u8 = u8::MAX;

/// The fields that make a plugin a candidate for each capability, besides naming it in `onCapabilities`.
const CAPABILITY_FIELDS: [(&str, Fields); 4] = [
    ("provider", enum_set!(Field::OnProviders | Field::Providers | Field::SetupProviders)),
    ("channel", enum_set!(Field::OnChannels | Field::Channels)),
    ("tool", enum_set!(Field::Tools)),
    ("hook", enum_set!(Field::Hooks)),
];

/// What a pass over all plugins needs, so that it touches no unit.
#[derive(Archive, Serialize)]
pub struct Row {
    /// The fields that are not empty.
    fields: u64,
    id: String,
    unit: u32,
    /// The place in the startup order.
    position: u32,
    origin: Origin,
    on_startup: bool,
    enabled_by_default: bool,
    id_is_folded: bool,
}

#[derive(Archive, Serialize)]
pub struct Extras {
    /// The database's rows as read.
    pub state: State,
    pub state_stamps: Stamps,
    /// The install records, stored or recovered.
    pub records: Vec<InstallRecord>,
    /// From external catalogs: a channel, and the plugins that it is preferred over.
    pub preferences: Vec<Named<Vec<String>>>,
    /// A load path could not be read, which switches auto-enable off.
    pub missed_a_path: bool,
}

#[derive(Archive, Serialize)]
pub struct Tables {
    rows: Vec<Row>,
    startup_order: Vec<PluginNo>,
    postings: Postings,
    rejected: Vec<Rejected>,
    remarks: Vec<Diagnostic>,
    pub(super) extras: Extras,
}

pub(super) fn compile(
    admitted: Admitted<'_>,
    mut remarks: Vec<Diagnostic>,
    extras: Extras,
    release: &Release,
) -> Tables {
    let Admitted { plugins, rejected, remarks: of_folders } = admitted;
    let mut by_id: Vec<_> = (0..).zip(&plugins).collect();
    by_id.sort_by(|(_, left), (_, right)| text::locale_order(&left.entry.id, &right.entry.id));
    let mut postings = PostingsBuilder::default();
    let mut startup_order = vec![0; plugins.len()];
    let row = |(number, (position, candidate)): (PluginNo, (u32, &Candidate<'_>))| {
        startup_order[position as usize] = number;
        let (id, manifest) = (candidate.entry.id.as_str(), &candidate.folder.manifest);
        Row {
            fields: post(&mut postings, number, id, manifest, release).as_u64(),
            id: id.to_owned(),
            unit: candidate.found.unit,
            position,
            origin: candidate.found.origin,
            on_startup: manifest.on_startup.as_ref() == Some(&true),
            enabled_by_default: manifest.enabled_by_default,
            id_is_folded: text::fold(id) == id,
        }
    };
    let rows = (0..).zip(by_id).map(row).collect();
    remarks.extend(of_folders);
    Tables { rows, startup_order, postings: postings.finish(), rejected, remarks, extras }
}

/// Adds everything that the plugin declares to the postings. Returns the fields that it fills.
fn post(
    postings: &mut PostingsBuilder,
    plugin: PluginNo,
    id: &str,
    manifest: &ArchivedManifest,
    release: &Release,
) -> Fields {
    let mut filled = Fields::default();
    postings.add(ID_KIND, &text::fold(id), plugin, 0);
    for (field, value) in manifest.declared() {
        // A config path is found by its first segment.
        let key = if field == Field::OnConfigPaths {
            value.split('.').find(|part| !text::trim(part).is_empty())
        } else {
            Some(value)
        };
        postings.add(field.posting_kind(), &text::fold(key.unwrap_or_default()), plugin, Fields::only(field).as_u64());
        filled |= field;
    }
    for (capability, fields) in CAPABILITY_FIELDS {
        if !filled.is_disjoint(fields) {
            postings.add(Field::OnCapabilities.posting_kind(), capability, plugin, (filled & fields).as_u64());
        }
    }
    // A plugin with no channels that is named like one is switched by that channel's `enabled`.
    if !filled.contains(Field::Channels)
        && let Some(channel) = release.known_channel(id)
    {
        let switches = Field::ChannelSwitches;
        postings.add(switches.posting_kind(), channel, plugin, Fields::only(switches).as_u64());
    }
    filled
}

impl ArchivedTables {
    pub(super) fn is_coherent(&self, units: usize) -> bool {
        let mut unit_numbers =
            self.rows.iter().map(|row| row.unit).chain(self.rejected.iter().map(|rejected| rejected.unit));
        unit_numbers.all(|unit| (unit.to_native() as usize) < units)
            && self.startup_order.iter().all(|plugin| (plugin.to_native() as usize) < self.rows.len())
            && self.postings.fits(self.rows.len())
    }
}

/// The admitted plugins of one installation, and those that were turned down.
#[derive(Clone)]
pub struct Catalog {
    index: Index<Folder, Tables>,
    release: &'static Release,
}

impl Catalog {
    pub fn open(discovery: &Discovery<'_>, options: &Options, environment: &Environment) -> Result<Self> {
        Index::open(discovery, options.for_index(environment)).map(|index| Self { index, release: discovery.release() })
    }

    /// The catalog as it would be for another config, or with `files` in place.
    pub fn what_if(&self, mut discovery: Discovery<'_>, files: &Files) -> Result<Self> {
        discovery.known_state = Some(owned(&self.extras().state));
        self.index.what_if(&discovery, files).map(|index| Self { index, release: discovery.release() })
    }

    pub fn is_for(&self, discovery: &Discovery<'_>) -> bool {
        self.index.is_for(discovery)
    }

    /// The rules by which the plugins were read.
    #[inline]
    pub fn release(&self) -> &'static Release {
        self.release
    }

    /// Whether the plugin is bundled, or is the official package for its id.
    pub fn is_official(&self, plugin: Plugin<'_>) -> bool {
        let package = plugin.folder().package.name.as_deref();
        plugin.is_bundled()
            || self.release.official_with_id(plugin.id()).is_some_and(|official| Some(official.package()) == package)
    }

    pub fn opening(&self) -> &Opening {
        self.index.opening()
    }

    pub fn checksum(&self) -> u64 {
        self.index.checksum()
    }

    /// Every path whose change could make the catalog stale.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.index.inputs().chain(self.extras().state_stamps.paths())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.index.tables().rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn plugin(&self, number: PluginNo) -> Plugin<'_> {
        Plugin { catalog: self, number, row: &self.index.tables().rows[number as usize] }
    }

    /// In the order of ids.
    #[inline]
    pub fn plugins(&self) -> impl ExactSizeIterator<Item = Plugin<'_>> {
        let rows = self.index.tables().rows.iter().enumerate();
        rows.map(|(number, row)| Plugin { catalog: self, number: number as PluginNo, row })
    }

    /// In the order of discovery, which is that of startup.
    #[inline]
    pub fn in_startup_order(&self) -> impl Iterator<Item = Plugin<'_>> {
        self.index.tables().startup_order.iter().map(|number| self.plugin(number.to_native()))
    }

    /// The plugin whose id is `folded` in lower case. No two admitted ids differ only in case.
    #[inline]
    pub fn with_folded_id(&self, folded: &str) -> Option<Plugin<'_>> {
        self.index.tables().postings.get(ID_KIND, folded).last().map(|posting| self.plugin(posting.plugin.to_native()))
    }

    /// The plugin with exactly this id.
    #[inline]
    pub fn with_id(&self, id: &str) -> Option<Plugin<'_>> {
        let postings = self.index.tables().postings.get(ID_KIND, &text::fold(id));
        postings.iter().map(|posting| self.plugin(posting.plugin.to_native())).find(|plugin| plugin.id() == id)
    }

    /// Who declares the lower-case `key` in `field` or in another field of the same trigger, in the order of ids.
    #[inline]
    pub fn postings(&self, field: Field, key: &str) -> &[ArchivedPosting] {
        self.index.tables().postings.get(field.posting_kind(), key)
    }

    /// Who declares the lower-case `key` in `field`, in any letter case, in the order of ids.
    #[inline]
    pub fn declaring<'a>(&'a self, field: Field, key: &str) -> impl Iterator<Item = Plugin<'a>> + use<'a> {
        let postings = self
            .postings(field, key)
            .iter()
            .filter(move |posting| Fields::from_u64_truncated(posting.reasons.to_native()).contains(field));
        postings.map(|posting| self.plugin(posting.plugin.to_native()))
    }

    /// The rejected and shadowed candidates, each with its folder.
    pub fn rejected(&self) -> impl Iterator<Item = (&ArchivedRejected, &ArchivedFolder)> {
        self.index.tables().rejected.iter().map(|rejected| (rejected, self.index.unit(rejected.unit.to_native())))
    }

    /// The cause of each rejection, then everything else that discovery noticed.
    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        let tables = self.index.tables();
        tables.rejected.iter().map(|rejected| &rejected.cause).chain(tables.remarks.iter()).map(Diagnostic::from)
    }

    #[inline]
    pub fn extras(&self) -> &ArchivedExtras {
        &self.index.tables().extras
    }
}

/// An admitted plugin.
#[derive(Clone, Copy)]
pub struct Plugin<'a> {
    catalog: &'a Catalog,
    row: &'a ArchivedRow,
    /// Its place in the order of ids.
    pub number: PluginNo,
}

impl<'a> Plugin<'a> {
    /// As its manifest spells it.
    #[inline]
    pub fn id(self) -> &'a str {
        &self.row.id
    }

    /// Its place in the order of ids.
    #[inline]
    pub fn number(self) -> PluginNo {
        self.number
    }

    /// Whether the id has no capital letters.
    #[inline]
    pub fn id_is_folded(self) -> bool {
        self.row.id_is_folded
    }

    /// Where it was found.
    #[inline]
    pub fn origin(self) -> Origin {
        (&self.row.origin).into()
    }

    /// Whether it comes with the host.
    #[inline]
    pub fn is_bundled(self) -> bool {
        self.origin() == Origin::Bundled
    }

    /// The fields that are not empty.
    #[doc(hidden)]
    #[inline]
    pub fn fields(self) -> Fields {
        Fields::from_u64_truncated(self.row.fields.to_native())
    }

    /// Whether its manifest has `activation.onStartup: true`.
    #[inline]
    pub fn on_startup(self) -> bool {
        self.row.on_startup
    }

    /// What its manifest says for this platform. That counts only for a bundled plugin.
    #[inline]
    pub fn enabled_by_default(self) -> bool {
        self.row.enabled_by_default
    }

    /// The place in the order of discovery.
    #[inline]
    pub fn position(self) -> u32 {
        self.row.position.to_native()
    }

    /// The index's own record, which changes between releases.
    #[doc(hidden)]
    #[inline]
    pub fn folder(self) -> &'a ArchivedFolder {
        self.catalog.index.unit(self.row.unit.to_native())
    }

    /// What its folder was read from.
    pub fn stamps(self) -> &'a ArchivedStamps {
        self.catalog.index.stamps(self.row.unit.to_native())
    }

    /// The index's own record, which changes between releases.
    #[doc(hidden)]
    #[inline]
    pub fn manifest(self) -> &'a ArchivedManifest {
        &self.folder().manifest
    }

    /// The names in one of the manifest's lists.
    #[inline]
    pub fn values(self, field: Field) -> impl Iterator<Item = &'a str> + Clone {
        self.manifest().values(field)
    }

    /// The plugin's folder, links resolved.
    pub fn root(self) -> &'a Path {
        Path::new(self.folder().root.as_str())
    }

    /// `None` for a lone file, and for a bundle that is known by its layout.
    pub fn manifest_path(self) -> Option<PathBuf> {
        self.folder().manifest_file.as_ref().map(|file| self.root().join(file.as_str()))
    }

    /// The file that the gateway imports.
    pub fn source(self) -> Option<&'a str> {
        self.folder().entries.iter().find(|entry| entry.id == self.id()).map(|entry| entry.source.as_str())
    }

    /// That of its manifest, or else of its package.
    pub fn version(self) -> Option<&'a str> {
        self.manifest().version.as_deref().or(self.folder().package.version.as_deref())
    }

    /// Whether this is a lone code file with no manifest.
    pub fn is_manifestless_file(self) -> bool {
        self.folder().manifest_file.is_none() && self.folder().bundle.is_none()
    }
}
