//! What becomes of a plugin, and the one thing that a user should hear about why.

use plugplan_codes::{Reason, State};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_text::text;

use super::code::load::LoadFailure;
use super::enablement::OffBecause;
use super::events::has_events;
use super::import::{load_failure, loses_memory_slot, stays_off_by_default};
use super::startup::{Obstacle, Startup};

/// What decides a plugin's state.
#[derive(Clone, Copy)]
pub enum StateCause<'a> {
    /// The first reason for which it starts.
    Starts(Reason),
    Off(OffBecause),
    LoadFails(LoadFailure<'a>),
    /// This reason calls for it, and needs the config itself to enable it.
    NotChosen(Reason),
    /// It is chosen under a lower-case name, which startup does not match.
    IdHasCapitals,
    HintDropped,
    OutsideMemorySlot,
    OutsideContextSlot,
    ChannelNotSetUp,
    /// Its channel is set up, but an installed plugin runs one only once the config names it.
    ChannelOwnerNotChosen,
    HintIsFalse,
    NoHint,
}

pub fn state<'a>(startup: &Startup<'a>, plugin: Plugin<'a>) -> (State, StateCause<'a>) {
    let (state, cause) = planned_state(startup, plugin);
    match load_failure(startup, plugin) {
        Some(failure) if state.is_on() => (State::Fails, StateCause::LoadFails(failure)),
        _ => (state, cause),
    }
}

/// The state that the plugin would have if its code were sound.
fn planned_state(startup: &Startup<'_>, plugin: Plugin<'_>) -> (State, StateCause<'static>) {
    let obstacle = match startup.decide(plugin) {
        Ok(_) if loses_memory_slot(startup, plugin) => return (State::Fails, StateCause::OutsideMemorySlot),
        Ok(_) if stays_off_by_default(startup, plugin) => {
            return (State::Disabled, StateCause::Off(OffBecause::BundledDefault));
        }
        Ok(reasons) => {
            return (State::Starts, StateCause::Starts(reasons.iter().next().unwrap_or(Reason::StartupHint)));
        }
        Err(obstacle) => obstacle,
    };
    if let Some(because) = startup.evaluation.enablement(plugin).off_because() {
        return (State::Disabled, StateCause::Off(because));
    }
    let state = if has_events(plugin, startup.evaluation.catalog.release()) { State::OnDemand } else { State::Idle };
    (state, not_started(startup, plugin, obstacle))
}

/// What lies behind an obstacle. Without the memory slot nothing else would help, so that comes first.
pub fn not_started(startup: &Startup<'_>, plugin: Plugin<'_>, obstacle: Obstacle) -> StateCause<'static> {
    if loses_memory_slot(startup, plugin) {
        return StateCause::OutsideMemorySlot;
    }
    match obstacle {
        Obstacle::NotChosen(_) | Obstacle::Off(OffBecause::NotAllowed | OffBecause::WorkspaceDefault)
            if !plugin.id_is_folded() =>
        {
            StateCause::IdHasCapitals
        }
        Obstacle::NotChosen(reason) => StateCause::NotChosen(reason),
        Obstacle::Off(because) => StateCause::Off(because),
        Obstacle::NotCalled => not_called(startup, plugin),
    }
}

fn not_called(startup: &Startup<'_>, plugin: Plugin<'_>) -> StateCause<'static> {
    let manifest = plugin.manifest();
    let is_set_up = |channel| startup.evaluation.channels.written(channel).is_set_up();
    if manifest.on_startup.is_none() && manifest.dropped.iter().any(|dropped| is_startup_hint(&dropped.pointer)) {
        StateCause::HintDropped
    } else if manifest.is_memory {
        StateCause::OutsideMemorySlot
    } else if manifest.is_context_engine {
        StateCause::OutsideContextSlot
    } else if !plugin.is_bundled() && plugin.values(Field::Channels).any(is_set_up) {
        if plugin.id_is_folded() { StateCause::ChannelOwnerNotChosen } else { StateCause::IdHasCapitals }
    } else if plugin.fields().contains(Field::Channels) {
        StateCause::ChannelNotSetUp
    } else if manifest.on_startup.is_some() {
        StateCause::HintIsFalse
    } else {
        StateCause::NoHint
    }
}

fn is_startup_hint(pointer: &str) -> bool {
    pointer == "/activation" || text::fold(pointer).replace(['_', '-'], "") == "/activation/onstartup"
}

/// Whether nothing calls for the plugin now, and its manifest names nothing by which an event or a config could.
pub fn is_inert(startup: &Startup<'_>, plugin: Plugin<'_>) -> bool {
    let manifest = plugin.manifest();
    startup.called_for(plugin).is_empty()
        && !(manifest.is_memory || manifest.is_context_engine || plugin.fields().contains(Field::OnConfigPaths))
        && !has_events(plugin, startup.evaluation.catalog.release())
}
