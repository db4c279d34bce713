//! Sends one client the news of one workspace.

use std::path::Path;
use std::sync::Arc;

use plugplan_planner::Result;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use super::workspaces::{Snapshots, Workspace};
use crate::commands::watch::events::{Event, ListenerState};
use crate::commands::watch::follower::Snapshot;
use crate::json;

#[derive(Serialize)]
struct Notice<'a> {
    #[serde(flatten)]
    event: Event,
    workspace: Option<std::borrow::Cow<'a, str>>,
}

pub struct Subscription {
    workspace: Arc<Workspace>,
    snapshots: Snapshots,
    listener: ListenerState,
}

impl Subscription {
    /// Writes the `subscribed` event, which is the request's answer. It fails where there is no plan to start from.
    pub async fn start(workspace: Arc<Workspace>, output: &mut Vec<u8>) -> Result<Self> {
        let mut snapshots = workspace.snapshots();
        snapshots.mark_changed();
        let snapshot = workspace.current().await?;
        block_in_place(|| snapshot.opened.clone()?.summary())?;
        let mut subscription = Self { workspace, snapshots, listener: ListenerState::default() };
        subscription.write_news(&snapshot, output);
        Ok(subscription)
    }

    /// Waits for room before it looks, so a slow client gets one difference for many changes and nothing piles up.
    pub async fn stream(mut self, client: mpsc::Sender<Vec<u8>>) {
        while self.snapshots.changed().await.is_ok() {
            let Ok(room) = client.reserve().await else { return };
            let Some(snapshot) = self.snapshots.borrow_and_update().clone() else { continue };
            let mut lines = Vec::new();
            self.write_news(&snapshot, &mut lines);
            if !lines.is_empty() {
                room.send(lines);
            }
        }
    }

    fn write_news(&mut self, snapshot: &Snapshot, output: &mut Vec<u8>) {
        for event in block_in_place(|| self.listener.catch_up(snapshot)) {
            let workspace = self.workspace.folder.as_deref().map(Path::to_string_lossy);
            json::write_line(output, &Notice { event, workspace });
        }
    }
}
