//! The questions that [`Planner::ask`] takes. Each has the type of its own answer.
//!
//! ```
//! use plugplan_planner::ask::Why;
//! use plugplan_planner::protocol::State;
//! use plugplan_planner::testing::InMemory;
//!
//! let planner = InMemory::new().plugin(serde_json::json!({"id": "guard"})).open();
//! assert_eq!(planner.ask(Why::new("guard"))?.state, State::Idle);
//! # Ok::<(), plugplan_planner::Error>(())
//! ```

use plugplan_host::no_such_request;
use plugplan_openclaw as queries;

use crate::planner::Planner;
use crate::protocol::{self, Answer, Request, Response};
pub use crate::protocol::{
    AllowlistRequest as Allowlist, AssertRequest as Assert, CapabilitiesRequest as Capabilities, CheckRequest as Check,
    DiffRequest as Diff, FingerprintRequest as Fingerprint, OwnersRequest as Owners, PlanRequest as Plan,
    ResolveRequest as Resolve, ShowRequest as Show, SurfacesRequest as Surfaces, ToolsRequest as Tools,
    WhyRequest as Why,
};
use crate::{Error, Result, assert, channek, diff, fizz, openclaw, status};

/// The admitted plugins, and why the others were turned down.
#[derive(Debug, Clone, Copy)]
pub struct List;

/// How the index was opened.
#[derive(Debug, Clone, Copy)]
pub struct Index;

/// What becomes of every plugin, in brief.
#[derive(Debug, Clone, Copy)]
pub struct Outcome;

/// Whether the host starts, and its problems with their fixes.
#[derive(Debug, Clone, Copy)]
pub struct Status;

/// OpenClaw: what each plugin adds to a start.
#[derive(Debug, Clone, Copy)]
pub struct Cost;

/// Fizz: the npm dependencies of each root.
#[derive(Debug, Clone, Copy)]
pub struct Packages;

/// Something to ask a [`Planner`].
pub trait Question {
    /// What it is answered with.
    type Answer;

    /// As [`Planner::ask`].
    fn put_to(&self, planner: &Planner) -> Result<Self::Answer>;
}

impl<Q: Question> Question for &Q {
    type Answer = Q::Answer;

    fn put_to(&self, planner: &Planner) -> Result<Q::Answer> {
        (**self).put_to(planner)
    }
}

macro_rules! questions {
    ($($question:ty => $answer:ident, |$asked:pat_param, $planner:ident| $body:expr;)*) => {$(
        impl Question for $question {
            type Answer = protocol::$answer;

            fn put_to(&self, $planner: &Planner) -> Result<Self::Answer> {
                let $asked = self;
                $planner.require_config()?;
                $body
            }
        }
    )*};
}

questions! {
    List => ListAnswer, |_, planner| Ok(planner.hosted().list());
    Index => IndexAnswer, |_, planner| Ok(planner.hosted().index());
    Outcome => Outcome, |_, planner| planner.outcome();
    Cost => CostAnswer, |_, planner| queries::cost(openclaw(planner)?);
    Packages => PackagesAnswer, |_, planner| Ok(fizz(planner)?.packages());
    Why => WhyAnswer, |request, planner| planner.hosted().why(request);
    Show => ShowAnswer, |request, planner| planner.hosted().show(&request.name);
    Tools => ToolsAnswer, |request, planner| queries::tools(openclaw(planner)?, request);
    Owners => OwnersAnswer, |request, planner| queries::owners(openclaw(planner)?, request);
    Allowlist => AllowlistAnswer, |request, planner| queries::allowlist(openclaw(planner)?, request);
    Diff => DiffAnswer, |request, planner| diff::answer(planner, request);
    Assert => AssertAnswer, |request, planner| assert::answer(planner, request);
    Surfaces => SurfacesAnswer, |request, planner| fizz(planner)?.surfaces(request);
    Fingerprint => FingerprintAnswer, |request, planner| fizz(planner)?.fingerprint(request);
    Capabilities => CapabilitiesAnswer, |request, planner| channek(planner)?.capabilities(request);
    Resolve => ResolveAnswer, |request, planner| channek(planner)?.resolve_for_display(request);
}

