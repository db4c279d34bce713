//! The edits that might end a finding about one key of the config, and which of them are safe.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_rules::boot::{self, SchemaFault};
use plugplan_openclaw_settings::load::Repair;
use plugplan_openclaw_settings::migrate::new_place;
use plugplan_openclaw_settings::schema::KeyFault;
use plugplan_redact::hide_url_credentials;
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, regex, text};
use serde_json::Value;

use super::patch::Change;
use super::remedies::{Remedy, set};
use super::written_key::WrittenKey;
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::schemas::SchemaResult;

/// A start moves these into the state database, so only OpenClaw may take them out of the config.
const STORED_ELSEWHERE: [&str; 2] = ["/plugins/installs", "/plugins/bundledDiscovery"];
/// The choices that lift a limit, in any setting that has them.
const OPEN_CHOICES: [&str; 8] = ["all", "full", "funnel", "lan", "none", "off", "open", "serve"];

/// No value is removed for being wrong, as the default may grant more than the user meant to.
pub fn remedies(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Vec<Remedy> {
    let config = &inquiry.installation.config;
    let Some(pointer) = &finding.pointer else { return Vec::from_iter(drop_load_path(inquiry, finding)) };
    let Some(key) = WrittenKey::at(config, pointer) else {
        let lacks_mode = matches!(finding.code, Code::GatewayModeMissing | Code::ServiceNeedsMode);
        return Vec::from_iter(lacks_mode.then(|| set(&["gateway", "mode"], "local", "")));
    };
    let near = finding.near_match.as_deref();
    let (renamed, chosen) = (near.map(|near| key.rename(near)), near.map(|near| key.set(near.into())));
    let new_place = (finding.code == Code::ConfigUnknownKey).then(|| new_place(&config.value, pointer)).flatten();
    let remedies = match finding.code {
        Code::ConfigUnknownKey if new_place.is_some() => [new_place.map(|new| key.move_to(new)), key.remove()],
        Code::ConfigUnknownKey => [renamed, key.remove()],
        Code::ConfigUnchecked => [renamed, None],
        Code::ConfigInvalid if matches!(key_fault(inquiry, finding), Some(KeyFault::Unknown(_))) => {
            [renamed, key.remove()]
        }
        Code::ConfigType | Code::ConfigInvalid => [chosen, key.retype()],
        Code::ConfigValue | Code::AgentUnknown | Code::ToolUnknown => [chosen, None],
        Code::ConfigOldKey | Code::KeyMigrated => [for_old_key(inquiry.installation, &key, pointer), None],
        Code::ModelWithdrawn => [successor(inquiry, finding, &key).map(|model| key.name_model(&model)), None],
        Code::OwnerMissing => [near.map(|near| key.respell(near)), None],
        Code::PluginUnknown
        | Code::PluginBroken
        | Code::SlotUnknown
        | Code::SlotWrongKind
        | Code::ChannelUnknown
        | Code::WebSearchUnknown
        | Code::HeartbeatTargetUnknown => [near.map(|near| key.respell(near)), key.remove()],
        _ => [None, None],
    };
    remedies.into_iter().flatten().collect()
}

/// Whether the change of `key` keeps every value, and makes no guess that gives or takes a permission.
pub fn is_safe(change: &Change, key: Option<&WrittenKey<'_>>, near_match: Option<&str>) -> bool {
    let grants = |pointer: &str, value: &Value| {
        // A list that is named `allow` narrows what is allowed. A name in it widens that.
        let is_a_grant =
            regex!(r"(?i)/(allow[^/]+|alsoAllow|dangerously[^/]*|elevated(/enabled)?)$|/(also)?(allow|deny)/\d+$");
        (is_a_grant.is_match(pointer) && *value != false)
            || value.as_str().is_some_and(|choice| OPEN_CHOICES.contains(&choice))
    };
    // A name that only resembles another may have meant something else.
    let is_a_guess =
        |new: &str| near_match.zip(key).is_some_and(|(near, key)| new.contains(near) && !key.is_typo_for(near));
    match (change, key) {
        (Change::Set(_, Value::String(new)) | Change::Rename(_, new), _) if is_a_guess(new) => false,
        (Change::Set(pointer, value), _) => !grants(pointer, value),
        (Change::Rename(_, pointer), Some(key)) => !grants(pointer, key.value),
        (Change::Unset(_), Some(key)) => key.value.as_object().is_some_and(|members| members.is_empty()),
        _ => false,
    }
}

pub fn is_missing_setting(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> bool {
    finding.code == Code::ConfigInvalid && matches!(key_fault(inquiry, finding), Some(KeyFault::Missing(_)))
}

/// What a plugin's schema says of the key itself.
fn key_fault(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<KeyFault> {
    let mut checks = boot::schema_checks(inquiry.evaluation());
    checks.retain(|check| Some(check.plugin.id()) == finding.plugin_id.as_deref());
    checks.iter().zip(inquiry.installation.run_schema_checks(&checks)).find_map(|(check, result)| {
        let SchemaResult::Fails(SchemaFault::BadSettings(violations), ..) = &*result else { return None };
        let violation =
            violations.iter().find(|it| finding.pointer == Some(inquiry.explainer.violation_pointer(check, it)))?;
        violation.key.clone()
    })
}

/// A move where the value stays as it is, and a removal where OpenClaw drops it.
fn for_old_key(installation: &Installation, key: &WrittenKey<'_>, pointer: &str) -> Option<Remedy> {
    let migrations = match &installation.admission.repair {
        Repair::Blocked(_, migrations) => migrations,
        _ => &installation.config.rewrites.migrations,
    };
    match migrations.iter().find(|migration| migration.from == pointer && !STORED_ELSEWHERE.contains(&pointer))?.to {
        Some(_) => Some(key.move_to(new_place(&installation.config.value, pointer)?)),
        None => key.remove(),
    }
}

/// The manifest that withdraws a model names the one to use instead, in the reason that it gives.
fn successor(inquiry: &Inquiry<'_>, finding: &Diagnostic, key: &WrittenKey<'_>) -> Option<String> {
    let (_, bytes) = inquiry.installation.read_manifest(inquiry.catalog.with_id(finding.plugin_id.as_deref()?)?)?;
    let manifest = json::parse(&bytes.ok()?, Syntax::Json5).ok()?;
    let withdrawn = text::fold(key.model());
    let (provider, model) = withdrawn.split_once('/')?;
    let rules = manifest["modelCatalog"]["suppressions"].items();
    let rule = rules.iter().find(|rule| rule["provider"] == provider && rule["model"] == model)?;
    let mut words = rule["reason"].text()?.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';']));
    words
        .find(|word| word.split_once('/').is_some_and(|(own, other)| own == provider && other != model))
        .map(str::to_owned)
}

fn drop_load_path(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Remedy> {
    if !matches!(finding.code, Code::LoadPathUnreadable | Code::LoadPathUnsupported | Code::PluginBroken) {
        return None;
    }
    let Installation { config, site, .. } = inquiry.installation;
    let leads_there = |path: &str| {
        let as_shown = [paths::text(&site.user_path(path)), path.to_owned()].map(hide_url_credentials);
        as_shown.contains(&finding.path)
    };
    let item = config.value["plugins"]["load"]["paths"].items().iter().find(|it| it.text().is_some_and(leads_there))?;
    let change = Change::Remove("/plugins/load/paths".to_owned(), vec![item.clone()]);
    Some(Remedy { description: format!("take {} out of plugins.load.paths", finding.path), change })
}
