//! What every query starts from.

use std::cell::OnceCell;

use plugplan_registry::index::parallel;
use plugplan_registry::openclaw::agents::Agent;
use plugplan_registry::openclaw::{Catalog, Plugin};

use crate::dependencies::Dependencies;
use crate::openclaw::explain::Explainer;
use crate::openclaw::installation::Installation;
use crate::openclaw::rules::dependencies;
use crate::openclaw::rules::evaluation::Evaluation;
use crate::openclaw::rules::startup::Startup;
use crate::openclaw::rules::state::{self, StateCause};
use crate::protocol::{Cause, Dependency, DependencyStatus, State};
use crate::{Error, Result};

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
        self.dependencies.get_or_init(|| dependencies::graph(self.catalog))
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
