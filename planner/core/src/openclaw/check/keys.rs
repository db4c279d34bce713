//! Walks a manifest along its [`Form`], and notes each key and value that OpenClaw passes over.

use foldhash::HashSet;
use plugplan_registry::json::{Lenient, push_segment};
use plugplan_registry::openclaw::Field;
use plugplan_registry::openclaw::config::dotted;
use plugplan_registry::openclaw::manifest::ArchivedManifest;
use plugplan_registry::text;
use serde_json::Value;

use super::form::{Form, MANIFEST};
use super::manifest::{Lint, Lints};
use crate::Level;
use crate::suggest::near_matches;

/// Keys that earlier releases read, and where their contents go now.
const RETIRED: [(&str, &str); 4] = [
    ("/providerAuthEnvVars", "`setup.providers[].envVars`"),
    ("/providerDiscoveryEntry", "`providerCatalogEntry`"),
    ("/channelEnvVars", "`openclaw.channel.configuredState.env` in package.json"),
    ("/contracts/memoryEmbeddingProviders", "`contracts.embeddingProviders`"),
];
const ENTRY_KEYS: [&str; 4] = ["/main", "/entry", "/entryPoint", "/extensions"];

pub(super) struct Walk<'a> {
    root: &'a Value,
    /// `None` where OpenClaw refuses the manifest, so that nothing counts as declared.
    manifest: Option<&'a ArchivedManifest>,
    /// The pointers of the values that the index already knows to be dropped.
    dropped: HashSet<&'a str>,
    later_rules: bool,
    pointer: String,
    lints: &'a mut Lints,
}

impl<'a> Walk<'a> {
    pub fn run(root: &'a Value, manifest: Option<&'a ArchivedManifest>, later_rules: bool, lints: &'a mut Lints) {
        let dropped = manifest.iter().flat_map(|manifest| manifest.dropped.iter());
        let dropped = dropped.filter(|dropped| !dropped.expected.is_empty()).map(|dropped| &*dropped.pointer).collect();
        Self { root, manifest, dropped, later_rules, pointer: String::new(), lints }.members(root, &MANIFEST);
    }

    fn report(&mut self, level: Level, code: &'static str, problem: &str, help: Option<String>) {
        let message = format!("OpenClaw ignores `{}`: {problem}", dotted(&self.pointer));
        self.lints.push(Lint { help, ..Lint::new(level, code, &self.pointer, message) });
    }

    fn below(&mut self, key: &str, visit: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        push_segment(&mut self.pointer, key);
        if !self.lints.is_full() && !self.dropped.contains(self.pointer.as_str()) {
            visit(self);
        }
        self.pointer.truncate(length);
    }

    fn value(&mut self, value: &Value, form: &Form) {
        match form {
            _ if !fits(value, form) => self.lints.push(Lint::dropped(&self.pointer, &form.described())),
            Form::List(item_form) => {
                for (at, item) in value.items().iter().enumerate() {
                    self.below(&at.to_string(), |walk| walk.value(item, item_form));
                }
            }
            Form::Map(form) => value.members().for_each(|(key, item)| self.below(key, |walk| walk.value(item, form))),
            Form::Owned(fields, form) => self.owned(value, fields, form),
            Form::Object(..) | Form::Lists(..) => self.members(value, form),
            Form::Either(one, other) => self.value(value, if fits(value, one) { one } else { other }),
            _ => {}
        }
    }

    fn members(&mut self, object: &Value, form: &Form) {
        for (key, member) in object.members() {
            self.below(key, |walk| match form.members().find(|(known, _)| *known == key) {
                // Discovery reports these, as it refuses the manifest for them.
                Some((_, Form::AnyList | Form::AnyObject | Form::Text)) if walk.manifest.is_none() => {}
                Some(_) if matches!(form, Form::Lists("contracts", _)) && walk.is_too_new(key) => {
                    walk.report(Level::Note, "key-unknown", "only later releases know this contract", None)
                }
                Some((_, form)) => walk.value(member, form),
                None => walk.unknown_key(key, object, form),
            });
        }
    }

    fn is_too_new(&self, contract: &str) -> bool {
        !self.later_rules && Field::of_contract(contract).is_some_and(Field::is_from_later_release)
    }

