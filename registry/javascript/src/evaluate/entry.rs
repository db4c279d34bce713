//! Finds `register` among the entry's exports, as OpenClaw's `resolvePluginModuleExport` does, and walks it.

use super::super::facts::{EntryExport, Register};
use super::super::modules::ModuleId;
use super::super::patches;
use super::super::resolve::Way;
use super::Evaluator;
use super::value::{Callable, Value};

/// OpenClaw looks at no more objects than this.
const MAX_CANDIDATES: usize = 12;

enum Search<'a> {
    /// With the object that holds it, unless it is exported bare.
    Found {
        function: Value<'a>,
        definition: Value<'a>,
    },
    Absent,
    Unknown,
}

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn register_entry(&mut self, entry: ModuleId) -> EntryExport {
        let exports = self.module_value(Way::Require, entry);
        let mut search = self.search(exports, "register");
        if matches!(search, Search::Absent) {
            search = self.search_again(entry);
        }
        let is_activate = matches!(search, Search::Absent);
        if is_activate {
            search = self.search(exports, "activate");
        }
        if self.loading.has_failed_requires() {
            self.walk_postponed_code();
            if self.may_have_changed_require {
                self.loading.forget_failed_requires();
            }
        }
        let start = Some(self.modules.get(entry).place(0));
        let (function, definition) = match search {
            Search::Found { function, definition } => (function, definition),
            Search::Absent if !self.was_cut => {
                return EntryExport { register: Register::Absent, place: start, ..EntryExport::default() };
            }
            _ => {
                self.registered.hands_api_on = true;
                return EntryExport::default();
            }
        };
        let id = match self.get(definition, "id") {
            // Code that was not walked may have replaced it.
            Value::Text(id) if !self.is_open(definition) => Some(id.to_owned()),
            _ => None,
        };
        let place = match self.callable(function) {
            Some(Callable::Function(function, scope)) => Some((scope, function.span)),
            Some(Callable::Arrow(arrow, scope)) => Some((scope, arrow.span)),
            _ => None,
        };
        let place = place.map(|(scope, span)| self.modules.get(self.scopes[scope].module).place(span.start));
        let may_have_kind = self.get(definition, "kind") != Value::Undefined;
        let register = self.walk_register(function, definition);
        EntryExport { register, id: id.filter(|id| !id.is_empty()), may_have_kind, place: place.or(start), is_activate }
    }

    /// Works out the top-level variables that nothing has needed so far, for the effects of that.
    pub(super) fn walk_postponed_code(&mut self) {
        let mut scopes: Vec<_> = self.instances.values().map(|instance| instance.scope).collect();
        scopes.sort_unstable();
        scopes.into_iter().for_each(|scope| self.settle(scope));
    }

    /// A more thorough search, before `register` is called absent.
    fn search_again(&mut self, entry: ModuleId) -> Search<'a> {
        for module in (0..self.modules.all().len()).rev() {
            if self.loading.reaches(module) {
                self.instance(module);
            }
        }
        self.walk_postponed_code();
        // Once a file is transformed, `export` and `module.exports` both work in it.
        for exports in [self.module_value(Way::Require, entry), self.common_js_exports(entry)] {
            if let found @ (Search::Found { .. } | Search::Unknown) = self.search(exports, "register") {
                return found;
            }
        }
        // A callback that was passed over may set it.
        let text = self.modules.get(entry).program.source_text;
        if self.skipped_code && patches::is_used_as_key(text, "register") { Search::Unknown } else { Search::Absent }
    }

    fn walk_register(&mut self, function: Value<'a>, definition: Value<'a>) -> Register {
        let api = self.new_api();
        let returned = self.call(function, definition, &[api]);
        self.build_tools();
        let has_unknown = self.registered.tools.iter().any(|call| call.what.has_unknown);
        self.registered.is_exhaustive = !(self.was_cut || self.skipped_code || has_unknown);
        match (returned, self.callable(function)) {
            (Value::Promise, _) => Register::Async,
            // A class is a function to the loader, and calling one throws.
            (_, Some(Callable::Class(..))) => Register::Absent,
            (_, Some(_)) => Register::Present,
            (_, None) => Register::Unknown,
        }
    }

    /// Looks for a function under `key`: first in the innermost `default`, then in the module itself, and so on.
    fn search(&mut self, module: Value<'a>, key: &'static str) -> Search<'a> {
        let mut innermost = module;
        for _ in 0..MAX_CANDIDATES {
            match self.get(innermost, "default") {
                _ if self.callable(innermost).is_some() => break,
                Value::Undefined => break,
                // An object that other code got hold of may have gained a `default`, but its own `register` says more.
                Value::Unknown if self.has_own(innermost, key) == Some(true) => break,
                inner => innermost = inner,
            }
        }
        let mut candidates = vec![innermost, module];
        let mut at = 0;
        while let Some(&candidate) = candidates.get(at).filter(|_| at < MAX_CANDIDATES) {
            at += 1;
            if self.callable(candidate).is_some() {
                return Search::Found { function: candidate, definition: Value::Undefined };
            }
            if candidate.is_primitive() {
                continue;
            }
            match self.get(candidate, key) {
                Value::Unknown => return Search::Unknown,
                other if other.is_primitive() => {}
                function => return Search::Found { function, definition: candidate },
            }
            candidates.extend(["default", "module"].map(|key| self.get(candidate, key)));
        }
        Search::Absent
    }
}
