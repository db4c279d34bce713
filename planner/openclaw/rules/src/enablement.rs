//! Whether a plugin is enabled (`resolvePluginActivationDecisionShared`).

use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_settings::policy::{Policy, PolicyFlag, PolicyFlags, View, is_trusted};
use plugplan_options::Origin;

/// The rule that keeps a plugin off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OffBecause {
    PluginsOff,
    Denied,
    EntryOff,
    ChannelOff,
    WorkspaceDefault,
    NotAllowed,
    BundledDefault,
}

/// The rule that enables a plugin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnBecause {
    MemorySlot,
    ContextSlot,
    ChannelOn,
    EntryOn,
    Allowed,
    AutoEnabled,
    BundledDefault,
    /// An installed plugin about which the config says nothing.
    InstalledDefault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enablement {
    On(OnBecause),
    Off(OffBecause),
}

impl Enablement {
    #[inline]
    pub fn is_on(self) -> bool {
        matches!(self, Self::On(_))
    }

    #[inline]
    pub fn off_because(self) -> Option<OffBecause> {
        match self {
            Self::On(_) => None,
            Self::Off(because) => Some(because),
        }
    }

    /// Whether the user's own config chose the plugin. OpenClaw calls that explicitly enabled.
    #[inline]
    pub fn is_chosen(self) -> bool {
        use OnBecause::*;
        match self {
            Self::On(MemorySlot | ContextSlot | ChannelOn | EntryOn | Allowed) => true,
            Self::On(AutoEnabled | BundledDefault | InstalledDefault) | Self::Off(_) => false,
        }
    }
}

/// What the rule judges a plugin by. OpenClaw's callers each pass it something slightly different.
#[derive(Clone, Copy)]
pub struct EnablementFacts {
    pub origin: Origin,
    pub in_force: PolicyFlags,
    /// From the config that counts as the user's choice.
    pub chosen: PolicyFlags,
    /// The config needs something that only this plugin provides.
    pub is_required: bool,
}

impl EnablementFacts {
    /// One view is both in force and the user's choice.
    #[inline]
    pub fn in_view(policy: &Policy<'_>, view: View, plugin: Plugin<'_>) -> Self {
        let flags = policy.flags(view, plugin);
        Self { origin: plugin.origin(), in_force: flags, chosen: flags, is_required: false }
    }

    /// At startup OpenClaw looks up a lower-case id among ids as declared (`resolveStartupActivationState`). So the
    /// allowlist, the denylist and the entries all miss a plugin with a capital in its id.
    #[inline]
    pub fn at_startup(policy: &Policy<'_>, plugin: Plugin<'_>) -> Self {
        let seen = if plugin.id_is_folded() || !policy.folds_ids {
            PolicyFlags::all()
        } else {
            PolicyFlag::ChannelOn | PolicyFlag::ChannelOff
        };
        Self {
            origin: plugin.origin(),
            in_force: policy.flags(View::EffectiveAtStartup, plugin) & seen,
            chosen: policy.flags(View::WrittenAtStartup, plugin) & seen,
            is_required: false,
        }
    }

    #[inline]
    pub fn decide(self, policy: &Policy<'_>, plugin: Plugin<'_>) -> Enablement {
        let Self { origin, in_force, chosen, is_required } = self;
        if let Some(because) = veto(policy, in_force) {
            return Enablement::Off(because);
        }
        if chosen.contains(PolicyFlag::ChannelOff) {
            return Enablement::Off(OffBecause::ChannelOff);
        }
        let is_bundled = origin == Origin::Bundled;
        let (holds_memory, holds_context) =
            (policy.memory_slot.is_held_by(plugin), policy.context_slot.is_held_by(plugin));
        let is_switched_on = chosen.contains(PolicyFlag::EntryOn);
        // Only the context engine slot, and only by itself, vouches for a workspace plugin.
        let is_chosen_as_engine = holds_context && !holds_memory && !is_switched_on;
        if origin == Origin::Workspace && !is_trusted(in_force) && !is_chosen_as_engine {
            return Enablement::Off(OffBecause::WorkspaceDefault);
        }
        // A slot, and a bundled plugin's channel, get past the allowlist.
        Enablement::On(if holds_memory {
            OnBecause::MemorySlot
        } else if holds_context {
            OnBecause::ContextSlot
        } else if is_bundled && !is_switched_on && chosen.contains(PolicyFlag::ChannelOn) {
            OnBecause::ChannelOn
        } else if !policy.admits(in_force) {
            return Enablement::Off(OffBecause::NotAllowed);
        } else if is_switched_on {
            OnBecause::EntryOn
        } else if !is_bundled && chosen.contains(PolicyFlag::Allowed) {
            OnBecause::Allowed
        } else if is_required
            || in_force.contains(PolicyFlag::EntryOn)
            || (is_bundled && in_force.contains(PolicyFlag::ChannelOn))
        {
            OnBecause::AutoEnabled
        } else if !is_bundled {
            OnBecause::InstalledDefault
        } else if plugin.enabled_by_default() {
            OnBecause::BundledDefault
        } else {
            return Enablement::Off(OffBecause::BundledDefault);
        })
    }
}

/// By the config as the user wrote it, before auto-enable.
#[inline]
pub fn as_written(policy: &Policy<'_>, plugin: Plugin<'_>) -> Enablement {
    EnablementFacts::in_view(policy, View::Written, plugin).decide(policy, plugin)
}

/// What keeps a plugin out whatever asks for it, the allowlist aside.
#[inline]
pub fn veto(policy: &Policy<'_>, flags: PolicyFlags) -> Option<OffBecause> {
    if policy.enabled { own_veto(flags) } else { Some(OffBecause::PluginsOff) }
}

/// A deny, or an entry that is switched off.
#[inline]
pub fn own_veto(flags: PolicyFlags) -> Option<OffBecause> {
    if flags.contains(PolicyFlag::Denied) {
        Some(OffBecause::Denied)
    } else if flags.contains(PolicyFlag::EntryOff) {
        Some(OffBecause::EntryOff)
    } else {
        None
    }
}

/// A memory plugin that does not hold the memory slot is not loaded, unless it is also a context engine
/// (`resolveMemorySlotDecisionShared`). The import rule adds the one exception.
#[inline]
pub fn is_outside_memory_slot(policy: &Policy<'_>, plugin: Plugin<'_>) -> bool {
    let manifest = plugin.manifest();
    manifest.is_memory && !manifest.is_context_engine && !policy.memory_slot.is_held_by(plugin)
}
