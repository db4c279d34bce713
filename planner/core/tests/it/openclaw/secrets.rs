//! No secret of the config or the environment reaches an answer or the cache.

use std::fs;
use std::path::Path;

use plugplan_planner::Planner;
use serde_json::{Value, json};

use crate::openclaw::home::{GLOBAL, Home, rows};

/// Each message as `status` shows it, had a service logged it.
fn shown(home: &Home, messages: &[&str]) -> Vec<String> {
    let faults = messages.iter().map(|text| format!("plugin service failed (s, plugin=mail, root=unknown): {text}\n"));
    home.write("home/gateway.log", "listening (1 plugin: mail)\n".to_owned() + &String::from_iter(faults));
    let messages = rows(&home.ask(json!({"op": "status"}))["lastStart"]["faults"], &["message"]);
    messages.iter().map(|message| message.split_once("failed: s: ").unwrap().1.to_owned()).collect()
}

fn home_with_settings(settings: Value) -> Home {
    let home = Home::new();
    home.add(GLOBAL, "mail", json!({"configSchema": {"properties": {"way": {"enum": ["polling", "push"]}}}}));
    home.set_config(json!({
        "gateway": {"mode": "local", "bind": "loopback", "port": 18789},
        "logging": {"file": "~/gateway.log"},
        "plugins": {"allow": ["mail"], "entries": {"mail": {"enabled": true, "config": settings}}},
    }));
    home
}

#[test]
fn text_from_the_log_loses_a_value_under_any_name_and_in_any_form() {
    let mut home = home_with_settings(json!({
        "code": "q7", "interface": 8841, "word": "swordfish", "odd": "a/b \"c\"", "password": "local",
        "server": "imap://ann:p%40ssword@mail.example", "args": ["--login=horse"], "auth": "Bearer staple",
        "account": {"source": "env", "id": "MAIL_LOGIN", "extra": "battery"},
    }));
    home.write("home/.openclaw/.env", "FIRST=correct\nSECOND=overridden\n");
    home.set_variable("SECOND", "from-shell");
    let secrets = [
        "q7",
        "8841",
        "swordfish",
        "c3dvcmRmaXNo",
        "a%2Fb+%22c%22",
        r#"a\/b \"c\""#,
        "local",
        "p@ssword",
        "horse",
        "staple",
        "battery",
        "correct",
        "overridden",
        "from-shell",
    ];
    assert_eq!(shown(&home, &[&secrets.join(", ")]), [vec!["***"; secrets.len()].join(", ")]);
}

#[test]
fn text_from_the_log_keeps_ids_paths_and_ordinary_words() {
    let mut home = home_with_settings(json!({
        "way": "polling", "strict": "true", "language": "en", "owner": "mail", "retries": 3,
        "account": {"source": "env", "id": "MAIL_LOGIN"},
    }));
    home.set_variable("USER", "home");
    let missing = format!("ENOENT: open '{}/mail/data.json'", home.path(GLOBAL).display());
    let kept = ["mail: polling is true when local, on loopback:18789, 3 times; set MAIL_LOGIN", &missing];
    assert_eq!(shown(&home, &kept), kept);
}

fn contents_below(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    paths.map(|path| if path.is_dir() { contents_below(&path) } else { contents(&path) }).collect()
}

#[test]
fn a_secret_in_place_of_a_path_or_a_name_is_neither_shown_nor_stored() {
    const SECRET: &str = "zq7hunter2zq7hunter2";
    let urls =
        ["https://ann:SECRET@git.example/p.git", "https://SECRET@git.example/p", "https://git.example/?t=SECRET"];
    for value in urls.into_iter().chain(["SECRET"]).map(|value| value.replace("SECRET", SECRET)) {
        let home = Home::new();
        home.set_config(json!({
            "gateway": {"mode": "local"},
            "env": {"vars": {"OPENCLAW_PLUGIN_CATALOG_PATHS": value}},
            "agents": {"defaults": {"workspace": value}},
            "tts": {"provider": value},
            "plugins": {
                "load": {"paths": [value]},
                "deny": [value],
                "installs": {"a": {"source": "path", "sourcePath": value}},
            },
        }));
        let answers = String::from_iter(["status", "check", "list"].map(|op| home.ask(json!({"op": op})).to_string()));
        assert!(answers.contains("load-path-unreadable") && !answers.contains(SECRET), "{answers}");
        assert!(!contents_below(&home.path("cache")).contains(SECRET), "{value}");
    }
    let home = Home::new();
    home.set_config(json!({"$include": format!("https://ann:{SECRET}@git.example/a.json")}));
    let error = Planner::open(&home.options).err().unwrap().to_string();
    assert!(error.contains("***@git.example") && !error.contains(SECRET), "{error}");
}
