//! Which of a plugin's tools the gateway keeps (`registerTool`). It loads the plugin either way.

use foldhash::HashSet;
use indexmap::IndexMap;
use plugplan_registry::openclaw::Field;
use plugplan_registry::openclaw::code::{ArchivedFound, ToolCall};

use super::PluginCode;

/// One call of `registerTool`.
pub type Call = ArchivedFound<ToolCall>;

/// Why the code does not give a tool.
#[derive(Clone, Copy)]
pub enum ToolRefusal<'a> {
    /// `contracts.tools` lacks it.
    Undeclared(&'a Call),
    /// Its call also names this undeclared tool, for which the whole call is dropped.
    InDroppedCall(&'a Call, &'a str),
    /// It is declared, and nothing registers it.
    NeverRegistered,
}

/// The names that a call gives, as far as they are known.
pub fn names_of(call: &Call) -> impl Iterator<Item = &str> {
    call.what.named.iter().chain(call.what.built.iter()).map(|name| name.as_str())
}

impl<'a> PluginCode<'a> {
    fn declares(self, name: &str) -> bool {
        self.plugin.values(Field::Tools).any(|declared| declared == name)
    }

    /// The tools that the code registers and the manifest lacks, each with its first call.
    pub fn undeclared_tools(self) -> IndexMap<&'a str, &'a Call> {
        let mut undeclared = IndexMap::new();
        let (calls, declared) = (&self.facts.registered.tools, self.plugin.values(Field::Tools));
        // Most plugins register just what they declare, and in that order.
        if calls.is_empty() || calls.iter().flat_map(names_of).eq(declared.clone()) {
            return undeclared;
        }
        let declared = HashSet::from_iter(declared);
        for call in calls.iter() {
            for name in names_of(call).filter(|name| !declared.contains(name)) {
                undeclared.entry(name).or_insert(call);
            }
        }
        undeclared
    }

    /// A call whose names are computed, in a plugin that declares no tool at all. It is dropped whatever they are.
    pub fn nameless_dropped_call(self) -> Option<&'a Call> {
        let declares_none = !self.plugin.fields().contains(Field::Tools);
        self.facts.registered.tools.iter().find(|call| declares_none && call.what.has_unknown)
    }

    /// Of a declared tool. `None` where the code gives it, or may do so.
    pub fn tool_refusal(self, name: &str) -> Option<ToolRefusal<'a>> {
        let registered = &self.facts.registered;
        let gives_it = |call: &Call| names_of(call).any(|given| given == name);
        let mut refusal = registered.is_exhaustive.then_some(ToolRefusal::NeverRegistered);
        for call in registered.tools.iter().filter(|call| gives_it(call) || call.what.has_unknown) {
            // A call that is kept may give it.
            let undeclared = call.what.named.iter().find(|named| !self.declares(named))?;
            if gives_it(call) {
                refusal = Some(ToolRefusal::InDroppedCall(call, undeclared));
            }
        }
        refusal.filter(|_| !registered.hands_api_on)
    }
}
