//! Providers to call: shell scripts, and a web server on loopback.
#![allow(dead_code)]

#[path = "../../../core/tests/it/apps.rs"]
pub mod apps;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use plugplan_invoke::{Event, Invocation, Report, invoke_blocking};
use serde_json::{Value, json};

use self::apps::{App, channek_manifest, merged};

pub const OK: &str = r#"echo '{"ok":true,"path":"/out/r7.wav"}'"#;

/// A provider that runs `script`, with `args` as its `$1` and on.
pub fn script(id: &str, script: &str, args: &[&str], fields: Value) -> Value {
    let args = [&["-c", script, "sh"], args].concat();
    let invoke =
        json!({"kind": "command", "program": {"lookup": "sh"}, "args": args, "result": {"kind": "stdout-json"}});
    json!({"id": id, "capabilities": ["demo.speech"], "invoke": merged(invoke, fields)})
}

pub fn web(id: &str, url: &str, fields: Value) -> Value {
    let invoke =
        json!({"kind": "http", "method": "POST", "url": url, "result": {"kind": "binary", "saveAs": "{{runId}}.wav"}});
    json!({"id": id, "capabilities": ["demo.speech"], "invoke": merged(invoke, fields)})
}

/// The plugin `demo.say`, with these providers and a setting `style` that a card may set.
pub fn plugin(providers: &[Value]) -> Value {
    let fields = json!([{"key": "style", "type": "string", "default": "plain", "scope": "both"}, {"key": "host", "type": "string", "default": "a.example"}]);
    channek_manifest(
        "demo.say",
        json!({"contributes": {"capability.provider": providers, "ui.settingsSection": [{"fields": fields}]}}),
    )
}

pub fn app(providers: &[Value]) -> App {
    App::channek(&[plugin(providers)])
}

/// Calls `demo.speech`, and gives the report with the lines that were logged.
pub fn call_logged(app: &App, fields: Value, probe: bool) -> (Report, Vec<String>) {
    let usual = json!({"capability": "demo.speech", "inputs": {"text": "hello"}, "outputDir": "out", "runId": "r7", "trusted": ["demo.say"]});
    let invocation = Invocation { request: serde_json::from_value(merged(usual, fields)).unwrap(), probe };
    let log = RefCell::new(Vec::new());
    let report = invoke_blocking(app.open().channek().unwrap(), invocation, &|event| {
        if let Event::Log { line, .. } = event {
            log.borrow_mut().push(line.to_owned());
        }
    });
    assert_eq!(names(app, "tmp"), [""; 0], "temporary files are left");
    (report, log.into_inner())
}

pub fn call(app: &App, fields: Value) -> Report {
    call_logged(app, fields, false).0
}

pub fn names(app: &App, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(app.path(folder)).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

pub fn artifact(report: &Report) -> Vec<u8> {
    std::fs::read(report.path.as_ref().unwrap_or_else(|| panic!("{report:?}"))).unwrap()
}

#[derive(Debug, Clone)]
pub struct Received {
    /// Such as `POST /say`.
    pub target: String,
    /// With their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

pub fn response(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

impl Server {
    /// Sends each client what `respond` gives, and holds the connection until the client closes it.
    pub fn start(respond: impl Fn(&Received) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let received = Arc::clone(&server.received);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
                let head: Vec<_> =
                    (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let fields = head.iter().skip(1).filter_map(|line| line.split_once(": "));
                let headers: BTreeMap<_, _> =
                    fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
                let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
                stream.read_exact(&mut body).unwrap();
                let request = Received { target: head[0].trim_end_matches(" HTTP/1.1").to_owned(), headers, body };
                let answer = respond(&request);
                received.lock().unwrap().push(request);
                // The client may have given up by now.
                let _ =
                    stream.get_mut().write_all(answer.as_bytes()).and_then(|()| stream.read_to_end(&mut Vec::new()));
            }
        });
        server
    }

    pub fn always(status: &'static str, body: &'static str) -> Self {
        Self::start(move |_| response(status, body))
    }

    /// The requests since the last look.
    pub fn take(&self) -> Vec<Received> {
        std::mem::take(&mut self.received.lock().unwrap())
    }
}
