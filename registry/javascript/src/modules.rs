//! The plugin's own modules, each read and parsed once, and where their imports lead.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_semantic::Scoping;
use oxc_span::SourceType;
use plugplan_index::Probe;
use plugplan_text::json::Lines;
use plugplan_text::{paths, text};

use super::dependencies::PackageFiles;
use super::facts::{FaultKind, Format, Found, Place};
use super::links::Links;
use super::parse::{Budget, MAX_FILE_BYTES, Stack, Unread};
use super::resolve::{Resolved, Resolver, Way, package_of};
use super::scopes::{self, SyntaxError};
use super::surroundings::PackageView;

/// How many files of one plugin are read.
pub const MAX_FILES: usize = 5_000;
/// How much code of one plugin is read.
pub const MAX_TOTAL_BYTES: usize = 64 << 20;

pub(super) type ModuleId = usize;

/// Where an import leads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target<'a> {
    Own(ModuleId),
    /// A path below the `openclaw` package.
    Host(&'a str),
    /// A JSON file.
    Json,
    /// A file of another package, which is not read.
    Dependency,
    /// A package whose native addon was never built.
    UnbuiltAddon,
    /// One of Node's modules, or a file that was not read.
    Opaque,
    NotFound,
    NotExported,
    /// A file that is here now, and will not be once the package is installed.
    NotPacked,
}

pub struct Module<'a> {
    /// Links resolved.
    pub path: PathBuf,
    pub format: Format,
    /// Whether it has `import`, `export` or `import.meta`.
    pub has_module_syntax: bool,
    /// Empty where the parser gave up.
    pub program: &'a Program<'a>,
    pub links: Links<'a>,
    pub stack: Stack,
    parse_error: Option<SyntaxError>,
    /// From the plugin's folder.
    file: String,
    /// Costs as much as parsing, and most modules never need it.
    analysis: OnceCell<Option<(Scoping, Option<SyntaxError>)>>,
    /// Shared by the modules of one plugin.
    analysis_steps: Rc<Cell<usize>>,
    lines: OnceCell<Lines<'a>>,
}

impl Module<'_> {
    /// Which variable each name in the code stands for. `None` where that would take too long to find out.
    pub fn scoping(&self) -> Option<&Scoping> {
        let analyse = || scopes::analyse(self.program, self.format != Format::TypeScript, &self.analysis_steps);
        let (scoping, _) = self.analysis.get_or_init(|| self.stack.run(analyse)).as_ref()?;
        Some(scoping)
    }

    /// What the parser refused, or the analysis if that has been made.
    pub fn syntax_error(&self) -> Option<&SyntaxError> {
        self.parse_error.as_ref().or_else(|| self.analysis.get()?.as_ref()?.1.as_ref())
    }

    /// Whether there is no syntax tree to speak of.
    pub fn is_broken(&self) -> bool {
        self.parse_error.is_some()
    }

    pub fn place(&self, offset: u32) -> Place {
        let position = self.lines.get_or_init(|| Lines::of(self.program.source_text)).position_at(offset as usize);
        Place { file: self.file.clone(), line: position.line, column: position.column }
    }
}

pub struct Modules<'a, 'p> {
    pub arena: &'a Allocator,
    pub root: &'a Path,
    pub packages: PackageFiles,
    pub probe: &'a mut Probe<'p>,
    pub unread: Vec<Found<String>>,
    list: Vec<Rc<Module<'a>>>,
    by_path: HashMap<PathBuf, Target<'a>>,
    by_import: HashMap<(ModuleId, &'a str, Way), Target<'a>>,
    /// Many plugins import nothing that needs one.
    resolver: Option<Resolver>,
    view: Option<Arc<PackageView>>,
    budget: Budget,
    analysis_steps: Rc<Cell<usize>>,
    failed_searches: usize,
    bytes: usize,
}

impl<'a, 'p> Modules<'a, 'p> {
    pub fn new(arena: &'a Allocator, root: &'a Path, probe: &'a mut Probe<'p>) -> Self {
        Self {
            arena,
            root,
            probe,
            packages: PackageFiles::default(),
            unread: Vec::new(),
            list: Vec::new(),
            by_path: HashMap::default(),
            by_import: HashMap::default(),
            resolver: None,
            view: None,
            budget: Budget::new(),
            analysis_steps: Rc::new(Cell::new(scopes::BASE_STEPS)),
            failed_searches: 0,
            bytes: 0,
        }
    }

    /// Also looks for packages in `global_folders`, and sees only what `view` has.
    pub fn within(self, global_folders: &[PathBuf], view: Option<Arc<PackageView>>) -> Self {
        let packages = PackageFiles::new(global_folders, view.is_some().then_some(self.root));
        Self { packages, view, ..self }
    }

