use serde::Serialize;

use super::cause::Cause;

/// What a plugin's code registers, as far as reading it shows. A call under a condition counts as made.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Registers {
    /// By `registerTool`.
    pub tools: Vec<Registration>,
    /// By `on` and `registerHook`.
    pub hooks: Vec<Registration>,
    /// By `registerCommand`.
    pub commands: Vec<Registration>,
    /// By `registerService`.
    pub services: Vec<Registration>,
    /// The plugin hands OpenClaw's API to code that was not read, such as a dependency.
    pub may_register_more: bool,
}

/// One tool, hook, command or service.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Registration {
    /// `unknown` stands for any number whose names are computed.
    pub name: String,
    /// Why OpenClaw does not keep it.
    pub refusal: Option<Cause>,
}
