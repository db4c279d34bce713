#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::running::{PATIENCE, Running, read_until};
use crate::support::Sandbox;

const CONFIG: &str = "home/.openclaw/openclaw.json";
const STARTUP: &str = r#"{"op":"plan","trigger":{"kind":"startup"}}"#;
/// Answered from a look at the files that begins after the request.
const CATCH_UP: &str = r#"{"op":"index"}"#;

struct Client(BufReader<UnixStream>);

fn serve(sandbox: &Sandbox, flags: &[&str]) -> Running {
    let server = Running::start(sandbox.command(&[&["serve", "--socket", "s.sock"], flags].concat()));
    read_until(&server.stderr, "listening on s.sock");
    server
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn starts(answer: &Value, id: &str) -> bool {
    answer["pluginIds"].as_array().unwrap_or_else(|| panic!("no plan: {answer}")).contains(&id.into())
}

fn denying(id: &str) -> Value {
    json!({"plugins": {"deny": [id]}})
}

impl Client {
    fn connect(sandbox: &Sandbox) -> Self {
        let stream = UnixStream::connect(sandbox.path("s.sock")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(BufReader::new(stream))
    }

    fn send(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        plugplan_cases::codes::noted(serde_json::from_str(&line).unwrap())
    }

    fn ask(&mut self, request: impl std::fmt::Display) -> Value {
        self.send(&format!("{request}\n"));
        self.read()
    }

    fn rest(&mut self) -> String {
        std::io::read_to_string(&mut self.0).unwrap()
    }

    /// False if the server turned this client away.
    fn is_served(&mut self) -> bool {
        writeln!(self.0.get_mut(), "{STARTUP}").is_ok() && self.read()["error"].is_null()
    }

    fn await_start(&mut self, id: &str, is_started: bool) {
        eventually(|| starts(&self.ask(STARTUP), id) == is_started);
    }
}

#[test]
fn answers_are_those_of_batch() {
    let sandbox = Sandbox::openclaw();
    let _server = serve(&sandbox, &[]);
    let requests = [
        "\u{feff}{\"op\":\"list\"}\r\n\n  \n",
        "{\"op\":\"plan\",\"trigger\":{\"kind\":\"channel\",\"channel\":\"telegram\"}}\n",
        "{\"op\":\"why\",\"name\":\"canvas\"}\n{\"op\":\"show\",\"name\":\"nothing\"}\n",
        STARTUP,
    ]
    .concat();
    let mut client = Client::connect(&sandbox);
    client.send(&requests);
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();
    let answers = client.rest();
    assert_eq!(answers.lines().count(), 5);
    assert_eq!(answers, sandbox.run_with_input(&["batch"], &requests).stdout);
}

#[test]
fn a_bad_line_costs_only_itself() {
    let sandbox = Sandbox::openclaw();
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    for (line, code) in [
        ("{\"op\":", "bad-request"),
        ("[]", "bad-request"),
        (r#"{"op":"list","workspace":3}"#, "bad-request"),
        (r#"{"op":"why","name":"a","nmae":"b"}"#, "bad-request"),
        (r#"{"op":"list","workpsace":"a"}"#, "bad-request"),
        (r#"{"op":"outcome","workspace":"home","x":1}"#, "bad-request"),
        (r#"{"op":"subscribe","workpsace":"a"}"#, "bad-request"),
        (r#"{"op":"list","workspace":"nowhere"}"#, "workspace-not-found"),
        (&format!(r#"{{"op":"list","x":{}}}"#, "[".repeat(100_000)), "bad-request"),
        (&format!("{}{STARTUP}", " ".repeat(3 << 20)), "request-too-long"),
    ] {
        assert_eq!(client.ask(line)["error"]["code"], code, "{line:.60}");
    }
    assert!(starts(&client.ask(format!("\u{feff}{STARTUP}")), "telegram"));
}

#[test]
fn the_socket_is_private_and_replaces_only_a_dead_one() {
    let sandbox = Sandbox::openclaw();
    let server = serve(&sandbox, &[]);
    assert_eq!(fs::metadata(sandbox.path("s.sock")).unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.write("notes.txt", "mine");
    let refusals =
        ["s.sock", "notes.txt", "absent/s.sock"].map(|path| sandbox.transcript(&["serve", "--socket", path]));
    insta::assert_snapshot!(refusals.concat());
    assert_eq!(fs::read_to_string(sandbox.path("notes.txt")).unwrap(), "mine");

    drop(server);
    assert!(sandbox.path("s.sock").exists());
    let _successor = serve(&sandbox, &[]);
    assert!(Client::connect(&sandbox).is_served());
}

#[test]
fn with_no_host_it_does_not_start() {
    let sandbox = Sandbox::empty();
    assert_eq!(sandbox.run(&["serve", "--socket", "s.sock"]).status, Some(2));
    assert!(!sandbox.path("s.sock").exists());
}

#[test]
fn sigterm_ends_connections_and_removes_the_socket() {
    let sandbox = Sandbox::openclaw();
    let mut server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    client.ask(json!({"op": "subscribe"}));
    assert!(std::process::Command::new("kill").arg(server.child.id().to_string()).status().unwrap().success());
    assert_eq!(client.rest(), "");
    assert_eq!(server.child.wait().unwrap().code(), Some(0));
    assert!(!sandbox.path("s.sock").exists());
}

#[test]
fn a_server_with_no_terminal_outlasts_sighup() {
    let sandbox = Sandbox::openclaw();
    let mut server = serve(&sandbox, &[]);
    let id = server.child.id().to_string();
    assert!(std::process::Command::new("kill").args(["-HUP", &id]).status().unwrap().success());
    assert!(Client::connect(&sandbox).ask(json!({"op": "list"}))["plugins"].is_array());
    assert_eq!(server.child.try_wait().unwrap(), None);
}

#[test]
fn it_follows_plugins_that_come_change_and_go() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({"plugins": {"entries": {"late": {"enabled": true}}}}));
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    // Each round's folder is a new one, so its watch was lost with the last.
    for _ in 0..2 {
        for on_startup in [true, false, true] {
            sandbox.add_plugin("late", json!({"activation": {"onStartup": on_startup}}));
            client.await_start("late", on_startup);
        }
        fs::remove_dir_all(sandbox.path("home/.openclaw/extensions")).unwrap();
        client.await_start("late", false);
    }
}

#[test]
fn a_change_that_raises_no_event_shows_too() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({}));
    // A write through another name of the file is reported only in that name's folder.
    fs::create_dir_all(sandbox.path("unwatched/deep")).unwrap();
    fs::hard_link(sandbox.path(CONFIG), sandbox.path("unwatched/deep/config")).unwrap();
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    client.ask(CATCH_UP);
    assert!(starts(&client.ask(STARTUP), "browser"));
    sandbox.write("unwatched/deep/config", denying("browser").to_string());
    client.await_start("browser", false);
}

#[test]
fn it_follows_a_linked_config_and_its_includes() {
    let sandbox = Sandbox::openclaw();
    sandbox.write("dotfiles/openclaw.json", "{}");
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    symlink(sandbox.path("dotfiles/openclaw.json"), sandbox.path(CONFIG)).unwrap();
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    sandbox.write("dotfiles/openclaw.json", r#"{plugins: {$include: "./plugins.json"}}"#);
    eventually(|| client.ask(STARTUP)["stale"].is_object());
    for denied in ["browser", "canvas"] {
        sandbox.write("home/.openclaw/plugins.json", json!({"deny": [denied]}).to_string());
        client.await_start("browser", denied != "browser");
    }
}

#[test]
fn a_config_saved_half_way_leaves_the_last_answer_marked() {
    let sandbox = Sandbox::openclaw();
    let whole = fs::read_to_string(sandbox.path(CONFIG)).unwrap();
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    let good = client.ask(STARTUP);
    for part in [&whole[..0], &whole[..20], &whole[..whole.len() / 2]] {
        sandbox.write(CONFIG, part);
        client.ask(CATCH_UP);
        let mut answer = client.ask(STARTUP);
        assert_eq!(answer.as_object_mut().unwrap().remove("stale").unwrap()["code"], "config-unreadable");
        assert_eq!(answer, good);
    }
    sandbox.write(CONFIG, &whole);
    client.ask(CATCH_UP);
    assert_eq!(client.ask(STARTUP), good);
}

#[test]
fn a_config_broken_from_the_start_gives_errors_until_it_is_mended() {
    let sandbox = Sandbox::openclaw();
    sandbox.write(CONFIG, "{plugins:");
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    assert_eq!(client.ask(STARTUP)["error"]["code"], "config-unreadable");
    assert_eq!(client.ask(json!({"op": "subscribe"}))["error"]["code"], "config-unreadable");
    sandbox.set_config(&json!({}));
    eventually(|| client.is_served());
}

#[test]
fn it_follows_the_other_hosts() {
    for (host, manifest, config) in [
        ("fizz", "home/.fizz/plugins/outline/plugin.json", "home/.fizz-server/agent-core.json"),
        ("channek", "home/.channek/plugins/demo.say/manifest.json", "home/channels/diary/.channek/plugins.json"),
    ] {
        let sandbox = Sandbox::of_fixture(host);
        let workspace = if host == "fizz" { "home/projects/notes" } else { "home/channels/diary" };
        let _server = serve(&sandbox, &["--host-dir", "host", "--workspace", workspace]);
        let mut client = Client::connect(&sandbox);
        assert_eq!(client.ask(json!({"op": "subscribe"}))["event"], "subscribed");
        sandbox.write(manifest, "{");
        assert_eq!(client.read()["event"], "changed", "{host}");
        sandbox.write(config, "{");
        while client.read()["event"] != "stale" {}
        assert!(client.ask(json!({"op": "list"}))["stale"].is_object(), "{host}");
    }
}

#[test]
fn subscribers_get_differences_and_faults() {
    let sandbox = Sandbox::openclaw();
    sandbox.set_config(&json!({}));
    let _server = serve(&sandbox, &[]);
    let mut client = Client::connect(&sandbox);
    let first = client.ask(json!({"op": "subscribe"}));
    assert!(first["event"] == "subscribed" && starts(&first, "browser"));
    assert_eq!(client.ask(json!({"op": "subscribe"}))["error"]["code"], "bad-request");
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();

    sandbox.write("next", denying("browser").to_string());
    fs::rename(sandbox.path("next"), sandbox.path(CONFIG)).unwrap();
    let changed = client.read();
    assert_eq!([&changed["event"], &changed["stops"][0]["pluginId"]], ["changed", "browser"]);
    assert!(!starts(&changed, "browser"));

    // A config that is gone may be in the middle of a save, so at first the plan stands.
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    let [stale, recovered, changed] = [(); 3].map(|()| client.read());
    assert_eq!([&stale["event"], &stale["stale"]["code"]], ["stale", "config-missing"]);
    assert_eq!([&recovered["event"], &changed["starts"][0]["pluginId"]], ["recovered", "browser"]);
}

#[test]
fn workspaces_are_kept_apart_and_bounded() {
    let sandbox = Sandbox::openclaw();
    for name in ["a", "b", "c"] {
        let folder = format!("{name}/.openclaw/extensions/of-{name}");
        let manifest = json!({"id": format!("of-{name}"), "configSchema": {}});
        sandbox.write(&format!("{folder}/openclaw.plugin.json"), manifest.to_string());
        sandbox.write(&format!("{folder}/index.js"), "export default () => {};");
    }
    let _server = serve(&sandbox, &["--max-workspaces", "2"]);
    let mut client = Client::connect(&sandbox);
    let own_plugins = |client: &mut Client, workspace: Option<&str>| {
        let listed = client.ask(json!({"op": "list", "workspace": workspace}))["plugins"].take();
        let own = listed.as_array()?.iter().filter(|plugin| plugin["origin"] == "workspace");
        Some(own.map(|plugin| plugin["id"].as_str().unwrap()).collect::<String>())
    };
    for name in ["a", "b", "c", "a"] {
        assert_eq!(own_plugins(&mut client, Some(name)).unwrap(), format!("of-{name}"));
    }
    assert_eq!(own_plugins(&mut client, None).unwrap(), "");

    let mut subscriber = Client::connect(&sandbox);
    for name in ["a", "b"] {
        assert_eq!(
            subscriber.ask(json!({"op": "subscribe", "workspace": name}))["workspace"],
            json!(sandbox.path(name))
        );
    }
    assert_eq!(client.ask(json!({"op": "list", "workspace": "c"}))["error"]["code"], "too-many-workspaces");
    drop(subscriber);
    eventually(|| own_plugins(&mut client, Some("c")).is_some());
}

#[test]
fn a_client_that_never_reads_loses_its_place() {
    let sandbox = Sandbox::openclaw();
    let _server = serve(&sandbox, &["--max-connections", "1", "--write-timeout", "1"]);
    let mut sleeper = Client::connect(&sandbox);
    assert!(sleeper.is_served());
    assert_eq!(Client::connect(&sandbox).read()["error"]["code"], "too-many-connections");

    let asked = 2_000;
    sleeper.send(&"{\"op\":\"list\"}\n".repeat(asked));
    eventually(|| Client::connect(&sandbox).is_served());
    let received = sleeper.0.bytes().map_while(Result::ok).filter(|byte| *byte == b'\n').count();
    assert!((1..asked).contains(&received), "{received}");
}
