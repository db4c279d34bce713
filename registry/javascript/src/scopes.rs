//! Runs oxc's scope analysis on the trees for which its cost is about linear.
//!
//! For some nodes the analysis searches all that stands around them, so a deep tree with many of those takes the square
//! of its size. It cannot be stopped once it has begun, so a quick walk counts those steps first.

use std::cell::Cell;

use foldhash::HashMap;
use oxc_ast::AstKind;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use oxc_semantic::{ScopeFlags, ScopeId, Scoping, SemanticBuilder, Stats};

/// A parser's complaint, and its offset.
pub(super) type SyntaxError = (String, u32);

/// The steps that a plugin of any size gets, which take about a tenth of a second.
pub const BASE_STEPS: usize = 30_000_000;
/// What each byte of code adds.
const STEPS_PER_BYTE: usize = 32;
/// A `var` is noted in each block around it, which takes memory too.
const STEPS_PER_BLOCK: usize = 32;
/// The first names of a function cannot repeat often enough to be worth a table.
const UNCOUNTED_NAMES: u32 = 100;

/// Which variable each name stands for, and the first early error if `is_checked`. `None` where that takes more steps
/// than the plugin has left.
pub(super) fn analyse(
    program: &Program<'_>,
    is_checked: bool,
    steps_left: &Cell<usize>,
) -> Option<(Scoping, Option<SyntaxError>)> {
    let mut count = Count::default();
    count.visit_program(program);
    let allowed = steps_left.get().saturating_add(program.source_text.len() * STEPS_PER_BYTE);
    steps_left.set(allowed.checked_sub(count.steps)?);
    // Without these, oxc walks the whole tree once more to count them.
    let sizes = Stats::new(0, count.scopes, count.bindings, count.references);
    let built = SemanticBuilder::new().with_check_syntax_error(is_checked).with_stats(sizes).build(program);
    let error = built.diagnostics.errors().next().filter(|_| is_checked);
    let error = error.map(|error| (error.to_string(), error.labels.last().map_or(0, |label| label.offset())));
    Some((built.semantic.into_scoping(), error))
}

#[derive(Default)]
struct Count<'a> {
    steps: usize,
    scopes: u32,
    bindings: u32,
    references: u32,
    /// How many nodes stand around the one at hand.
    depth: usize,
    /// For each scope around it: the number of that scope's function, and how many blocks deep it lies in that.
    open_scopes: Vec<(u32, usize)>,
    /// Of the classes and namespaces around it.
    members: usize,
    /// How often each function has declared each name.
    declarations: HashMap<(u32, &'a str), usize>,
    /// How many names each function has declared, by its number.
    names: Vec<u32>,
}

impl<'a> Count<'a> {
    fn declare(&mut self, name: &'a str) -> usize {
        self.bindings += 1;
        let (function, blocks) = self.open_scopes.last().copied().unwrap_or_default();
        let mut steps = blocks * STEPS_PER_BLOCK;
        self.names[function as usize] += 1;
        if self.names[function as usize] > UNCOUNTED_NAMES {
            let repeats = self.declarations.entry((function, name)).or_default();
            *repeats += 1;
            steps += *repeats;
        }
        steps
    }
}

fn member_count(node: AstKind<'_>) -> usize {
    match node {
        AstKind::ClassBody(class) => class.body.len(),
        AstKind::TSModuleBlock(namespace) => namespace.body.len(),
        _ => 0,
    }
}

impl<'a> Visit<'a> for Count<'a> {
    #[inline(always)]
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.depth += 1;
        self.members += member_count(node);
        let steps = match node {
            AstKind::IdentifierReference(name) => {
                self.references += 1;
                if matches!(name.name.as_str(), "arguments" | "eval") { self.depth } else { self.open_scopes.len() }
            }
            AstKind::BindingIdentifier(name) => self.declare(name.name.as_str()),
            // The walk meets a function's name inside the function, though it is declared outside.
            AstKind::Function(function) if let Some(name) = &function.id => self.declare(name.name.as_str()),
            AstKind::PrivateIdentifier(_) | AstKind::ExportSpecifier(_) => self.members,
            AstKind::Super(_)
            | AstKind::AwaitExpression(_)
            | AstKind::YieldExpression(_)
            | AstKind::ForOfStatement(_)
            | AstKind::BreakStatement(_)
            | AstKind::ContinueStatement(_)
            | AstKind::LabeledStatement(_)
            | AstKind::TSInferType(_) => self.depth,
            _ => 0,
        };
        self.steps = self.steps.saturating_add(steps);
    }

    #[inline(always)]
    fn leave_node(&mut self, node: AstKind<'a>) {
        self.depth -= 1;
        self.members -= member_count(node);
    }

    fn enter_scope(&mut self, flags: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes += 1;
        match self.open_scopes.last() {
            Some(&(function, blocks)) if !flags.is_var() => self.open_scopes.push((function, blocks + 1)),
            _ => {
                self.open_scopes.push((self.names.len() as u32, 0));
                self.names.push(0);
            }
        }
    }

    fn leave_scope(&mut self) {
        self.open_scopes.pop();
    }
}
