//! The faults around plugins for which the gateway refuses to start at all.

use std::path::PathBuf;

use plugplan_registry::index::parallel;
use plugplan_registry::json::{self, Lenient, Located, Shape, Syntax, push_segment};
use plugplan_registry::openclaw::config::{Locator, dotted};
use plugplan_registry::openclaw::manifest::MAX_MANIFEST_BYTES;
use plugplan_registry::openclaw::release::{CHANNELS, OFFICIAL, RETIRED_PLUGIN_IDS};
use plugplan_registry::openclaw::{Field, Plugin};
use plugplan_registry::text;
use serde_json::Value;

use super::Installation;
use super::channels::schema_owner;
use super::evaluation::Evaluation;
use super::schema::{self, Violation};
use crate::Diagnostic;
use crate::suggest::near_matches;

/// What a key of the `plugins` block must hold.
enum Form {
    Flag,
    Text,
    Texts,
    Milliseconds,
    AnyObject,
    MapOf(&'static Form),
    Object(&'static [(&'static str, Form)]),
}

const ENTRY_FORM: Form = Form::Object(&[
    ("enabled", Form::Flag),
    ("config", Form::AnyObject),
    (
        "hooks",
        Form::Object(&[
            ("allowPromptInjection", Form::Flag),
            ("allowConversationAccess", Form::Flag),
            ("timeoutMs", Form::Milliseconds),
            ("timeouts", Form::MapOf(&Form::Milliseconds)),
        ]),
    ),
    ("subagent", Form::Object(&[("allowModelOverride", Form::Flag), ("allowedModels", Form::Texts)])),
    (
        "llm",
        Form::Object(&[
            ("allowModelOverride", Form::Flag),
            ("allowedModels", Form::Texts),
            ("allowedCompletionModels", Form::Texts),
            ("allowAuthProfileOverride", Form::Flag),
            ("allowAgentIdOverride", Form::Flag),
        ]),
    ),
]);

const BLOCK_FORM: Form = Form::Object(&[
    ("enabled", Form::Flag),
    ("allow", Form::Texts),
    ("deny", Form::Texts),
    ("load", Form::Object(&[("paths", Form::Texts)])),
    ("slots", Form::Object(&[("memory", Form::Text), ("contextEngine", Form::Text)])),
    ("entries", Form::MapOf(&ENTRY_FORM)),
]);

/// Some settings, and the schema in a manifest that they must fit.
struct Check<'a> {
    plugin: Plugin<'a>,
    settings: &'a Value,
    /// `None` for the plugin's own `config`.
    channel: Option<&'a str>,
}

impl Check<'_> {
    /// The JSON Pointers of the settings in the config, and of the schema in the manifest.
    fn pointers(&self) -> (String, String) {
        let joined = |keys: &[&str]| {
            keys.iter().fold(String::new(), |mut pointer, key| {
                push_segment(&mut pointer, key);
                pointer
            })
        };
        match self.channel {
            Some(channel) => (joined(&["channels", channel]), joined(&["channelConfigs", channel, "schema"])),
            None => (joined(&["plugins", "entries", self.plugin.id(), "config"]), joined(&["configSchema"])),
        }
    }
}

struct Boot<'a> {
    installation: &'a Installation,
    evaluation: Evaluation<'a>,
    locator: Locator<'a>,
    faults: Vec<Diagnostic>,
}

impl Installation {
    /// The faults for which the gateway would refuse to start because of plugins. Empty if it boots.
    pub fn boot_faults(&self) -> Vec<Diagnostic> {
        self.boot_faults_beyond(None)
    }

    /// As [`Self::boot_faults`], less the checks against a schema that `before` makes too. Those read manifests.
    pub(super) fn boot_faults_beyond(&self, before: Option<&Self>) -> Vec<Diagnostic> {
        let mut boot = Boot {
            installation: self,
            evaluation: self.evaluate(),
            locator: Locator::new(&self.config),
            faults: Vec::new(),
        };
        if let Some(block) = self.config.value.get("plugins") {
            boot.check_form(block, &BLOCK_FORM);
        }
        // With a load path missing, OpenClaw keeps whatever it cannot check.
        if !self.catalog.extras().missed_a_path {
            boot.check_memory_slot();
            boot.check_channel_ids();
            boot.check_web_search();
            let before = before.map(Self::evaluate);
            let done: foldhash::HashSet<_> = before
                .iter()
                .flat_map(checks)
                .map(|check| (check.plugin.id(), check.channel, check.settings))
                .collect();
            let mut due = checks(&boot.evaluation);
            due.retain(|check| !done.contains(&(check.plugin.id(), check.channel, check.settings)));
            boot.check_schemas(&due);
        }
        boot.faults
    }
}

