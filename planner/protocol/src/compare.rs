//! The difference between two outcomes, of any host.

use std::collections::BTreeSet;

use foldhash::HashMap;
use plugplan_codes::Code;

use crate::{Cause, Changed, DiffAnswer, Moved, Offerings, Outcome, PluginOutcome, Side, State};

impl DiffAnswer {
    /// What becomes different from `before` to `after`. Outcomes hold no boot faults, so `boot_faults` is empty.
    pub fn between(before: &Outcome, after: &Outcome) -> Self {
        let mut answer = Self { gained: only_in(after, before), lost: only_in(before, after), ..Self::default() };
        let mut unmatched: HashMap<_, _> = before.plugins.iter().map(|plugin| (plugin.id.as_str(), plugin)).collect();
        for plugin in &after.plugins {
            answer.add(&plugin.id, unmatched.remove(plugin.id.as_str()), Some(plugin));
        }
        for plugin in before.plugins.iter().filter(|plugin| unmatched.contains_key(plugin.id.as_str())) {
            answer.add(&plugin.id, Some(plugin), None);
        }
        answer
    }

    /// Whether nothing differs.
    pub fn is_empty(&self) -> bool {
        *self == Self { other_host: self.other_host.clone(), ..Self::default() }
    }

    fn add(&mut self, id: &str, before: Option<&PluginOutcome>, after: Option<&PluginOutcome>) {
        if before.map(compared) == after.map(compared) {
            return;
        }
        let plugin_id = id.to_owned();
        let cause = after.map_or_else(|| Cause::new(Code::NotInstalled, "it is no longer installed"), cause);
        let [old, state] = [before, after].map(|plugin| plugin.map_or(State::Unknown, |plugin| plugin.state));
        match (old == State::Starts, state == State::Starts) {
            (false, true) => self.starts.push(Moved { plugin_id, state, cause }),
            (true, false) => self.stops.push(Moved { plugin_id, state, cause }),
            _ => self.changes.push(Changed { plugin_id, before: before.map(side), after: after.map(side), cause }),
        }
    }
}

fn compared(plugin: &PluginOutcome) -> impl PartialEq {
    (plugin.state, &plugin.version, &plugin.origin, &plugin.reasons)
}

fn side(plugin: &PluginOutcome) -> Side {
    let PluginOutcome { state, version, origin, reasons, .. } = plugin;
    Side { state: *state, version: version.clone(), origin: origin.clone(), reasons: reasons.clone() }
}

fn cause(plugin: &PluginOutcome) -> Cause {
    Cause::new(plugin.code, &plugin.message)
}

fn only_in(one: &Outcome, other: &Outcome) -> Offerings {
    let difference = |list: fn(&PluginOutcome) -> &Vec<String>| {
        let [own, others] = [one, other].map(|outcome| BTreeSet::from_iter(outcome.plugins.iter().flat_map(list)));
        own.difference(&others).map(|name| (*name).clone()).collect()
    };
    Offerings {
        channels: difference(|plugin| &plugin.channels),
        providers: difference(|plugin| &plugin.providers),
        tools: difference(|plugin| &plugin.tools),
    }
}
