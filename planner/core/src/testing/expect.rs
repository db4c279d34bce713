use std::fmt::Write;

use crate::protocol::{AssertAnswer, AssertRequest, ExpectedPlan, ExpectedPlugin};
use crate::{Planner, Result, assert};

/// Gathers expectations of one installation, of any host.
#[must_use = "nothing is checked until `assert` is called"]
pub struct Expect<'a> {
    planner: &'a Planner,
    request: AssertRequest,
}

impl Planner {
    /// Begins assertions about this installation.
    pub fn expect(&self) -> Expect<'_> {
        Expect { planner: self, request: AssertRequest::default() }
    }
}

fn with_reasons<'r>(id: &str, reasons: impl IntoIterator<Item = &'r str>) -> ExpectedPlugin {
    ExpectedPlugin::WithReasons { id: id.to_owned(), reasons: reasons.into_iter().map(str::to_owned).collect() }
}

impl Expect<'_> {
    /// Expects the plugin to be in the startup plan.
    pub fn starts(self, id: &str) -> Self {
        self.starts_with(id, [])
    }

    /// The plugin starts, and these are among its reasons.
    pub fn starts_with<'r>(mut self, id: &str, reasons: impl IntoIterator<Item = &'r str>) -> Self {
        self.request.starts.push(with_reasons(id, reasons));
        self
    }

    /// Expects the plugin not to be in the startup plan.
    pub fn not_starts(mut self, id: &str) -> Self {
        self.request.not_starts.push(id.to_owned());
        self
    }

    /// `event` is as after `plugplan plan`, such as `provider openai`.
    pub fn loads(self, event: &str, id: &str) -> Self {
        self.loads_with(event, id, [])
    }

    /// Expects the event to load the plugin, for at least these reasons.
    pub fn loads_with<'r>(self, event: &str, id: &str, reasons: impl IntoIterator<Item = &'r str>) -> Self {
        self.on(event, ExpectedPlan { loads: vec![with_reasons(id, reasons)], ..ExpectedPlan::default() })
    }

    /// These plugins load for the event, and no other.
    pub fn loads_exactly<'i>(self, event: &str, ids: impl IntoIterator<Item = &'i str>) -> Self {
        let loads = ids.into_iter().map(ExpectedPlugin::from).collect();
        self.on(event, ExpectedPlan { loads, exactly: true, ..ExpectedPlan::default() })
    }

    /// Expects the event not to load the plugin.
    pub fn not_loads(self, event: &str, id: &str) -> Self {
        self.on(event, ExpectedPlan { not_loads: vec![id.to_owned()], ..ExpectedPlan::default() })
    }

    fn on(mut self, event: &str, expected: ExpectedPlan) -> Self {
        self.request.events.push(ExpectedPlan { event: event.to_owned(), ..expected });
        self
    }

    /// Expects the tool to be usable.
    pub fn usable(mut self, tool: &str) -> Self {
        self.request.usable.push(tool.to_owned());
        self
    }

    /// Expects the tool not to be usable.
    pub fn not_usable(mut self, tool: &str) -> Self {
        self.request.not_usable.push(tool.to_owned());
        self
    }

    /// The result of each expectation.
    pub fn check(&self) -> Result<AssertAnswer> {
        assert::answer(self.planner, &self.request)
    }

    /// Panics unless every expectation holds. The message gives the cause and the fixes of each failure.
    #[track_caller]
    pub fn assert(&self) {
        let report = self.check().map_or_else(|error| error.to_string(), |answer| failures(&answer));
        assert!(report.is_empty(), "{report}");
    }
}

fn failures(answer: &AssertAnswer) -> String {
    let mut report = String::new();
    for failed in answer.results.iter().filter(|result| !result.holds) {
        let _ = writeln!(report, "expected that {}, but {}", failed.expected, failed.found.as_deref().unwrap_or(""));
        let Some(why) = &failed.why else { continue };
        let _ = writeln!(report, "  {}: {} [{}]", why.state.label(), why.cause.message, why.cause.code);
        why.dropped.iter().for_each(|dropped| _ = writeln!(report, "  {}", dropped.message));
        why.fixes.iter().for_each(|fix| _ = writeln!(report, "  fix: {}", fix.description));
    }
    report
}