    fn owned(&mut self, map: &Value, fields: &[Field], form: &Form) {
        // A tool's name is matched letter for letter.
        let compared = |id| if fields == [Field::Tools] { text::trim(id).into() } else { text::fold(id) };
        let manifest = self.manifest;
        let declared = || fields.iter().flat_map(|field| manifest.into_iter().flat_map(|known| known.values(*field)));
        let known: HashSet<_> = declared().map(compared).collect();
        for (id, member) in map.members() {
            self.below(id, |walk| {
                if manifest.is_none() || known.contains(&compared(id)) {
                    return walk.value(member, form);
                }
                let list = fields[0].path();
                let help = slip_for(id, declared())
                    .map_or_else(|| format!("add `{id}` to `{list}`"), |likely| format!("did you mean `{likely}`?"));
                walk.report(Level::Warning, "undeclared-id", &format!("`{list}` does not declare it"), Some(help));
            });
        }
    }

    fn unknown_key(&mut self, key: &str, object: &Value, form: &Form) {
        // `$schema`, and the usual ways to put a comment in JSON.
        if key.starts_with(['$', '_', '/']) {
            return;
        }
        let unused = form.members().map(|(known, _)| known).filter(|known| object.get(known).is_none());
        let problem = "it knows no such key";
        if let Some((_, successor)) = RETIRED.iter().find(|(pointer, _)| *pointer == self.pointer) {
            self.report(Level::Warning, "key-retired", "the key is retired", Some(format!("use {successor}")));
        } else if let Some(place) = self.proper_place(key, form) {
            self.report(
                Level::Warning,
                "key-misplaced",
                "it is in the wrong place",
                Some(format!("move it to `{place}`")),
            );
        } else if let Some(likely) = slip_for(key, unused) {
            self.report(Level::Warning, "key-misspelt", problem, Some(format!("did you mean `{likely}`?")));
        } else if ENTRY_KEYS.contains(&self.pointer.as_str()) {
            let help = "OpenClaw takes the entry file from `openclaw.extensions` in package.json";
            self.report(Level::Note, "key-unknown", problem, Some(help.to_owned()));
        } else {
            match form {
                // A host newer than our rules may know the contract.
                Form::Lists("contracts", _) if self.later_rules => {}
                Form::Lists(..) => self.report(Level::Warning, "key-unknown", problem, None),
                _ => self.report(Level::Note, "key-unknown", problem, None),
            }
        }
    }

    /// For a key at the top, in `activation` or in `contracts`: the other of the three that lacks and would read it.
    fn proper_place(&self, key: &str, here: &Form) -> Option<String> {
        if self.pointer.rfind('/') != Some(0) && !matches!(here, Form::Lists(..)) {
            return None;
        }
        let lacks =
            |form: &Form, object: &Value| object.get(key).is_none() && form.members().any(|(known, _)| known == key);
        let mut blocks = MANIFEST.members().filter(|(_, form)| matches!(form, Form::Lists(..)));
        (blocks.find(|(block, form)| lacks(form, &self.root[block])).map(|(block, _)| format!("{block}.{key}")))
            .or_else(|| lacks(&MANIFEST, self.root).then(|| key.to_owned()))
    }
}

/// Whether OpenClaw keeps the value at all. It may still drop parts of it.
fn fits(value: &Value, form: &Form) -> bool {
    match form {
        Form::Any => true,
        Form::Flag => value.is_boolean(),
        Form::Number => value.is_number(),
        Form::Text => value.is_string(),
        Form::Choice(known) => value.text().is_some_and(|text| known.contains(&text)),
        Form::AnyList | Form::List(_) => value.is_array(),
        Form::AnyObject | Form::Map(_) | Form::Owned(..) | Form::Lists(..) => value.is_object(),
        Form::Object(required, _) => {
            value.is_object() && required.iter().all(|(key, form)| value.get(key).is_some_and(|part| fits(part, form)))
        }
        Form::Either(one, other) => fits(value, one) || fits(value, other),
    }
}

/// The known name that `name` is a misspelling of. That one name contains the other is not enough.
fn slip_for<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    near_matches(name, known).into_iter().find(|likely| likely.len().abs_diff(name.len()) <= 2)
}
