//! Whether importing a plugin and calling its `register` would throw (`loadRuntimePluginCandidate`).

use plugplan_javascript::{
    ArchivedFaultKind, ArchivedFound, ArchivedHostImport, ArchivedNeed, ArchivedRegister, FaultKind,
};
use plugplan_openclaw_release::NativeLoading;

use super::PluginCode;
use super::registrations::Refusal;

/// A reason for which a plugin does not load.
#[derive(Clone, Copy)]
pub enum LoadFailure<'a> {
    /// Something is wrong in its own files, or a package is absent.
    Fault(&'a ArchivedFound<FaultKind>),
    /// It imports a module or a name that the host lacks.
    HostImport(&'a ArchivedHostImport),
    /// It exports this id, which is not the manifest's.
    OtherId(&'a str),
    RegisterAbsent,
    RegisterAsync,
    /// `register` uses a member that this release's API lacks.
    MemberAbsent(&'a ArchivedFound<String>),
    /// It calls a method that only official plugins may (`assertTrustedPluginRuntime`).
    NotTrusted(&'a ArchivedFound<String>),
    /// A method of the API throws at what it is given.
    CallThrows(Refusal<'a>),
}

impl<'a> PluginCode<'a> {
    /// Every reason, about in the order in which the loader would meet them.
    pub fn failures(self) -> impl Iterator<Item = LoadFailure<'a>> {
        let faults = self.facts.faults.iter().filter(move |fault| self.is_fatal(&fault.what));
        let imports = self.index.lacking_imports(self.plugin).filter(move |import| self.is_needed_to_load(import));
        (imports.map(LoadFailure::HostImport))
            .chain(faults.map(LoadFailure::Fault))
            .chain(self.entry_failure())
            .chain(self.facts.registered.members.iter().filter_map(move |member| self.member_failure(member)))
            .chain(
                self.refusals()
                    .filter(move |it| it.fails_load() && !self.release.quirks.may_know_more)
                    .map(LoadFailure::CallThrows),
            )
    }

    /// The names that the host lacks, and without which the plugin loads all the same. Each is `undefined` in it.
    pub fn undefined_imports(self) -> impl Iterator<Item = &'a ArchivedHostImport> {
        self.index.lacking_imports(self.plugin).filter(move |import| !self.is_needed_to_load(import))
    }

    fn is_needed_to_load(self, import: &ArchivedHostImport) -> bool {
        match import.need {
            ArchivedNeed::Load => true,
            ArchivedNeed::NativeLoad => self.is_loaded_natively(),
            ArchivedNeed::Use => false,
        }
    }

    /// Whether Node's own loader has the last word on the plugin's JavaScript files.
    fn is_loaded_natively(self) -> bool {
        match self.release.quirks.native_loading {
            NativeLoading::FirstTry => false,
            NativeLoading::UnlessUnresolved => !self.facts.needs_transform,
            NativeLoading::Always => true,
        }
    }

    fn is_fatal(self, fault: &ArchivedFaultKind) -> bool {
        match fault {
            // A lone file has no package whose dependencies could be captured.
            ArchivedFaultKind::DependencyMissing { .. } => {
                self.release.quirks.copies_plugins && !self.plugin.is_manifestless_file()
            }
            // Where that rule already names the package, the import adds nothing.
            ArchivedFaultKind::PackageMissing { package, .. } => !self.facts.faults.iter().any(|other| {
                matches!(&other.what, ArchivedFaultKind::DependencyMissing { package: named, .. } if named == package)
                    && self.is_fatal(&other.what)
            }),
            _ => !fault.is_native_only() || self.is_loaded_natively(),
        }
    }

    fn entry_failure(self) -> Option<LoadFailure<'a>> {
        let entry = &self.facts.entry;
        if matches!(entry.register, ArchivedRegister::Absent)
            || (entry.is_activate && !self.release.quirks.calls_activate)
        {
            Some(LoadFailure::RegisterAbsent)
        } else if let Some(id) = entry.id.as_deref().filter(|id| *id != self.plugin.id()) {
            Some(LoadFailure::OtherId(id))
        } else if matches!(entry.register, ArchivedRegister::Async) {
            Some(LoadFailure::RegisterAsync)
        } else {
            None
        }
    }

    fn member_failure(self, member: &'a ArchivedFound<String>) -> Option<LoadFailure<'a>> {
        let (tables, path) = (self.release.tables, member.what.as_str());
        if self.release.quirks.may_know_more {
            return None;
        }
        let (holder, key) = path.rsplit_once('.').unwrap_or(("api", path));
        if tables.api_members.get(holder).is_some_and(|known| !known.contains(key)) {
            return Some(LoadFailure::MemberAbsent(member));
        }
        // Whether an official package is trusted rests on how it was installed, so it gets the benefit of the doubt.
        let package = self.plugin.folder().package.name.as_deref();
        let is_official = || package.is_some_and(|name| self.release.official_with_package(name).is_some());
        (tables.trusted_methods.contains(path) && !is_official()).then_some(LoadFailure::NotTrusted(member))
    }
}
