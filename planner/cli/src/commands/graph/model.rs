//! What leads to each plugin. `graph` prints this, and the report draws it.

use std::collections::BTreeMap;

use plugplan_planner::protocol::State;
use serde::Serialize;

use crate::commands::report::explained::Explained;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A reason to start for which no config key stands, such as the manifest's own hint.
    Startup,
    Config,
    Event,
    /// Another plugin requires it. The key is that plugin's id.
    Requirer,
}

/// Keys of one kind that all lead to the same plugins.
#[derive(Serialize)]
pub struct Source {
    pub role: Role,
    /// For an event, such as `command` or `tool`; else the role.
    pub kind: String,
    pub keys: Vec<String>,
    /// Positions among the plugins.
    pub plugins: Vec<usize>,
}

fn leads(Explained { outcome, why, .. }: &Explained) -> impl Iterator<Item = (Role, &str, &str)> {
    let has_key = |reason: &String| why.chain.iter().any(|step| reason.parse() == Ok(step.code) && step.key.is_some());
    let keyless = outcome.reasons.iter().filter(move |reason| outcome.state == State::Starts && !has_key(reason));
    (keyless.map(|reason| (Role::Startup, "startup", reason.as_str())))
        .chain(outcome.keys.iter().map(|key| (Role::Config, "config", key.as_str())))
        .chain(outcome.events.iter().map(|event| (Role::Event, event.kind.as_str(), event.key.as_str())))
}

pub fn sources(plugins: &[Explained]) -> Vec<Source> {
    let positions: foldhash::HashMap<_, _> = plugins.iter().map(|plugin| plugin.outcome.id.as_str()).zip(0..).collect();
    let mut targets = BTreeMap::<_, Vec<usize>>::new();
    for (position, plugin) in plugins.iter().enumerate() {
        leads(plugin).for_each(|lead| targets.entry(lead).or_default().push(position));
        let id = plugin.outcome.id.as_str();
        let direct = plugin.why.dependencies.iter().filter(|needed| needed.required_by == id);
        for &needed in direct.filter_map(|needed| positions.get(needed.plugin_id.as_str())) {
            targets.entry((Role::Requirer, "required by", id)).or_default().push(needed);
        }
    }
    let mut merged = BTreeMap::<_, Vec<String>>::new();
    for ((role, kind, key), mut plugins) in targets {
        plugins.dedup();
        // Only events come by the dozen. Every other key is worth a node of its own.
        let apart = (role != Role::Event).then_some(key);
        merged.entry((role, plugins, kind, apart)).or_default().push(key.to_owned());
    }
    let source =
        |((role, plugins, kind, _), keys): ((_, _, &str, _), _)| Source { role, kind: kind.into(), keys, plugins };
    merged.into_iter().map(source).collect()
}
