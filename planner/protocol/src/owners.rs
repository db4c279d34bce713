use serde::{Deserialize, Serialize};

use super::{Cause, Usable};

/// Asks who owns an id under a contract.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OwnersRequest {
    /// A key under `contracts`, or `providers`, `channels`, `cliBackends`, `commands` or `decisionModels`.
    pub contract: String,
    /// By default, any id.
    #[serde(default)]
    pub id: Option<String>,
}

/// The owners under one contract.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct OwnersAnswer {
    /// The declared owners that the general policy admits.
    pub plugin_ids: Vec<String>,
    /// The owners after the contract's own rules.
    pub effective: Vec<String>,
    /// Every plugin that declares the contract, admitted or not.
    pub owners: Vec<Owner>,
    /// For `decisionModels` and `decisionProviders`: the picker.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<DecisionModel>,
    /// Remarks on the contract, such as that it is retired.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// A plugin that declares the contract.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    /// The plugin's id.
    pub plugin_id: String,
    /// Where the plugin was found, such as `bundled`.
    pub origin: &'static str,
    /// What it declares under the contract.
    pub ids: Vec<String>,
    /// For speech and realtime voice: the provider id for which the others are aliases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canonical: Option<String>,
    /// Why the plugin is not in `effective`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded: Option<Cause>,
    /// For image, video and music providers: whether a signal shows one of `ids` to be set up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available: Option<Usable>,
}

/// One choice in the picker of decision models.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct DecisionModel {
    /// `provider/id`.
    pub model: String,
    /// The name that the picker shows.
    pub name: Option<String>,
    /// `None` where no plugin declares it.
    pub plugin_id: Option<String>,
    /// False for a saved choice whose plugin is off or gone.
    pub available: bool,
    /// Whether the config chooses it.
    pub selected: bool,
    /// As the manifest declares them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<serde_json::Value>,
}
