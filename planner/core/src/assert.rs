//! Checks expectations against the plans of any host.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use plugplan_openclaw as queries;
use plugplan_text::suggest::near_matches;
use plugplan_text::text;

use crate::planner::Planner;
use crate::protocol::*;
use crate::{Code, Error, Result};

/// Each `why` searches for fixes, and nobody reads more of them than this.
const MAX_EXPLAINED: usize = 10;

/// The plugins of one plan, each with its reasons.
type Plan = Vec<(String, Vec<String>)>;

pub(crate) fn answer(planner: &Planner, request: &AssertRequest) -> Result<AssertAnswer> {
    let AssertRequest { starts, not_starts, exactly, events, boot_log, .. } = request;
    let outcome = planner.outcome()?;
    let mut judge = Judge { planner, request, outcome: &outcome, results: Vec::new(), explained: 0 };
    let startup = ExpectedPlan {
        event: "startup".into(),
        loads: starts.clone(),
        not_loads: not_starts.clone(),
        exactly: *exactly,
    };
    for expected in [&startup].into_iter().chain(events) {
        let mut words = expected.event.trim().splitn(2, char::is_whitespace);
        let trigger = Trigger::from_words(words.next().unwrap_or_default(), words.next().map(str::trim))?;
        judge.plan(&trigger, expected)?;
    }
    judge.tools()?;
    boot_log.iter().try_for_each(|log| judge.boot_log(log))?;
    if judge.results.is_empty() {
        return Err(Error::bad_request("there is nothing to assert")
            .with_help("name a file of expectations, or use --starts, --not-starts, --usable or --boot-log"));
    }
    // Whatever is expected, it is expected of a gateway that starts.
    judge.boot();
    Ok(AssertAnswer { passed: judge.results.iter().all(|result| result.holds), results: judge.results })
}

struct Judge<'a> {
    planner: &'a Planner,
    request: &'a AssertRequest,
    outcome: &'a Outcome,
    results: Vec<Assertion>,
    explained: usize,
}

impl<'a> Judge<'a> {
    /// `failure` says what was found instead. `name` is what `why` is asked about in that case.
    fn record(&mut self, expected: String, failure: Option<String>, name: Option<&str>) -> &mut Assertion {
        self.record_for(self.request.agent.as_deref(), expected, failure, name)
    }

    fn record_for(
        &mut self,
        agent: Option<&str>,
        expected: String,
        failure: Option<String>,
        name: Option<&str>,
    ) -> &mut Assertion {
        let why = name.filter(|_| failure.is_some() && self.explained < MAX_EXPLAINED).and_then(|name| {
            self.explained += 1;
            let request = WhyRequest { name: name.to_owned(), agent: agent.map(str::to_owned), brief: false };
            self.planner.hosted().why(&request).ok().map(Box::new)
        });
        self.results.push_mut(Assertion { expected, holds: failure.is_none(), found: failure, why })
    }

    fn starting(&self) -> impl Iterator<Item = &'a PluginOutcome> + use<'a> {
        self.outcome.plugins.iter().filter(|plugin| plugin.state == State::Starts)
    }

    fn plan_for(&self, trigger: &Trigger) -> Result<Plan> {
        if *trigger == Trigger::Startup {
            return Ok(self.starting().map(|plugin| (plugin.id.clone(), plugin.reasons.clone())).collect());
        }
        let plan = self.planner.hosted().plan(&trigger.clone().into())?;
        let entry = |entry: PlanEntry| (entry.plugin_id, entry.reasons.iter().map(ToString::to_string).collect());
        Ok(plan.entries.into_iter().map(entry).collect())
    }

    fn plan(&mut self, trigger: &Trigger, expected: &ExpectedPlan) -> Result<()> {
        let plan = self.plan_for(trigger)?;
        let (verb, event) = match trigger {
            Trigger::Startup => ("start", String::new()),
            _ => ("load", format!(" for {trigger}")),
        };
        let reasons: HashMap<_, _> = plan.iter().map(|(id, reasons)| (text::fold(id), reasons)).collect();
        let it_does = |reasons: &[String]| format!("it {verb}s, with {}", reasons.join(", "));
        let mut named = HashSet::default();
        for plugin in &expected.loads {
            let (id, wanted) = match plugin {
                ExpectedPlugin::Id(id) => (id, &[][..]),
                ExpectedPlugin::WithReasons { id, reasons } => (id, &reasons[..]),
            };
            named.insert(text::fold(id));
            let failure = match reasons.get(&text::fold(id)) {
                None => Some("it does not".to_owned()),
                Some(given) => (!wanted.iter().all(|reason| given.iter().any(|own| *own == text::fold(reason))))
                    .then(|| it_does(given)),
            };
            let with = if wanted.is_empty() { String::new() } else { format!(", with {}", wanted.join(", ")) };
            self.record(format!("`{id}` {verb}s{event}{with}"), failure, Some(id));
        }
        for id in &expected.not_loads {
            let failure = reasons.get(&text::fold(id)).map(|given| it_does(given));
            let misspelling = misspelling("plugin", id, self.outcome.plugins.iter().map(|plugin| plugin.id.as_str()));
            let result = self.record(format!("`{id}` does not {verb}{event}"), failure, Some(id));
            result.found = result.found.take().or(misspelling);
        }
        if expected.exactly {
            let others: Vec<_> =
                plan.iter().map(|(id, _)| id.as_str()).filter(|id| !named.contains(&text::fold(id))).collect();
            let failure = (!others.is_empty()).then(|| format!("the plan also has {}", others.join(", ")));
            self.record(format!("no other plugin {verb}s{event}"), failure, others.first().copied());
        }
        Ok(())
    }

