//! Which of a plugin's tools the gateway keeps (`registerTool`). It loads the plugin either way.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use plugplan_javascript::{ArchivedFound, ToolCall};
use plugplan_openclaw_release::Field;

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
    /// The tool lacks this part, such as `execute`.
    Incomplete(&'a Call, &'a str),
    /// It is declared, and nothing registers it.
    NeverRegistered,
}

/// The names that a call gives, as far as they are known.
pub fn names_of(call: &Call) -> impl Iterator<Item = &str> {
    call.what.named.iter().chain(call.what.built.iter()).map(|name| name.as_str())
}

impl<'a> PluginCode<'a> {
    /// Most plugins do, and in the same order, which spares a comparison of sets.
    fn registers_what_it_declares(self) -> bool {
        self.facts.registered.tools.iter().flat_map(names_of).eq(self.plugin.values(Field::Tools))
    }

    /// The tools that the code registers and the manifest lacks, each with its first call.
    pub fn undeclared_tools(self) -> IndexMap<&'a str, &'a Call> {
        let mut undeclared = IndexMap::new();
        if self.facts.registered.tools.is_empty() || self.registers_what_it_declares() {
            return undeclared;
        }
        let declared: HashSet<_> = self.plugin.values(Field::Tools).collect();
        for call in self.facts.registered.tools.iter() {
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

    /// The declared tools that the code is sure not to give.
    pub fn tool_refusals(self) -> HashMap<&'a str, ToolRefusal<'a>> {
        let (calls, mut refusals) = (&self.facts.registered.tools, self.refusals_by_name());
        for call in calls.iter() {
            for tool in call.what.incomplete.iter() {
                let gives_it_whole = |other: &Call| {
                    names_of(other).any(|name| tool.0 == name) && other.what.incomplete.iter().all(|it| it.0 != tool.0)
                };
                if !calls.iter().any(gives_it_whole) {
                    refusals.entry(&tool.0).or_insert(ToolRefusal::Incomplete(call, &tool.1));
                }
            }
        }
        refusals
    }

    /// The refusals that follow from the names alone.
    fn refusals_by_name(self) -> HashMap<&'a str, ToolRefusal<'a>> {
        let registered = &self.facts.registered;
        if registered.hands_api_on || self.registers_what_it_declares() {
            return HashMap::default();
        }
        let declared: HashSet<_> = self.plugin.values(Field::Tools).collect();
        let mut refusals = HashMap::default();
        if registered.is_exhaustive {
            refusals.extend(declared.iter().map(|name| (*name, ToolRefusal::NeverRegistered)));
        }
        let mut given = Vec::new();
        for call in registered.tools.iter() {
            match call.what.named.iter().find(|named| !declared.contains(named.as_str())) {
                Some(undeclared) => {
                    let lost = names_of(call).filter(|name| declared.contains(name));
                    refusals.extend(lost.map(|name| (name, ToolRefusal::InDroppedCall(call, undeclared))));
                }
                // This call is kept, and may give any tool.
                None if call.what.has_unknown => return HashMap::default(),
                None => given.extend(names_of(call)),
            }
        }
        for name in given {
            refusals.remove(name);
        }
        refusals
    }
}
