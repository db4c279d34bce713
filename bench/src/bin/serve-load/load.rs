//! One run: the server, its clients, the edits, and the figures.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use plugplan_bench::{Peer, REFERENCE_RELEASE};
use serde_json::Value;

use crate::client::{Client, Tally};
use crate::editor::{Editor, PLUGINS_ADDED};

const CLIENTS: usize = 64;
const INSTALLED: usize = 1_000;
const BETWEEN_EDITS: Duration = Duration::from_millis(50);
const MEMORY_SAMPLES: u32 = 10;

struct Server(Child);

impl Server {
    fn start(binary: &Path, home: &Path, socket: &Path) -> io::Result<Self> {
        let mut command = Command::new(binary);
        command
            .args(["serve", "--socket"])
            .arg(socket)
            .arg("--host-dir")
            .arg(Peer::install(REFERENCE_RELEASE)?.package);
        let mut server = Self(command.env_clear().env("HOME", home).current_dir(home).stderr(Stdio::piped()).spawn()?);
        let mut first_line = String::new();
        BufReader::new(server.0.stderr.as_mut().expect("stderr is piped")).read_line(&mut first_line)?;
        if first_line.contains("listening") { Ok(server) } else { Err(io::Error::other(first_line)) }
    }

    fn resident_mebibytes(&self) -> io::Result<f64> {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.0.id().to_string()]).output()?;
        let kibibytes: f64 = String::from_utf8_lossy(&output.stdout).trim().parse().map_err(io::Error::other)?;
        Ok(kibibytes / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(binary: &Path, length: Duration) -> io::Result<ExitCode> {
    let home = plugplan_bench::home(INSTALLED - PLUGINS_ADDED)?;
    let (mut editor, socket) = (Editor::prepare(&home)?, plugplan_bench::scratch().join("serve-load.sock"));
    let server = Server::start(binary, &home, &socket)?;
    let mut observer = Client::connect(&socket)?;
    let plugins = serde_json::from_str::<Value>(observer.ask("{\"op\":\"index\"}\n")?)?["plugins"].clone();
    let (steady, tally) = (observer.steady_answers()?, Tally::default());
    let (mut delays, mut memory, start) = (Vec::new(), Vec::new(), Instant::now());
    std::thread::scope(|scope| {
        let load = || Client::connect(&socket)?.load(&steady, &tally);
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(load)).collect();
        let edited: io::Result<()> = (1..=MEMORY_SAMPLES).try_for_each(|sample| {
            while start.elapsed() < length * sample / MEMORY_SAMPLES {
                delays.push(editor.edit(&mut observer)?);
                std::thread::sleep(BETWEEN_EDITS);
            }
            server.resident_mebibytes().map(|resident| memory.push(format!("{resident:.1}")))
        });
        tally.is_over.store(true, Ordering::Relaxed);
        clients.into_iter().try_for_each(|client| client.join().expect("a client panicked")).and(edited)
    })?;

    let seconds = start.elapsed().as_secs_f64();
    let [answers, torn, stale] = [tally.answers, tally.torn, tally.stale].map(|count| count.into_inner());
    delays.sort();
    let delay =
        |percent: usize| delays.get(delays.len().saturating_sub(1) * percent / 100).map_or(0, Duration::as_millis);
    println!("{plugins} plugins, {CLIENTS} clients, {seconds:.0} s, {} edits", delays.len());
    println!("answers: {:.0} a second; {answers} in all, {torn} torn, {stale} marked stale", answers as f64 / seconds);
    println!("edit to answer: median {} ms, 99th percentile {} ms, longest {} ms", delay(50), delay(99), delay(100));
    println!("resident MiB after each tenth: {}", memory.join(" "));
    Ok(ExitCode::from(u8::from(torn > 0)))
}
