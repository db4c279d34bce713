//! What `invoke` does as a process: its signals, its stderr, and the certificates that its variables name.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::running::PATIENCE;
use crate::support::Sandbox;

const INVOKE: [&str; 4] = ["invoke", "demo.speech", "--host-dir", "host"];

/// A Channek with one built-in provider.
fn with_provider(mut invoke: Value) -> Sandbox {
    let sandbox = Sandbox::empty();
    invoke["result"] = json!({"kind": "stdout-json"});
    let provider = json!({"id": "demo.say-it", "capabilities": ["demo.speech"], "invoke": invoke});
    let manifest = json!({
        "manifestVersion": 1, "id": "demo.say", "name": "Say", "description": "Speaks", "version": "1.0.0",
        "minAppVersion": "0.1.0", "trust": "privileged", "apiVersion": "1",
        "contributes": {"capability.provider": [provider]},
    });
    sandbox.write("host/demo.say/manifest.json", manifest.to_string());
    sandbox.write("home/.keep", "");
    sandbox
}

fn with_script(script: &str, timeout_ms: u64) -> Sandbox {
    let invoke =
        json!({"kind": "command", "program": {"lookup": "sh"}, "args": ["-c", script], "timeoutMs": timeout_ms});
    let mut sandbox = with_provider(invoke);
    sandbox.environment.push(("PATH".into(), "/usr/bin:/bin".into()));
    sandbox
}

/// The exit status and the report. Whatever stderr still holds is not read.
fn ending(mut child: Child) -> (Option<i32>, Value) {
    let (stdout, (sender, reports)) = (child.stdout.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || sender.send(serde_json::from_reader(stdout).unwrap()));
    let Ok(report) = reports.recv_timeout(PATIENCE) else {
        child.kill().unwrap();
        panic!("it did not end");
    };
    // `wait` leaves the pipe of stderr open.
    (child.wait().unwrap().code(), report)
}

#[test]
fn a_flood_on_stderr_holds_up_no_time_out_whether_or_not_it_is_read() {
    for stderr in [Stdio::null(), Stdio::piped()] {
        let sandbox = with_script("exec yes flood >&2", 500);
        let (status, report) = ending(sandbox.command(&INVOKE).stdout(Stdio::piped()).stderr(stderr).spawn().unwrap());
        assert_eq!((status, &report["attempts"][0]["error"]), (Some(1), &json!("timed out after 500 ms")));
    }
}

#[test]
fn sigterm_ends_a_flood_that_is_not_read() {
    let sandbox = with_script("exec yes flood >&2", 600_000);
    let mut child = sandbox.command(&INVOKE).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "demo.say-it: flood");
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    let (status, report) = ending(child);
    assert_eq!((status, &report["error"]), (Some(130), &json!("interrupted")));
}

#[test]
fn a_long_log_is_passed_on_whole() {
    let output = with_script(r#"seq 20000 >&2; echo '{"ok":true}'"#, 600_000).run(&INVOKE);
    assert_eq!(output.status, Some(0));
    assert!(output.stderr.lines().eq((1..=20_000).map(|number| format!("demo.say-it: {number}"))));
}

/// Starts an HTTPS server on loopback with a certificate for `name`. Gives its URL, and its authority's certificate.
fn https_server(name: &str) -> (String, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "Test authority");
    let authority = rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap()).unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(crypto).with_safe_default_protocol_versions().unwrap();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let config = Arc::new(config.with_no_client_auth().with_single_cert(vec![certificate.into()], key).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/say", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for client in listener.incoming() {
            let connection = ServerConnection::new(Arc::clone(&config)).unwrap();
            let mut stream = BufReader::new(StreamOwned::new(connection, client.unwrap()));
            // A client that does not trust the certificate sends no request.
            if (&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n{\"ok\":true}").unwrap();
            }
        }
    });
    (url, authority.pem())
}

#[test]
fn https_trusts_the_systems_authorities_and_no_other() {
    let call = |certified_name: &str, is_authority_installed: bool| {
        let (url, authority) = https_server(certified_name);
        let mut sandbox = with_provider(json!({"kind": "http", "method": "GET", "url": url}));
        sandbox.write("authorities.pem", if is_authority_installed { &authority } else { "" });
        sandbox.environment.push(("SSL_CERT_FILE".into(), sandbox.path("authorities.pem").display().to_string()));
        sandbox.json(&INVOKE)
    };
    assert_eq!(call("127.0.0.1", true)["ok"], true);
    for (report, cause) in [(call("127.0.0.1", false), "UnknownIssuer"), (call("voice.test", true), "not valid for")] {
        assert!(report["attempts"][0]["error"].as_str().unwrap().contains(cause), "{report}");
    }
}
