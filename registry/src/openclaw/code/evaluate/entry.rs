//! Finds `register` among the entry's exports, as OpenClaw's `resolvePluginModuleExport` does, and walks it.

use super::super::facts::{EntryExport, Register};
use super::super::modules::ModuleId;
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
        let mut search = self.search(entry, "register");
        if matches!(search, Search::Absent) {
            // Before saying so, walk the code that was put off: it may add the function.
            let mut scopes: Vec<_> = self.instances.values().map(|instance| instance.scope).collect();
            scopes.sort_unstable();
            scopes.into_iter().for_each(|scope| self.settle(scope));
            search = self.search(entry, "register");
        }
        let is_activate = matches!(search, Search::Absent);
        if is_activate {
            search = self.search(entry, "activate");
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
        let id = if let Value::Text(id) = self.get(definition, "id") { Some(id.to_owned()) } else { None };
        let place = match self.callable(function) {
            Some(Callable::Function(function, scope)) => Some((scope, function.span)),
            Some(Callable::Arrow(arrow, scope)) => Some((scope, arrow.span)),
            _ => None,
        };
        let place = place.map(|(scope, span)| self.modules.get(self.scopes[scope].module).place(span.start));
        let register = self.walk_register(function, definition);
        EntryExport { register, id: id.filter(|id| !id.is_empty()), place: place.or(start), is_activate }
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
    fn search(&mut self, entry: ModuleId, key: &'static str) -> Search<'a> {
        let module = self.module_value(entry);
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
