//! Scratch installations of Fizz and Channek: `host` holds the built-in plugins, `home` is the user's, and `work` is
//! the project or channel.
#![cfg_attr(not(unix), allow(dead_code))]

use std::path::PathBuf;

use plugplan_cases::codes::{label, noted};
use plugplan_planner::{Cache, Environment, Host, Options, Planner, Request, Result};
use serde_json::{Value, json};

pub const BUILTIN: &str = "host";
pub const FIZZ_PROJECT: &str = "work/.fizz/plugins";
pub const FIZZ_USER: &str = "home/.fizz/plugins";
pub const CHANNEK_USER: &str = "home/.channek/plugins";
pub const PROVIDER: &str = "/contributes/capability.provider/0";
pub const FIELDS: &str = "/contributes/ui.settingsSection/0/fields";

pub struct App {
    _folder: tempfile::TempDir,
    root: PathBuf,
    pub options: Options,
}

/// `base` with a value at each JSON Pointer. A pointer that ends in `-` appends, and a null takes the member out.
pub fn edited(mut base: Value, edits: &[(&str, Value)]) -> Value {
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match base.pointer_mut(parent).unwrap_or_else(|| panic!("no {parent}")) {
            Value::Array(items) if key == "-" => items.push(value.clone()),
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = value.clone(),
            Value::Object(members) if value.is_null() => _ = members.shift_remove(key),
            object => object[key] = value.clone(),
        }
    }
    base
}

