//! What the evaluator knows of a JavaScript value.

use indexmap::IndexMap;
use oxc_ast::ast::{ArrowFunctionExpression, Class, Function, RegExpLiteral};

use super::super::modules::ModuleId;

pub(super) type ObjectId = usize;
pub(super) type ScopeId = usize;

/// Tells one undecided branch from another. What was made in a branch is certain for as long as that branch lasts.
pub(super) type BranchId = u32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value<'a> {
    Unknown,
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    Pattern(Pattern<'a>),
    /// An object, an array or a function.
    Object(ObjectId),
    Promise,
    /// One of several, none of which is itself a choice.
    OneOf(&'a [Value<'a>]),
    /// The namespace of one of the plugin's ES modules.
    Namespace(ModuleId),
    /// Something that is not the plugin's own code.
    Native(Native<'a>),
}

/// A regular expression literal. Two are equal if they are the same literal.
#[derive(Clone, Copy)]
pub(super) struct Pattern<'a>(pub &'a RegExpLiteral<'a>);

impl PartialEq for Pattern<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Native<'a> {
    /// The members of OpenClaw's plugin API.
    Api,
    ApiMethod(&'a str),
    /// Any other member of it by its path, such as `logger.info`. Nothing is known of its value.
    ApiMember(&'a str),
    /// A package whose native addon was never built.
    UnbuiltAddon(&'a str),
    /// A module of the `openclaw` package, by its path.
    HostModule(&'a str),
    HostExport(&'a str, &'a str),
    /// A member of JavaScript's or Node's library by its path, such as `Object.keys`.
    Library(&'a str),
    /// The `require` of a module.
    Require(ModuleId),
}

impl<'a> Value<'a> {
    /// Each value that this may be.
    pub fn choices(&self) -> &[Self] {
        match self {
            Self::OneOf(choices) => choices,
            _ => std::slice::from_ref(self),
        }
    }

    /// What all choices agree on.
    fn agreed(self, test: fn(Self) -> Option<bool>) -> Option<bool> {
        let first = test(self.choices()[0])?;
        self.choices().iter().all(|&choice| test(choice) == Some(first)).then_some(first)
    }

    /// Whether it counts as true, if that is known.
    pub fn truth(self) -> Option<bool> {
        self.agreed(|value| match value {
            Self::Undefined | Self::Null => Some(false),
            Self::Bool(truth) => Some(truth),
            Self::Number(number) => Some(number != 0.0 && !number.is_nan()),
            Self::Text(text) => Some(!text.is_empty()),
            _ => value.is_present().then_some(true),
        })
    }

    /// Whether it is `null` or `undefined`, if that is known.
    pub fn is_nullish(self) -> Option<bool> {
        self.agreed(|value| match value {
            Self::Undefined | Self::Null => Some(true),
            _ => value.is_present().then_some(false),
        })
    }

    /// What one release has, another may lack, and code tests for that.
    fn is_present(self) -> bool {
        const IN_EVERY_RELEASE: [&str; 5] =
            ["on", "registerTool", "registerHook", "registerCommand", "registerService"];
        match self {
            Self::Unknown | Self::Native(Native::HostExport(..) | Native::ApiMember(_)) => false,
            Self::Native(Native::ApiMethod(name)) => IN_EVERY_RELEASE.contains(&name),
            _ => true,
        }
    }

    pub fn is_primitive(self) -> bool {
        matches!(self, Self::Undefined | Self::Null | Self::Bool(_) | Self::Number(_) | Self::Text(_))
    }

    /// `===`, if its outcome is known.
    pub fn equals(self, other: Self) -> Option<bool> {
        let is_exact = |value: Self| value.is_primitive() || matches!(value, Self::Object(_));
        if is_exact(self) && is_exact(other) {
            return Some(self == other);
        }
        let is_nothing = |value| matches!(value, Self::Undefined | Self::Null);
        let differs = |left: Self, right: Self| is_nothing(left) && right.is_nullish() == Some(false);
        (differs(self, other) || differs(other, self)).then_some(false)
    }
}

impl From<Option<bool>> for Value<'_> {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, Self::Bool)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Property<'a> {
    Value(Value<'a>),
    Getter(Value<'a>),
}

#[derive(Default)]
pub(super) struct Object<'a> {
    pub properties: IndexMap<&'a str, Property<'a>, foldhash::fast::RandomState>,
    /// For an array or a set.
    pub items: Option<Vec<Value<'a>>>,
    pub callable: Option<Callable<'a>>,
    /// Where a property that is not its own is looked up.
    pub prototype: Option<Value<'a>>,
    /// It may have other properties or items than those which are known.
    pub is_open: bool,
    /// Code that is not walked can reach it, if only through another object.
    pub is_exposed: bool,
    /// The plugin API can be reached from it.
    pub holds_api: bool,
    pub branch: BranchId,
}

#[derive(Clone, Copy)]
pub(super) enum Callable<'a> {
    Function(&'a Function<'a>, ScopeId),
    Arrow(&'a ArrowFunctionExpression<'a>, ScopeId),
    /// With the object that holds its methods.
    Class(&'a Class<'a>, ScopeId, ObjectId),
    /// What `bind` gives: a function, its `this` and its first arguments.
    Bound(&'a [Value<'a>]),
    /// A `register` that one of the SDK's helpers makes: it passes the API to each of these functions.
    InTurn(&'a [Value<'a>]),
    /// Gives back its argument.
    Identity,
}
