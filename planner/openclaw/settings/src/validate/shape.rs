//! Walks a value beside its shape in a release's tables.

use std::ops::{Bound, RangeBounds};

use foldhash::HashMap;
use plugplan_openclaw_release::tables::{
    ArchivedShared, Form, Literal, Object, OwnedShape, Rule, Shape, Size, Tables, Words, owned,
};
use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::suggest::near_matches;
use plugplan_text::text;
use serde_json::{Map, Value};

use super::{Fault, Problem, objects, strings};
use crate::pattern::Pattern;

/// JavaScript's `Number.MAX_SAFE_INTEGER`, past which OpenClaw takes no number for a whole one.
const LARGEST_WHOLE_NUMBER: f64 = 9_007_199_254_740_991.0;

/// Each way in which `value`, which stands at `pointer`, does not fit `shape`.
pub fn shape_faults(value: &Value, pointer: &str, shape: &'static Shape, tables: &Tables) -> Vec<Fault> {
    let mut walk = Walk { tables, root: pointer, path: Vec::new(), faults: Vec::new(), patterns: HashMap::default() };
    walk.check(value, shape);
    walk.faults
}

/// Whether `value` has no such fault.
pub fn fits(value: &Value, shape: &'static Shape, tables: &Tables) -> bool {
    has_type(value, shape) && shape_faults(value, "", shape, tables).is_empty()
}

/// Whether `value` is of a type that `shape` takes, whatever else is wrong with it.
fn has_type(value: &Value, shape: &'static Shape) -> bool {
    match &shape.form {
        Form::Any | Form::Never | Form::Not(_) => true,
        Form::Boolean => value.is_boolean(),
        Form::Number { .. } => value.is_number(),
        Form::String { .. } => value.is_string(),
        Form::List { .. } | Form::Tuple(_) => value.is_array(),
        Form::Object(_) => value.is_object(),
        Form::Choice(choices) => {
            choices.iter().any(|choice| choice == value || (value.is_string() && matches!(choice, Literal::String(_))))
        }
        Form::AnyOf(options) => options.iter().any(|option| has_type(value, option)),
        Form::AllOf(parts) => parts.iter().all(|part| has_type(value, part)),
    }
}

enum Segment<'a> {
    Key(&'a str),
    Item(usize),
}

/// It keeps the path in pieces, and writes a pointer only for a fault.
struct Walk<'a> {
    tables: &'a Tables,
    root: &'a str,
    path: Vec<Segment<'a>>,
    faults: Vec<Fault>,
    patterns: HashMap<&'static str, Option<Pattern>>,
}

impl<'a> Walk<'a> {
    fn pointer(&self) -> String {
        let mut pointer = self.root.to_owned();
        for segment in &self.path {
            match segment {
                Segment::Key(key) => push_segment(&mut pointer, key),
                Segment::Item(at) => push_segment(&mut pointer, &at.to_string()),
            }
        }
        pointer
    }

    fn fault(&mut self, problem: Problem) {
        self.faults.push(Fault { pointer: self.pointer(), problem });
    }

    fn check(&mut self, value: &'a Value, shape: &'static Shape) {
        if !has_type(value, shape) {
            return self.fault(Problem::WrongType(shape));
        }
        let before = self.faults.len();
        self.check_form(value, shape);
        // A rule may take the form for granted.
        if self.faults.len() == before && shape.rules().len() > 0 {
            self.check_rules(value, shape);
        }
    }

    fn check_below(&mut self, segment: Segment<'a>, value: &'a Value, shape: &'static Shape) {
        self.path.push(segment);
        self.check(value, shape);
        self.path.pop();
    }

    fn check_form(&mut self, value: &'a Value, shape: &'static Shape) {
        match (&shape.form, value) {
            (Form::Never, _) => self.fault(Problem::UnknownKey(None)),
            (Form::Number { whole, range }, Value::Number(number)) => {
                let number = number.as_f64().unwrap_or_default();
                let range: (Bound<f64>, Bound<f64>) = owned(range);
                if *whole && (number.fract() != 0.0 || number.abs() > LARGEST_WHOLE_NUMBER) {
                    self.fault(Problem::WrongType(shape));
                } else if !range.contains(&number) {
                    self.fault(Problem::OutOfRange(range));
                }
            }
            (Form::String { trimmed, size, patterns }, Value::String(text)) => {
                self.check_text(if *trimmed { text::trim(text) } else { text }, owned(size), patterns);
            }
            (Form::Choice(choices), _) => self.check_choice(value, choices),
            (Form::List { item, size }, Value::Array(items)) => {
                self.check_size(items.len(), owned(size), "item");
                for (at, value) in items.iter().enumerate() {
                    self.check_below(Segment::Item(at), value, item);
                }
            }
            (Form::Tuple(parts), Value::Array(items)) => {
                self.check_size(items.len(), Size { min: parts.len() as u32, max: parts.len() as u32 }, "item");
                for (at, (value, part)) in items.iter().zip(parts.iter()).enumerate() {
                    self.check_below(Segment::Item(at), value, part);
                }
            }
            (Form::Object(object), Value::Object(members)) => self.check_members(members, object),
            (Form::AnyOf(options), _) => self.check_options(value, options),
            (Form::AllOf(parts), _) => parts.iter().for_each(|part| self.check(value, part)),
            (Form::Not(refused), _) if fits(value, refused, self.tables) => self.fault(Problem::UnknownKey(None)),
            _ => {}
        }
    }

