//! Settings that OpenClaw takes, and that `openclaw config validate` warns of. Those about plugins are decided elsewhere.

use plugplan_openclaw_reader::agents::Agents;
use plugplan_openclaw_release::Release;
use plugplan_text::json::Lenient;
use serde_json::Value;

use crate::channels::SHARED_SETTINGS;

/// Its plugin takes an open policy with no wildcard (`openDmRequiresAllowFromWildcard`).
const OPEN_WITHOUT_WILDCARD: &str = "qqbot";

/// A setting that cannot do what it was written for.
pub enum ConfigWarning<'a> {
    /// This `dmPolicy` is `open`, and `allowFrom` lacks `*`.
    OpenToNobody(&'a Value),
    /// This `dmPolicy` is `allowlist`, and `allowFrom` is empty.
    EmptyAllowlist(&'a Value),
    /// None of these agents gets the heartbeat.
    NoHeartbeatOwner(&'a Value),
}

/// `collectChannelDmPolicyDependencyWarnings` and `collectHeartbeatOwnerWarnings`.
pub fn config_warnings<'a>(config: &'a Value, release: &Release) -> Vec<ConfigWarning<'a>> {
    let mut warnings = Vec::new();
    for (id, channel) in config["channels"].members().filter(|(id, _)| !SHARED_SETTINGS.contains(id)) {
        let accounts = channel["accounts"].members().map(|(_, account)| account);
        for scope in [channel].into_iter().chain(accounts) {
            if channel["enabled"] != false && scope["enabled"] != false {
                warnings.extend(dm_policy_warning(id, channel, scope));
            }
        }
    }
    let agents = Agents::of(config);
    if release.quirks.needs_heartbeat_owner
        && agents.default_agent().is_none()
        && agents.defaults["systemAgent"]["agentId"].is_null()
        && agents.scopes().all(|scope| scope["heartbeat"].is_null())
    {
        warnings.push(ConfigWarning::NoHeartbeatOwner(&config["agents"]));
    }
    warnings
}

/// `scope` is the channel itself, or an account, which inherits each of the two keys by itself.
fn dm_policy_warning<'a>(id: &str, channel: &'a Value, scope: &'a Value) -> Option<ConfigWarning<'a>> {
    let policy = scope.get("dmPolicy").or(channel.get("dmPolicy"))?;
    let list_in = |block: &'a Value| block.get("allowFrom").or(block["dm"].get("allowFrom"));
    let senders = list_in(scope).or(list_in(channel)).map_or(&[][..], Lenient::items);
    match policy.as_str()? {
        "open" if id != OPEN_WITHOUT_WILDCARD && senders.iter().all(|sender| sender.text() != Some("*")) => {
            Some(ConfigWarning::OpenToNobody(policy))
        }
        "allowlist" if !senders.iter().any(|sender| sender.is_number() || sender.text().is_some()) => {
            Some(ConfigWarning::EmptyAllowlist(policy))
        }
        _ => None,
    }
}
