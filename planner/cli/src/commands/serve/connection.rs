//! One client: its requests are answered in order, with the events of its subscriptions between them.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use plugplan_planner::protocol::{MAX_REQUEST_BYTES, PlanRequest, Trigger};
use plugplan_planner::{Error, Request, Result};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinSet, block_in_place};

use super::subscription::Subscription;
use super::wire::{self, Addressed, Call};
use super::workspaces::{Workspace, Workspaces};

const READ_BYTES: usize = 16 << 10;
const FLUSH_BYTES: usize = 64 << 10;
/// How often to see whether a subscriber that has stopped writing is still there.
const HANGUP_CHECK: Duration = Duration::from_millis(500);

pub struct Connection {
    stream: BufReader<UnixStream>,
    workspaces: Arc<Workspaces>,
    write_timeout: Duration,
    /// The request so far. It stops growing one byte past the limit.
    line: Vec<u8>,
    output: Vec<u8>,
    subscribed: Vec<Option<PathBuf>>,
    subscriptions: JoinSet<()>,
    events: (mpsc::Sender<Vec<u8>>, mpsc::Receiver<Vec<u8>>),
}

/// Whether the answer is a few lookups. Any other could hold up the clients that share the thread.
fn is_lookup(request: &Request) -> bool {
    matches!(request, Request::Plan(PlanRequest { trigger, observed: None, .. })
        if !matches!(trigger, Trigger::Startup | Trigger::ConfigPath { .. }))
}

impl Connection {
    pub fn new(stream: UnixStream, workspaces: Arc<Workspaces>, write_timeout: Duration) -> Self {
        Self {
            stream: BufReader::with_capacity(READ_BYTES, stream),
            workspaces,
            write_timeout,
            line: Vec::new(),
            output: Vec::new(),
            subscribed: Vec::new(),
            subscriptions: JoinSet::new(),
            events: mpsc::channel(1),
        }
    }

    /// Ends when the client goes or stops reading, or when the sender of `stopping` is dropped.
    pub async fn serve(mut self, mut stopping: watch::Receiver<()>) -> io::Result<()> {
        let mut is_reading = true;
        while is_reading || !self.subscriptions.is_empty() {
            tokio::select! {
                _ = stopping.changed() => break,
                Some(event) = self.events.1.recv() => self.output = event,
                read = self.stream.fill_buf(), if is_reading => {
                    is_reading = !read?.is_empty();
                    if is_reading { self.answer_buffered().await? } else { self.answer_line().await }
                }
                () = tokio::time::sleep(HANGUP_CHECK), if !is_reading => {
                    if self.stream.get_ref().ready(Interest::WRITABLE).await?.is_write_closed() {
                        break;
                    }
                }
            }
            self.flush().await?;
        }
        Ok(())
    }

    async fn answer_buffered(&mut self) -> io::Result<()> {
        while let Some(piece) = self.stream.buffer().split_inclusive(|byte| *byte == b'\n').next() {
            let (length, is_complete) = (piece.len(), piece.ends_with(b"\n"));
            let room = MAX_REQUEST_BYTES + 1 - self.line.len();
            self.line.extend_from_slice(&piece[..length.min(room)]);
            self.stream.consume(length);
            if is_complete {
                self.answer_line().await;
            }
            if self.output.len() > FLUSH_BYTES {
                self.flush().await?;
            }
        }
        Ok(())
    }

    async fn answer_line(&mut self) {
        let is_blank = self.line.len() <= MAX_REQUEST_BYTES && self.line.trim_ascii().is_empty();
        if !is_blank && let Err(error) = self.dispatch().await {
            wire::write_error(&mut self.output, &error);
        }
        self.line.clear();
    }

    async fn dispatch(&mut self) -> Result<()> {
        let Addressed { workspace, call } = wire::parse(&self.line)?;
        let workspace = self.workspaces.get(workspace.as_deref())?;
        let Call::Ask(request) = call else { return self.subscribe(workspace).await };
        let snapshot = if request == Request::Index { workspace.fresh().await? } else { workspace.current().await? };
        let planner = &snapshot.opened.as_ref().map_err(Error::clone)?.planner;
        let mut answer = || {
            wire::write_response(&mut self.output, &planner.answer(&request)?, snapshot.stale.as_ref());
            Ok(())
        };
        if is_lookup(&request) { answer() } else { block_in_place(answer) }
    }

    async fn subscribe(&mut self, workspace: Arc<Workspace>) -> Result<()> {
        if self.subscribed.contains(&workspace.folder) {
            return Err(Error::bad_request("this connection subscribes to that workspace already"));
        }
        let folder = workspace.folder.clone();
        let subscription = Subscription::start(workspace, &mut self.output).await?;
        self.subscriptions.spawn(subscription.stream(self.events.0.clone()));
        self.subscribed.push(folder);
        Ok(())
    }

    async fn flush(&mut self) -> io::Result<()> {
        let mut rest = self.output.as_slice();
        while !rest.is_empty() {
            if tokio::time::timeout(self.write_timeout, self.stream.write_buf(&mut rest)).await?? == 0 {
                return Err(ErrorKind::WriteZero.into());
            }
        }
        self.output.clear();
        self.output.shrink_to(2 * FLUSH_BYTES);
        // A client that always has more to ask must not keep the thread.
        tokio::task::yield_now().await;
        Ok(())
    }
}