    fn check_size(&mut self, count: usize, size: Size, counted: &'static str) {
        if !size.allows(count) {
            self.fault(Problem::WrongSize(size, counted));
        }
    }

    fn check_text(&mut self, text: &str, size: Size, patterns: &'static Words) {
        self.check_size(text.chars().count(), size, "character");
        for literal in patterns.iter() {
            let pattern = self.patterns.entry(literal).or_insert_with(|| Pattern::of_literal(literal));
            if pattern.as_ref().is_some_and(|pattern| !pattern.matches(text)) {
                return self.fault(Problem::NoMatch(literal));
            }
        }
    }

    fn check_choice(&mut self, value: &Value, choices: &'static [Literal]) {
        if choices.iter().any(|choice| choice == value) {
            return;
        }
        let names = choices.iter().filter_map(|choice| match choice {
            Literal::String(name) => Some(name.as_str()),
            _ => None,
        });
        let near = near_matches(value.as_str().unwrap_or_default(), names).first().copied();
        self.fault(Problem::NoSuchChoice { choices, near });
    }

    fn check_members(&mut self, members: &'a Map<String, Value>, object: &'static Object) {
        self.check_size(members.len(), owned(&object.size), "key");
        for (key, member) in members {
            self.path.push(Segment::Key(key));
            if let Some(names) = object.names.as_ref() {
                self.check_name(key, names);
            }
            match object.member(key) {
                Some(shape) => self.check(member, shape),
                None => {
                    let unset = object.keys().filter(|known| !members.contains_key(*known));
                    self.fault(Problem::UnknownKey(near_matches(key, unset).first().copied()));
                }
            }
            self.path.pop();
        }
        for key in object.required.iter().filter(|key| !members.contains_key(*key)) {
            self.fault(Problem::MissingKey(key));
        }
    }

    fn check_name(&mut self, key: &str, names: &'static Shape) {
        let (name, patterns) = (Value::from(key), std::mem::take(&mut self.patterns));
        let mut walk = Walk { tables: self.tables, root: "", path: Vec::new(), faults: Vec::new(), patterns };
        walk.check(&name, names);
        self.patterns = walk.patterns;
        for fault in walk.faults {
            self.fault(Problem::BadName(fault.problem.into()));
        }
    }

    /// Where no option fits, the faults are those of the option that the writer most likely meant.
    fn check_options(&mut self, value: &'a Value, options: &'static [ArchivedShared<OwnedShape>]) {
        let before = self.faults.len();
        let mut attempts = Vec::new();
        for option in options.iter().filter(|option| has_type(value, option)) {
            self.check(value, option);
            if self.faults.len() == before {
                return;
            }
            attempts.push((has_other_tag(value, option), self.faults.split_off(before)));
        }
        let likeliest = attempts.into_iter().min_by_key(|(has_other_tag, faults)| (*has_other_tag, faults.len()));
        self.faults.extend(likeliest.into_iter().flat_map(|(_, faults)| faults));
    }

    fn check_rules(&mut self, value: &Value, shape: &'static Shape) {
        for rule in shape.rules() {
            match rule {
                Rule::Object(rule) if value.is_object() => {
                    for breach in objects::breaches(rule, value, self.tables) {
                        self.faults.push(Fault { pointer: self.pointer() + &breach.pointer, ..breach });
                    }
                }
                Rule::Text(rule) if !value.is_object() => {
                    if let Some(format) = strings::missed_format(rule, value) {
                        return self.fault(Problem::WrongFormat(format));
                    }
                }
                // A shape may take both text and objects. `agent_faults` checks the whole config.
                Rule::Object(_) | Rule::Text(_) | Rule::Config(_) => {}
            }
        }
    }
}

/// Whether a key that tells the options apart, such as a secret's `source`, names another option than this.
fn has_other_tag(value: &Value, option: &'static Shape) -> bool {
    value.members().any(|(key, member)| match option.member(key).map(|shape| &shape.form) {
        Some(Form::Choice(choices)) => choices.len() == 1 && choices[0] != *member,
        _ => false,
    })
}
