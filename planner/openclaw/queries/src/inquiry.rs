//! What every query starts from.

use std::cell::OnceCell;

use plugplan_codes::{Error, Result};
use plugplan_host::dependencies::Dependencies;
use plugplan_index::parallel;
use plugplan_openclaw_explain::Explainer;
use plugplan_openclaw_reader::agents::Agent;
use plugplan_openclaw_reader::{Catalog, Plugin};
use plugplan_openclaw_rules::dependencies;
use plugplan_openclaw_rules::evaluation::Evaluation;
use plugplan_openclaw_rules::startup::Startup;
use plugplan_openclaw_rules::state::{self, StateCause};
use plugplan_protocol::{Cause, Dependency, DependencyStatus, State};

use crate::installation::Installation;

/// One evaluation of an installation, and the means to explain it. Many questions can share one.
pub struct Inquiry<'a> {
    pub installation: &'a Installation,
    pub catalog: &'a Catalog,
    pub explainer: Explainer<'a>,
    dependencies: OnceCell<Dependencies>,
}

/// What `answer` gives for each item, on all cores. An inquiry serves one thread.
pub fn for_each<'a, T: Sync, R: Send>(
    installation: &'a Installation,
    items: &[T],
    answer: impl Fn(&Inquiry<'a>, &T) -> R + Sync,
) -> Vec<R> {
    // This is made on first need, and threads would wait for each other to do that.
    installation.code();
    parallel::map_with(items.len(), 2, || Inquiry::new(installation), |inquiry, at| answer(inquiry, &items[at]))
}

impl<'a> Inquiry<'a> {
    pub fn new(installation: &'a Installation) -> Self {
        let mut inquiry = Self::without_code(installation);
        inquiry.explainer.tracer.startup.code = Some(installation.code());
        inquiry
    }

    /// For the answers that pay nothing for plugin code. Every plugin is taken to load, and to do as it declares.
    pub fn without_code(installation: &'a Installation) -> Self {
        let explainer = Explainer::new(Startup::new(installation.evaluate()), &installation.config);
        Self { installation, catalog: &installation.catalog, explainer, dependencies: OnceCell::new() }
    }

    pub fn startup(&self) -> &Startup<'a> {
        &self.explainer.tracer.startup
    }

    pub fn evaluation(&self) -> &Evaluation<'a> {
        &self.startup().evaluation
    }

    pub fn state(&self, plugin: Plugin<'a>) -> State {
        self.state_and_cause(plugin).0
    }

    pub fn state_and_cause(&self, plugin: Plugin<'a>) -> (State, StateCause<'a>) {
        state::state(self.startup(), plugin)
    }

    /// Why the plugin is in its state.
    pub fn cause(&self, plugin: Plugin<'a>) -> Cause {
        self.explainer.state_cause(plugin, self.state_and_cause(plugin).1)
    }

    /// The agent of that name; with no name, the default agent if there is one.
    pub fn agent(&self, name: Option<&str>) -> Result<Option<&Agent<'a>>> {
        let agents = &self.evaluation().selections.agents;
        let Some(name) = name else { return Ok(agents.default_agent()) };
        if let Some(agent) = agents.named(name) {
            return Ok(Some(agent));
        }
        let known: Vec<_> = agents.all.iter().map(|agent| &*agent.id).collect();
        let error = Error::bad_request(format!("the config has no agent `{name}`"));
        Err(error.with_help(format!("its agents are {}", known.join(", "))))
    }

    pub fn dependency_graph(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| dependency_graph(self.catalog))
    }

    /// What the plugin itself requires.
    pub fn requirements(&self, plugin: Plugin<'a>) -> impl Iterator<Item = Dependency> {
        dependencies::required(plugin, self.catalog).map(move |(id, needed)| Dependency {
            plugin_id: needed.map_or(id, Plugin::id).to_owned(),
            required_by: plugin.id().to_owned(),
            status: match needed.map(|needed| self.state(needed)) {
                None => DependencyStatus::Missing,
                Some(State::Starts) => DependencyStatus::Met,
                Some(State::Disabled) => DependencyStatus::Disabled,
                Some(_) => DependencyStatus::NotStarted,
            },
            in_cycle: needed.is_some_and(|needed| self.dependency_graph().is_in_cycle(needed.number)),
        })
    }
}

fn dependency_graph(catalog: &Catalog) -> Dependencies {
    let mut edges = Vec::new();
    for plugin in
        catalog.plugins().filter(|plugin| plugin.fields().contains(plugplan_openclaw_release::Field::RequiresPlugins))
    {
        let found = dependencies::required(plugin, catalog).filter_map(|(_, needed)| needed);
        edges.extend(found.map(|needed| (plugin.number, needed.number)));
    }
    Dependencies::new(catalog.len(), edges)
}
