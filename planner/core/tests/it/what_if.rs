//! `diff` and `allowlist`, each held against plans that are made apart from it.

use std::collections::BTreeSet;

use plugplan_cases::codes::noted;
use plugplan_planner::ask::Plan;
use plugplan_planner::protocol::{AllowlistAnswer, DiffAnswer, Moved, State, Trigger};
use plugplan_planner::testing::InMemory;
use plugplan_planner::{Answer, Planner, Request};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const IDS: [&str; 9] = ["browser", "guard", "lance", "llm", "memory-core", "pager", "telegram", "voice", "weather"];

fn plugins() -> InMemory {
    let starts = json!({"onStartup": true});
    InMemory::new()
        .bundled_plugin(json!({"id": "browser", "enabledByDefault": true, "activation": starts, "contracts": {"tools": ["browser"]}}))
        .bundled_plugin(json!({"id": "llm", "enabledByDefault": true, "providers": ["llm"]}))
        .bundled_plugin(json!({"id": "memory-core", "kind": "memory", "contracts": {"tools": ["memory_get"]}}))
        .bundled_plugin(json!({"id": "telegram", "channels": ["telegram"]}))
        .bundled_plugin(json!({"id": "voice", "contracts": {"speechProviders": ["voice"]}}))
        .plugin(json!({"id": "guard", "activation": starts, "requiresPlugins": ["weather"]}))
        .plugin(json!({"id": "lance", "kind": "memory"}))
        .plugin(json!({"id": "pager", "channels": ["pager"]}))
        .plugin(json!({"id": "weather", "contracts": {"tools": ["forecast"]}}))
}

fn configs() -> impl Strategy<Value = Value> {
    let ids = |most| subsequence(IDS.to_vec(), 0..=most);
    let entries = proptest::collection::btree_map(select(IDS.to_vec()), prop::bool::weighted(0.8), 0..5);
    let uses = subsequence(
        vec![
            json!({"channels": {"telegram": {"botToken": "x"}}}),
            json!({"channels": {"pager": {"number": 1}}}),
            json!({"agents": {"defaults": {"model": "llm/big"}}}),
            json!({"tts": {"provider": "voice"}}),
            json!({"tools": {"alsoAllow": ["browser"]}}),
            json!({"plugins": {"slots": {"memory": "lance"}}}),
        ],
        0..=6,
    );
    (ids(4), ids(2), entries, uses).prop_map(|(allow, deny, entries, uses)| {
        let entries: Value = entries.into_iter().map(|(id, enabled)| (id, json!({"enabled": enabled}))).collect();
        let mut config = json!({"plugins": {"allow": allow, "deny": deny, "entries": entries}});
        uses.iter().for_each(|more| json_patch::merge(&mut config, more));
        config
    })
}

fn ask(planner: &Planner, request: Value) -> Answer {
    noted(planner.answer(&serde_json::from_value::<Request>(request).unwrap()).unwrap()).answer
}

fn diff(installation: &InMemory, mut request: Value) -> DiffAnswer {
    request["op"] = "diff".into();
    match ask(&installation.open(), request) {
        Answer::Diff(answer) => answer,
        other => panic!("{other:?}"),
    }
}

fn allowlist(config: &Value) -> AllowlistAnswer {
    match ask(&plugins().config(config.clone()).open(), json!({"op": "allowlist"})) {
        Answer::Allowlist(answer) => answer,
        other => panic!("{other:?}"),
    }
}

fn startup(config: &Value) -> BTreeSet<String> {
    let planner = plugins().config(config.clone()).open();
    let plan = planner.ask(Plan::from(Trigger::Startup)).unwrap();
    plan.entries.into_iter().filter(|entry| entry.imported == Some(true)).map(|entry| entry.plugin_id).collect()
}

/// The plugins that some trigger or contract can load.
fn candidates(config: &Value) -> BTreeSet<String> {
    let planner = plugins().config(config.clone()).open();
    let plans = ["provider", "channel", "tool"]
        .map(|capability| json!({"op": "plan", "trigger": {"kind": "capability", "capability": capability}}));
    let requests = plans.into_iter().chain([json!({"op": "owners", "contract": "speechProviders"})]);
    let ids = |request| match ask(&planner, request) {
        Answer::Plan(plan) => plan.plugin_ids,
        Answer::Owners(owners) => owners.plugin_ids,
        other => panic!("{other:?}"),
    };
    requests.flat_map(ids).collect()
}

