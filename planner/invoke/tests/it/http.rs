//! Calls to a web server that each test starts on loopback, and fallback between providers.
#![cfg(unix)]

use std::io::{Read, Write};
use std::net::TcpListener;

use plugplan_invoke::{Ending, Status};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::apps::{App, awkward_text, edited};
use crate::support::{OK, Server, app, artifact, call, names, response, script, web};

fn with_token(provider: Value, variable: &str) -> Value {
    edited(
        provider,
        &[(
            "/credentials",
            json!([{"kind": "env", "name": variable, "as": {"header": "X-Token", "scheme": "Bearer"}}]),
        )],
    )
}

fn app_with_token(providers: &[Value]) -> App {
    let mut app = app(providers);
    app.set_variable("T", "s3cret");
    app
}

#[test]
fn sends_each_kind_of_body() {
    let server = Server::always("200 OK", "RIFF");
    let bodies = [
        (json!({"kind": "json", "template": {"t": "{{input.text}}"}}), "application/json", r#"{"t":"a \"b\"&c"}"#),
        (
            json!({"kind": "form", "template": {"t": "{{input.text}}", "n": 2}}),
            "application/x-www-form-urlencoded",
            "t=a+%22b%22%26c&n=2",
        ),
        (json!({"kind": "binary", "template": "{{input.text@file}}"}), "application/octet-stream", "a \"b\"&c"),
    ];
    for (body, content_type, sent) in bodies {
        let app = app_with_token(&[with_token(web("D", &format!("{}/say", server.url), json!({"body": body})), "T")]);
        let report = call(&app, json!({"inputs": {"text": "a \"b\"&c"}}));
        assert_eq!((artifact(&report), names(&app, "out")), (b"RIFF".to_vec(), vec!["r7.wav".to_owned()]));
        let request = server.take().remove(0);
        assert_eq!((request.target.as_str(), request.body.as_slice()), ("POST /say", sent.as_bytes()));
        assert_eq!([&request.headers["content-type"], &request.headers["x-token"]], [content_type, "Bearer s3cret"]);
    }
}

#[test]
fn streams_a_file_as_the_body() {
    let server = Server::always("200 OK", "{\n  \"done\": true, \"file\": \"a.wav\"\n}");
    let result = json!({"kind": "stdout-json", "okField": "done", "pathField": "file"});
    let fields = json!({"method": "PUT", "headers": {"Content-Type": "audio/wav"}, "body": {"kind": "binary", "template": "{{input.text}}"}, "result": result});
    let app = app(&[web("D", &server.url, fields)]);
    std::fs::write(app.path("clip.wav"), [0xff; 100_000]).unwrap();
    assert_eq!(call(&app, json!({"inputs": {}, "inputFiles": {"text": "clip.wav"}})).path, Some(app.text("out/a.wav")));
    let request = server.take().remove(0);
    assert!(
        request.target == "PUT /" && request.body == [0xff; 100_000] && request.headers["content-type"] == "audio/wav"
    );
}

#[test]
fn a_failed_request_leaves_no_file_and_shows_no_secret() {
    let server = Server::start(|request| match request.target.as_str() {
        "POST /denied" => response("401 No", &format!("bad {}", request.headers["x-token"])),
        "POST /stalled" => "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nRIFF".to_owned(),
        "POST /moved" => response("307 Moved\r\nLocation: /elsewhere", ""),
        _ => response("302 Found\r\nLocation: /loop", ""),
    });
    let cases = [
        ("denied", "HTTP 401: bad Bearer ***"),
        ("stalled", "timed out after 1500 ms"),
        ("moved", "HTTP 307"),
        ("loop", "more than 5 redirects"),
    ];
    for (path, error) in cases {
        let app =
            app_with_token(&[with_token(web("D", &format!("{}/{path}", server.url), json!({"timeoutMs": 1500})), "T")]);
        let report = call(&app, json!({}));
        assert_eq!((report.ending, report.attempts[0].error.as_str()), (Ending::Failed, error));
        assert!(!app.path("out").exists());
    }
}

#[test]
fn credentials_never_follow_a_redirect() {
    let store = Server::always("200 OK", "RIFF");
    let location = format!("303 See Other\r\nLocation: {}/file", store.url);
    let service = Server::start(move |_| response(&location, ""));
    let app =
        app_with_token(&[with_token(web("D", &service.url, json!({"body": {"kind": "json", "template": {}}})), "T")]);
    assert_eq!(artifact(&call(&app, json!({}))), b"RIFF");
    let request = store.take().remove(0);
    assert!(request.target == "GET /file" && request.body.is_empty() && !format!("{request:?}").contains("s3cret"));
}

#[test]
fn a_request_goes_through_an_http_proxy() {
    let proxy = Server::always("200 OK", "RIFF");
    let mut app = app(&[web("D", "http://voice.test/say", json!({}))]);
    app.set_variable("ALL_PROXY", &proxy.url.replace("://", "://ann:p%40ss@"));
    assert_eq!(artifact(&call(&app, json!({}))), b"RIFF");
    let request = proxy.take().remove(0);
    assert_eq!(request.target, "POST http://voice.test/say");
    assert_eq!(request.headers["proxy-authorization"], "Basic YW5uOnBAc3M=");
}

#[test]
fn a_request_goes_through_a_socks_proxy() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut app = app(&[web("D", "http://voice.test/say", json!({}))]);
    app.set_variable("http_proxy", &format!("socks5h://{}", listener.local_addr().unwrap()));
    // It speaks just enough of RFC 1928, and then answers in the target's place.
    let proxy = std::thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        let mut exchange = |reply: &[u8]| {
            let mut heard = vec![0; 4096];
            let length = client.read(&mut heard).unwrap();
            client.write_all(reply).unwrap();
            heard[..length].to_vec()
        };
        exchange(&[5, 0]);
        let connect = exchange(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
        exchange(response("200 OK", "RIFF").as_bytes());
        connect
    });
    assert_eq!(artifact(&call(&app, json!({}))), b"RIFF");
    assert_eq!(proxy.join().unwrap(), b"\x05\x01\x00\x03\x0avoice.test\x00\x50");
}

