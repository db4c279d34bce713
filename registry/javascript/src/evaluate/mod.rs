//! Works out what an entry exports and what its `register` asks of the API, by following constants through the code.
//!
//! Few plugins spell a tool's name in the call that registers it. The name comes through a helper, a loop, a template
//! or another module. So this walks the syntax tree as an interpreter would, over values that may be *unknown*.
//! Nothing is run: there is no clock, disk, network or config here, and whatever would come from one is unknown. Where
//! a condition is unknown, both branches are walked. Every walk has a budget of steps, past which all is unknown.

mod api;
mod arguments;
mod call;
mod entry;
mod expression;
mod heap;
mod library;
mod linking;
mod statement;
mod value;
mod variables;

use foldhash::HashMap;

use self::api::PendingTool;
use self::linking::Instance;
use self::value::{BranchId, Object, ScopeId, Value};
use self::variables::Scope;
use super::facts::{EntryExport, Registered};
use super::loading::{Loading, SourceOffset};
use super::modules::{ModuleId, Modules};

/// How many steps one plugin gets in all.
pub const MAX_STEPS: u32 = 2_000_000;
/// How many of them a call gets that cannot reach the API, such as one that builds a client.
const STEPS_PER_HELPER: u32 = 10_000;
/// How many expressions and statements may be unfinished at once.
const MAX_DEPTH: u32 = 400;

/// What the entry exports, and what its `register` registers. Faults that are met on the way go to `loading`.
pub(super) fn evaluate<'a>(
    modules: &mut Modules<'a, '_>,
    loading: &mut Loading<'a>,
    entry: ModuleId,
) -> (EntryExport, Registered) {
    let mut evaluator = Evaluator {
        modules,
        loading,
        objects: Vec::new(),
        scopes: Vec::new(),
        instances: HashMap::default(),
        path: Path::default(),
        site: (entry, 0),
        calls: Vec::new(),
        returned: None,
        fuel: MAX_STEPS,
        steps: 0,
        depth: 0,
        branches: 0,
        was_cut: false,
        skipped_code: false,
        may_have_changed_require: false,
        has_settled_tools: false,
        is_api_proxied: false,
        changed_members: Vec::new(),
        registered: Registered::default(),
        tools: Vec::new(),
    };
    let export = evaluator.register_entry(entry);
    (export, evaluator.registered)
}

struct Evaluator<'a, 'm, 'p> {
    modules: &'m mut Modules<'a, 'p>,
    loading: &'m mut Loading<'a>,
    objects: Vec<Object<'a>>,
    scopes: Vec<Scope<'a>>,
    instances: HashMap<ModuleId, Instance<'a>>,
    path: Path,
    /// The call that is being made.
    site: SourceOffset,
    /// The functions that are being walked.
    calls: Vec<value::ObjectId>,
    /// What the innermost of them may return, so far.
    returned: Option<Value<'a>>,
    /// The steps that are left for the walk at hand.
    fuel: u32,
    /// The steps that all walks have taken.
    steps: u32,
    depth: u32,
    /// How many undecided branches there have been.
    branches: BranchId,
    /// Some walk ended at a limit, so an object may lack what the rest would have put there.
    was_cut: bool,
    /// Some code was passed over that could register more: a branch held to be dead, or a callback.
    skipped_code: bool,
    /// Some code has replaced `require`, or written files which it may then find.
    may_have_changed_require: bool,
    /// All top-level code has been walked, for what it may add to a tool.
    has_settled_tools: bool,
    /// The plugin has put a proxy around the API, which may add members and change arguments.
    is_api_proxied: bool,
    /// The members of the API that the plugin may have added to, such as `logger`.
    changed_members: Vec<&'a str>,
    registered: Registered,
    tools: Vec<PendingTool<'a>>,
}

/// Where the walk stands, and how sure it is that a real run comes by here.
#[derive(Clone, Copy, Default)]
struct Path {
    scope: ScopeId,
    /// The innermost undecided branch; 0 outside any.
    branch: BranchId,
    /// A real run may have returned by now.
    may_have_left: bool,
    /// An exception here would not fail the load.
    is_caught: bool,
    /// This is a `catch` block, which a sound run never enters.
    in_handler: bool,
    /// This runs after `register` has returned, when any variable may have been set.
    is_later: bool,
    /// How many statements stand around this one, through all calls.
    statements: u32,
}

impl Path {
    /// Whether every run comes by here, and an exception would fail the load.
    fn is_sure(self) -> bool {
        self.branch == 0 && !self.may_have_left && !self.is_caught
    }
}

impl<'a> Evaluator<'a, '_, '_> {
    /// Takes `steps` from the budgets. Returns whether they had as many.
    fn spend(&mut self, steps: usize) -> bool {
        let steps = u32::try_from(steps).unwrap_or(u32::MAX);
        self.steps = self.steps.saturating_add(steps);
        self.fuel = if self.steps > MAX_STEPS { 0 } else { self.fuel.saturating_sub(steps) };
        self.was_cut |= self.fuel == 0;
        self.fuel > 0
    }

    /// Takes one step deeper, unless a limit has been reached.
    fn step<R>(&mut self, walk: impl FnOnce(&mut Self) -> R) -> Option<R> {
        if !self.spend(1) || self.depth >= MAX_DEPTH {
            self.was_cut = true;
            return None;
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 2 << 20, || walk(self));
        self.depth -= 1;
        Some(result)
    }

    /// Walks code that a real run may or may not reach.
    fn undecided<R>(&mut self, walk: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.path;
        self.branches += 1;
        self.path.branch = self.branches;
        let result = walk(self);
        self.path = Path { may_have_left: self.path.may_have_left, ..outer };
        result
    }

    /// Walks code that does not belong to the walk at hand, such as another module's, on a budget of its own.
    fn apart<R>(&mut self, path: Path, fuel: u32, walk: impl FnOnce(&mut Self) -> R) -> R {
        let outer = (self.path, self.fuel, self.site, self.returned.take(), std::mem::take(&mut self.calls));
        (self.path, self.fuel) = (path, fuel);
        let result = walk(self);
        (self.path, self.fuel, self.site, self.returned, self.calls) = outer;
        result
    }

    /// The module whose code is being walked.
    fn module(&self) -> ModuleId {
        self.scopes[self.path.scope].module
    }
}
