//! What the gateway makes of a plugin's code: whether it loads, and which of its tools and hooks are kept.

pub mod hooks;
pub mod load;
pub mod tools;

use plugplan_registry::openclaw::code::{ArchivedPluginCode, CodeIndex};
use plugplan_registry::openclaw::{Plugin, Release};

/// The facts of one plugin's code, with all that judging them takes.
#[derive(Clone, Copy)]
pub struct PluginCode<'a> {
    pub plugin: Plugin<'a>,
    pub facts: &'a ArchivedPluginCode,
    pub release: &'static Release,
    index: &'a CodeIndex,
}

impl<'a> PluginCode<'a> {
    /// `None` for a plugin whose code is not read.
    #[inline]
    pub fn of(plugin: Plugin<'a>, index: &'a CodeIndex, release: &'static Release) -> Option<Self> {
        Some(Self { plugin, facts: index.of(plugin)?, release, index })
    }
}
