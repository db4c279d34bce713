//! Whether importing a plugin and calling its `register` would throw (`loadRuntimePluginCandidate`).

use plugplan_javascript::{
    ArchivedFaultKind, ArchivedFound, ArchivedHostImport, ArchivedNeed, ArchivedRegister, FaultKind,
};
use plugplan_openclaw_release::NativeLoading;

use super::PluginCode;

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
    /// `register` calls a method that this release's API lacks.
    MethodAbsent(&'a ArchivedFound<String>),
}

impl<'a> PluginCode<'a> {
    /// Every reason, about in the order in which the loader would meet them.
    pub fn failures(self) -> impl Iterator<Item = LoadFailure<'a>> {
        let faults = self.facts.faults.iter().filter(move |fault| self.is_fatal(&fault.what));
        let imports = self.index.lacking_imports(self.plugin).filter(move |import| self.is_needed_to_load(import));
        let methods = self.facts.registered.methods.iter().filter(move |method| self.lacks_method(&method.what));
        (imports.map(LoadFailure::HostImport))
            .chain(faults.map(LoadFailure::Fault))
            .chain(self.entry_failure())
            .chain(methods.map(LoadFailure::MethodAbsent))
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

    fn lacks_method(self, method: &str) -> bool {
        !self.release.quirks.may_know_more && !self.release.tables.api_methods.contains(method)
    }
}
