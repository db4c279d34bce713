//! Expressions: literals, operators, members and assignments.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Evaluator;
use super::value::{Callable, Native, Object, Pattern, Property, Value};

/// Properties that hold schemas. They say nothing of what is registered, and take more steps than all the rest.
const SCHEMA_KEYS: [&str; 4] = ["parameters", "inputSchema", "outputSchema", "configSchema"];

impl<'a> Evaluator<'a, '_, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Value<'a> {
        self.step(|this| this.walk_expression(expression.get_inner_expression())).unwrap_or(Value::Unknown)
    }

    fn walk_expression(&mut self, expression: &'a Expression<'a>) -> Value<'a> {
        let scope = self.path.scope;
        match expression {
            Expression::Identifier(name) => self.read(name),
            Expression::StringLiteral(text) => Value::Text(text.value.as_str()),
            Expression::BooleanLiteral(truth) => Value::Bool(truth.value),
            Expression::NumericLiteral(number) => Value::Number(number.value),
            Expression::NullLiteral(_) => Value::Null,
            Expression::RegExpLiteral(pattern) => Value::Pattern(Pattern(pattern)),
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::ThisExpression(_) => self.scopes[scope].this,
            Expression::ObjectExpression(object) => self.object(object),
            Expression::ArrayExpression(array) => self.array(array),
            Expression::FunctionExpression(function) => self.function_of(Callable::Function(function, scope)),
            Expression::ArrowFunctionExpression(arrow) => self.function_of(Callable::Arrow(arrow, scope)),
            Expression::ClassExpression(class) => self.class(class),
            Expression::CallExpression(call) => self.call_expression(call),
            Expression::NewExpression(new) => self.new_expression(new),
            Expression::ImportExpression(_) => Value::Promise,
            Expression::ImportMeta(_) => Value::Native(Native::Library("import.meta")),
            Expression::AwaitExpression(awaited) => {
                let value = self.expression(&awaited.argument);
                if value.choices().contains(&Value::Promise) { Value::Unknown } else { value }
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call_expression(call),
                ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression),
                member => self.member(member.to_member_expression()),
            },
            Expression::SequenceExpression(sequence) => {
                sequence.expressions.iter().fold(Value::Unknown, |_, next| self.expression(next))
            }
            Expression::ConditionalExpression(choice) => self.conditional(choice),
            Expression::LogicalExpression(logical) => {
                let left = self.expression(&logical.left);
                self.logical(left, logical.operator, |this| this.expression(&logical.right))
            }
            Expression::UnaryExpression(unary) => self.unary(unary),
            Expression::BinaryExpression(binary) => {
                let (left, right) = (self.expression(&binary.left), self.expression(&binary.right));
                self.binary(left, binary.operator, right)
            }
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::UpdateExpression(update) => {
                let before = self.target_value_of(&update.argument);
                let step = if update.operator == UpdateOperator::Increment { 1.0 } else { -1.0 };
                let after =
                    if let Value::Number(number) = before { Value::Number(number + step) } else { Value::Unknown };
                self.assign_simple(&update.argument, after);
                if update.prefix { after } else { before }
            }
            other => other.as_member_expression().map_or(Value::Unknown, |member| self.member(member)),
        }
    }

    fn member(&mut self, member: &'a MemberExpression<'a>) -> Value<'a> {
        let (object, key) = self.object_and_key(member);
        key.map_or(Value::Unknown, |key| self.get(object, key))
    }

    pub(super) fn object_and_key(&mut self, member: &'a MemberExpression<'a>) -> (Value<'a>, Option<&'a str>) {
        let object = self.expression(member.object());
        let object = if member.optional() { self.or_absent(object) } else { object };
        // Reading from a member that is absent throws. Deeper members are judged only where they are called.
        if let Value::Native(Native::ApiMember(path)) = object
            && !path.contains('.')
        {
            self.use_member((self.module(), member.span().start), path);
        }
        let key = match member {
            MemberExpression::StaticMemberExpression(member) => Some(member.property.name.as_str()),
            MemberExpression::PrivateFieldExpression(member) => Some(self.private_key(&member.field)),
            MemberExpression::ComputedMemberExpression(member) => {
                let key = self.expression(&member.expression);
                self.to_text(key)
            }
        };
        (object, key)
    }

    fn private_key(&self, name: &PrivateIdentifier<'a>) -> &'a str {
        self.modules.arena.alloc_concat_strs_array(["#", name.name.as_str()])
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>) -> Option<&'a str> {
        match key {
            PropertyKey::StaticIdentifier(name) => Some(name.name.as_str()),
            PropertyKey::PrivateIdentifier(name) => Some(self.private_key(name)),
            computed => {
                let key = self.expression(computed.to_expression());
                self.to_text(key)
            }
        }
    }

    fn template(&mut self, template: &'a TemplateLiteral<'a>) -> Value<'a> {
        let mut text = Value::Text("");
        for (at, part) in template.quasis.iter().enumerate() {
            let literal = part.value.cooked.map_or(Value::Unknown, |cooked| Value::Text(cooked.as_str()));
            let inserted = template.expressions.get(at).map_or(Value::Text(""), |inserted| self.expression(inserted));
            text = self.concatenate(self.concatenate(text, literal), inserted);
        }
        text
    }

    fn concatenate(&self, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        match (self.to_text(left), self.to_text(right)) {
            (Some(""), Some(text)) | (Some(text), Some("")) => Value::Text(text),
            (Some(left), Some(right)) if left.len() + right.len() <= super::heap::MAX_TEXT_BYTES => {
                Value::Text(self.modules.arena.alloc_concat_strs_array([left, right]))
            }
            _ => Value::Unknown,
        }
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>) -> Value<'a> {
        let id = self.allocate(Object::default());
        for property in &object.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let source = self.expression(&spread.argument);
                    self.copy_properties(id, source);
                    continue;
                }
            };
            let Some(key) = self.key(&property.key).filter(|key| *key != "__proto__" && self.spend(1)) else {
                self.overwrite_unknown(id);
                continue;
            };
            let value = if SCHEMA_KEYS.contains(&key) { Value::Unknown } else { self.expression(&property.value) };
            match property.kind {
                PropertyKind::Init => self.define(id, key, Property::Value(value)),
                PropertyKind::Get => self.define(id, key, Property::Getter(value)),
                PropertyKind::Set => {}
            }
        }
        Value::Object(id)
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>) -> Value<'a> {
        let (mut items, mut is_open) = (Vec::new(), false);
        for element in &array.elements {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => {
                    let list = self.expression(&spread.argument);
                    let (more, has_others) = self.items(list);
                    items.extend(more);
                    is_open |= has_others;
                }
                ArrayExpressionElement::Elision(_) => items.push(Value::Undefined),
                item => items.push(self.expression(item.to_expression())),
            }
            if !self.spend(1) {
                return Value::Unknown;
            }
        }
        self.array_of(items, is_open)
    }

    fn conditional(&mut self, choice: &'a ConditionalExpression<'a>) -> Value<'a> {
        let Some(truth) = self.expression(&choice.test).truth() else {
            let then = self.undecided(|this| this.expression(&choice.consequent));
            let otherwise = self.undecided(|this| this.expression(&choice.alternate));
            return self.either(then, otherwise);
        };
        self.skipped_code = true;
        self.expression(if truth { &choice.consequent } else { &choice.alternate })
    }

    fn logical(
        &mut self,
        left: Value<'a>,
        operator: LogicalOperator,
        right: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        let goes_on = |value: Value<'a>| match operator {
            LogicalOperator::And => value.truth(),
            LogicalOperator::Or => value.truth().map(|truth| !truth),
            LogicalOperator::Coalesce => value.is_nullish(),
        };
        match goes_on(left) {
            Some(true) => right(self),
            Some(false) => {
                self.skipped_code = true;
                left
            }
            None => {
                let right = self.undecided(right);
                let kept = left.choices().iter().filter(|choice| goes_on(**choice) != Some(true));
                kept.fold(right, |all, &choice| self.either(all, choice))
            }
        }
    }

    fn unary(&mut self, unary: &'a UnaryExpression<'a>) -> Value<'a> {
        if unary.operator == UnaryOperator::Delete {
            if let Some(member) = unary.argument.get_inner_expression().as_member_expression() {
                let (object, key) = self.object_and_key(member);
                self.set(object, key, Value::Undefined);
            }
            return Value::Unknown;
        }
        let value = self.expression(&unary.argument);
        match (unary.operator, value) {
            (UnaryOperator::LogicalNot, _) => value.truth().map(|truth| !truth).into(),
            (UnaryOperator::Void, _) => Value::Undefined,
            (UnaryOperator::UnaryNegation, Value::Number(number)) => Value::Number(-number),
            (UnaryOperator::Typeof, _) => self.type_of(value).map_or(Value::Unknown, Value::Text),
            _ => Value::Unknown,
        }
    }

    fn type_of(&self, value: Value<'a>) -> Option<&'static str> {
        Some(match value {
            Value::Undefined => "undefined",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::Text(_) => "string",
            Value::Object(_) if self.callable(value).is_some() => "function",
            Value::Native(Native::ApiMethod(_)) if value.truth().is_some() => "function",
            Value::Null | Value::Object(_) | Value::Namespace(_) | Value::Promise => "object",
            _ => return None,
        })
    }

    fn binary(&mut self, left: Value<'a>, operator: BinaryOperator, right: Value<'a>) -> Value<'a> {
        use BinaryOperator as Op;
        let loosely_equal = || match (left.is_nullish(), right.is_nullish()) {
            (Some(true), other) | (other, Some(true)) => other,
            _ if std::mem::discriminant(&left) == std::mem::discriminant(&right) => left.equals(right),
            _ => None,
        };
        match (left, operator, right) {
            (_, Op::StrictEquality, _) => left.equals(right).into(),
            (_, Op::StrictInequality, _) => left.equals(right).map(|equal| !equal).into(),
            (_, Op::Equality, _) => loosely_equal().into(),
            (_, Op::Inequality, _) => loosely_equal().map(|equal| !equal).into(),
            (Value::Number(left), _, Value::Number(right)) => match operator {
                Op::Addition => Value::Number(left + right),
                Op::Subtraction => Value::Number(left - right),
                Op::LessThan => Value::Bool(left < right),
                Op::LessEqualThan => Value::Bool(left <= right),
                Op::GreaterThan => Value::Bool(left > right),
                Op::GreaterEqualThan => Value::Bool(left >= right),
                _ => Value::Unknown,
            },
            (_, Op::Addition, _) => self.concatenate(left, right),
            (Value::Text(key), Op::In, Value::Object(id)) if self.objects[id].prototype.is_none() => {
                self.has_own(right, key).into()
            }
            _ => Value::Unknown,
        }
    }

    fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) -> Value<'a> {
        let assign_right = |this: &mut Self| {
            let value = this.expression(&assignment.right);
            this.assign(&assignment.left, value);
            value
        };
        let Some(target) = assignment.left.as_simple_assignment_target().filter(|_| !assignment.operator.is_assign())
        else {
            return assign_right(self);
        };
        let before = self.target_value_of(target);
        if let Some(operator) = assignment.operator.to_logical_operator() {
            return self.logical(before, operator, assign_right);
        }
        let right = self.expression(&assignment.right);
        let operator = assignment.operator.to_binary_operator();
        let after = operator.map_or(Value::Unknown, |operator| self.binary(before, operator, right));
        self.assign_simple(target, after);
        after
    }

    fn target_value_of(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Value<'a> {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => self.read(name),
            other => other.as_member_expression().map_or(Value::Unknown, |member| self.member(member)),
        }
    }

    pub(super) fn assign(&mut self, target: &'a AssignmentTarget<'a>, value: Value<'a>) {
        if let Some(simple) = target.as_simple_assignment_target() {
            return self.assign_simple(simple, value);
        }
        // A destructuring assignment is rare, so its targets merely become unknown.
        let mut targets: Vec<&'a AssignmentTargetMaybeDefault<'a>> = Vec::new();
        match target {
            AssignmentTarget::ArrayAssignmentTarget(array) => targets.extend(array.elements.iter().flatten()),
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                for property in &object.properties {
                    match property {
                        AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(short) => {
                            self.write(&short.binding, Value::Unknown);
                        }
                        AssignmentTargetProperty::AssignmentTargetPropertyProperty(long) => targets.push(&long.binding),
                    }
                }
            }
            _ => {}
        }
        for target in targets {
            let target = match target {
                AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(target) => &target.binding,
                plain => plain.to_assignment_target(),
            };
            self.step(|this| this.assign(target, Value::Unknown));
        }
        self.skipped_code = true;
    }

    fn assign_simple(&mut self, target: &'a SimpleAssignmentTarget<'a>, value: Value<'a>) {
        let inner = target.get_expression().map(Expression::get_inner_expression);
        if let Some(member) = target.as_member_expression().or_else(|| inner?.as_member_expression()) {
            let (object, key) = self.object_and_key(member);
            return self.set(object, key, value);
        }
        match (target, inner) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _) | (_, Some(Expression::Identifier(name))) => {
                self.write(name, value);
            }
            _ => {}
        }
    }
}