    /// Whether the plugin is read as it will be once it is packed and installed.
    pub fn is_package(&self) -> bool {
        self.view.is_some()
    }

    pub fn get(&self, id: ModuleId) -> Rc<Module<'a>> {
        Rc::clone(&self.list[id])
    }

    pub fn scoping(&self, id: ModuleId) -> Option<&Scoping> {
        self.list[id].scoping()
    }

    /// Every module that has been opened.
    pub fn all(&self) -> &[Rc<Module<'a>>] {
        &self.list
    }

    /// Where an `import` of `specifier` leads from the module `from`. One of the plugin's own files is parsed on the way.
    pub fn follow(&mut self, from: ModuleId, specifier: &'a str) -> Target<'a> {
        self.follow_by(Way::Import, from, specifier)
    }

    /// As [`Self::follow`], for `require` too.
    pub fn follow_by(&mut self, way: Way, from: ModuleId, specifier: &'a str) -> Target<'a> {
        if let Some(path) = host_path(specifier) {
            return Target::Host(path);
        }
        // The host's main module is no API, and a URL such as `node:fs` names none of the plugin's files.
        if specifier == "openclaw" || specifier.contains(':') || specifier.starts_with('/') {
            return Target::Opaque;
        }
        if let Some(&known) = self.by_import.get(&(from, specifier, way)) {
            return known;
        }
        // A search that fails costs the most.
        if self.failed_searches >= super::MAX_FACTS {
            return Target::Opaque;
        }
        let resolved = self.resolve(way, from, specifier);
        self.failed_searches += usize::from(matches!(resolved, Resolved::NotFound | Resolved::NotExported));
        let target = match resolved {
            Resolved::File(path) if path.extension().is_some_and(|ending| ending == "json") => Target::Json,
            Resolved::File(path) if self.is_own(&path) => self.open(&path),
            Resolved::File(_) if !specifier.starts_with(['.', '#']) => self.dependency(from, specifier),
            Resolved::File(_) | Resolved::Opaque => Target::Opaque,
            Resolved::NotFound if self.is_only_unpacked(from, specifier) => Target::NotPacked,
            Resolved::NotFound => Target::NotFound,
            Resolved::NotExported => Target::NotExported,
        };
        self.by_import.insert((from, specifier, way), target);
        target
    }

    fn dependency(&mut self, from: ModuleId, specifier: &str) -> Target<'a> {
        let folder = paths::parent(&self.list[from].path);
        if package_of(specifier) == specifier && self.packages.lacks_addon(self.probe, folder, specifier) {
            Target::UnbuiltAddon
        } else {
            Target::Dependency
        }
    }

    /// Why Node's own loader refuses an import that leads to a dependency, if it does.
    pub fn refusal_by_node(&self, way: Way, from: ModuleId, specifier: &str) -> Option<FaultKind> {
        let module = Some(&self.list[from]).filter(|module| module.format != Format::TypeScript)?;
        let fault = self.resolver.as_ref()?.refusal_by_node(way, paths::parent(&module.path), specifier)?;
        if way == Way::Require
            && module.format == Format::Module
            && module.program.source_text.contains("createRequire")
        {
            return Some(FaultKind::NotRequirable(specifier.to_owned()));
        }
        Some(fault)
    }

    fn resolve(&mut self, way: Way, from: ModuleId, specifier: &str) -> Resolved {
        let (module, files) = (self.get(from), self.probe.unrecorded());
        let new_resolver = || Resolver::new(files, &self.packages.global_folders, self.view.clone());
        let (resolver, folder) = (self.resolver.get_or_insert_with(new_resolver), paths::parent(&module.path));
        let found = resolver.resolve(way, folder, specifier);
        // Releases differ in whether they turn TypeScript's `import` into `require`.
        let is_either_way = way == Way::Import && module.format == Format::TypeScript && !specifier.starts_with('.');
        if is_either_way && found != resolver.resolve(Way::Require, folder, specifier) {
            return Resolved::Opaque;
        }
        if found != Resolved::NotFound {
            return found;
        }
        // OpenClaw loads a copy of the plugin that lies in a `node_modules`, where its own name finds it.
        let own_name = self.packages.own_name(self.probe, self.root);
        match specifier.strip_prefix(&own_name) {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => Resolved::Opaque,
            _ => Resolved::NotFound,
        }
    }

    fn is_only_unpacked(&self, from: ModuleId, specifier: &str) -> bool {
        if self.view.is_none() || !specifier.starts_with(['.', '#']) {
            return false;
        }
        let on_disk = Resolver::new(self.probe.unrecorded(), &[], None);
        matches!(on_disk.resolve(Way::Import, paths::parent(&self.list[from].path), specifier), Resolved::File(_))
    }

    fn is_own(&self, path: &Path) -> bool {
        path.strip_prefix(self.root).is_ok_and(|below| below.iter().all(|part| part != "node_modules"))
    }

    /// Parses the file, unless it has been.
    pub fn open(&mut self, path: &Path) -> Target<'a> {
        if let Some(&known) = self.by_path.get(path) {
            return known;
        }
        let Ok(source_type) = SourceType::from_path(path) else { return Target::Opaque };
        let file = paths::text(path.strip_prefix(self.root).unwrap_or(path));
        let target = match self.parse(path, &file, source_type) {
            Ok(module) => {
                self.list.push(Rc::new(module));
                Target::Own(self.list.len() - 1)
            }
            Err(unread) => {
                let reason = match unread {
                    Unread::Lasting(reason) => reason,
                    Unread::OutOfMemory => {
                        self.probe.retry_later(path);
                        "there is not enough memory for it".to_owned()
                    }
                };
                self.unread.push(Found { what: reason, place: Place { file, line: 1, column: 1 } });
                Target::Opaque
            }
        };
        self.by_path.insert(path.to_owned(), target);
        target
    }