    fn boot(&mut self) {
        for fault in self.planner.boot_faults() {
            self.record("the gateway starts".to_owned(), Some(fault.message.clone()), None);
        }
    }

    fn tools(&mut self) -> Result<()> {
        let AssertRequest { usable, not_usable, agent, .. } = self.request;
        let agents = match (agent, self.planner.openclaw()) {
            (None, Some(openclaw)) => openclaw.agents_in_place_of_default(),
            _ => Vec::new(),
        };
        for (names, wanted) in [(usable, Usable::Yes), (not_usable, Usable::No)] {
            for name in names {
                if agents.is_empty() {
                    self.tool(name, wanted, agent.as_deref())?;
                }
                agents.iter().try_for_each(|agent| self.tool(name, wanted, Some(agent)))?;
            }
        }
        Ok(())
    }

    /// `name` may also stand for several tools, as a group does. Then each must be as wanted.
    fn tool(&mut self, name: &str, wanted: Usable, agent: Option<&str>) -> Result<()> {
        let tools_named = |names| {
            let request = ToolsRequest { agent: agent.map(str::to_owned), names, ..ToolsRequest::default() };
            self.planner.ask(request).map(|answer| [answer.tools, answer.core_tools].concat())
        };
        let (matching, folded) = (tools_named(vec![name.to_owned()])?, text::fold(name));
        let mut best = BTreeMap::new();
        for tool in &matching {
            let usable = best.entry(text::fold(&tool.name)).or_insert(tool.usable);
            *usable = tool.usable.max(*usable);
        }
        if best.contains_key(&folded) {
            best.retain(|other, _| *other == folded);
        }
        let mut failure = best.iter().find(|(_, found)| **found != wanted).map(|(tool, found)| {
            let subject = if *tool == folded { "it".to_owned() } else { format!("`{tool}`") };
            match found {
                Usable::Yes => format!("{subject} is usable"),
                Usable::No => format!("{subject} is not"),
                Usable::Unknown => format!("the files cannot tell whether {subject} is"),
            }
        });
        let mut remark = None;
        if best.is_empty() {
            remark = misspelling("tool", name, tools_named(Vec::new())?.iter().map(|tool| tool.name.as_str()));
            failure = (wanted == Usable::Yes).then(|| "it is not".to_owned());
        }
        let phrase = if wanted == Usable::Yes { "usable" } else { "not usable" };
        let whom = agent.map(|agent| format!(" for `{agent}`")).unwrap_or_default();
        let result = self.record_for(agent, format!("the tool `{name}` is {phrase}{whom}"), failure, Some(name));
        result.found = result.found.take().or(remark);
        Ok(())
    }

    fn boot_log(&mut self, log: &str) -> Result<()> {
        let (planned, start) = match self.planner.openclaw() {
            Some(openclaw) => queries::planned_and_logged(openclaw, log)?,
            None => return Err(Error::bad_request("only OpenClaw's gateway writes a boot log")),
        };
        let logged_cause = |code, id: Option<&str>| {
            let fault = start.faults.iter().find(|fault| fault.code == code && fault.plugin_id.as_deref() == id);
            fault.map(|fault| fault.message.clone())
        };
        if start.outcome != StartOutcome::Listening {
            let found = logged_cause(Code::StartFailed, None);
            let found = found.unwrap_or_else(|| "the log's last start has not got as far as listening".to_owned());
            self.record("the gateway started".to_owned(), Some(found), None);
            return Ok(());
        }
        let logged = Vec::from_iter(start.imported.iter().map(String::as_str));
        let otherwise = match start.changed_since.first() {
            Some(path) => format!("{path} has changed since"),
            None => "the gateway may have had other files or variables".to_owned(),
        };
        let [in_log, in_plan] = [&logged, &planned].map(|ids| HashSet::from_iter(ids.iter().copied()));
        let before = self.results.len();
        for id in planned.iter().filter(|id| !in_log.contains(*id)) {
            let found = logged_cause(Code::LoadFailed, Some(id));
            let found = found.unwrap_or_else(|| format!("the log has neither its name nor an error; {otherwise}"));
            self.record(format!("the gateway imported `{id}`"), Some(found), Some(id));
        }
        for id in logged.iter().filter(|id| !in_plan.contains(*id)) {
            let found = format!("the log lists it; {otherwise}");
            self.record(format!("the gateway did not import `{id}`"), Some(found), Some(id));
        }
        if self.results.len() == before {
            self.record(format!("the gateway imported the planned plugins ({})", planned.len()), None, None);
        }
        Ok(())
    }
}

/// That something is absent always holds for a misspelt name.
fn misspelling<'n>(what: &str, name: &str, known: impl Iterator<Item = &'n str> + Clone) -> Option<String> {
    let folded = text::fold(name);
    known.clone().all(|other| text::fold(other) != folded).then(|| {
        let likely = near_matches(name, known).first().map(|likely| format!("; did you mean `{likely}`?"));
        format!("no {what} has this name{}", likely.unwrap_or_default())
    })
}
