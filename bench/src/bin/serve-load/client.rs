//! A connection to the server, and the clients that load it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::editor::{DENIED, EDITED};

/// How many requests a client sends before it reads their answers.
const PIPELINE: usize = 100;

pub struct Client {
    stream: BufReader<UnixStream>,
    line: String,
}

#[derive(Default)]
pub struct Tally {
    pub answers: AtomicU64,
    pub torn: AtomicU64,
    pub stale: AtomicU64,
    pub is_over: AtomicBool,
}

pub fn plan(kind: &str, key: &str) -> String {
    format!("{}\n", json!({"op": "plan", "trigger": {"kind": kind, kind: key}}))
}

/// The version of the edited plugin, if the answer's three lists agree on one.
pub fn edited_version(answer: &Value) -> Option<u64> {
    let id = &answer["pluginIds"][0];
    let is_whole = answer["entries"][0]["pluginId"] == *id && answer["fallbacks"][0]["pluginId"] == *id;
    id.as_str().filter(|_| is_whole && answer["pluginIds"][1].is_null())?.rsplit('-').next()?.parse().ok()
}

impl Client {
    pub fn connect(socket: &Path) -> io::Result<Self> {
        let stream = UnixStream::connect(socket)?;
        stream.set_read_timeout(Some(Duration::from_secs(30)))?;
        Ok(Self { stream: BufReader::with_capacity(64 << 10, stream), line: String::new() })
    }

    fn read(&mut self) -> io::Result<&str> {
        self.line.clear();
        match self.stream.read_line(&mut self.line)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(&self.line),
        }
    }

    pub fn ask(&mut self, request: &str) -> io::Result<&str> {
        self.stream.get_mut().write_all(request.as_bytes())?;
        self.read()
    }

    /// The answers that no edit should change, each after its request.
    pub fn steady_answers(&mut self) -> io::Result<Vec<(String, String)>> {
        let triggers = [("provider", "openai"), ("command", "browser"), ("channel", "telegram"), ("command", DENIED)];
        let requests = triggers.map(|(kind, key)| plan(kind, key));
        requests.into_iter().map(|request| self.ask(&request).map(str::to_owned).map(|line| (request, line))).collect()
    }

    /// An answer is torn if a steady one differs, or if the edited plugin is mixed, missing or older than before.
    pub fn load(mut self, steady: &[(String, String)], tally: &Tally) -> io::Result<()> {
        let about_edited = plan("provider", EDITED);
        let round = || steady.iter().map(Some).chain([None]).cycle().take(PIPELINE);
        let batch: String = round().map(|known| known.map_or(about_edited.as_str(), |(request, _)| request)).collect();
        let (mut version, mut edited_line) = (0, String::new());
        while !tally.is_over.load(Ordering::Relaxed) {
            self.stream.get_mut().write_all(batch.as_bytes())?;
            for known in round() {
                let line = self.read()?;
                if line == known.map_or(&edited_line, |(_, answer)| answer) {
                    continue;
                }
                let mut answer: Value = serde_json::from_str(line)?;
                let is_stale = answer.as_object_mut().is_some_and(|answer| answer.remove("stale").is_some());
                let is_whole = match known {
                    Some((_, expected)) => answer == serde_json::from_str::<Value>(expected)?,
                    None => edited_version(&answer).is_some_and(|now| now >= std::mem::replace(&mut version, now)),
                };
                if known.is_none() && is_whole && !is_stale {
                    line.clone_into(&mut edited_line);
                }
                tally.stale.fetch_add(is_stale.into(), Ordering::Relaxed);
                tally.torn.fetch_add((!is_whole).into(), Ordering::Relaxed);
            }
            tally.answers.fetch_add(PIPELINE as u64, Ordering::Relaxed);
        }
        Ok(())
    }
}
