//! What the gateway makes of a plugin's code: whether it loads, and which of its tools, hooks and commands are kept.

pub mod hooks;
pub mod load;
pub mod registrations;
pub mod tools;

use plugplan_javascript::ArchivedPluginCode;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::code::CodeIndex;
use plugplan_openclaw_release::Release;
use plugplan_text::{regex, text};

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

/// Whether the gateway takes a command of this name (`validateCommandName`). It loads the plugin either way.
pub fn is_command_name(name: &str) -> bool {
    regex!("^[a-z][a-z0-9_-]*$").is_match(&text::fold(name))
}
