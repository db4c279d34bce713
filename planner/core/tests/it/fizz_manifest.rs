//! What Fizz accepts in a `plugin.json`.

use plugplan_fizz_reader::Manifest;
use plugplan_planner::Host;
use serde_json::{Value, json};

use crate::apps::{App, FIZZ_USER, each, fizz_manifest};

fn read(fields: Value) -> Result<Manifest, &'static str> {
    Manifest::read(&fizz_manifest("a", fields), |path| path != "gone.ts")
        .map_err(|fault| plugplan_cases::codes::label(fault.code))
}

/// Each case is a value of `field`, and the code of its fault or else `valid`.
fn judge(field: &str, cases: &[(Value, &str)]) {
    for (value, expected) in cases {
        assert_eq!(read(json!({field: value})).err().unwrap_or("valid"), *expected, "{field}: {value}");
    }
}

#[test]
fn trims_strings_and_forgets_empty_fields() {
    let untidy = json!({"id": " a ", "description": 7, "icon": null, "dependencies": {}, "engines": {}});
    assert_eq!(read(untidy).unwrap(), read(json!({})).unwrap());
}

#[test]
fn reports_only_the_first_fault() {
    assert_eq!(read(json!({"id": "-a", "$schema": "x"})), Err("unknown-field"));
    let app = App::new(Host::Fizz);
    app.write(&format!("{FIZZ_USER}/a/plugin.json"), format!("\u{feff}{}", fizz_manifest("a", json!({}))));
    app.write(&format!("{FIZZ_USER}/b/plugin.json"), "[]");
    let diagnostics = &app.list()["diagnostics"];
    assert_eq!(each(diagnostics, "code"), ["manifest-syntax", "not-an-object"]);
    assert!(each(diagnostics, "message")[0].contains("byte order mark"));
}

#[test]
fn ids() {
    let long = "a".repeat(65);
    let cases = [(&long[1..], "valid"), (&long, "bad-id"), ("A.b_c-1", "valid"), ("_a", "bad-id"), ("@s/a", "bad-id")];
    judge("id", &cases.map(|(id, code)| (id.into(), code)));
}

#[test]
fn versions_are_not_quite_semver() {
    let cases = [("01.2.3", "valid"), ("1.0.0+b.1", "valid"), ("1.0.0-rc.1+b", "bad-version"), ("1.0", "bad-version")];
    judge("version", &cases.map(|(version, code)| (version.into(), code)));
    judge("apiVersion", &[(json!(1.0), "valid"), (json!("1"), "bad-api-version")]);
}

#[test]
fn entries_are_safe_paths_of_existing_files() {
    judge(
        "entry",
        &["./index.ts", "a//b.ts", "x.d.ts", "x.mjs", "/a.ts", "a/.ts"].map(|entry| (entry.into(), "bad-entry")),
    );
    assert_eq!(read(json!({"entry": "src\\Main.TS"})).unwrap().entry, "src/Main.TS");
    assert_eq!(read(json!({"entry": "gone.ts"})), Err("entry-missing"));
}

#[test]
fn lengths_count_utf16_units() {
    judge("name", &[("😀".repeat(50).into(), "valid"), ("😀".repeat(51).into(), "bad-name")]);
    let icon = |length: usize| Value::from(format!("data:image/{}", "x".repeat(length - 11)));
    judge("icon", &[("https://x/i.png".into(), "bad-icon"), (icon(64_000), "valid"), (icon(64_001), "icon-too-large")]);
}

fn surface(id: &str, fields: Value) -> Value {
    crate::apps::merged(json!({"kind": "view", "id": id, "title": "T"}), fields)
}

#[test]
fn surfaces_are_listed_by_rounded_order() {
    let surfaces = [surface("p", json!({"order": 1.5})), surface("q", json!({})), surface("r", json!({"order": -1.5}))];
    let client = json!({"client": {"entry": "c.mjs", "surfaces": surfaces}});
    let orders: Vec<_> = read(client.clone()).unwrap().surfaces.iter().map(|surface| surface.order).collect();
    assert_eq!(orders, [Some(2.0), None, Some(-1.0)]);

    let app = App::new(Host::Fizz);
    app.add_fizz(FIZZ_USER, "a", fizz_manifest("a", client));
    app.write(&format!("{FIZZ_USER}/a/c.mjs"), "");
    let listed = &app.ask(json!({"op": "surfaces"}))["surfaces"];
    assert_eq!(each(listed, "key"), ["a:view:r", "a:view:q", "a:view:p"]);
    assert_eq!([0, 1, 2].map(|at| listed[at]["opensFirst"] == true), [true, false, false]);
}

#[test]
fn one_bad_surface_rejects_the_plugin() {
    let client = |surfaces: &[Value]| json!({"entry": "c.js", "surfaces": surfaces});
    judge(
        "client",
        &[
            (client(&[surface("p", json!({"kind": "sider"}))]), "bad-surface-kind"),
            (client(&[surface("p", json!({})), surface("p", json!({}))]), "duplicate-surface"),
            (client(&[surface("p", json!({"order": null}))]), "bad-surface"),
            (json!({"surfaces": []}), "bad-client-entry"),
            (Value::Null, "bad-client"),
        ],
    );
}

#[test]
fn dependencies() {
    let stored = read(json!({"dependencies": {"@s/p": " >=1 <2 "}})).unwrap().dependencies;
    assert_eq!(stored, [("@s/p".to_owned(), ">=1 <2".to_owned())]);
    judge(
        "dependencies",
        &[
            (json!({"zod": "^3"}), "host-package"),
            (json!({"@fizz/ui": "1"}), "host-package"),
            (json!({"Foo": "1"}), "bad-package-name"),
            (json!({"p": "latest"}), "bad-range"),
            (json!({"p": ">>>"}), "valid"),
        ],
    );
}

#[test]
fn engines_are_checked_for_syntax_only() {
    assert_eq!(read(json!({"engines": {"node": ">=20"}})), Err("unknown-field"));
    let app = App::new(Host::Fizz);
    app.add_fizz(FIZZ_USER, "a", fizz_manifest("a", json!({"engines": {"fizz": ">=999.0.0"}})));
    assert_eq!(app.list()["plugins"][0]["enabled"], true);
    assert_eq!(app.check(&[]), ["engines-not-enforced"]);
}
