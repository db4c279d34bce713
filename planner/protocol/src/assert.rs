use serde::{Deserialize, Serialize};

use super::WhyAnswer;

/// What is expected of an installation. A file of expectations has this shape too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct AssertRequest {
    /// Plugins that must be in the startup plan.
    pub starts: Vec<ExpectedPlugin>,
    /// Plugins that must not be.
    pub not_starts: Vec<String>,
    /// Nothing starts but `starts`.
    pub exactly: bool,
    /// What other events must load.
    pub events: Vec<ExpectedPlan>,
    /// Tools that must be usable.
    pub usable: Vec<String>,
    /// Tools that must not be usable.
    pub not_usable: Vec<String>,
    /// Whose tool policy and logins count. By default, the default agent's.
    pub agent: Option<String>,
    /// Text that holds a gateway's `listening (N plugins: …)` line. The last such line counts.
    pub boot_log: Option<String>,
}

/// What one event must load.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ExpectedPlan {
    /// As after `plugplan plan`, such as `provider openai`.
    pub event: String,
    /// Plugins that must be in its plan.
    #[serde(default)]
    pub loads: Vec<ExpectedPlugin>,
    /// Plugins that must not be.
    #[serde(default)]
    pub not_loads: Vec<String>,
    /// Nothing loads but `loads`.
    #[serde(default)]
    pub exactly: bool,
}

/// A plugin that a plan must hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, deny_unknown_fields, expecting = "expected a plugin id, or an object with `id` and `reasons`")]
pub enum ExpectedPlugin {
    /// For any reason.
    Id(String),
    /// The plan must give at least these reasons.
    WithReasons {
        /// The plugin's id.
        id: String,
        /// Codes, such as `configured-channel`.
        reasons: Vec<String>,
    },
}

impl From<&str> for ExpectedPlugin {
    fn from(id: &str) -> Self {
        Self::Id(id.to_owned())
    }
}

/// How the expectations fared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AssertAnswer {
    /// Whether every expectation holds.
    pub passed: bool,
    /// One for each expectation.
    pub results: Vec<Assertion>,
}

/// One expectation, and how it fared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Assertion {
    /// In words, such as "`telegram` starts".
    pub expected: String,
    /// Whether it is met.
    pub holds: bool,
    /// What was found instead; or for an expectation that holds, why that may prove little.
    pub found: Option<String>,
    /// For the first failures that concern one plugin or tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Box<WhyAnswer>>,
}
