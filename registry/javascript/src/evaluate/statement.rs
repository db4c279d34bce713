//! Statements: declarations, branches and loops.

use oxc_ast::ast::*;

use super::super::facts::FaultKind;
use super::Evaluator;
use super::value::Value;
use super::variables::Variable;

/// A `for` or `while` loop is walked for at most this many turns.
const MAX_TURNS: usize = 256;

/// How a statement ends, from the one that skips least to the one that skips most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    Next,
    Continue,
    Break,
    /// By `return` or `throw`.
    Leave,
}

impl Flow {
    pub fn leaves(self) -> bool {
        self == Self::Leave
    }
}

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn block(&mut self, statements: &'a [Statement<'a>]) -> Flow {
        self.spend(statements.len() / 16);
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement {
                self.hoist(function);
            }
        }
        for statement in statements {
            let flow = self.statement(statement);
            if flow != Flow::Next {
                return flow;
            }
        }
        Flow::Next
    }

    pub(super) fn hoist(&mut self, function: &'a Function<'a>) {
        // One with no body is an overload's signature.
        if let (Some(name), Some(_)) = (&function.id, &function.body) {
            self.declare(name, Variable::Function(function));
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) -> Flow {
        self.path.statements += 1;
        let flow = self.step(|this| this.walk_statement(statement));
        self.path.statements -= 1;
        flow.unwrap_or_else(|| self.leave_with(Value::Unknown))
    }

    fn walk_statement(&mut self, statement: &'a Statement<'a>) -> Flow {
        match statement {
            Statement::ExpressionStatement(statement) => drop(self.expression(&statement.expression)),
            Statement::BlockStatement(block) => return self.block(&block.body),
            Statement::ReturnStatement(statement) => {
                let value = statement.argument.as_ref().map_or(Value::Undefined, |value| self.expression(value));
                return self.leave_with(value);
            }
            Statement::ThrowStatement(statement) => {
                // One that stands in a branch or a helper may rest on something that was not walked.
                if self.path.is_sure() && self.path.statements == 1 {
                    self.loading.fault(self.modules, (self.module(), statement.span.start), FaultKind::Throws);
                }
                return Flow::Leave;
            }
            Statement::IfStatement(statement) => return self.branch(statement),
            Statement::SwitchStatement(statement) => return self.switch(statement),
            Statement::TryStatement(statement) => return self.attempt(statement),
            Statement::ForOfStatement(each) => {
                let list = self.expression(&each.right);
                let (items, is_open) = self.items(list);
                return self.for_each(&each.left, items, is_open, &each.body);
            }
            Statement::ForInStatement(each) => {
                let object = self.expression(&each.right);
                let (keys, is_open) = self.keys(object);
                return self.for_each(&each.left, keys.into_iter().map(Value::Text).collect(), is_open, &each.body);
            }
            Statement::ForStatement(each) => {
                match &each.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => self.variables(variables),
                    Some(init) => drop(self.expression(init.to_expression())),
                    None => {}
                }
                return self.repeat(each.test.as_ref(), each.update.as_ref(), &each.body);
            }
            Statement::WhileStatement(each) => return self.repeat(Some(&each.test), None, &each.body),
            Statement::DoWhileStatement(each) => {
                return match self.statement(&each.body) {
                    Flow::Next | Flow::Continue => self.repeat(Some(&each.test), None, &each.body),
                    flow => after_loop(flow),
                };
            }
            Statement::LabeledStatement(statement) => return after_loop(self.statement(&statement.body)),
            Statement::BreakStatement(jump) => return self.jump(jump.label.is_some(), Flow::Break),
            Statement::ContinueStatement(jump) => return self.jump(jump.label.is_some(), Flow::Continue),
            other if let Some(declaration) = other.as_declaration() => self.declaration(declaration),
            _ => {}
        }
        Flow::Next
    }

    /// A label is not followed, so what comes after it is no longer sure.
    fn jump(&mut self, has_label: bool, flow: Flow) -> Flow {
        self.path.may_have_left |= has_label;
        flow
    }

    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>) {
        match declaration {
            _ if declaration.declare() => {}
            Declaration::VariableDeclaration(variables) => self.variables(variables),
            Declaration::ClassDeclaration(class) if let Some(name) = &class.id => {
                self.declare(name, Variable::Class(class));
            }
            Declaration::TSEnumDeclaration(declaration) => {
                let members = self.object_of(&[]);
                for member in &declaration.body.members {
                    let value = member.initializer.as_ref().map_or(Value::Unknown, |value| self.expression(value));
                    self.set(members, Some(member.id.static_name().as_str()), value);
                }
                self.declare(&declaration.id, Variable::Set(members));
            }
            _ => {}
        }
    }

    fn variables(&mut self, variables: &'a VariableDeclaration<'a>) {
        for declarator in &variables.declarations {
            self.declarator(declarator);
        }
    }

    pub(super) fn leave_with(&mut self, value: Value<'a>) -> Flow {
        self.returned = Some(self.returned.map_or(value, |before| self.either(before, value)));
        Flow::Leave
    }

    /// How the walk goes on after two branches, of which a real run takes one.
    fn merge(&mut self, one: Flow, other: Flow) -> Flow {
        self.path.may_have_left |= one != other;
        one.min(other)
    }

    fn branch(&mut self, statement: &'a IfStatement<'a>) -> Flow {
        let then = |this: &mut Self| this.statement(&statement.consequent);
        let otherwise =
            |this: &mut Self| statement.alternate.as_ref().map_or(Flow::Next, |other| this.statement(other));
        let Some(truth) = self.expression(&statement.test).truth() else {
            let flows = (self.undecided(then), self.undecided(otherwise));
            return self.merge(flows.0, flows.1);
        };
        self.skipped_code = true;
        if truth { then(self) } else { otherwise(self) }
    }

    fn switch(&mut self, statement: &'a SwitchStatement<'a>) -> Flow {
        let value = self.expression(&statement.discriminant);
        let mut chosen = statement.cases.iter().position(|case| case.test.is_none());
        for (at, case) in statement.cases.iter().enumerate() {
            match case.test.as_ref().map_or(Some(false), |test| self.expression(test).equals(value)) {
                Some(false) => continue,
                Some(true) => chosen = Some(at),
                None => {
                    for case in &statement.cases {
                        let flow = self.undecided(|this| this.block(&case.consequent));
                        self.path.may_have_left |= matches!(flow, Flow::Continue | Flow::Leave);
                    }
                    return Flow::Next;
                }
            }
            break;
        }
        self.skipped_code = true;
        for case in &statement.cases[chosen.unwrap_or(statement.cases.len())..] {
            match self.block(&case.consequent) {
                Flow::Next => {}
                Flow::Break => break,
                flow => return flow,
            }
        }
        Flow::Next
    }

    fn attempt(&mut self, statement: &'a TryStatement<'a>) -> Flow {
        let was_caught = self.path.is_caught;
        self.path.is_caught |= statement.handler.is_some();
        let mut flow = self.block(&statement.block.body);
        self.path.is_caught = was_caught;
        if let Some(handler) = &statement.handler {
            let handled = self.undecided(|this| {
                this.path.in_handler = true;
                this.block(&handler.body.body)
            });
            flow = self.merge(flow, handled);
        }
        statement.finalizer.as_ref().map_or(Flow::Next, |last| self.block(&last.body)).max(flow)
    }

    /// One turn of a loop, with variables of its own for the closures that it makes.
    fn turn(&mut self, item: Option<(&'a ForStatementLeft<'a>, Value<'a>)>, body: &'a Statement<'a>) -> Flow {
        let outer = self.path.scope;
        self.path.scope = self.new_scope(self.module(), Some(outer));
        match item {
            Some((ForStatementLeft::VariableDeclaration(variables), item)) => {
                variables.declarations.iter().for_each(|declarator| self.bind(&declarator.id, item));
            }
            Some((target, item)) => self.assign(target.to_assignment_target(), item),
            None => {}
        }
        let flow = self.statement(body);
        self.path.scope = outer;
        flow
    }

    fn for_each(
        &mut self,
        left: &'a ForStatementLeft<'a>,
        items: Vec<Value<'a>>,
        is_open: bool,
        body: &'a Statement<'a>,
    ) -> Flow {
        if is_open {
            for item in items.into_iter().chain([Value::Unknown]) {
                let flow = self.undecided(|this| this.turn(Some((left, item)), body));
                self.path.may_have_left |= flow.leaves();
            }
            return Flow::Next;
        }
        self.skipped_code |= items.is_empty();
        for item in items {
            let flow = self.turn(Some((left, item)), body);
            if flow >= Flow::Break {
                return after_loop(flow);
            }
        }
        Flow::Next
    }

    fn repeat(
        &mut self,
        test: Option<&'a Expression<'a>>,
        update: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
    ) -> Flow {
        // The loop's variables are shared by its turns here, so a closure that it makes may see the wrong one.
        self.skipped_code = true;
        let turn = |this: &mut Self| {
            let flow = this.turn(None, body);
            update.map(|update| this.expression(update));
            flow
        };
        for _ in 0..MAX_TURNS {
            match test.map_or(Some(true), |test| self.expression(test).truth()) {
                Some(false) => return Flow::Next,
                Some(true) => match turn(self) {
                    Flow::Next | Flow::Continue => {}
                    flow => return after_loop(flow),
                },
                None => break,
            }
        }
        // The second walk sees the loop's variables as the first has left them: no longer certain.
        for _ in 0..2 {
            let flow = self.undecided(turn);
            self.path.may_have_left |= flow.leaves();
        }
        Flow::Next
    }
}

fn after_loop(flow: Flow) -> Flow {
    if flow.leaves() { flow } else { Flow::Next }
}
