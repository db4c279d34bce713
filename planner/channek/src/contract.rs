//! What a provider's declaration must be like before plugplan will make a call from it, whatever values fill it.

use plugplan_channek_reader::manifest::Contribution;
use plugplan_channek_reader::template::{Placeholder, pieces};
use plugplan_channek_reader::validate::{member, stays_below};
use plugplan_channek_reader::{Manifest, Tier};
use plugplan_codes::{Code, Fault};
use plugplan_text::json::Lenient;
use serde_json::Value;

use super::params::Params;

/// The three ways to name a program.
#[derive(Clone, Copy)]
pub(super) enum Program<'a> {
    PluginFile(&'a str),
    Setting { key: &'a str, suffix: Option<&'a str>, fallback: Option<&'a str> },
    Lookup(&'a str),
}

impl<'a> Program<'a> {
    pub fn read(value: &'a Value) -> Result<Self, &'static str> {
        let is_bare = |name: &str| !name.contains(['/', '\\']);
        let fallback = value["fallback"].text();
        match (value["pluginFile"].text(), value["setting"].text(), value["lookup"].text()) {
            (Some(path), None, None) if stays_below(path) => Ok(Self::PluginFile(path)),
            (Some(_), None, None) => Err("`pluginFile` must be a relative path with no `..` in it"),
            (None, Some(key), None) if fallback.is_none_or(is_bare) => {
                Ok(Self::Setting { key, suffix: value["suffix"].text(), fallback })
            }
            (None, None, Some(name)) if is_bare(name) => Ok(Self::Lookup(name)),
            (None, Some(_), None) | (None, None, Some(_)) => {
                Err("a program that is looked up on PATH must be a bare name")
            }
            _ => Err("`program` must be an object with one of `pluginFile`, `setting` and `lookup`"),
        }
    }
}

struct Contract<'a> {
    params: &'a Params<'a>,
    faults: Vec<Fault>,
}

/// The faults for which the provider is refused.
pub(super) fn provider_breaches(manifest: &Manifest, provider: Contribution<'_>, params: &Params<'_>) -> Vec<Fault> {
    let (invoke, at) = (&provider.value["invoke"], provider.pointer("/invoke"));
    let mut contract = Contract { params, faults: Vec::new() };
    if provider.id().is_empty() || provider.capabilities().next().is_none() {
        contract.malformed(provider.pointer(""), "a provider needs an `id`, and a list of `capabilities`");
    }
    match provider.invoke_kind() {
        "command" => {
            contract.command(manifest, invoke, &at);
            contract.result(&invoke["result"], &at);
        }
        "http" => {
            contract.http(invoke, &at);
            contract.result(&invoke["result"], &at);
        }
        "module" | "host" => {}
        _ => contract.malformed(format!("{at}/kind"), "`invoke.kind` must be `command`, `http`, `module` or `host`"),
    }
    for (number, credential) in provider.value["credentials"].items().iter().enumerate() {
        contract.credential(credential, provider.pointer(&format!("/credentials/{number}")));
    }
    contract.faults
}

/// The faults for which a command probe is never run.
pub(super) fn probe_breaches(manifest: &Manifest, requirement: Contribution<'_>, params: &Params<'_>) -> Vec<Fault> {
    let mut contract = Contract { params, faults: Vec::new() };
    contract.command(manifest, &requirement.value["probe"], &requirement.pointer("/probe"));
    contract.faults
}

fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number() || value.is_boolean()
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}

impl Contract<'_> {
    fn malformed(&mut self, pointer: String, message: &str) {
        self.faults.push(Fault::new(Code::ProviderContract, pointer, message));
    }

    fn channel_level(&mut self, key: &str, place: &str, pointer: String) {
        let message = format!("a card could choose {place} through the setting `{key}`");
        self.faults.push(
            Fault::new(Code::CardChoosesProgram, pointer, message).with_help("give the setting `\"scope\": \"user\"`"),
        );
    }

    /// `place` is for the machine's user alone to decide.
    fn machine_only(&mut self, template: &Value, place: &str, pointer: String) {
        for (written, placeholder) in pieces(template.as_str().unwrap_or_default()) {
            match placeholder {
                Some(Placeholder::Param(key)) if self.params.is_channel_level(key) => {
                    self.channel_level(key, place, pointer.clone())
                }
                Some(used) if used.input().is_some() => self.chosen_by_input(written, place, pointer.clone()),
                _ => {}
            }
        }
    }

    fn chosen_by_input(&mut self, written: &str, place: &str, pointer: String) {
        self.faults.push(Fault::new(
            Code::InputMisplaced,
            pointer,
            format!("an input could choose {place} through {written}"),
        ));
    }

    fn table(&mut self, invoke: &Value, field: &str, at: &str) {
        let is_valid = |table: &Value| {
            table.is_object() && table.members().all(|(name, value)| is_variable_name(name) && is_scalar(value))
        };
        if invoke.get(field).is_some_and(|table| !is_valid(table)) {
            self.malformed(format!("{at}/{field}"), &format!("`{field}` must be an object from names to strings"));
        }
    }

    fn command(&mut self, manifest: &Manifest, invoke: &Value, at: &str) {
        if manifest.tier() != Some(Tier::Privileged) {
            self.malformed(format!("{at}/kind"), "only a privileged plugin may run a command");
        }
        match Program::read(&invoke["program"]) {
            Ok(Program::Setting { key, .. }) if self.params.is_channel_level(key) => {
                self.channel_level(key, "the program", format!("{at}/program"));
            }
            Ok(_) => {}
            Err(problem) => self.malformed(format!("{at}/program"), problem),
        }
        if invoke.get("args").is_some_and(|args| !args.as_array().is_some_and(|args| args.iter().all(is_scalar))) {
            self.malformed(format!("{at}/args"), "`args` must be a list of strings, one for each argument");
        }
        self.table(invoke, "env", at);
        for (name, value) in invoke["env"].members() {
            self.machine_only(value, &format!("the variable {name}"), member(&format!("{at}/env"), name));
        }
        self.machine_only(&invoke["cwd"], "the working folder", format!("{at}/cwd"));
    }

    fn http(&mut self, invoke: &Value, at: &str) {
        if !matches!(invoke["method"].as_str(), Some("GET" | "POST" | "PUT")) {
            self.malformed(format!("{at}/method"), "`method` must be `GET`, `POST` or `PUT`");
        }
        if invoke["url"].text().is_none() {
            self.malformed(format!("{at}/url"), "an `http` provider needs a `url`");
        }
        if !invoke["body"].is_null() && !matches!(invoke["body"]["kind"].as_str(), Some("json" | "form" | "binary")) {
            self.malformed(format!("{at}/body/kind"), "`body.kind` must be `json`, `form` or `binary`");
        }
        if !invoke["body"].is_null() && invoke["method"] == "GET" {
            self.malformed(format!("{at}/body"), "a `GET` request has no body");
        }
        self.table(invoke, "headers", at);
        for (name, value) in invoke["headers"].members().filter(|(name, _)| name.eq_ignore_ascii_case("host")) {
            self.machine_only(value, "the Host header", member(&format!("{at}/headers"), name));
        }
    }

    fn result(&mut self, result: &Value, at: &str) {
        let problem = match result["kind"].as_str() {
            Some("binary") if result["saveAs"].text().is_none() => "a `binary` result needs `saveAs`",
            Some("files-in-outdir") if result["glob"].text().is_none() => "a `files-in-outdir` result needs `glob`",
            Some("stdout-json" | "binary" | "files-in-outdir") => return,
            _ => "`result.kind` must be `stdout-json`, `binary` or `files-in-outdir`",
        };
        self.malformed(format!("{at}/result"), problem);
    }

    fn credential(&mut self, credential: &Value, at: String) {
        let source = credential_source(credential);
        let Some(template) = source_field(source).and_then(|field| source[field].text()) else {
            return self.malformed(
                at,
                "a credential is an `env` with a `name`, a `file` with a `path`, or an `app-secret` with a `secretId`",
            );
        };
        if credential["as"].get("env").is_some_and(|name| !name.as_str().is_some_and(is_variable_name)) {
            self.malformed(format!("{at}/as"), "`as.env` must be the name of a variable");
        }
        for (written, _) in
            pieces(template).filter(|(_, placeholder)| placeholder.and_then(Placeholder::input).is_some())
        {
            self.chosen_by_input(written, "the credential", at.clone());
        }
    }
}

/// The docs leave open whether a credential's source stands in an object of its own.
pub(super) fn credential_source(credential: &Value) -> &Value {
    credential.get("source").unwrap_or(credential)
}

/// The field that says where a credential of this kind is.
pub(super) fn source_field(source: &Value) -> Option<&'static str> {
    match source["kind"].as_str()? {
        "env" => Some("name"),
        "file" => Some("path"),
        "app-secret" => Some("secretId"),
        _ => None,
    }
}