// These three give the boot verdict, which needs no readable config.

impl Question for Status {
    type Answer = protocol::StatusAnswer;

    fn put_to(&self, planner: &Planner) -> Result<Self::Answer> {
        status::answer(planner)
    }
}

impl Question for Plan {
    type Answer = protocol::PlanAnswer;

    fn put_to(&self, planner: &Planner) -> Result<Self::Answer> {
        if planner.unreadable.is_some() && self.trigger == protocol::Trigger::Startup {
            return Ok(Self::Answer { boots: Some(false), unchecked: Some(Vec::new()), ..Self::Answer::default() });
        }
        planner.require_config()?;
        planner.hosted().plan(self)
    }
}

impl Question for Check {
    type Answer = protocol::CheckAnswer;

    fn put_to(&self, planner: &Planner) -> Result<Self::Answer> {
        if self.release.is_some() && planner.openclaw().is_none() {
            return Err(Error::bad_request("only OpenClaw's plugins can be checked for a release"));
        }
        if planner.unreadable.is_some() && self.paths.is_empty() {
            let findings = planner.boot_faults().to_vec();
            return Ok(Self::Answer { boots: false, unchecked: Vec::new(), findings, releases: Vec::new() });
        }
        planner.hosted().check(self)
    }
}

fn openclaw(planner: &Planner) -> Result<&openclaw::Installation> {
    planner.openclaw().ok_or_else(|| no_such_request(planner.host().name))
}

fn fizz(planner: &Planner) -> Result<&fizz::Installation> {
    planner.fizz().ok_or_else(|| no_such_request(planner.host().name))
}

fn channek(planner: &Planner) -> Result<&channek::Installation> {
    planner.channek().ok_or_else(|| no_such_request(planner.host().name))
}

impl Planner {
    /// Answers a [question](self) with the type that belongs to it.
    pub fn ask<Q: Question>(&self, question: Q) -> Result<Q::Answer> {
        question.put_to(self)
    }

    /// Answers a request of the protocol, for a program that passes them on. Others use [`Self::ask`].
    pub fn answer(&self, request: &Request) -> Result<Response> {
        let answer = match request {
            Request::List => Answer::List(self.ask(List)?),
            Request::Index => Answer::Index(self.ask(Index)?),
            Request::Outcome => Answer::Outcome(self.ask(Outcome)?),
            Request::Status => Answer::Status(self.ask(Status)?),
            Request::Cost => Answer::Cost(self.ask(Cost)?),
            Request::Packages => Answer::Packages(self.ask(Packages)?),
            Request::Plan(request) => Answer::Plan(self.ask(request)?),
            Request::Why(request) => Answer::Why(self.ask(request)?.into()),
            Request::Show(request) => Answer::Show(self.ask(request)?.into()),
            Request::Check(request) => Answer::Check(self.ask(request)?),
            Request::Tools(request) => Answer::Tools(self.ask(request)?),
            Request::Owners(request) => Answer::Owners(self.ask(request)?),
            Request::Allowlist(request) => Answer::Allowlist(self.ask(request)?),
            Request::Diff(request) => Answer::Diff(self.ask(request)?),
            Request::Assert(request) => Answer::Assert(self.ask(request)?),
            Request::Surfaces(request) => Answer::Surfaces(self.ask(request)?),
            Request::Fingerprint(request) => Answer::Fingerprint(self.ask(request)?),
            Request::Capabilities(request) => Answer::Capabilities(self.ask(request)?),
            Request::Resolve(request) => Answer::Resolve(self.ask(request)?),
        };
        Ok(Response { answer, host: self.host() })
    }
}