fn checks<'a>(evaluation: &Evaluation<'a>) -> Vec<Check<'a>> {
    let mut settings = vec![&Value::Null; evaluation.catalog.len()];
    for entry in evaluation.policy.entries.iter().filter(|entry| entry.config.is_object()) {
        entry.meaning.usual.into_iter().for_each(|plugin| settings[plugin as usize] = entry.config);
    }
    // OpenClaw looks a plugin's entry up under its id as declared, so it misses that of an id with a capital.
    let own = |plugin: Plugin<'a>| Check {
        plugin,
        settings: if plugin.id_is_folded() { settings[plugin.number as usize] } else { &Value::Null },
        channel: None,
    };
    let of_plugins = evaluation.catalog.in_startup_order().map(own);
    let of_plugins = of_plugins.filter(|check| {
        check.plugin.folder().bundle.is_none() && schema::is_validated(evaluation, check.plugin, check.settings)
    });
    let of_channels = evaluation.channels.blocks.iter().filter(|block| block.value.is_object()).filter_map(|block| {
        let plugin = schema_owner(block.key, block.written, &evaluation.policy, evaluation.catalog)?;
        Some(Check { plugin, settings: block.value, channel: Some(block.key) })
    });
    of_plugins.chain(of_channels).collect()
}

/// What one [`Check`] finds.
enum Finding {
    BadSchema(Box<Diagnostic>),
    BadSettings(Vec<Violation>),
}

impl<'a> Boot<'a> {
    fn fault(&mut self, code: &str, pointer: &str, problem: &str) -> &mut Diagnostic {
        let place = self.locator.place(pointer);
        let message = format!("the gateway will not start: {}: {problem}", dotted(pointer));
        self.faults.push_mut(Diagnostic::error(code, place.path, message).at(place.position))
    }

    fn fault_at(&mut self, code: &str, value: &Value, problem: &str) -> &mut Diagnostic {
        self.fault(code, &self.locator.pointer_of(value), problem)
    }

    fn check_form(&mut self, value: &Value, form: &Form) {
        let (holds, expected) = match form {
            Form::Flag => (value.is_boolean(), "true or false"),
            Form::Text => (value.is_string(), "a string"),
            Form::Texts => {
                (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "a list of strings")
            }
            Form::Milliseconds => {
                (value.as_u64().is_some_and(|time| (1..=600_000).contains(&time)), "a whole number from 1 to 600000")
            }
            Form::AnyObject | Form::MapOf(_) | Form::Object(_) => (value.is_object(), "an object"),
        };
        if !holds {
            self.fault_at("config-type", value, &format!("this must be {expected}"));
        }
        for (key, member) in value.members() {
            match form {
                Form::MapOf(form) => self.check_form(member, form),
                Form::Object(known) => match known.iter().find(|(name, _)| *name == key) {
                    Some((_, form)) => self.check_form(member, form),
                    None => {
                        let likely = near_matches(key, known.iter().map(|(name, _)| *name));
                        self.fault_at("config-unknown-key", member, "OpenClaw knows no such key").help =
                            likely.first().map(|likely| format!("did you mean `{likely}`?"));
                    }
                },
                _ => {}
            }
        }
    }

    fn check_memory_slot(&mut self) {
        let Evaluation { catalog, policy, .. } = &self.evaluation;
        let written = &policy.block["slots"]["memory"];
        let is_excused = |id: &str| id == "memory-lancedb" || RETIRED_PLUGIN_IDS.contains(&&*text::fold(id));
        if policy.memory_slot.is_some_and(|id| written.is_string() && catalog.with_id(id).is_none() && !is_excused(id))
        {
            self.fault_at("slot-unknown", written, "no admitted plugin has this id").help =
                Some("install the plugin, or remove the key".into());
        }
    }

    /// OpenClaw lets a missing plugin pass where the config or an install record shows that it was once there.
    fn was_installed(&self, id: &str) -> bool {
        let Evaluation { catalog, policy, .. } = &self.evaluation;
        let recorded = catalog.extras().installed_ids.iter().map(|id| id.as_str());
        let mut traces =
            policy.block["allow"].texts().chain(policy.entries.iter().map(|entry| entry.key)).chain(recorded);
        traces.any(|trace| text::fold(trace) == text::fold(id))
    }

    fn is_stale(&self, id: &str) -> bool {
        self.evaluation.catalog.with_id(&text::fold(id)).is_none() && self.was_installed(id)
    }

    fn is_declared(&self, field: Field, id: &str) -> bool {
        self.evaluation
            .catalog
            .declaring(field, &text::fold(id))
            .any(|plugin| plugin.values(field).any(|known| known == id))
    }

