//! Which plugins an event activates.

use std::collections::BTreeMap;

use foldhash::HashMap;
use plugplan_channek_reader::manifest::{Declared, normal_event};
use plugplan_channek_reader::{Candidate, Posted};
use plugplan_codes::{Code, Error, Result};
use plugplan_protocol::PlanEntry;
use plugplan_text::suggest::near_matches;

use super::installation::{Activation, Verdict, needs};
use super::{Glob, Installation};

pub(super) const STARTUP_EVENTS: [&str; 2] = ["onStartup", "onStartupFinished"];
const PLAIN_EVENTS: [&str; 5] = ["onStartup", "onStartupFinished", "onWorkspaceOpen", "onProjectOpen", "onExport"];
const EVENTS_WITH_ARGUMENT: [&str; 7] =
    ["workspaceContains", "onCommand", "onFileOpen", "onPanel", "onView", "onGenerator", "onBackground"];
/// By bit: the ways of [`Declared`], then being needed.
const REASONS: [Code; 4] = [Code::ActivationEvent, Code::ContributionFirstUse, Code::BackgroundTask, Code::Dependency];
const DEPENDENCY: u64 = 1 << 3;

pub(super) fn reason_codes(bits: u64) -> impl Iterator<Item = Code> {
    REASONS.into_iter().enumerate().filter(move |(bit, _)| bits >> bit & 1 == 1).map(|(_, label)| label)
}

/// Why Channek never fires `event`, and what may have been meant.
pub(super) fn event_problem(event: &str) -> Option<(String, String)> {
    let (name, argument) = event.split_once(':').unwrap_or((event, ""));
    if PLAIN_EVENTS.contains(&event) || (EVENTS_WITH_ARGUMENT.contains(&name) && !argument.is_empty()) {
        return None;
    }
    let help = match near_matches(name, PLAIN_EVENTS.into_iter().chain(EVENTS_WITH_ARGUMENT)).first() {
        Some(near) if EVENTS_WITH_ARGUMENT.contains(near) => format!("did you mean `{near}:…`?"),
        Some(near) => format!("did you mean `{near}`?"),
        None => format!(
            "the events are {} and, with `:` and a name, {}",
            PLAIN_EVENTS.join(", "),
            EVENTS_WITH_ARGUMENT.join(", ")
        ),
    };
    Some((format!("Channek has no event `{event}`"), help))
}

impl Installation {
    pub(super) fn activation(&self) -> &Activation {
        self.activation.get_or_init(|| {
            let has_code = |plugin: &Candidate<'_>| plugin.manifest().is_some_and(|summary| summary.has_code);
            let running =
                self.catalog.plugins().filter(|plugin| has_code(plugin) && self.verdict(*plugin) == Verdict::Usable);
            let needed = running.flat_map(needs).filter_map(|(id, _)| Some(self.catalog.plugin(id)?.number));
            Activation {
                at_startup: self.activated(&STARTUP_EVENTS).into_iter().collect(),
                needed: self.resolution().graph.needs_first(needed).into_iter().collect(),
            }
        })
    }

    pub(super) fn event_plan(&self, event: &str) -> Result<Vec<PlanEntry>> {
        let event = normal_event(event);
        let plan = match event_problem(&event) {
            _ if event == "startup" => self.activated(&STARTUP_EVENTS),
            None => self.activated(&[&event]),
            Some((message, help)) => return Err(Error::bad_request(message).with_help(help)),
        };
        let entry = |(number, bits)| {
            let plugin = self.catalog.candidate(number);
            PlanEntry::new(plugin.id(), plugin.scope().label(), reason_codes(bits).collect())
        };
        Ok(plan.into_iter().map(entry).collect())
    }

    /// The plugins' numbers with their reasons: event by event and id by id, but each after what it needs.
    fn activated(&self, events: &[&str]) -> Vec<(u32, u64)> {
        let (mut reasons, mut asked) = (HashMap::<u32, u64>::default(), Vec::new());
        for (number, bits) in events.iter().flat_map(|event| self.listeners(event)) {
            if self.verdict(self.catalog.candidate(number)) == Verdict::Usable {
                *reasons.entry(number).or_default() |= bits;
                asked.push(number);
            }
        }
        let order = self.resolution().graph.needs_first(asked);
        let needed = order.iter().flat_map(|number| needs(self.catalog.candidate(*number)));
        for plugin in needed.filter_map(|(id, _)| self.catalog.plugin(id)) {
            *reasons.entry(plugin.number).or_default() |= DEPENDENCY;
        }
        order.into_iter().map(|number| (number, reasons[&number])).collect()
    }

    /// The argument of a `workspaceContains` event may be a plugin's pattern, or a path that the pattern matches.
    fn listeners(&self, event: &str) -> BTreeMap<u32, u64> {
        let exact = self.catalog.declaring(Posted::Event as u8, event).map(|(plugin, bits)| (plugin.number, bits));
        let by_pattern = event.strip_prefix("workspaceContains:").into_iter().flat_map(|path| {
            self.catalog.declaring(Posted::Glob as u8, "").filter_map(move |(plugin, _)| {
                let mut patterns =
                    plugin.manifest()?.events.iter().filter_map(|event| event.0.strip_prefix("workspaceContains:"));
                patterns
                    .any(|pattern| Glob::new(pattern).matches(path))
                    .then_some((plugin.number, 1 << Declared::Listed as u8))
            })
        });
        exact.chain(by_pattern).collect()
    }
}