pub fn merged(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

/// The `field` of each item.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

pub fn fizz_manifest(id: &str, fields: Value) -> Value {
    merged(json!({"id": id, "name": "A", "version": "1.0.0", "apiVersion": 1, "entry": "index.ts"}), fields)
}

pub fn channek_manifest(id: &str, fields: Value) -> Value {
    let usual = json!({
        "manifestVersion": 1, "id": id, "name": "Demo", "description": "A plugin", "version": "1.2.0",
        "minAppVersion": "0.1.0", "trust": "privileged", "apiVersion": "1",
    });
    merged(usual, fields)
}

/// A plugin that defines `demo.speech`, and provides it by a command with three settings.
pub fn say() -> Value {
    let invoke = json!({
        "kind": "command",
        "program": {"setting": "runner", "fallback": "python3"},
        "args": ["{{pluginDir}}/say.py", "--rate={{params.rate}}", "{{input.text}}", "{{outputDir}}/{{runId}}.wav"],
        "env": {"SAY_HOST": "{{params.host}}"},
        "result": {"kind": "stdout-json"},
    });
    let fields = json!([
        {"key": "runner", "type": "file", "default": ""},
        {"key": "host", "type": "string", "default": "a.example"},
        {"key": "rate", "type": "number", "default": 1, "scope": "both", "snapshot": true},
    ]);
    let contributes = json!({
        "capability.definition": [{"id": "demo.speech", "inputs": [{"key": "text", "type": "text", "required": true}]}],
        "capability.provider": [{"id": "demo.say-local", "capabilities": ["demo.speech"], "invoke": invoke}],
        "ui.settingsSection": [{"id": "demo.say.main", "fields": fields}],
    });
    channek_manifest("demo.say", json!({"contributes": contributes}))
}

impl App {
    pub fn new(host: Host) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = plugplan_planner::Files::default().real(folder.path()).unwrap();
        ["host", "home", "work", "tmp"].iter().for_each(|name| std::fs::create_dir(root.join(name)).unwrap());
        let variables = [("HOME", root.join("home")), ("TMPDIR", root.join("tmp")), ("PATH", "/usr/bin:/bin".into())];
        let options = Options {
            host: Some(host),
            host_dir: Some(root.join("host")),
            workspace: Some(root.join("work")),
            environment: Some(Environment::new(
                variables.map(|(name, path)| (name, path.display().to_string())),
                &root,
            )),
            cache: Cache::Off,
            ..Options::default()
        };
        Self { _folder: folder, root, options }
    }

    /// Channek, with these user plugins switched on in the channel.
    pub fn channek(manifests: &[Value]) -> Self {
        let app = Self::new(Host::Channek);
        manifests.iter().for_each(|manifest| app.add_channek(CHANNEK_USER, manifest));
        let records = manifests.iter().map(|manifest| (manifest["id"].as_str().unwrap(), json!(true)));
        app.write("work/.channek/plugins.json", Value::from_iter(records));
        app
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn text(&self, relative: &str) -> String {
        self.path(relative).display().to_string()
    }

    pub fn write(&self, relative: &str, contents: impl std::fmt::Display) {
        std::fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::fs::write(self.path(relative), format!("{contents:#}")).unwrap();
    }

    #[cfg(unix)]
    pub fn link(&self, relative: &str, target: &str) {
        std::fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(target), self.path(relative)).unwrap();
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.options.environment.as_mut().unwrap().set(name, value);
    }

    pub fn add_fizz(&self, root: &str, folder: &str, manifest: Value) {
        self.write(&format!("{root}/{folder}/plugin.json"), manifest);
        self.write(&format!("{root}/{folder}/index.ts"), "");
    }

    pub fn add_channek(&self, root: &str, manifest: &Value) {
        self.write(&format!("{root}/{}/manifest.json", manifest["id"].as_str().unwrap()), manifest);
    }

    pub fn set_card(&self, card: Value) {
        self.write("work/channel.json", card);
    }

    pub fn set_user_settings(&mut self, settings: Value) {
        self.write("settings.json", settings);
        self.options.settings = Some(self.path("settings.json"));
    }

    pub fn open(&self) -> Planner {
        Planner::open(&self.options).unwrap()
    }

    pub fn try_ask(&self, request: Value) -> Result<Value> {
        let request = Request::parse(request.to_string().as_bytes())?;
        let answer = Planner::open(&self.options).and_then(|planner| planner.answer(&request));
        let answer = answer.inspect_err(|error| _ = label(error.code()))?;
        Ok(serde_json::to_value(noted(answer)).unwrap())
    }

    pub fn ask(&self, request: Value) -> Value {
        self.try_ask(request).unwrap()
    }

    pub fn list(&self) -> Value {
        self.ask(json!({"op": "list"}))
    }

    pub fn why(&self, name: &str) -> Value {
        self.ask(json!({"op": "why", "name": name}))
    }

    /// The codes of the findings for `paths`, sorted.
    pub fn check(&self, paths: &[&str]) -> Vec<String> {
        let answer = self.ask(json!({"op": "check", "paths": paths}));
        let mut codes: Vec<_> = each(&answer["findings"], "code").into_iter().map(str::to_owned).collect();
        codes.sort();
        codes
    }

    /// Applies the edits of a fix to the files.
    pub fn apply(&self, fix: &Value) {
        for edit in fix["edits"].as_array().unwrap() {
            let path = edit["path"].as_str().unwrap();
            let mut document = std::fs::read(path).map_or(json!({}), |bytes| serde_json::from_slice(&bytes).unwrap());
            for operation in edit["patch"].as_array().unwrap() {
                let pointer = operation["path"].as_str().unwrap();
                let (parent, key) = pointer.rsplit_once('/').unwrap();
                match operation["op"] == "remove" {
                    true => {
                        _ = document.pointer_mut(parent).unwrap().as_array_mut().unwrap().remove(key.parse().unwrap())
                    }
                    false => document = edited(document, &[(pointer, operation["value"].clone())]),
                }
            }
            self.write(path, document);
        }
    }
}

/// Pieces of text that mean something to a shell, a template, a path, a URL or JSON.
pub fn awkward_text() -> impl proptest::strategy::Strategy<Value = Vec<&'static str>> {
    const PIECES: &[&str] = &[
        "a",
        "é",
        " ",
        "\"",
        "'",
        "\\",
        "\n",
        "\r\n",
        "$(echo x)",
        "`echo x`",
        "$HOME",
        ";",
        "|",
        "*",
        "-",
        "--x=",
        "=",
        "{{",
        "}}",
        "{{runId}}",
        "{{input.text}}",
        "{{params.host}}",
        "../",
        "..",
        ".",
        "/",
        "~/",
        "%2e",
        "%2f",
        "@",
        ":",
        "#",
        "?",
        "&",
        ",",
        "1",
    ];
    proptest::collection::vec(proptest::sample::select(PIECES), 0..6)
}