    fn check_channel_ids(&mut self) {
        let blocks = self.evaluation.channels.blocks.iter().filter(|block| block.value.is_object());
        let is_known = |id: &str| {
            CHANNELS.iter().any(|channel| channel.built_in && channel.id == id) || self.is_declared(Field::Channels, id)
        };
        let unknown: Vec<_> = blocks
            .filter(|block| !is_known(text::trim(block.key)) && !self.is_stale(block.key))
            .map(|block| block.value)
            .collect();
        for block in unknown {
            self.fault_at("channel-unknown", block, "no plugin declares this channel").help =
                Some("install its plugin, or remove the block".into());
        }
    }

    fn check_web_search(&mut self) {
        let written = &self.evaluation.config["tools"]["web"]["search"]["provider"];
        let Some(id) = written.as_str().map(text::trim).filter(|id| !self.is_declared(Field::WebSearchProviders, id))
        else {
            return;
        };
        let contract = format!("webSearchProviders:{id}");
        let official = OFFICIAL.iter().find(|official| official.contracts.split(' ').any(|known| known == contract));
        if !official
            .map_or_else(|| self.is_stale(id), |official| self.was_installed(official.id) || self.was_installed(id))
        {
            self.fault_at("web-search-unknown", written, "no plugin declares this web search provider").help =
                official.map(|official| format!("install {}", official.package));
        }
    }

    fn check_schemas(&mut self, checks: &[Check<'_>]) {
        let installation = self.installation;
        for (check, finding) in
            checks.iter().zip(parallel::map(checks.len(), 16, |at| installation.run_check(&checks[at])))
        {
            match finding {
                Some(Finding::BadSchema(fault)) => self.faults.push(*fault),
                Some(Finding::BadSettings(violations)) => {
                    for Violation { pointer, message } in violations {
                        self.fault("config-invalid", &(check.pointers().0 + &pointer), &message).plugin_id =
                            Some(check.plugin.id().to_owned());
                    }
                }
                None => {}
            }
        }
    }
}

/// The core widens an installed channel's schema: it owns `heartbeatVisibility`, and a secret may be a reference.
fn channel_violations(schema: &Value, settings: &Value) -> Vec<Violation> {
    let strip =
        |block: &mut Value| _ = block.as_object_mut().map(|members| members.shift_remove("heartbeatVisibility"));
    let mut settings = settings.clone();
    strip(&mut settings);
    settings
        .get_mut("accounts")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten()
        .for_each(|(_, account)| strip(account));
    let is_reference = |pointer: &str| {
        settings.pointer(pointer).is_some_and(|value| value["source"].is_string() && value["id"].is_string())
    };
    schema::violations(schema, &settings).into_iter().filter(|violation| !is_reference(&violation.pointer)).collect()
}

impl Installation {
    /// The index holds no schemas, so this reads the manifest again.
    pub(super) fn manifest_source(&self, plugin: Plugin<'_>) -> Option<(PathBuf, Vec<u8>)> {
        let path = plugin.manifest_path()?;
        self.files.read(&path, MAX_MANIFEST_BYTES).ok().map(|bytes| (path, bytes))
    }

    fn run_check(&self, check: &Check<'_>) -> Option<Finding> {
        const OWN: Shape = Shape::Only(&[("configSchema", Shape::All)]);
        const OF_CHANNELS: Shape =
            Shape::Only(&[("channelConfigs", Shape::Each(&Shape::Only(&[("schema", Shape::All)])))]);
        let settings = if check.settings.is_object() { check.settings } else { &serde_json::json!({}) };
        if check.plugin.is_manifestless_file() {
            return Some(Finding::BadSettings(schema::violations(
                &serde_json::json!({"additionalProperties": false, "properties": {}}),
                settings,
            )));
        }
        let (path, bytes) = self.manifest_source(check.plugin)?;
        let manifest =
            json::parse_part(&bytes, Syntax::Json5, if check.channel.is_some() { &OF_CHANNELS } else { &OWN }).ok()?;
        let at = check.pointers().1;
        let schema = manifest.pointer(&at)?;
        let Some(fault) = schema::shape_fault(schema) else {
            let is_widened = check.channel.is_some() && !check.plugin.is_bundled();
            return Some(Finding::BadSettings(if is_widened {
                channel_violations(schema, settings)
            } else {
                schema::violations(schema, settings)
            }));
        };
        let pointer = at + &fault.pointer;
        let message = format!("the gateway will not start: {} {}", dotted(&pointer), fault.problem);
        let position = Located::new(&text::decode(&bytes)).position(&pointer);
        Some(Finding::BadSchema(
            Diagnostic::error("schema-invalid", path, message).at(position).about(check.plugin.id()).into(),
        ))
    }
}