fn ids(moved: &[Moved]) -> Vec<&str> {
    moved.iter().map(|moved| moved.plugin_id.as_str()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_diff_is_the_difference_of_two_plans(before in configs(), after in configs()) {
        let installation = plugins().config(before.clone()).file("next.json", after.to_string());
        let answer = diff(&installation, json!({"config": "next.json"}));
        let (old, new) = (startup(&before), startup(&after));
        prop_assert_eq!(ids(&answer.starts), Vec::from_iter(new.difference(&old)));
        prop_assert_eq!(ids(&answer.stops), Vec::from_iter(old.difference(&new)));

        let unset: Vec<_> = before.as_object().unwrap().keys().collect();
        let edited = diff(&installation, json!({"unset": unset, "set": after}));
        prop_assert_eq!((ids(&edited.starts), ids(&edited.stops)), (ids(&answer.starts), ids(&answer.stops)));
        prop_assert_eq!((edited.gained, edited.lost), (answer.gained, answer.lost));
        let unchanged = diff(&installation, json!({"config": ".openclaw/openclaw.json"}));
        prop_assert!(unchanged.is_empty());
    }

    #[test]
    fn an_allowlist_keeps_what_is_used_and_has_no_spare_name(config in configs()) {
        let answer = allowlist(&config);
        let harms_with = |allow: Vec<&String>| {
            let changed = diff(&plugins().config(config.clone()), json!({"set": {"plugins.allow": allow}}));
            let is_kept = |id: &str| answer.kept.iter().any(|kept| kept.plugin_id == id);
            let worse = changed.changes.iter().filter(|changed| {
                let (before, after) = (changed.before.as_ref().unwrap(), changed.after.as_ref().unwrap());
                after.state > before.state || before.reasons.iter().any(|reason| !after.reasons.contains(reason))
            });
            let mut restricted = config.clone();
            restricted["plugins"]["allow"] = json!(allow);
            worse.map(|changed| changed.plugin_id.as_str()).chain(ids(&changed.stops)).any(is_kept)
                || candidates(&config).difference(&candidates(&restricted)).any(|id| is_kept(id))
        };
        prop_assert!(answer.proved && !harms_with(answer.allow.iter().collect()));
        for spare in answer.allow.iter().filter(|_| answer.allow.len() > 1) {
            prop_assert!(harms_with(answer.allow.iter().filter(|id| *id != spare).collect()), "{spare} is spare");
        }
    }
}

#[test]
fn an_allowlist_keeps_uses_choices_and_their_requirements() {
    let answer = allowlist(&json!({
        "channels": {"telegram": {"botToken": "x"}},
        "agents": {"defaults": {"model": "llm/big"}},
        "plugins": {"entries": {"guard": {"enabled": true}}},
    }));
    let kept: Vec<_> = answer.kept.iter().map(|kept| kept.plugin_id.as_str()).collect();
    assert_eq!(kept, ["guard", "llm", "memory-core", "telegram", "weather"]);
    assert_eq!(answer.allow, ["memory-core", "weather"]);
    assert_eq!((ids(&answer.diff.stops), &answer.diff.lost.tools[..]), (vec!["browser"], &["browser".to_owned()][..]));
}

#[test]
fn an_upgrade_shows_what_is_gone_and_what_is_too_old() {
    let api = json!({"openclaw": {"compat": {"pluginApi": "<2027.0.0"}}});
    let installation = plugins()
        .config(json!({"plugins": {"entries": {"guard": {"enabled": true}}, "slots": {"memory": "none"}}}))
        .file(".openclaw/extensions/guard/package.json", api.to_string())
        .file("next/package.json", r#"{"name": "openclaw", "version": "2027.1.1"}"#);
    let answer = diff(&installation, json!({"hostDir": "next"}));
    let stops: Vec<_> =
        answer.stops.iter().map(|stop| (&*stop.plugin_id, stop.state, stop.cause.code.as_str())).collect();
    assert_eq!(stops, [("guard", State::Blocked, "plugin-api-mismatch"), ("browser", State::Unknown, "not-installed")]);
    assert_eq!(answer.lost.providers, ["llm"]);
    assert!(answer.other_host.unwrap().note.unwrap().contains("2027.1.1 is planned with the rules of"));
}

#[test]
fn installing_enables_allows_and_takes_the_slot_unless_settings_are_missing() {
    let installing = |schema: Value, set: Value| {
        let manifest = json!({"id": "recall", "kind": "memory", "configSchema": schema});
        let installation = plugins()
            .config(json!({"plugins": {"allow": ["memory-core"], "deny": ["recall"]}}))
            .file("new/openclaw.plugin.json", manifest.to_string())
            .file("new/index.js", "export default () => {};");
        diff(&installation, json!({"install": ["new"], "set": set}))
    };
    let ready = installing(json!({}), json!({}));
    assert_eq!((ids(&ready.starts), &ready.lost.tools[..]), (vec!["recall"], &["memory_get".to_owned()][..]));
    let waiting = installing(json!({"required": ["key"]}), json!({}));
    assert_eq!((waiting.starts.len(), waiting.changes[0].cause.code.as_str()), (0, "disabled-in-config"));
    let set_up = installing(json!({"required": ["key"]}), json!({"plugins.entries.recall.config.key": "k"}));
    assert_eq!(ids(&set_up.starts), ["recall"]);
}

#[test]
fn only_new_boot_faults_are_a_difference() {
    let installation = plugins().config(json!({"plugins": {"alow": []}}));
    let answer = diff(&installation, json!({"set": {"plugins.slots.memory": "gone"}}));
    assert_eq!(Vec::from_iter(answer.boot_faults.iter().map(|fault| fault.code.as_str())), ["slot-unknown"]);
}
