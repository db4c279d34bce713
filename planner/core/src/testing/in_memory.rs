use std::path::{Path, PathBuf};

use plugplan_openclaw_reader::MANIFEST_FILE;
use plugplan_openclaw_release::Release;
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use serde_json::{Value, json};

use crate::{Cache, Environment, Files, Host, Options, Planner};

/// Builds an OpenClaw installation whose files exist only in memory. It shares nothing with the user's own, and
/// nothing is written.
#[derive(Clone)]
pub struct InMemory {
    /// The home folder, which does not exist.
    home: PathBuf,
    files: Files,
    variables: Vec<(String, String)>,
    roots: Vec<PathBuf>,
}

impl Default for InMemory {
    fn default() -> Self {
        Self::new()
    }
}

impl InMemory {
    /// A host of the release whose rules plugplan uses, with no plugin and no config.
    pub fn new() -> Self {
        let home = Environment::of_process().absolute("/nonexistent/plugplan-in-memory");
        Self { home, files: Files::default(), variables: Vec::new(), roots: Vec::new() }
            .host_version(Release::reference().version())
    }

    /// Sets the version of OpenClaw that is planned for.
    pub fn host_version(self, version: &str) -> Self {
        self.file("host/package.json", json!({"name": "openclaw", "version": version}).to_string())
    }

    /// Adds any file, by its path from the home folder.
    pub fn file(mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.pretend(paths::resolve(&self.home, path), contents);
        self
    }

    /// The contents of `openclaw.json`.
    pub fn config(self, config: Value) -> Self {
        self.file(".openclaw/openclaw.json", format!("{config:#}"))
    }

    /// Adds an installed plugin. Its manifest needs an `id`, and gets an empty `configSchema` if it has none. Its
    /// `index.js` is the [`entry_code`].
    #[track_caller]
    pub fn plugin(self, manifest: Value) -> Self {
        self.plugin_in(".openclaw/extensions", manifest)
    }

    /// As [`Self::plugin`], for one that comes with the host.
    #[track_caller]
    pub fn bundled_plugin(self, manifest: Value) -> Self {
        self.plugin_in("host/dist/extensions", manifest)
    }

    /// Adds a real plugin folder, as `plugins.load.paths` would. A relative path starts at the working folder.
    pub fn folder(mut self, path: impl AsRef<Path>) -> Self {
        self.roots.push(Environment::of_process().absolute(path));
        self
    }

    /// Sets a variable in the gateway's environment, which otherwise has only `HOME`.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    #[track_caller]
    fn plugin_in(self, parent: &str, mut manifest: Value) -> Self {
        let name = manifest["id"].as_str().expect("the manifest has an `id`").replace('/', "+");
        if manifest.get("configSchema").is_none() {
            manifest["configSchema"] = json!({});
        }
        let folder = Path::new(parent).join(name);
        self.file(folder.join(MANIFEST_FILE), format!("{manifest:#}"))
            .file(folder.join("index.js"), entry_code(&manifest))
    }

    /// For [`Planner::open`], where an error is what a test expects.
    pub fn options(&self) -> Options {
        let variables = [("HOME".to_owned(), paths::text(&self.home))].into_iter().chain(self.variables.clone());
        Options {
            host: Some(Host::OpenClaw),
            host_dir: Some(self.home.join("host")),
            environment: Some(Environment::new(variables, &self.home)),
            roots: self.roots.clone(),
            files: self.files.clone(),
            cache: Cache::Off,
            ..Options::default()
        }
    }

    /// Panics if the config or a folder cannot be read.
    #[track_caller]
    pub fn open(&self) -> Planner {
        match Planner::open(&self.options()) {
            Ok(planner) => planner,
            Err(error) => panic!("{error}"),
        }
    }
}

/// An entry file that loads, and registers the tools which `manifest` declares.
pub fn entry_code(manifest: &Value) -> String {
    let tools = manifest["contracts"]["tools"].texts();
    let calls: String = tools
        .map(|name| format!("  api.registerTool({{ name: {}, parameters: {{}}, execute() {{}} }});\n", json!(name)))
        .collect();
    format!("export default function register(api) {{\n{calls}}}\n")
}
