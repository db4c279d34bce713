//! Which plugins the gateway plans to import at startup (`resolveGatewayStartupPluginPlanFromRegistry`).
//!
//! Something in the config or the manifest *calls* for a plugin, and the plugin must then pass that call's *gate*.

mod calls;
mod gate;

pub use calls::Call;
use calls::Calls;
pub use gate::Obstacle;
use plugplan_codes::{Reason, Reasons};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::code::CodeIndex;
use plugplan_openclaw_release::Field;
use plugplan_openclaw_settings::policy::{PolicyFlag, View};
use plugplan_options::Origin;
use plugplan_text::text;

use super::code::PluginCode;
use super::evaluation::Evaluation;
use super::trigger::Entry;

/// The gateway's startup plan. It borrows from the index.
#[non_exhaustive]
pub struct StartupPlan<'a> {
    /// In the order in which the gateway imports them.
    pub entries: Vec<Entry<'a>>,
    /// The ids that auto-enable switched on. A built-in channel counts even where its plugin is not installed.
    pub auto_enabled: Vec<&'a str>,
}

/// An evaluation with its calls, from which each plugin's start is decided on demand.
pub struct Startup<'a> {
    pub evaluation: Evaluation<'a>,
    /// `None` for the answers that pay nothing for plugin code, and so take every plugin to load.
    pub code: Option<&'a CodeIndex>,
    calls: Calls<'a>,
}

impl<'a> Startup<'a> {
    pub fn new(evaluation: Evaluation<'a>) -> Self {
        Self { calls: Calls::of(&evaluation), evaluation, code: None }
    }

    /// `None` where the plugin's code is not read.
    #[inline]
    pub fn code_of(&self, plugin: Plugin<'a>) -> Option<PluginCode<'a>> {
        PluginCode::of(plugin, self.code?, self.evaluation.catalog.release())
    }

    /// The config's calls, the first for each plugin and reason.
    pub fn calls(&self) -> &[Call<'a>] {
        &self.calls.all
    }

    /// Everything that calls for the plugin: the config's calls, and those of its own manifest and entry.
    #[inline]
    pub fn called_for(&self, plugin: Plugin<'_>) -> Reasons {
        let Evaluation { policy, channels, .. } = &self.evaluation;
        let (mut reasons, fields) = (self.calls.reasons[plugin.number as usize], plugin.fields());
        let in_force = policy.flags(View::EffectiveAtStartup, plugin);
        if plugin.on_startup() {
            reasons.insert(Reason::StartupHint);
        }
        if fields.contains(Field::Tools) && self.evaluation.quirks().starts_for_tools {
            reasons.insert(Reason::ToolContract);
        }
        if fields.contains(Field::TrustedToolPolicies) && self.evaluation.quirks().starts_for_tool_policies {
            reasons.insert(Reason::TrustedToolPolicy);
        }
        if plugin.origin() == Origin::Config
            && self.evaluation.quirks().starts_lone_files
            && plugin.is_manifestless_file()
        {
            reasons.insert(Reason::ManifestlessFile);
        }
        if in_force.contains(PolicyFlag::HookPolicy)
            || (fields.contains(Field::OnCapabilities)
                && plugin.values(Field::OnCapabilities).any(|kind| kind == "hook"))
        {
            reasons.insert(Reason::HookPolicy);
        }
        // An installed channel plugin that is switched on starts with no block for its channel.
        if in_force.contains(PolicyFlag::EntryOn)
            && !plugin.is_bundled()
            && self.evaluation.quirks().starts_enabled_channels
            && plugin.values(Field::Channels).any(|id| !channels.is_off(&text::fold(id)))
        {
            reasons.insert(Reason::ConfiguredChannel);
        }
        reasons
    }

    /// The reasons for which the plugin starts.
    #[inline]
    pub fn decide(&self, plugin: Plugin<'_>) -> Result<Reasons, Obstacle> {
        let called = self.called_for(plugin);
        // A channel plugin that cannot run its channel does not start for any other reason either.
        if called.contains(Reason::ConfiguredChannel) {
            gate::pass(&self.evaluation, plugin, Reason::ConfiguredChannel)?;
        }
        let (mut passed, mut first_obstacle) = (Reasons::default(), None);
        for reason in called.iter() {
            match gate::pass(&self.evaluation, plugin, reason) {
                Ok(()) => _ = passed.insert(reason),
                Err(obstacle) => _ = first_obstacle.get_or_insert(obstacle),
            }
        }
        if passed.is_empty() { Err(first_obstacle.unwrap_or(Obstacle::NotCalled)) } else { Ok(passed) }
    }

    /// Empty for a plugin that does not start.
    pub fn reasons(&self, plugin: Plugin<'_>) -> Reasons {
        self.decide(plugin).unwrap_or_default()
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let plugins = self.evaluation.catalog.in_startup_order();
        plugins.filter_map(|plugin| Some(Entry { plugin, reasons: self.decide(plugin).ok()? }))
    }

    pub fn plan(&self) -> StartupPlan<'a> {
        let mut entries = Vec::with_capacity(48);
        entries.extend(self.entries());
        StartupPlan { entries, auto_enabled: self.evaluation.auto_edits.enabled_ids() }
    }
}
