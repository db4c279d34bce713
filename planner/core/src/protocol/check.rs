use serde::{Deserialize, Serialize};

use crate::Diagnostic;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CheckRequest {
    /// Plugins, or folders of plugins. With none, the whole installation is checked.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckAnswer {
    /// False where the host would refuse to start because of plugins.
    pub boots: bool,
    pub findings: Vec<Diagnostic>,
}