#[test]
fn falls_back_along_the_chain() {
    let server = Server::always("500 Oops", "");
    let module = json!({"id": "A", "capabilities": ["demo.speech"], "invoke": {"kind": "module", "requiresApp": true}});
    let command = script("C", &format!("touch ran; {OK}"), &[], json!({}));
    let app = app_with_token(&[
        module,
        with_token(web("B", &server.url, json!({})), "ABSENT"),
        command,
        with_token(web("D", &server.url, json!({})), "T"),
    ]);
    let outcome = |card: Value, fields: Value| {
        app.set_card(json!({"requires": {"providers": [edited(card, &[("/capability", "demo.speech".into())])]}}));
        let report = call(&app, fields);
        let ran = std::fs::remove_file(app.path("home/.channek/plugin-work/demo.say/ran")).is_ok();
        assert_eq!(report.backend.as_deref(), ran.then_some("C"));
        let attempts = report.attempts.iter().map(|attempt| match attempt.status {
            Status::Failed => format!("{} failed", attempt.backend),
            Status::Unavailable => format!("{} {}", attempt.backend, attempt.error.split(':').next().unwrap()),
        });
        (report.ending as u8, attempts.collect::<Vec<_>>().join(", "), server.take().len())
    };
    assert_eq!(outcome(json!({"prefer": ["B"]}), json!({})), (0, "B missing-credential".into(), 0));
    assert_eq!(outcome(json!({"prefer": ["A"]}), json!({})), (0, "A needs-app, B missing-credential".into(), 0));
    assert_eq!(outcome(json!({}), json!({"prefer": ["D"]})), (0, "D failed, B missing-credential".into(), 1));
    assert_eq!(outcome(json!({}), json!({"only": ["D"]})), (1, "D failed".into(), 1));
    assert_eq!(outcome(json!({"prefer": ["B"], "fallback": false}), json!({})), (3, "B missing-credential".into(), 0));
    assert_eq!(outcome(json!({}), json!({"capability": "demo.other"})), (3, String::new(), 0));
    assert_eq!(outcome(json!({}), json!({"runId": "../x"})), (2, String::new(), 0));
}

#[test]
fn no_input_or_card_text_changes_what_is_run_or_where_it_goes() {
    let server = Server::always("200 OK", "RIFF");
    let saving = |name| json!({"kind": "binary", "saveAs": name});
    let source = r#"printf '%s\0' "$#" "$@" "$SAY_HOST" "$(pwd)" "$(env | wc -l)""#;
    let command = script(
        "C",
        source,
        &["{{input.text}}", "x{{params.style}}"],
        json!({"env": {"SAY_HOST": "{{params.host}}"}, "result": saving("seen")}),
    );
    let fields = json!({"body": {"kind": "json", "template": {"t": "{{input.text}}"}}, "result": saving("{{params.style}}{{input.text}}")});
    let app =
        app(&[command, web("D", &format!("{}/say?t={{{{input.text}}}}&s={{{{params.style}}}}", server.url), fields)]);
    let seen = |input: &str| {
        let report = call(&app, json!({"inputs": {"text": input}, "only": ["C"], "outputDir": "a/b/out"}));
        String::from_utf8(artifact(&report)).unwrap().split('\0').map(str::to_owned).collect::<Vec<_>>()
    };
    let (usual, saved) = (seen(""), std::cell::Cell::new(0));
    let text = || awkward_text().prop_map(|parts| parts.concat());
    let mut runner = TestRunner::new(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    });
    let holds = |(input, card): (String, String)| {
        app.set_card(json!({"pluginSettings": {"demo.say": {"style": card, "host": card}}}));
        let seen = seen(&input);
        prop_assert_eq!(&seen[..3], &["2".to_owned(), input.clone(), format!("x{card}")]);
        prop_assert_eq!(&seen[3..], &usual[3..]);

        let report = call(&app, json!({"inputs": {"text": input}, "only": ["D"], "outputDir": "a/b/out"}));
        prop_assert_eq!((names(&app, "a"), names(&app, "a/b")), (vec!["b".to_owned()], vec!["out".to_owned()]));
        let requests = server.take();
        if let Some(path) = report.path {
            saved.set(saved.get() + 1);
            prop_assert!(std::fs::canonicalize(path).unwrap().starts_with(app.path("a/b/out")));
            let query = requests[0].target.strip_prefix("POST /say?").unwrap();
            let pairs: Vec<_> =
                url::form_urlencoded::parse(query.as_bytes()).map(|(_, value)| value.into_owned()).collect();
            prop_assert_eq!(pairs, [input.clone(), card]);
            prop_assert_eq!(serde_json::from_slice::<Value>(&requests[0].body).unwrap(), json!({"t": input}));
        }
        Ok(())
    };
    runner.run(&(text(), text()), holds).unwrap();
    assert!(saved.get() > 32);
}
