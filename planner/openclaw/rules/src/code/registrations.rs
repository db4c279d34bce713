//! Which calls of the API's `register…` methods the gateway refuses, by the release's `registration_rules`.
//!
//! A rule reads `PART OUTCOME TEST…`, as in `0.auth drops absent blank`. The part is a path into the arguments, or
//! several joined by `+` that must all meet a test. The outcome is `drops`, `throws` or `keeps`. A part's first rule
//! with a test that it meets decides. A test is a sort of value, `=TEXT`, `~TEXT` for any letter case, or one of the
//! conditions in [`Flaw`]. The learner's `registrations.mjs` finds the rules.

use foldhash::HashMap;
use plugplan_javascript::{ApiCall, ArchivedFound, ArchivedGiven};
use plugplan_openclaw_reader::{Plugin, PluginNo};
use plugplan_openclaw_release::Field;

use super::PluginCode;
use crate::import::not_imported;
use crate::startup::Startup;

/// Why a call is refused.
#[derive(Clone, Copy)]
pub enum Flaw<'a> {
    /// The part is absent or empty.
    Missing,
    /// It is not the sort of value that the method takes.
    Invalid,
    Reserved,
    /// This list of the manifest lacks it.
    Undeclared(Field),
    NotMemory,
    NotBundled,
    /// A plugin that is imported earlier has registered that name.
    Taken(Plugin<'a>),
}

#[derive(Clone, Copy)]
pub struct Refusal<'a> {
    pub call: &'a ArchivedFound<ApiCall>,
    /// As the rule names it.
    pub part: &'static str,
    pub flaw: Flaw<'a>,
    /// The method throws. Otherwise it only drops the registration.
    pub throws: bool,
}

impl Refusal<'_> {
    pub fn fails_load(self) -> bool {
        self.throws && self.call.what.is_sure
    }
}

impl<'a> PluginCode<'a> {
    /// The calls that are refused whatever other plugins do.
    pub fn refusals(self) -> impl Iterator<Item = Refusal<'a>> {
        self.facts.registered.calls.iter().filter_map(move |call| self.refusal(call))
    }

    /// Each rule of the call's method: its part, its outcome and its tests.
    fn rules(self, call: &ArchivedFound<ApiCall>) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
        let rules = self.release.tables.registration_rules.get(&call.what.method);
        rules.into_iter().flat_map(|rules| rules.iter()).filter_map(|rule| {
            let (part, rest) = rule.split_once(' ')?;
            let (outcome, tests) = rest.split_once(' ')?;
            Some((part, outcome, tests))
        })
    }

    fn refusal(self, call: &'a ArchivedFound<ApiCall>) -> Option<Refusal<'a>> {
        // Where no tool is declared, `registerTool` drops the call before it looks at it.
        if call.what.method == "registerTool" && !self.plugin.fields().contains(Field::Tools) {
            return None;
        }
        let (mut decided, mut refusal) = ("", None);
        for (part, outcome, tests) in self.rules(call) {
            let flaw_of = |path| tests.split(' ').find_map(|test| self.flaw(test, call.what.part(path)));
            let Some(flaw) = part.split('+').map(flaw_of).reduce(Option::and).flatten() else { continue };
            if std::mem::replace(&mut decided, part) == part || outcome == "keeps" {
                continue;
            }
            refusal = Some(Refusal { call, part, flaw, throws: outcome == "throws" });
            // The rules do not say which flaw is met first, and a call that is dropped never gets to throw.
            if outcome == "drops" {
                break;
            }
        }
        refusal
    }

    /// The flaw that `test` stands for, if what is given meets it.
    fn flaw(self, test: &str, given: &ArchivedGiven) -> Option<Flaw<'a>> {
        use ArchivedGiven::*;
        if let Some((form, contract)) = test.split_once(':') {
            let field = Field::of_contract(contract)?;
            let is_undeclared = match (form, given) {
                ("outside", Text(name)) => !self.plugin.values(field).any(|it| it.eq_ignore_ascii_case(name)),
                _ => !self.plugin.fields().contains(field),
            };
            return is_undeclared.then_some(Flaw::Undeclared(field));
        }
        match (test, given) {
            ("absent", Absent) | ("emptyList", EmptyList) => Some(Flaw::Missing),
            ("blank", Text(text)) if text.is_empty() => Some(Flaw::Missing),
            ("text", Text(text)) if !text.is_empty() => Some(Flaw::Invalid),
            ("function", Function) | ("list", List) | ("object", Object) => Some(Flaw::Invalid),
            ("notBundled", _) => Some(Flaw::NotBundled),
            ("notMemory", _) if !self.plugin.manifest().is_memory && !self.facts.entry.may_have_kind => {
                Some(Flaw::NotMemory)
            }
            (_, Text(text)) if test.strip_prefix('=') == Some(text) => Some(Flaw::Reserved),
            (_, Text(text)) if test.strip_prefix('~').is_some_and(|it| it.eq_ignore_ascii_case(text)) => {
                Some(Flaw::Reserved)
            }
            _ => None,
        }
    }

    /// The part that names what the call registers, and that name, where no two plugins may share it.
    fn unique_name(self, call: &'a ArchivedFound<ApiCall>) -> Option<(&'static str, &'a str)> {
        let (part, ..) = self.rules(call).find(|(.., tests)| tests.ends_with("taken"))?;
        Some((part, call.what.text(part)?)).filter(|_| self.refusal(call).is_none())
    }
}

/// By plugin, the calls that lose their name to a plugin which is imported earlier and is sure to register it.
pub fn taken<'a>(startup: &Startup<'a>) -> HashMap<PluginNo, Vec<Refusal<'a>>> {
    let is_imported = |plugin| startup.decide(plugin).is_ok() && not_imported(startup, plugin).is_none();
    let read = startup.evaluation.catalog.plugins().filter_map(|plugin| startup.code_of(plugin));
    // Until its channel is set up, only the setup entry of a plugin is imported.
    let mut imported = Vec::from_iter(read.filter(|code| {
        !code.facts.registered.calls.is_empty()
            && !code.plugin.folder().package.has_setup_entry
            && is_imported(code.plugin)
    }));
    imported.sort_by_key(|code| code.plugin.position());
    let (mut owners, mut lost) = (HashMap::<_, Plugin<'a>>::default(), HashMap::<_, Vec<_>>::default());
    for code in imported {
        for call in code.facts.registered.calls.iter() {
            let Some((part, name)) = code.unique_name(call) else { continue };
            let key = (call.what.method.as_str(), name);
            match owners.get(&key) {
                Some(&owner) if owner.number != code.plugin.number => {
                    let refusal = Refusal { call, part, flaw: Flaw::Taken(owner), throws: false };
                    lost.entry(code.plugin.number).or_default().push(refusal);
                }
                None if call.what.is_sure => _ = owners.insert(key, code.plugin),
                _ => {}
            }
        }
    }
    lost
}
