use serde_json::{Value, json};

use crate::openclaw::home::*;

#[test]
fn config_signals() {
    let signal = |extra: Value| {
        let mut signal = json!({"rootPath": "acme", "required": ["key"]});
        signal.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        signal
    };
    let cases = [
        (json!({}), json!({"key": "x"}), true),
        (json!({}), json!({"key": " "}), false),
        (json!({}), json!({"key": "$SET"}), true),
        (json!({}), json!({"key": "${UNSET}"}), false),
        (json!({}), json!({"key": {"source": "file", "provider": "vault", "id": "k"}}), false),
        (json!({}), json!({"key": {"source": "env", "id": "SET"}}), true),
        (json!({"overlayPath": "search"}), json!({"key": "x", "search": {"key": ""}}), false),
        (json!({"overlayMapPath": "accounts"}), json!({"accounts": {"a": {}, "b": {"key": "x"}}}), true),
        (json!({"overlayMapPath": "accounts"}), json!({"key": "x"}), false),
        (json!({"requiredAny": ["a", "b.c"]}), json!({"key": "x", "b": {"c": 0}}), true),
        (json!({"mode": {"default": "local", "allowed": ["cloud"]}}), json!({"key": "x"}), false),
        (json!({"mode": {"disallowed": ["off"]}}), json!({"key": "x", "mode": "on"}), true),
    ];
    let mut home = Home::new();
    home.set_variable("SET", "1");
    for (extra, settings, passes) in cases {
        home.add(
            GLOBAL,
            "p",
            json!({"contracts": {"tools": ["t"]}, "toolMetadata": {"t": {"configSignals": [signal(extra.clone())]}}}),
        );
        home.set_config(json!({"acme": settings}));
        let answer = home.ask(json!({"op": "tools"}));
        assert_eq!(
            (&answer["tools"][0]["signalsPass"], strings(&answer["pluginIds"]).len()),
            (&json!(passes), usize::from(passes)),
            "{extra} {settings}"
        );
    }
}

#[test]
fn a_schema_default_satisfies_a_signal() {
    let home = Home::new();
    let metadata = json!({"t": {"configSignals": [{"rootPath": "plugins.entries.p.config", "required": ["url"]}]}});
    home.add(GLOBAL, "p", json!({"contracts": {"tools": ["t"]}, "toolMetadata": metadata, "configSchema": {"properties": {"url": {"default": "x"}}}}));
    home.set_config(json!({"plugins": {}}));
    assert_eq!(home.ask(json!({"op": "tools"}))["tools"][0]["usable"], "yes");
}

#[test]
fn auth_signals_and_their_guard() {
    let mut home = Home::new();
    let guard = json!({"provider": "acme", "defaultBaseUrl": "https://acme.example/", "allowedBaseUrls": ["https://acme.example"]});
    let metadata = json!({"t": {"authSignals": [{"provider": "acme", "providerBaseUrl": guard}]}});
    home.add(GLOBAL, "p", json!({"contracts": {"tools": ["t"]}, "toolMetadata": metadata, "setup": {"providers": [{"id": "acme", "envVars": ["ACME_KEY"]}]}}));
    let usable = |home: &Home, logins: Value| {
        home.ask(json!({"op": "tools", "authProviders": logins}))["tools"][0]["usable"].clone()
    };
    home.write(".env", "ACME_KEY=taken-from-no-working-folder");
    assert_eq!((usable(&home, json!([])), usable(&home, json!(["acme"]))), (json!("unknown"), json!("yes")));
    home.set_variable("ACME_KEY", "x");
    assert_eq!(usable(&home, json!([])), "yes");
    home.set_config(json!({"models": {"providers": {"acme": {"baseUrl": "https://proxy.example"}}}}));
    assert_eq!(usable(&home, json!(["acme"])), "no");
}

#[test]
fn the_configs_tool_policy() {
    let home = Home::new();
    let metadata = json!({"extra": {"optional": true}, "coder": {"profiles": ["coding"]}});
    home.add(GLOBAL, "p", json!({"contracts": {"tools": ["plain", "extra", "coder"]}, "toolMetadata": metadata}));
    let (ok, profile, optional, unlisted) =
        ("usable", "hidden-by-profile", "optional-not-requested", "not-in-tool-allowlist");
    let cases = [
        (json!({}), json!({}), [ok, optional, ok]),
        (json!({"profile": "full"}), json!({}), [ok, ok, ok]),
        (json!({"profile": "coding"}), json!({}), [profile, profile, ok]),
        (json!({"profile": "coding", "allow": ["plain"]}), json!({}), [profile, profile, unlisted]),
        (json!({"profile": "minimal", "alsoAllow": ["P"]}), json!({}), [ok, ok, ok]),
        (json!({"alsoAllow": ["ex*"], "deny": ["coder"]}), json!({}), [ok, ok, "tool-denied"]),
        (json!({"profile": "coding", "alsoAllow": ["plain"]}), json!({"alsoAllow": ["extra"]}), [profile, ok, ok]),
        (json!({"byProvider": {"acme": {"allow": ["plain"]}}}), json!({}), [ok, unlisted, unlisted]),
    ];
    for (global, own, expected) in cases {
        home.set_config(json!({"tools": global, "agents": {"entries": {"main": {"default": true}, "other": {"model": "acme/m", "tools": own}}}}));
        assert_eq!(
            rows(&home.ask(json!({"op": "tools", "agent": "other"}))["tools"], &["cause/code"]),
            expected,
            "{global} {own}"
        );
    }
}

#[test]
fn discovery_lists_and_conflicts() {
    let home = Home::new();
    home.add(GLOBAL, "a", json!({"contracts": {"tools": ["find"]}}));
    home.add(GLOBAL, "b", json!({"contracts": {"tools": ["Find", "bash"]}}));
    home.add(GLOBAL, "c", json!({"contracts": {"tools": ["rare"]}, "toolMetadata": {"rare": {"optional": true}}}));
    let selected =
        |allow: Value, deny: Value| home.ask(json!({"op": "tools", "allow": allow, "deny": deny}))["pluginIds"].clone();
    assert_eq!(selected(Value::Null, json!(["a"])), json!(["b"]));
    assert_eq!(selected(json!(["exec", "c"]), Value::Null), json!(["b", "c"]));
    assert_eq!(selected(json!(["group:plugins"]), json!(["f*"])), json!(["b", "c"]));
    assert_eq!(
        home.ask(json!({"op": "tools"}))["conflicts"],
        json!([{"name": "find", "pluginIds": ["a", "b"], "winner": "a"}])
    );
}
