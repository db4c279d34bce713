//! Walks a manifest along its [`Expected`], and notes each key and value that OpenClaw passes over.

use foldhash::HashSet;
use plugplan_codes::{Code, Fault, Level};
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_reader::manifest::ArchivedManifest;
use plugplan_openclaw_reader::manifest::form::{Expected, MANIFEST};
use plugplan_openclaw_release::{Field, Release};
use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::suggest::near_matches;
use plugplan_text::text;
use serde_json::Value;

use super::lint::{Lints, dropped_value};

/// Keys that earlier releases read, and where their contents go now.
const RETIRED: [(&str, &str); 4] = [
    ("/providerAuthEnvVars", "`setup.providers[].envVars`"),
    ("/providerDiscoveryEntry", "`providerCatalogEntry`"),
    ("/channelEnvVars", "`openclaw.channel.configuredState.env` in package.json"),
    ("/contracts/memoryEmbeddingProviders", "`contracts.embeddingProviders`"),
];
const VARIABLE_MAPS: [&str; 2] = ["/providerAuthEnvVars", "/channelEnvVars"];
const ENTRY_KEYS: [&str; 4] = ["/main", "/entry", "/entryPoint", "/extensions"];
/// Keys that describe a package to people. OpenClaw reads none of them, and nobody expects it to.
const DESCRIPTIVE_KEYS: [&str; 16] = [
    "/author",
    "/authors",
    "/bugs",
    "/categories",
    "/category",
    "/contributors",
    "/documentation",
    "/funding",
    "/homepage",
    "/keywords",
    "/licence",
    "/license",
    "/maintainers",
    "/publisher",
    "/repository",
    "/tags",
];

pub(super) struct Walk<'a> {
    root: &'a Value,
    /// `None` where OpenClaw refuses the manifest, so that nothing counts as declared.
    manifest: Option<&'a ArchivedManifest>,
    /// The pointers of the values that the index already knows to be dropped.
    dropped: HashSet<&'a str>,
    release: &'a Release,
    pointer: String,
    lints: &'a mut Lints,
}

impl<'a> Walk<'a> {
    pub fn run(root: &'a Value, manifest: Option<&'a ArchivedManifest>, release: &'a Release, lints: &'a mut Lints) {
        let dropped = manifest.iter().flat_map(|manifest| manifest.dropped.iter());
        let dropped = dropped.filter(|dropped| !dropped.expected.is_empty()).map(|dropped| &*dropped.pointer).collect();
        Self { root, manifest, dropped, release, pointer: String::new(), lints }.members(root, &MANIFEST);
    }

    /// A finding for the key at hand.
    fn ignored(&self, code: Code, problem: &str) -> Fault {
        Fault::new(code, &self.pointer, format!("OpenClaw ignores `{}`: {problem}", dotted(&self.pointer)))
    }

    fn below(&mut self, key: &str, visit: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        push_segment(&mut self.pointer, key);
        if !self.lints.is_full() && !self.dropped.contains(self.pointer.as_str()) {
            visit(self);
        }
        self.pointer.truncate(length);
    }

    fn value(&mut self, value: &Value, form: &Expected) {
        let release = self.release;
        match form {
            _ if !fits(value, form, release) => self.lints.push(dropped_value(&self.pointer, &form.described(release))),
            Expected::List(item_form) => {
                for (at, item) in value.items().iter().enumerate() {
                    self.below(&at.to_string(), |walk| walk.value(item, item_form));
                }
            }
            Expected::Map(form) => {
                value.members().for_each(|(key, item)| self.below(key, |walk| walk.value(item, form)))
            }
            Expected::Owned(fields, form) => self.owned(value, fields, form),
            Expected::Object(..) | Expected::Lists(..) => self.members(value, form),
            Expected::Either(one, other) => self.value(value, if fits(value, one, release) { one } else { other }),
            _ => {}
        }
    }

    fn members(&mut self, object: &Value, form: &Expected) {
        for (key, member) in object.members() {
            self.below(key, |walk| match form.members().find(|(known, _)| *known == key) {
                // Discovery reports these, as it refuses the manifest for them.
                Some((_, Expected::AnyList | Expected::AnyObject | Expected::Text)) if walk.manifest.is_none() => {}
                Some(_) if matches!(form, Expected::Lists("contracts", _)) && walk.is_too_new(key) => {
                    walk.lints.push(walk.ignored(Code::KeyUnknown, "only later releases know this contract"));
                }
                Some((_, form)) => walk.value(member, form),
                None => walk.unknown_key(key, object, form),
            });
        }
    }

