//! The rules by which Channek rejects a manifest, under its own codes where it has them.

use std::path::{Component, Path};

use foldhash::HashSet;
use nodejs_semver::{Range, Version};
use plugplan_codes::{Code, Fault};
use plugplan_text::json::{Lenient, push_segment};
use serde_json::Value;

use super::manifest::{COMMANDS, Contribution, DEFINITIONS, PROVIDERS, REQUIREMENTS, SETTINGS, each_string};
use super::template::placeholders;
use super::{Manifest, Tier};

const PERMISSIONS: [&str; 8] = [
    "workspace:read",
    "workspace:write",
    "project:read",
    "project:edit",
    "clipboard:read",
    "clipboard:write",
    "shell:openExternal",
    "ai:control",
];
const MAX_DECLARATIONS: usize = 500;
const MAX_BACKGROUND_TASKS: usize = 4;
const MIN_INTERVAL_SECONDS: f64 = 60.0;

/// Every fault for which the host would not load the plugin in the folder named `folder`.
pub fn rejections(manifest: &Manifest, folder: &str, is_builtin: bool) -> Vec<Fault> {
    if !manifest.0.is_object() {
        return vec![Fault::new(Code::RequiredField, "", "the manifest is not an object")];
    }
    if let Some(key) = overlong_list(manifest) {
        let message = format!("plugplan reads at most {MAX_DECLARATIONS} declarations under `{key}`");
        return vec![Fault::new(Code::ManifestLimit, member("/contributes", key), message)];
    }
    let mut rules = Rules { manifest, root: &manifest.0, faults: Vec::new() };
    rules.basics();
    rules.identity(folder, is_builtin);
    rules.tier();
    rules.permissions();
    rules.background();
    rules.contributions();
    rules.commands();
    rules.dependencies();
    rules.extension_points();
    rules.channel_config();
    rules.providers();
    rules.requirements();
    rules.faults
}

/// These lists refer to each other, so their lengths multiply.
fn overlong_list(manifest: &Manifest) -> Option<&'static str> {
    let lists = [(DEFINITIONS, ""), (SETTINGS, ""), (PROVIDERS, "capabilities"), (REQUIREMENTS, "providers")];
    let size =
        |key, inner| -> usize { manifest.contributions(key).map(|item| item.value[inner].items().len().max(1)).sum() };
    lists.into_iter().find(|(key, inner)| size(*key, *inner) > MAX_DECLARATIONS).map(|(key, _)| key)
}

/// A version as semver.org spells it. The parser alone also takes `v1.2.3` and `01.2.3`.
pub fn version(text: &str) -> Option<Version> {
    let mut numbers = text.split(['-', '+']).next()?.split('.');
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && (part == "0" || part >= "1");
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-+".contains(&byte));
    let is_strict =
        is_plain && !text.ends_with(['.', '-', '+']) && numbers.clone().count() == 3 && numbers.all(is_number);
    is_strict.then(|| Version::parse(text).ok())?
}

/// Whether the path is relative and never climbs.
pub fn stays_below(path: &str) -> bool {
    !path.is_empty()
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Whether a variable or header of this name is likely to hold a secret.
pub fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTHORIZATION"].iter().any(|ending| name.ends_with(ending))
}

pub fn is_slug(word: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    word.bytes().next().is_some_and(is_plain) && word.bytes().all(|byte| is_plain(byte) || byte == b'-')
}

pub fn is_dotted(id: &str) -> bool {
    id.contains('.') && id.split('.').all(is_slug)
}

/// The value of an option of a `select`, which is written bare or with a label.
pub fn option_value(option: &Value) -> &Value {
    option.get("value").unwrap_or(option)
}

struct Rules<'a> {
    manifest: &'a Manifest,
    root: &'a Value,
    faults: Vec<Fault>,
}

impl<'a> Rules<'a> {
    fn reject(&mut self, code: Code, pointer: impl Into<String>, message: impl Into<String>) {
        self.faults.push(Fault::new(code, pointer, message));
    }

