//! What the history stores. These types are version 1 of its format, which every later release must read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plugplan_planner::protocol::{Outcome, PluginOutcome, State};
use serde::{Deserialize, Serialize};

/// The version of the format.
pub const FORMAT: u32 = 1;

/// One plugin. It holds no config value, nor any text that could quote one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub version: Option<String>,
    pub origin: String,
    pub state: State,
    pub code: String,
    pub reasons: Vec<String>,
    pub channels: Vec<String>,
    pub providers: Vec<String>,
    pub tools: Vec<String>,
}

/// Every plugin, by id.
pub type Plugins = BTreeMap<String, Record>;

/// What became different since the entry before. The oldest entry therefore holds every plugin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub number: u64,
    /// Seconds since 1970.
    pub time: i64,
    pub host_version: Option<String>,
    pub changed: Plugins,
    pub removed: Vec<String>,
}

impl Entry {
    /// The entry that leads from the plugins `before` to those of `now`.
    pub fn between(before: &Plugins, now: &Plugins, number: u64, time: i64, host_version: Option<String>) -> Self {
        let differing = now.iter().filter(|(id, record)| before.get(*id) != Some(record));
        let changed = differing.map(|(id, record)| (id.clone(), record.clone())).collect();
        let removed = before.keys().filter(|id| !now.contains_key(*id)).cloned().collect();
        Self { number, time, host_version, changed, removed }
    }

    pub fn timestamp(&self) -> Timestamp {
        Timestamp::from_second(self.time).unwrap_or_default()
    }

    pub fn apply(&self, plugins: &mut Plugins) {
        self.removed.iter().for_each(|id| _ = plugins.remove(id));
        plugins.extend(self.changed.clone());
    }
}

/// The plugins as they were at the last of `entries`, which begin with the oldest.
pub fn replay(entries: &[Entry]) -> Plugins {
    let mut plugins = Plugins::new();
    entries.iter().for_each(|entry| entry.apply(&mut plugins));
    plugins
}

pub fn records(outcome: Outcome) -> Plugins {
    let record = |plugin| {
        let PluginOutcome { id, version, origin, state, code, reasons, channels, providers, tools, .. } = plugin;
        (id, Record { version, origin, state, code: code.to_string(), reasons, channels, providers, tools })
    };
    outcome.plugins.into_iter().map(record).collect()
}

pub fn outcome<'a>(records: impl IntoIterator<Item = (&'a String, &'a Record)>) -> Outcome {
    let plugin = |(id, record): (&String, &Record)| {
        let (id, Record { version, origin, state, code, reasons, channels, providers, tools }) =
            (id.clone(), record.clone());
        // A comparison shows no code of the earlier side, so one that this release does not know loses nothing.
        let code = code.parse().unwrap_or_default();
        PluginOutcome { id, version, origin, state, code, reasons, channels, providers, tools, ..Default::default() }
    };
    Outcome { plugins: records.into_iter().map(plugin).collect() }
}
