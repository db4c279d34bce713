//! OpenClaw's trigger plans as numbers. Making objects through Node-API costs many times the lookup, so JavaScript
//! makes them, from tables that it gets once for each snapshot.

use napi_derive::napi;
use plugplan_planner::openclaw::TriggerKind;
use plugplan_planner::protocol::Reason;

use crate::Snapshot;

/// A `Uint32Array`. Spelt out in a signature, `#[napi]` would take it for a reference to a class.
type Pairs<'a> = &'a mut [u32];

#[napi]
impl Snapshot {
    /// JSON: the id and origin of each plugin number, the label of each reason bit, the number of each kind of
    /// trigger, and the host. `null` for a host other than OpenClaw.
    #[napi(catch_unwind)]
    pub fn tables(&self) -> String {
        crate::json(&self.planner.openclaw().map(|installation| {
            serde_json::json!({
                "ids": Vec::from_iter(installation.plugins().map(|plugin| plugin.id())),
                "origins": Vec::from_iter(installation.plugins().map(|plugin| plugin.origin().label())),
                "reasons": Vec::from_iter(Reason::ALL.iter().map(|reason| reason.label())),
                "kinds": serde_json::Value::from_iter(TriggerKind::ALL.iter().enumerate().map(|(at, kind)| (kind.label(), at))),
                "host": self.planner.host(),
            })
        }))
    }

    /// Writes the plugin number and reason bits of each candidate to `pairs`, and returns how many there are.
    #[napi(catch_unwind)]
    pub fn trigger(&self, kind: u32, key: String, pairs: Pairs<'_>) -> u32 {
        let Some(installation) = self.planner.openclaw() else { return 0 };
        installation.trigger(TriggerKind::ALL[kind as usize], &key).fold(0, |count, entry| {
            // The reasons of triggers are the lowest bits.
            pairs[2 * count as usize..][..2].copy_from_slice(&[entry.plugin.number, entry.reasons.bits() as u32]);
            count + 1
        })
    }
}
