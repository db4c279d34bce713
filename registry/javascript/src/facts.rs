//! What a plugin's code says. None of it depends on a release or a config: the planner's rules judge it.

use rkyv::{Archive, Serialize};

/// All that was learnt from one entry file and the plugin's own files that it reaches.
#[derive(Archive, Serialize, Debug, Default)]
pub struct PluginCode {
    pub faults: Vec<Fault>,
    pub host_imports: Vec<HostImport>,
    /// Node alone could not load these files: one is TypeScript, or an import leaves out a file's ending.
    pub needs_transform: bool,
    pub entry: EntryExport,
    pub registered: Registered,
    /// The packages that it imports whose native addon was never built.
    pub unbuilt_addons: Vec<Found<String>>,
    /// The files that could not be read, each with the reason. Nothing is known of them.
    pub unread: Vec<Found<String>>,
}

/// Something, and where it stands.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub struct Found<T> {
    pub what: T,
    pub place: Place,
}

/// A position in a file, counted from 1.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub struct Place {
    /// From the plugin's folder.
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// A reason why loading throws.
pub type Fault = Found<FaultKind>;

/// What is wrong. The kinds for which [`ArchivedFaultKind::is_native_only`] holds depend on the loader.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub enum FaultKind {
    /// The parser's message.
    Syntax(String),
    /// A relative import names no file.
    FileMissing(String),
    /// A relative import names a file that npm does not pack, or one outside the package.
    FileNotPacked(String),
    /// An import names a package that only `devDependencies` lists, in a plugin that is yet to be installed.
    DevDependency(String),
    /// An import names a package that is not installed.
    PackageMissing {
        package: String,
        /// `package.json` names it as a dependency of any sort.
        is_declared: bool,
    },
    /// An import names a path that an installed package does not offer.
    PathNotExported(String),
    /// A package offers this path only to `import` and it is asked for by `require`, or the other way round.
    ExportedOtherWay(String),
    /// The same for a `require` that `createRequire` made, which is Node's own in every release.
    NotRequirable(String),
    /// An ES module imports a file of a package without its ending.
    EndingMissing(String),
    /// Loading is sure to use a package whose native addon was never built.
    AddonUnbuilt(String),
    /// A name under `dependencies` is not installed.
    DependencyMissing {
        package: String,
        /// The dependency that asks for it, where it is not the plugin itself.
        wanted_by: Option<String>,
    },
    /// A module awaits at its top level, and plugins are loaded with `require`.
    TopLevelAwait,
    /// A `throw` that nothing guards, at the top of a module or of `register`.
    Throws,
    /// `registerHook` is given no name, at which it throws.
    HookUnnamed,
    /// An ES module imports a name that another of the plugin's modules does not export.
    NameNotExported { name: String, specifier: String },
    /// An ES module uses `require`, `module`, `exports`, `__dirname` or `__filename`.
    CommonJsInModule(String),
    /// A CommonJS file uses `import` or `export`.
    ModuleInCommonJs,
    /// An ES module imports a folder.
    FolderImport(String),
    /// An ES module imports JSON with no `type` attribute.
    JsonUntyped(String),
}

impl ArchivedFaultKind {
    /// Whether only Node's own loader trips over this. A file that is transformed to CommonJS first would load.
    pub fn is_native_only(&self) -> bool {
        matches!(
            self,
            Self::NameNotExported { .. }
                | Self::CommonJsInModule(_)
                | Self::ModuleInCommonJs
                | Self::FolderImport(_)
                | Self::ExportedOtherWay(_)
                | Self::EndingMissing(_)
                | Self::JsonUntyped(_)
        )
    }
}

/// An import from the `openclaw` package, or one name in it.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub struct HostImport {
    /// Below the package, such as `plugin-sdk/core`.
    pub path: String,
    /// `None` stands for the module itself.
    pub name: Option<String>,
    pub need: Need,
    pub place: Place,
}

/// When an import has to be there.
#[derive(Archive, Serialize, Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    /// Loading throws without it.
    Load,
    /// Loading throws without it under Node's own loader. Once transformed, the name is merely `undefined`.
    NativeLoad,
    /// The name is `undefined` without it, which shows only when it is used.
    Use,
}

