//! Every label that an answer gives as a `code` or a reason, and the findings and errors that carry them.
//!
//! The docs' tables and SARIF's rules are made from these.

mod diagnostic;
mod error;
mod fault;
mod fix;
mod reason;
mod state;
mod table;

pub use diagnostic::{ArchivedDiagnostic, Diagnostic};
pub use error::{Error, Result};
pub use fault::Fault;
pub use fix::{Edit, Fix};
pub use reason::{Reason, Reasons};
use rkyv::rancor::{Fallible, Source};
use rkyv::ser::Writer;
use rkyv::string::{ArchivedString, StringResolver};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub use state::{State, Usable};
pub use table::{Code, Topic};

/// How grave a finding is. The gravest sorts first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// Something does not load, or the host does not start.
    Error,
    /// Something does not work as it is written.
    Warning,
    /// Worth knowing, and harmless.
    Note,
}

/// How soon an operator should see a finding. The most urgent sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It stops the host, or may.
    Boot,
    /// Any other error.
    Error,
    /// The config has a name or path that leads to nothing. That is often the cause of the next kind.
    Typo,
    /// Something that the config uses does not work.
    InUse,
    /// Any other warning about the files.
    Other,
    /// A warning from the log.
    Logged,
}

impl Level {
    /// As the protocol spells it.
    pub fn label(self) -> &'static str {
        self.into()
    }
}

impl Code {
    /// Every code, in the order of the docs.
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// As the protocol spells it, such as `manifest-syntax`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Later releases add codes, so clients get a string and no closed list.
#[cfg(feature = "schema")]
impl schemars::JsonSchema for Code {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Code".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

// An index holds the label and not the variant's number, so that a code can be added anywhere in the table.
impl rkyv::Archive for Code {
    type Archived = ArchivedString;
    type Resolver = StringResolver;

    fn resolve(&self, resolver: StringResolver, out: rkyv::Place<ArchivedString>) {
        ArchivedString::resolve_from_str(self.as_str(), resolver, out);
    }
}

impl<S: Fallible<Error: Source> + Writer + ?Sized> rkyv::Serialize<S> for Code {
    fn serialize(&self, serializer: &mut S) -> Result<StringResolver, S::Error> {
        ArchivedString::serialize_from_str(self.as_str(), serializer)
    }
}

impl<D: Fallible + ?Sized> rkyv::Deserialize<Code, D> for ArchivedString {
    fn deserialize(&self, _: &mut D) -> Result<Code, D::Error> {
        Ok(self.parse().unwrap_or_default())
    }
}