    /// The items of a top-level field that must be a list.
    fn list(&mut self, code: Code, field: &str) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        if self.root.get(field).is_some_and(|value| !value.is_array()) {
            self.reject(code, format!("/{field}"), format!("`{field}` must be a list"));
        }
        self.root[field].items().iter().enumerate()
    }

    fn must_be_own(&mut self, code: Code, name: &str, pointer: impl FnOnce() -> String) {
        let id = self.manifest.id();
        if !name.strip_prefix(id).is_some_and(|rest| rest.starts_with('.')) {
            self.reject(code, pointer(), format!("`{name}` must begin with `{id}.`"));
        }
    }

    fn basics(&mut self) {
        if self.root["manifestVersion"].as_f64() != Some(1.0) {
            self.reject(Code::RequiredField, "/manifestVersion", "`manifestVersion` must be the number 1");
        }
        for field in ["id", "name", "description", "version", "minAppVersion", "trust"] {
            if self.root[field].text().is_none() {
                self.reject(
                    Code::RequiredField,
                    format!("/{field}"),
                    format!("`{field}` must be a string that is not empty"),
                );
            }
        }
        for field in ["version", "minAppVersion"] {
            if self.root[field].as_str().is_some_and(|text| !text.is_empty() && version(text).is_none()) {
                self.reject(
                    Code::VersionForm,
                    format!("/{field}"),
                    format!("`{field}` must be a whole version, such as 1.2.0"),
                );
            }
        }
        if self.root["icon"].as_str().is_some_and(|icon| icon.contains(':') || !stays_below(icon)) {
            self.reject(Code::BadIcon, "/icon", "`icon` must be a path inside the plugin");
        }
    }

    fn identity(&mut self, folder: &str, is_builtin: bool) {
        let id = self.manifest.id();
        if id.is_empty() {
        } else if !is_dotted(id) {
            self.reject(
                Code::IdForm,
                "/id",
                "`id` must be lower-case words with dots between them, such as `acme.draw`",
            );
        } else if id != folder {
            self.reject(
                Code::IdForm,
                "/id",
                format!("the folder is named `{folder}`, and must be named `{id}`, as the id is"),
            );
        } else if id.starts_with("channek.") && !is_builtin {
            self.reject(Code::IdForm, "/id", "only built-in plugins may have an id that begins with `channek.`");
        }
    }

    fn tier(&mut self) {
        let root = self.root;
        match self.manifest.tier() {
            None if root["trust"].text().is_none() => {}
            None => self.reject(Code::BadTrust, "/trust", "`trust` must be `declarative`, `sandboxed` or `privileged`"),
            Some(Tier::Declarative) => {
                for field in
                    ["apiVersion", "entries", "permissions"].into_iter().filter(|field| root.get(field).is_some())
                {
                    self.reject(
                        Code::DeclarativeWithCode,
                        format!("/{field}"),
                        format!("a declarative plugin may not have `{field}`"),
                    );
                }
            }
            Some(tier) => {
                if root["apiVersion"] != "1" {
                    self.reject(
                        Code::TierIncomplete,
                        "/apiVersion",
                        format!("a {} plugin needs `\"apiVersion\": \"1\"`", tier.label()),
                    );
                }
                if tier == Tier::Sandboxed && root["entries"].get("sandbox").is_none() {
                    self.reject(Code::TierIncomplete, "/entries", "a sandboxed plugin needs `entries.sandbox`");
                }
            }
        }
        for (name, extension) in [("sandbox", ".html"), ("main", ".cjs")] {
            let is_valid =
                |entry: &Value| entry.as_str().is_some_and(|path| stays_below(path) && path.ends_with(extension));
            if root["entries"].get(name).is_some_and(|entry| !is_valid(entry)) {
                let message = format!("`entries.{name}` must be the relative path of a {extension} file in the plugin");
                self.reject(Code::BadEntry, format!("/entries/{name}"), message);
            }
        }
    }

    fn permissions(&mut self) {
        for (at, permission) in self.list(Code::PermissionUnknown, "permissions") {
            let list = match permission["permission"].as_str() {
                Some("net:fetch") => "hosts",
                Some("capability:invoke") => "capabilities",
                _ if permission.as_str().is_some_and(|name| PERMISSIONS.contains(&name)) => continue,
                _ => {
                    let help = format!(
                        "the permissions are {}, and objects for net:fetch and capability:invoke",
                        PERMISSIONS.join(", ")
                    );
                    self.faults.push(
                        Fault::new(Code::PermissionUnknown, format!("/permissions/{at}"), "no such permission")
                            .with_help(help),
                    );
                    continue;
                }
            };
            let is_exact = |name: &Value| name.text().is_some_and(|name| !name.contains('*'));
            if !permission[list].as_array().is_some_and(|names| names.iter().all(is_exact)) {
                self.reject(
                    Code::PermissionUnknown,
                    format!("/permissions/{at}/{list}"),
                    format!("`{list}` must be a list of names with no wildcard"),
                );
            }
        }
    }

    fn background(&mut self) {
        for (at, task) in self.list(Code::BadBackground, "background") {
            let problem = if self.manifest.tier() != Some(Tier::Privileged) {
                "only a privileged plugin may have background tasks"
            } else if at >= MAX_BACKGROUND_TASKS {
                "a plugin may have four background tasks"
            } else if task["id"].text().is_none() {
                "a background task needs an `id`"
            } else if !task["intervalSeconds"].as_f64().is_some_and(|seconds| seconds >= MIN_INTERVAL_SECONDS) {
                "`intervalSeconds` must be 60 or more"
            } else {
                continue;
            };
            self.reject(Code::BadBackground, format!("/background/{at}"), problem);
        }
    }

    fn contributions(&mut self) {
        let root = self.root;
        if root.get("contributes").is_some_and(|contributes| !contributes.is_object()) {
            self.reject(Code::ContributionNotList, "/contributes", "`contributes` must be an object");
        }
        for (key, _) in root["contributes"].members().filter(|(_, items)| !items.is_array()) {
            self.reject(Code::ContributionNotList, member("/contributes", key), format!("`{key}` must be a list"));
        }
    }

    fn commands(&mut self) {
        let manifest = self.manifest;
        for command in manifest.contributions(COMMANDS) {
            self.must_be_own(Code::CommandNotOwn, command.id(), || command.pointer("/id"));
        }
        for user in
            ["ui.keybinding", "ui.menu", "ui.viewerAction"].into_iter().flat_map(|key| manifest.contributions(key))
        {
            for field in ["command", "commandId"] {
                if let Some(command) = user.value[field].as_str() {
                    self.must_be_own(Code::CommandNotOwn, command, || user.pointer(&format!("/{field}")));
                }
            }
        }
        for (at, event) in self.root["activation"].items().iter().enumerate() {
            if let Some(command) = event.text().and_then(|event| event.strip_prefix("onCommand:")) {
                self.must_be_own(Code::CommandNotOwn, command, || format!("/activation/{at}"));
            }
        }
    }

    fn dependencies(&mut self) {
        let root = self.root;
        for field in ["dependencies", "optionalDependencies"] {
            if root.get(field).is_some_and(|needed| !needed.is_object()) {
                self.reject(
                    Code::DependencyInvalid,
                    format!("/{field}"),
                    format!("`{field}` must be an object from plugin ids to ranges"),
                );
            }
            for (id, range) in root[field].members() {
                let problem = match range.as_str().map(Range::parse) {
                    _ if id == self.manifest.id() => "a plugin may not depend on itself".to_owned(),
                    Some(Ok(_)) => continue,
                    _ => format!("`{id}` needs a version range, such as ^1.0.0"),
                };
                self.reject(Code::DependencyInvalid, member(&format!("/{field}"), id), problem);
            }
        }
    }

    fn extension_points(&mut self) {
        for (at, point) in self.list(Code::ExtensionPointInvalid, "extensionPoints") {
            let pointer = |field| format!("/extensionPoints/{at}/{field}");
            self.must_be_own(Code::ExtensionPointInvalid, point["id"].as_str().unwrap_or_default(), || pointer("id"));
            if !matches!(point["mode"].as_str(), Some("collect" | "single")) {
                self.reject(Code::ExtensionPointInvalid, pointer("mode"), "`mode` must be `collect` or `single`");
            }
            let is_field = |field: &Value| field["key"].text().is_some() && field["type"].text().is_some();
            if point
                .get("declSchema")
                .is_some_and(|schema| !schema.as_array().is_some_and(|all| all.iter().all(is_field)))
            {
                self.reject(
                    Code::ExtensionPointInvalid,
                    pointer("declSchema"),
                    "`declSchema` must be a list of `{key, type, required}`",
                );
            }
        }
    }

    fn channel_config(&mut self) {
        let mut ids = HashSet::default();
        for (at, section) in self.list(Code::ChannelConfigInvalid, "channelConfig") {
            let id = section["id"].as_str().unwrap_or_default();
            if !id.starts_with(|c: char| c.is_ascii_alphabetic()) || !ids.insert(id) {
                self.reject(
                    Code::ChannelConfigInvalid,
                    format!("/channelConfig/{at}/id"),
                    "a section's id must be unique and start with a letter",
                );
            }
            if section.get("group").is_some_and(|group| !matches!(group.as_str(), Some("style" | "rules" | "advanced")))
            {
                self.reject(
                    Code::ChannelConfigInvalid,
                    format!("/channelConfig/{at}/group"),
                    "`group` must be `style`, `rules` or `advanced`",
                );
            }
            for (number, field) in section["fields"].items().iter().enumerate() {
                if let Some(problem) = config_field_problem(field) {
                    self.reject(Code::ChannelConfigInvalid, format!("/channelConfig/{at}/fields/{number}"), problem);
                }
            }
        }
    }

    fn providers(&mut self) {
        for provider in self.manifest.contributions(PROVIDERS) {
            self.declared_inputs(provider);
            for table in ["env", "headers"] {
                for (name, value) in provider.value["invoke"][table].members() {
                    if value.as_str().is_some_and(|value| value.contains("{{")) && looks_secret(name) {
                        let pointer = member(&provider.pointer(&format!("/invoke/{table}")), name);
                        let fault = Fault::new(
                            Code::SecretFromPlaceholder,
                            pointer,
                            format!("`{name}` looks secret, and may not hold a placeholder"),
                        );
                        self.faults.push(fault.with_help("declare it under `credentials`"));
                    }
                }
            }
            for (at, credential) in provider.value["credentials"].items().iter().enumerate() {
                for (form, kind) in [("env", "command"), ("header", "http")] {
                    if credential["as"].get(form).is_some() && provider.invoke_kind() != kind {
                        let message = format!("only a `{kind}` provider can take a credential as `{form}`");
                        self.reject(Code::CredentialAs, provider.pointer(&format!("/credentials/{at}/as")), message);
                    }
                }
            }
        }
    }

    /// A provider of several capabilities may use the inputs of any, so all of them must be defined here.
    fn declared_inputs(&mut self, provider: Contribution<'a>) {
        let definition = |id| self.manifest.contributions(DEFINITIONS).find(|definition| definition.id() == id);
        let definitions: Option<Vec<_>> = provider.capabilities().map(definition).collect();
        let Some(definitions) = definitions.filter(|definitions| !definitions.is_empty()) else { return };
        let inputs = definitions.iter().flat_map(|definition| definition.value["inputs"].items());
        let declared: HashSet<_> = inputs.filter_map(|input| input["key"].as_str()).collect();
        each_string(&provider.value["invoke"], &mut provider.pointer("/invoke"), &mut |pointer, template| {
            for key in placeholders(template).filter_map(|used| used.input()).filter(|key| !declared.contains(key)) {
                self.reject(Code::InputUndeclared, pointer, format!("the capability declares no input `{key}`"));
            }
        });
    }

    fn requirements(&mut self) {
        let manifest = self.manifest;
        let has = |key, id: &Value| manifest.contributions(key).any(|declared| id == declared.id());
        let mut ids = HashSet::default();
        for requirement in manifest.contributions(REQUIREMENTS) {
            let (id, remedy) = (requirement.id(), &requirement.value["remedy"]);
            if !(is_slug(id) || id == NODE_DEPENDENCIES) || !ids.insert(id) {
                let message = "a requirement's id must be unique, and have only lower-case letters, digits and dashes";
                self.reject(Code::RequirementInvalid, requirement.pointer("/id"), message);
            }
            for (at, provider) in requirement.value["providers"].items().iter().enumerate() {
                if !has(PROVIDERS, provider) {
                    let pointer = requirement.pointer(&format!("/providers/{at}"));
                    self.reject(Code::RequirementInvalid, pointer, format!("this manifest has no provider {provider}"));
                }
            }
            if remedy["kind"] == "action" && !has(COMMANDS, &remedy["commandId"]) {
                let message = format!("this manifest has no command {}", remedy["commandId"]);
                self.reject(Code::RequirementInvalid, requirement.pointer("/remedy/commandId"), message);
            }
            if remedy["kind"] == "setting" && !manifest.settings().any(|setting| remedy["key"] == setting.key()) {
                self.reject(
                    Code::RequirementInvalid,
                    requirement.pointer("/remedy/key"),
                    format!("this manifest has no setting {}", remedy["key"]),
                );
            }
        }
    }
}

