//! What a module does as soon as it is loaded, outside any function.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::ScopeFlags;

/// The variables that Node gives to CommonJS files alone.
const COMMON_JS_NAMES: [&str; 5] = ["require", "module", "exports", "__dirname", "__filename"];

#[derive(Default)]
pub(super) struct TopLevel<'a> {
    /// Each `require("…")` that is always reached.
    pub requires: Vec<(&'a IdentifierReference<'a>, &'a StringLiteral<'a>)>,
    /// Each use of one of [`COMMON_JS_NAMES`] that is always reached.
    pub common_js_names: Vec<&'a IdentifierReference<'a>>,
    /// It has a variable or function named `require`.
    pub declares_require: bool,
    pub first_await: Option<Span>,
    /// How many conditions, loops and `try` blocks stand around the node at hand.
    guards: u32,
    /// A `return` has been passed, which may end a CommonJS file early.
    may_have_returned: bool,
}

impl<'a> TopLevel<'a> {
    pub fn of(program: &'a Program<'a>) -> Self {
        let mut top_level = Self::default();
        top_level.visit_statements(&program.body);
        top_level
    }

    fn is_always_reached(&self) -> bool {
        self.guards == 0 && !self.may_have_returned
    }

    fn guarded(&mut self, is_guard: bool, walk: impl FnOnce(&mut Self)) {
        self.guards += u32::from(is_guard);
        walk(self);
        self.guards -= u32::from(is_guard);
    }
}

impl<'a> Visit<'a> for TopLevel<'a> {
    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.declares_require |= function.name().is_some_and(|name| name == "require");
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        self.declares_require |= name.name == "require";
    }

    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}

    fn visit_class_body(&mut self, _: &ClassBody<'a>) {}

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ReturnStatement(_) => self.may_have_returned = true,
            Statement::ForOfStatement(each) if each.r#await => drop(self.first_await.get_or_insert(each.span)),
            _ => {}
        }
        let is_plain = matches!(
            statement,
            Statement::ExpressionStatement(_)
                | Statement::VariableDeclaration(_)
                | Statement::ExportDeclaration(_)
                | Statement::ExportDefaultDeclaration(_)
        );
        self.guarded(!is_plain, |this| walk::walk_statement(this, statement));
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let is_guard = match expression {
            Expression::LogicalExpression(_)
            | Expression::ConditionalExpression(_)
            | Expression::ChainExpression(_) => true,
            Expression::UnaryExpression(unary) => unary.operator.is_typeof(),
            Expression::AssignmentExpression(assignment) => assignment.operator.is_logical(),
            Expression::AwaitExpression(awaited) => {
                self.first_await.get_or_insert(awaited.span);
                false
            }
            _ => false,
        };
        self.guarded(is_guard, |this| walk::walk_expression(this, expression));
    }

    fn visit_assignment_pattern(&mut self, pattern: &AssignmentPattern<'a>) {
        self.guarded(true, |this| walk::walk_assignment_pattern(this, pattern));
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let call = self.alloc(call);
        if let (Expression::Identifier(callee), [Argument::StringLiteral(source)]) = (&call.callee, &call.arguments[..])
            && callee.name == "require"
            && self.is_always_reached()
        {
            self.requires.push((callee, source));
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if self.is_always_reached() && COMMON_JS_NAMES.contains(&name.name.as_str()) {
            self.common_js_names.push(self.alloc(name));
        }
    }
}