    fn parse(&mut self, path: &Path, file: &str, by_ending: SourceType) -> Result<Module<'a>, Unread> {
        if self.list.len() >= MAX_FILES || self.bytes >= MAX_TOTAL_BYTES {
            let reason = format!("the plugin has more than {MAX_FILES} files or {} MiB of code", MAX_TOTAL_BYTES >> 20);
            return Err(Unread::Lasting(reason));
        }
        // The probe sees to it that a failed read is tried again.
        let bytes = self.probe.read(path, MAX_FILE_BYTES).map_err(|error| Unread::Lasting(error.to_string()))?;
        self.bytes += bytes.len();
        let arena = self.arena;
        let source = arena.alloc_str(text::decode(&bytes).trim_start_matches('\u{feff}'));
        // The file is parsed as whichever form it takes. Whether that is the form which Node expects is a fact apart.
        let (parsed, stack) = self.budget.parse(arena, source, by_ending.with_unambiguous(true))?;
        let has_module_syntax = parsed.module_record.has_module_syntax;
        let format = match path.extension().and_then(|ending| ending.to_str()) {
            _ if by_ending.is_typescript() => Format::TypeScript,
            Some("jsx") => Format::TypeScript,
            Some("mjs") => Format::Module,
            Some("cjs") => Format::CommonJs,
            _ => match self.packages.declared_format(self.probe, self.root, paths::parent(path)) {
                Some(declared) => declared,
                None if has_module_syntax => Format::Module,
                None => Format::CommonJs,
            },
        };
        // oxc also makes some of the type checker's complaints, which do not keep a file from loading.
        let error = parsed.diagnostics.errors().next().filter(|_| parsed.panicked || format != Format::TypeScript);
        let parse_error =
            error.map(|error| (error.to_string(), error.labels.first().map_or(0, |label| label.offset())));
        let program = &*arena.alloc(parsed.program);
        Ok(Module {
            path: path.to_owned(),
            format,
            has_module_syntax,
            program,
            links: Links::of(program),
            stack,
            parse_error,
            file: file.to_owned(),
            analysis: OnceCell::new(),
            analysis_steps: Rc::clone(&self.analysis_steps),
            lines: OnceCell::new(),
        })
    }

    /// Stamps what the resolver saw. Returns the files that were not read.
    pub fn finish(mut self) -> Vec<Found<String>> {
        for module in self.list.iter().filter(|module| matches!(module.analysis.get(), Some(None))) {
            self.unread
                .push(Found { what: "following its names takes too much time".to_owned(), place: module.place(0) });
        }
        if let Some(resolver) = &self.resolver {
            resolver.stamp(self.probe, self.root, |path| self.by_path.contains_key(path) || self.packages.has(path));
        }
        self.unread
    }
}

/// The part of `specifier` below the host's package. OpenClaw lends the SDK under two names, with or without `.js`
/// (`resolveAliasTargetForParentPath`).
fn host_path(specifier: &str) -> Option<&str> {
    let scoped = specifier.strip_prefix("@openclaw/").filter(|path| path.split('/').next() == Some("plugin-sdk"));
    let path = scoped.or_else(|| specifier.strip_prefix("openclaw/"))?;
    Some(path.strip_suffix(".js").filter(|path| path.starts_with("plugin-sdk/")).unwrap_or(path))
}
