//! A root's `plugins.yml`. Its config values may be secrets, so it is read on each open and never quoted.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use plugplan_codes::{Code, Diagnostic};
use plugplan_files::{Files, is_absent};
use plugplan_text::json::{Lenient, Position};
use plugplan_text::{paths, text};
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::{Location, NonFiniteFloatPolicy, Spanned};

const MAX_BYTES: u64 = 4 << 20;

pub struct Override {
    /// The plugin's folder or its entry file.
    pub target: PathBuf,
    pub enabled: bool,
    pub config: Option<Value>,
}

#[derive(Default)]
pub struct Overrides {
    pub path: PathBuf,
    pub entries: Vec<Override>,
    /// In this form `enabled` is only config.
    pub is_map: bool,
    /// What makes Fizz give up on all roots.
    pub fault: Option<Diagnostic>,
    first_by_target: HashMap<PathBuf, usize>,
    source: String,
    positions: OnceLock<Vec<Position>>,
}

/// As js-yaml: `no` and `off` are strings.
fn parse<T: serde::de::DeserializeOwned>(source: &str) -> Result<T, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    serde_saphyr::from_str_with_options(source, options)
}

fn position(location: Location) -> Position {
    Position { line: location.line() as u32, column: location.column() as u32 }
}

impl Overrides {
    pub fn read(files: &Files, root: &Path) -> Self {
        let mut overrides = Self { path: root.join("plugins.yml"), ..Self::default() };
        if let Err((message, position)) = overrides.load(files, root) {
            let fault =
                Diagnostic::new(Code::PluginsYml, &overrides.path, format!("{message}, so Fizz loads no plugin"));
            let has_odd_spaces = overrides.source.contains(['\t', '\u{a0}']);
            let help =
                has_odd_spaces.then(|| "the file has tabs or no-break spaces, where YAML wants plain ones".to_owned());
            overrides.fault = Some(Diagnostic { help, ..fault.at(position) });
            overrides.entries.clear();
        }
        let targets = overrides.entries.iter().enumerate().rev().map(|(at, entry)| (entry.target.clone(), at));
        overrides.first_by_target = targets.collect();
        overrides
    }

    fn load(&mut self, files: &Files, root: &Path) -> Result<(), (String, Option<Position>)> {
        self.source = match files.read(&self.path, MAX_BYTES) {
            Ok(bytes) => text::decode(&bytes).into_owned(),
            Err(error) if is_absent(&error) => return Ok(()),
            Err(error) => return Err((error.to_string(), None)),
        };
        // The parser's own message can quote a value.
        let document: Value = parse(&self.source)
            .map_err(|error| ("this is not valid YAML in UTF-8".to_owned(), error.location().map(position)))?;
        let entries: Vec<_> = match &document["plugins"] {
            _ if !document.is_object() && !document.is_null() => {
                return Err(("the top level is not a mapping".to_owned(), Some(Position::START)));
            }
            Value::Null => return Ok(()),
            Value::Array(items) => items.iter().map(|item| listed(root, item)).collect(),
            Value::Object(members) => members.iter().map(|(module, config)| mapped(root, module, config)).collect(),
            _ => return Err(("`plugins` is neither a list nor a mapping".to_owned(), Some(Position::START))),
        };
        self.is_map = document["plugins"].is_object();
        for (at, entry) in entries.into_iter().enumerate() {
            let entry = entry.map_err(|problem| (format!("entry {} {problem}", at + 1), self.position(at)))?;
            self.entries.push(entry);
        }
        Ok(())
    }

    /// The number of the first entry that names the folder or its entry file.
    pub fn matching(&self, folder: &Path, entry: &str) -> Option<usize> {
        if self.entries.is_empty() {
            return None;
        }
        [folder, &folder.join(entry)].into_iter().filter_map(|target| self.first_by_target.get(target).copied()).min()
    }

    pub fn position(&self, entry: usize) -> Option<Position> {
        #[derive(serde::Deserialize)]
        struct File<T> {
            plugins: T,
        }
        struct Keys(Vec<Location>);
        impl<'de> serde::de::Visitor<'de> for Keys {
            type Value = Self;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a list or a mapping")
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
                while let Some(item) = list.next_element::<Spanned<IgnoredAny>>()? {
                    self.0.push(item.referenced);
                }
                Ok(self)
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
                while let Some((key, IgnoredAny)) = map.next_entry::<Spanned<String>, _>()? {
                    self.0.push(key.referenced);
                }
                Ok(self)
            }
        }
        impl<'de> serde::Deserialize<'de> for Keys {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(Self(Vec::new()))
            }
        }
        let all =
            || parse::<File<Keys>>(&self.source).into_iter().flat_map(|file| file.plugins.0).map(position).collect();
        self.positions.get_or_init(all).get(entry).copied()
    }
}

fn listed(root: &Path, item: &Value) -> Result<Override, &'static str> {
    let module = item["module"].text().ok_or("is not a mapping with a `module`")?;
    let enabled = item.get("enabled").map_or(Some(true), Value::as_bool);
    Ok(Override {
        target: paths::resolve(root, module),
        enabled: enabled.ok_or("has an `enabled` that is neither true nor false")?,
        config: item.get("config").cloned(),
    })
}

fn mapped(root: &Path, module: &str, config: &Value) -> Result<Override, &'static str> {
    if !config.is_object() && !config.is_null() {
        return Err("has a config that is not a mapping");
    }
    let config = config.is_object().then(|| config.clone());
    Ok(Override { target: paths::resolve(root, module), enabled: true, config })
}
