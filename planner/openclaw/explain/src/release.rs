//! How far the rules that were used are the host's own.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Site;
use plugplan_openclaw_release::Fit;
use plugplan_openclaw_release::tables::Words;
use plugplan_protocol::Unchecked;
use plugplan_text::json::Lenient;
use serde_json::Value;

/// `None` where they are its own in full.
pub fn rules_note(site: &Site) -> Option<String> {
    let (version, rules) = (&site.host.as_ref()?.version, site.release.version());
    match site.fit() {
        Fit::Exact => None,
        Fit::Learnt => (!gaps(site, &Value::Null).is_empty())
            .then(|| format!("the rules of OpenClaw {version} were learnt only in part; `plugplan learn` says which")),
        Fit::HostIsNewer | Fit::Approximate => {
            Some(format!("OpenClaw {version} is planned with the rules of {rules}, which may differ from its own"))
        }
    }
}

/// What an answer for `config` takes for granted about the host's rules.
pub fn unchecked_rules(site: &Site, config: &Value) -> Vec<Unchecked> {
    match site.fit() {
        Fit::Exact => Vec::new(),
        Fit::Learnt => gaps(site, config),
        Fit::HostIsNewer | Fit::Approximate => {
            let message = format!(
                "OpenClaw {} is assumed to follow the rules of {}",
                site.host_version(),
                site.release.version()
            );
            vec![Unchecked { code: Code::RulesBorrowed, message }]
        }
    }
}

/// No probe shows this, as it takes a whole start.
pub fn unknown_plugin_repair(site: &Site) -> Unchecked {
    let message =
        format!("whether OpenClaw {} migrates a plugin's old keys at its start was not learnt", site.host_version());
    Unchecked { code: Code::RuleNotLearnt, message }
}

fn gaps(site: &Site, config: &Value) -> Vec<Unchecked> {
    let Some(learning) = site.release.tables.learning.as_ref() else { return Vec::new() };
    let listed = |names: &Words| Some(Vec::from_iter(names.iter()).join(", ")).filter(|list| !list.is_empty());
    let mut gaps = Vec::new();
    if let Some(names) = listed(&learning.not_learnt) {
        let message =
            format!("these rules could not be learnt, and are assumed to be as in {}: {names}", learning.nearest);
        gaps.push(Unchecked { code: Code::RuleNotLearnt, message });
    }
    if let Some(names) = listed(&learning.disagreements) {
        let message = format!("this OpenClaw and plugplan give different plans for these test installations: {names}");
        gaps.push(Unchecked { code: Code::RuleDiffers, message });
    }
    for key in learning.new_checks.iter().filter(|key| is_set(config, key)) {
        let message = format!("{key} must pass a new check of OpenClaw's, which plugplan cannot make");
        gaps.push(Unchecked { code: Code::RuleNotLearnt, message });
    }
    gaps
}

/// In the dotted `key`, `*` is any key or item.
fn is_set(value: &Value, key: &str) -> bool {
    match key.split_once('.').unwrap_or((key, "")) {
        ("", _) => !value.is_null(),
        ("*", rest) => value.members().map(|(_, member)| member).chain(value.items()).any(|child| is_set(child, rest)),
        (first, rest) => is_set(&value[first], rest),
    }
}