/// What OpenClaw finds among the entry's exports.
#[derive(Archive, Serialize, Debug, Default)]
pub struct EntryExport {
    pub register: Register,
    /// The `id` beside `register`, where that is a known text.
    pub id: Option<String>,
    /// There may be a `kind` beside `register`, which takes the place of the manifest's.
    pub may_have_kind: bool,
    /// Of `register`, or else of the entry file's start. `None` where all is unknown.
    pub place: Option<Place>,
    /// There is no `register`, and these facts are those of `activate`, which older releases call in its place.
    pub is_activate: bool,
}

/// The entry's `register`.
#[derive(Archive, Serialize, Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Register {
    #[default]
    Unknown,
    Present,
    Absent,
    /// It returns a promise.
    Async,
}

/// What `register` does with the API. A call under a condition that files cannot decide counts as made.
#[derive(Archive, Serialize, Debug, Default)]
pub struct Registered {
    pub tools: Vec<Found<ToolCall>>,
    pub hooks: Vec<Found<HookCall>>,
    /// `None` where a name is computed.
    pub commands: Vec<Found<Option<String>>>,
    /// The commands that it adds directly below `openclaw`.
    pub cli_commands: Vec<Found<String>>,
    /// `None` where an id is computed.
    pub services: Vec<Option<String>>,
    /// The members that are used whatever the config says, such as `logger.info`. Loading throws where one is absent.
    pub members: Vec<Found<String>>,
    /// The calls of `register…` methods, other than those for hooks and for tools with a name.
    pub calls: Vec<Found<ApiCall>>,
    /// The API is handed to code that was not read, which may register anything.
    pub hands_api_on: bool,
    /// Every path through `register` was followed to its end, so nothing else is ever registered.
    pub is_exhaustive: bool,
}

/// One call of `registerTool`.
#[derive(Archive, Serialize, Debug, Default, Clone, PartialEq)]
pub struct ToolCall {
    /// The names that OpenClaw sees in the call: `name` and `names` of its options, and a tool object's `name`.
    pub named: Vec<String>,
    /// The names of the tools that a factory builds later, or among which the call chooses.
    pub built: Vec<String>,
    /// It may also give tools whose names are computed.
    pub has_unknown: bool,
    /// Each tool that is sure to lack `execute` or `parameters`, with that key.
    pub incomplete: Vec<(String, String)>,
}

/// One call of a method of the API, with what is known of its arguments.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub struct ApiCall {
    pub method: String,
    /// By path: `0` is the first argument, and `0.name` its `name`.
    pub parts: Vec<(String, Given)>,
    /// Every run makes this call, and nothing catches what it throws.
    pub is_sure: bool,
}

/// What an argument, or a property of one, is known to be.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub enum Given {
    Unknown,
    Absent,
    Text(String),
    Function,
    List,
    EmptyList,
    /// All its properties are among the call's parts.
    Object,
}

impl ArchivedApiCall {
    pub fn part(&self, path: &str) -> &ArchivedGiven {
        if let Some(part) = self.parts.iter().find(|part| part.0 == path) {
            return &part.1;
        }
        match path.rsplit_once('.').map(|(holder, _)| self.part(holder)) {
            None | Some(ArchivedGiven::Object) => &ArchivedGiven::Absent,
            Some(_) => &ArchivedGiven::Unknown,
        }
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        if let ArchivedGiven::Text(text) = self.part(path) { Some(text) } else { None }
    }
}

/// One hook that is asked for.
#[derive(Archive, Serialize, Debug, Clone, PartialEq)]
pub struct HookCall {
    /// `None` where it is computed.
    pub name: Option<String>,
    /// By `api.on`, and not by `api.registerHook`.
    pub is_typed: bool,
    /// It stands in a branch that may never be taken, such as one for an older host.
    pub is_optional: bool,
}

/// How Node takes a file, by its ending and the `type` of its package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Module,
    CommonJs,
    /// OpenClaw transforms it first, after which both forms work.
    TypeScript,
}
