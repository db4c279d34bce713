use serde::{Deserialize, Serialize};

use super::WhyAnswer;

/// What is expected of an installation. A file of expectations has this shape too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AssertRequest {
    pub starts: Vec<ExpectedPlugin>,
    pub not_starts: Vec<String>,
    /// Nothing starts but `starts`.
    pub exactly: bool,
    pub events: Vec<ExpectedPlan>,
    /// Tools that must be usable.
    pub usable: Vec<String>,
    pub not_usable: Vec<String>,
    /// Whose tool policy and logins count. By default, the default agent's.
    pub agent: Option<String>,
    /// Text that holds a gateway's `listening (N plugins: …)` line. The last such line counts.
    pub boot_log: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ExpectedPlan {
    /// As after `plugplan plan`, such as `provider openai`.
    pub event: String,
    #[serde(default)]
    pub loads: Vec<ExpectedPlugin>,
    #[serde(default)]
    pub not_loads: Vec<String>,
    /// Nothing loads but `loads`.
    #[serde(default)]
    pub exactly: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = "expected a plugin id, or an object with `id` and `reasons`")]
pub enum ExpectedPlugin {
    Id(String),
    /// The plan must give at least these reasons.
    WithReasons {
        id: String,
        reasons: Vec<String>,
    },
}

impl From<&str> for ExpectedPlugin {
    fn from(id: &str) -> Self {
        Self::Id(id.to_owned())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AssertAnswer {
    /// Whether every expectation holds.
    pub passed: bool,
    pub results: Vec<Assertion>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Assertion {
    /// In words, such as "`telegram` starts".
    pub expected: String,
    pub holds: bool,
    /// What was found instead; or for an expectation that holds, why that may prove little.
    pub found: Option<String>,
    /// For the first failures that concern one plugin or tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Box<WhyAnswer>>,
}
