//! A scratch installation with no bundled plugins until a test adds some.

use std::fs;
use std::path::PathBuf;

use plugplan_cases::codes::{label, noted};
use plugplan_planner::{Environment, Options, Planner, Request};
use serde_json::{Value, json};

pub const GLOBAL: &str = "home/.openclaw/extensions";
pub const BUNDLED: &str = "host/dist/extensions";
pub const WORKSPACE: &str = "home/.openclaw/workspace/.openclaw/extensions";
pub const CONFIG: &str = "home/.openclaw/openclaw.json";

pub struct Home {
    _folder: tempfile::TempDir,
    root: PathBuf,
    pub options: Options,
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(|item| item.as_str().unwrap()).collect()
}

/// The given members of each item of a list, with spaces between them.
pub fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| {
        keys.iter()
            .map(|key| text(item.pointer(&format!("/{key}")).unwrap_or(&Value::Null)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(row).collect()
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = plugplan_planner::Files::default().real(folder.path()).unwrap();
        let variables = [("HOME", root.join("home")), ("XDG_CACHE_HOME", root.join("cache"))];
        let environment = Environment::new(variables.map(|(name, path)| (name, path.display().to_string())), &root);
        let options =
            Options { host_dir: Some(root.join("host")), environment: Some(environment), ..Options::default() };
        let home = Self { _folder: folder, root, options };
        home.set_host_version("2026.9.6");
        fs::create_dir_all(home.path(BUNDLED)).unwrap();
        home
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        plugplan_planner::support::paths::resolve(&self.root, relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    pub fn set_host_version(&self, version: &str) {
        self.write("host/package.json", json!({"name": "openclaw", "version": version}).to_string());
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.options.environment.as_mut().unwrap().set(name, value);
    }

    pub fn set_config(&self, config: Value) {
        self.write(CONFIG, format!("{config:#}"));
    }

    /// Writes `<parent>/<id>`. `manifest` needs no `id` or `configSchema`.
    pub fn add(&self, parent: &str, id: &str, mut manifest: Value) {
        for (key, usual) in [("id", id.into()), ("configSchema", json!({}))] {
            manifest.as_object_mut().unwrap().entry(key).or_insert(usual);
        }
        self.write(&format!("{parent}/{id}/openclaw.plugin.json"), format!("{manifest:#}"));
        self.write(&format!("{parent}/{id}/index.js"), plugplan_planner::testing::entry_code(&manifest));
    }

    pub fn open(&self) -> Planner {
        Planner::open(&self.options).unwrap()
    }

    pub fn ask(&self, request: Value) -> Value {
        ask(&self.open(), request)
    }

    pub fn list(&self) -> Value {
        self.ask(json!({"op": "list"}))
    }

    pub fn why(&self, name: &str) -> Value {
        self.ask(json!({"op": "why", "name": name}))
    }

    /// Each plugin that starts, as `id reason…`.
    pub fn startup(&self) -> Vec<String> {
        let planner = self.open();
        let plan = planner.openclaw().unwrap().startup();
        plan.entries.iter().flat_map(|entry| entry.reasons.iter()).for_each(|reason| _ = label(reason.code()));
        plan.entries.iter().map(|entry| format!("{} {}", entry.plugin.id(), entry.reasons.labels().join(" "))).collect()
    }

    pub fn startup_with(&self, config: Value) -> Vec<String> {
        self.set_config(config);
        self.startup()
    }
}

pub fn ask(planner: &Planner, request: Value) -> Value {
    let request = Request::parse(request.to_string().as_bytes()).unwrap();
    serde_json::to_value(noted(planner.answer(&request).unwrap())).unwrap()
}

pub fn on_startup() -> Value {
    json!({"activation": {"onStartup": true}})
}

/// The config of a seeded property test.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2026);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