    fn is_too_new(&self, contract: &str) -> bool {
        Field::of_contract(contract).is_some_and(|field| !self.release.knows(field))
    }

    fn owned(&mut self, map: &Value, fields: &[Field], form: &Expected) {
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
                let help = typo_for(id, declared())
                    .map_or_else(|| format!("add `{id}` to `{list}`"), |likely| format!("did you mean `{likely}`?"));
                walk.lints
                    .push(walk.ignored(Code::UndeclaredId, &format!("`{list}` does not declare it")).with_help(help));
            });
        }
    }

    fn unknown_key(&mut self, key: &str, object: &Value, form: &Expected) {
        // `$schema`, and the usual ways to put a comment in JSON.
        if key.starts_with(['$', '_', '/']) || DESCRIPTIVE_KEYS.contains(&self.pointer.as_str()) {
            return;
        }
        if self.release.quirks.reads_old_variable_maps && VARIABLE_MAPS.contains(&self.pointer.as_str()) {
            return;
        }
        if self.release.quirks.has_memory_embedding_providers && self.pointer == "/contracts/memoryEmbeddingProviders" {
            return;
        }
        let unused = form.members().map(|(known, _)| known).filter(|known| object.get(known).is_none());
        let problem = "it knows no such key";
        let lint = if let Some((_, successor)) = RETIRED.iter().find(|(pointer, _)| *pointer == self.pointer) {
            self.ignored(Code::KeyRetired, "the key is retired").with_help(format!("use {successor}"))
        } else if let Some(place) = self.proper_place(key, form) {
            self.ignored(Code::KeyMisplaced, "it is in the wrong place").with_help(format!("move it to `{place}`"))
        } else if let Some(likely) = typo_for(key, unused) {
            self.ignored(Code::KeyMisspelt, problem).with_help(format!("did you mean `{likely}`?"))
        } else if ENTRY_KEYS.contains(&self.pointer.as_str()) {
            let help = "OpenClaw takes the entry file from `openclaw.extensions` in package.json";
            self.ignored(Code::KeyUnknown, problem).with_help(help)
        } else {
            match form {
                Expected::Lists("contracts", _) if self.release.quirks.may_know_more => return,
                Expected::Lists(..) => self.ignored(Code::KeyUnknown, problem).with_level(Level::Warning),
                _ => self.ignored(Code::KeyUnknown, problem),
            }
        };
        self.lints.push(lint);
    }

    /// For a key at the top, in `activation` or in `contracts`: the other of the three that lacks and would read it.
    fn proper_place(&self, key: &str, here: &Expected) -> Option<String> {
        if self.pointer.rfind('/') != Some(0) && !matches!(here, Expected::Lists(..)) {
            return None;
        }
        let lacks = |form: &Expected, object: &Value| {
            object.get(key).is_none() && form.members().any(|(known, _)| known == key)
        };
        let mut blocks = MANIFEST.members().filter(|(_, form)| matches!(form, Expected::Lists(..)));
        match blocks.find(|(block, form)| lacks(form, &self.root[block])) {
            Some((block, _)) => Some(format!("{block}.{key}")),
            None => lacks(&MANIFEST, self.root).then(|| key.to_owned()),
        }
    }
}

/// Whether OpenClaw keeps the value at all. It may still drop parts of it.
fn fits(value: &Value, form: &Expected, release: &Release) -> bool {
    match form {
        Expected::Any => true,
        Expected::Flag => value.is_boolean(),
        Expected::Number => value.is_number(),
        Expected::Text => value.is_string(),
        Expected::Choice(known) => value.text().is_some_and(|text| known.contains(&text)),
        Expected::ModelApi => value.text().is_some_and(|api| release.tables.catalog_apis.contains(api)),
        Expected::AnyList | Expected::List(_) => value.is_array(),
        Expected::AnyObject | Expected::Map(_) | Expected::Owned(..) | Expected::Lists(..) => value.is_object(),
        Expected::Object(required, _) => {
            value.is_object()
                && required.iter().all(|(key, form)| value.get(key).is_some_and(|part| fits(part, form, release)))
        }
        Expected::Either(one, other) => fits(value, one, release) || fits(value, other, release),
    }
}

/// The known name that `name` is a misspelling of. That one name contains the other is not enough.
fn typo_for<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    near_matches(name, known).into_iter().find(|likely| likely.len().abs_diff(name.len()) <= 2)
}