/// The requirement that the host adds for a plugin with npm dependencies.
pub const NODE_DEPENDENCIES: &str = "channek.node-deps";

/// The pointer to `key` in the object at `pointer`.
pub fn member(pointer: &str, key: &str) -> String {
    let mut pointer = pointer.to_owned();
    push_segment(&mut pointer, key);
    pointer
}

fn config_field_problem(field: &Value) -> Option<&'static str> {
    let options: Vec<_> = field["options"].items().iter().map(option_value).collect();
    let (value, min, max) = (&field["value"], field["min"].as_f64(), field["max"].as_f64());
    let fits = match field["type"].as_str() {
        Some("text" | "color" | "fileRef" | "directory") => value.is_string(),
        Some("number") => value.is_number(),
        Some("boolean") => value.is_boolean(),
        Some("list") => value.is_array(),
        Some("select") if options.is_empty() || HashSet::from_iter(&options).len() < options.len() => {
            return Some("a `select` needs options, each different");
        }
        Some("select") => options.contains(&value),
        _ => return Some("`type` must be text, number, boolean, select, color, fileRef, directory or list"),
    };
    let problems = [
        (field.get("valueFrom").is_some(), "a field may not have `valueFrom`"),
        (min.zip(max).is_some_and(|(min, max)| min > max), "`min` is above `max`"),
        (!value.is_null() && !fits, "`value` does not fit the field's type"),
    ];
    problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
}
