//! Views of a `manifest.json`, and the summary of it that the index keeps.

use std::borrow::Cow;

use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::text;
use rkyv::{Archive, Serialize};
use serde_json::Value;

pub const DEFINITIONS: &str = "capability.definition";
pub const PROVIDERS: &str = "capability.provider";
pub const REQUIREMENTS: &str = "plugin.requirement";
pub const SETTINGS: &str = "ui.settingsSection";
pub const COMMANDS: &str = "ui.command";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize)]
pub enum Tier {
    Declarative,
    Sandboxed,
    Privileged,
}

impl Tier {
    pub fn label(self) -> &'static str {
        match self {
            Self::Declarative => "declarative",
            Self::Sandboxed => "sandboxed",
            Self::Privileged => "privileged",
        }
    }
}

/// A manifest's value. Reading is lenient; [`super::validate`] says what the host rejects.
#[derive(Debug, Clone)]
pub struct Manifest(pub Value);

/// One item under a key of `contributes`.
#[derive(Clone, Copy)]
pub struct Contribution<'a> {
    key: &'a str,
    number: usize,
    pub value: &'a Value,
}

impl<'a> Contribution<'a> {
    pub fn id(self) -> &'a str {
        self.value["id"].as_str().unwrap_or_default()
    }

    /// The pointer to `rest`, which is empty or starts with a slash.
    pub fn pointer(self, rest: &str) -> String {
        let mut pointer = "/contributes".to_owned();
        push_segment(&mut pointer, self.key);
        format!("{pointer}/{}{rest}", self.number)
    }

    /// Of a provider.
    pub fn capabilities(self) -> impl Iterator<Item = &'a str> {
        self.value["capabilities"].texts()
    }

    /// Of a provider.
    pub fn invoke_kind(self) -> &'a str {
        self.value["invoke"]["kind"].as_str().unwrap_or_default()
    }
}

/// A field of a settings section.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    section: Contribution<'a>,
    number: usize,
    pub value: &'a Value,
}

impl<'a> Setting<'a> {
    pub fn key(self) -> &'a str {
        self.value["key"].as_str().unwrap_or_default()
    }

    pub fn kind(self) -> &'a str {
        self.value["type"].as_str().unwrap_or_default()
    }

    /// Whether only the machine's user may set it. A misspelt scope counts as that.
    pub fn is_machine_level(self) -> bool {
        !matches!(self.value["scope"].as_str(), Some("workspace" | "both"))
    }

    pub fn pointer(self, rest: &str) -> String {
        self.section.pointer(&format!("/fields/{}{rest}", self.number))
    }
}

impl Manifest {
    pub fn id(&self) -> &str {
        self.0["id"].as_str().unwrap_or_default()
    }

    pub fn tier(&self) -> Option<Tier> {
        [Tier::Declarative, Tier::Sandboxed, Tier::Privileged].into_iter().find(|tier| self.0["trust"] == tier.label())
    }

    pub fn contributions<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Contribution<'a>> + Clone {
        let items = self.0["contributes"][key].items().iter().enumerate();
        items.map(move |(number, value)| Contribution { key, number, value })
    }

    pub fn settings(&self) -> impl Iterator<Item = Setting<'_>> {
        self.contributions(SETTINGS).flat_map(|section| {
            let fields = section.value["fields"].items().iter().enumerate();
            fields.map(move |(number, value)| Setting { section, number, value })
        })
    }

    /// Whether there is anything to activate.
    pub fn has_code(&self) -> bool {
        ["main", "sandbox"].iter().any(|name| self.0["entries"][name].is_string())
    }

    /// The events that activate the plugin, each with how it is declared.
    fn events(&self) -> Vec<(String, Declared)> {
        let mut events: Vec<_> =
            self.0["activation"].texts().map(|event| (normal_event(event).into_owned(), Declared::Listed)).collect();
        let mut used = |kind: &str, argument: &str| {
            events.push((normal_event(&format!("{kind}:{argument}")).into_owned(), Declared::Contributed));
        };
        self.contributions(COMMANDS).for_each(|command| used("onCommand", command.id()));
        self.contributions("ui.panel").for_each(|panel| used("onPanel", panel.id()));
        for matches in self.contributions("ui.fileViewer").map(|viewer| &viewer.value["matches"]) {
            matches["extensions"].texts().for_each(|extension| used("onFileOpen", extension));
            matches["mediaTypes"].texts().for_each(|media_type| used("onFileOpen:mediaType", media_type));
        }
        for generator in self.contributions("generation.provider") {
            generator.value["kinds"].texts().for_each(|kind| used("onGenerator", kind));
        }
        for task in self.0["background"].items() {
            events.extend(task["id"].text().map(|id| (format!("onBackground:{id}"), Declared::Background)));
            events
                .extend((task["runAtStartup"] == true).then(|| ("onStartupFinished".to_owned(), Declared::Background)));
        }
        events
    }

    /// `None` unless the manifest has a tier.
    pub fn summary(&self) -> Option<Summary> {
        let owned = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let has_code = self.has_code();
        let providers = self.contributions(PROVIDERS).flat_map(|provider| {
            provider.capabilities().map(move |capability| (provider.id().to_owned(), capability.to_owned()))
        });
        Some(Summary {
            version: owned(&self.0["version"]),
            min_app_version: owned(&self.0["minAppVersion"]),
            tier: self.tier()?,
            has_code,
            events: if has_code { self.events() } else { Vec::new() },
            dependencies: self.0["dependencies"].members().map(|(id, range)| (id.to_owned(), owned(range))).collect(),
            contributes: self.0["contributes"].members().map(|(key, _)| key.to_owned()).collect(),
            providers: providers.collect(),
            defines: self.contributions(DEFINITIONS).map(|definition| definition.id().to_owned()).collect(),
        })
    }
}

/// The form in which events are compared: a file extension has no dot and no capitals.
pub fn normal_event(event: &str) -> Cow<'_, str> {
    match text::trim(event).strip_prefix("onFileOpen:") {
        Some(extension) if !extension.starts_with("mediaType:") => {
            format!("onFileOpen:{}", text::fold(extension).trim_start_matches('.')).into()
        }
        _ => text::trim(event).into(),
    }
}

/// How a manifest ties a plugin to an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Archive, Serialize, rkyv::Deserialize)]
pub enum Declared {
    /// In `activation`.
    Listed,
    /// The event is the first use of a contribution.
    Contributed,
    Background,
}

/// What planning and listing need of a valid manifest.
#[derive(Archive, Serialize)]
pub struct Summary {
    pub version: String,
    pub min_app_version: String,
    pub tier: Tier,
    pub has_code: bool,
    pub events: Vec<(String, Declared)>,
    /// Plugin ids and their ranges.
    pub dependencies: Vec<(String, String)>,
    /// The keys of `contributes`.
    pub contributes: Vec<String>,
    /// Provider ids, once for each capability that they provide.
    pub providers: Vec<(String, String)>,
    /// Capability ids.
    pub defines: Vec<String>,
}

/// Calls `visit` with each string in `value` and the pointer to it.
pub fn each_string<'a>(value: &'a Value, pointer: &mut String, visit: &mut impl FnMut(&str, &'a str)) {
    let length = pointer.len();
    let mut descend = |key: &str, inner| {
        push_segment(pointer, key);
        each_string(inner, pointer, visit);
        pointer.truncate(length);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| descend(&at.to_string(), item)),
        Value::Object(members) => members.iter().for_each(|(key, member)| descend(key, member)),
        Value::String(text) => visit(pointer, text),
        _ => {}
    }
}
