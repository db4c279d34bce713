//! The open workspaces, each with a thread that publishes its snapshots.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use dashmap::DashMap;
use plugplan_planner::{Cache, Code, Environment, Error, Options, Result};
use tokio::sync::watch;

use crate::commands::watch::follower::{ChangeSignal, Follower, Snapshot};

/// `None` until the first look is over.
pub type Snapshots = watch::Receiver<Option<Snapshot>>;

pub struct Workspace {
    /// `None` for the one that the command line describes.
    pub folder: Option<PathBuf>,
    snapshots: Snapshots,
    signal: ChangeSignal,
    /// A reading of [`Workspaces::clock`].
    last_used: AtomicU64,
}

impl Workspace {
    fn open(options: Options, folder: Option<PathBuf>) -> Result<Arc<Self>> {
        let mut follower = Follower::new(options);
        let (signal, (publisher, snapshots)) = (follower.signal(), watch::channel(None));
        let follow = move || while publisher.send(Some(follower.next_snapshot())).is_ok() {};
        (std::thread::Builder::new().name("follower".into()).spawn(follow))
            .map_err(|error| Error::new(Code::IoFailed, format!("cannot start a thread: {error}")))?;
        Ok(Arc::new(Self { folder, snapshots, signal, last_used: AtomicU64::new(0) }))
    }

    pub fn snapshots(&self) -> Snapshots {
        self.snapshots.clone()
    }

    pub async fn current(&self) -> Result<Snapshot> {
        let published = self.snapshots.has_changed().ok().and_then(|_| self.snapshots.borrow().clone());
        match published {
            Some(snapshot) => Ok(snapshot),
            None => self.first_since(None).await,
        }
    }

    /// A snapshot that shows every change made before this call.
    pub async fn fresh(&self) -> Result<Snapshot> {
        let now = Instant::now();
        self.signal.raise();
        self.first_since(Some(now)).await
    }

    async fn first_since(&self, moment: Option<Instant>) -> Result<Snapshot> {
        let mut snapshots = self.snapshots();
        let found =
            snapshots.wait_for(|snapshot| snapshot.as_ref().is_some_and(|seen| Some(seen.begun) >= moment)).await;
        // The thread ends early only by a panic, and what it left behind would never be renewed.
        let found = found.ok().and_then(|snapshot| snapshot.clone()).filter(|_| self.snapshots.has_changed().is_ok());
        found.ok_or_else(|| Error::new(Code::Internal, "this workspace is no longer followed; restart the server"))
    }
}

impl Drop for Workspace {
    /// Lets the thread find out soon that nobody listens.
    fn drop(&mut self) {
        self.signal.raise();
    }
}

pub struct Workspaces {
    options: Options,
    environment: Environment,
    unnamed: Arc<Workspace>,
    named: DashMap<PathBuf, Arc<Workspace>, foldhash::fast::RandomState>,
    max_named: usize,
    /// Held while one is added, so that the bound holds.
    admission: Mutex<()>,
    /// Ticks at each use of a named workspace.
    clock: AtomicU64,
}

impl Workspaces {
    pub fn new(options: Options, max_named: usize) -> Result<Self> {
        Ok(Self {
            unnamed: Workspace::open(options.clone(), None)?,
            environment: options.environment(),
            options,
            named: DashMap::default(),
            max_named,
            admission: Mutex::new(()),
            clock: AtomicU64::new(0),
        })
    }

    pub fn get(&self, name: Option<&str>) -> Result<Arc<Workspace>> {
        let Some(folder) = name.map(|name| self.environment.absolute(name)) else {
            return Ok(Arc::clone(&self.unnamed));
        };
        let workspace = self.find(&folder).map_or_else(|| self.add(folder), Ok)?;
        workspace.last_used.store(self.clock.fetch_add(1, Ordering::Relaxed), Ordering::Relaxed);
        Ok(workspace)
    }

    fn find(&self, folder: &Path) -> Option<Arc<Workspace>> {
        self.named.get(folder).map(|workspace| Arc::clone(&workspace))
    }

    fn add(&self, folder: PathBuf) -> Result<Arc<Workspace>> {
        if !folder.is_dir() {
            return Err(Error::new(Code::WorkspaceNotFound, "there is no such folder").in_file(folder));
        }
        let _admission = self.admission.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(workspace) = self.find(&folder) {
            return Ok(workspace);
        }
        if self.named.len() >= self.max_named {
            self.close_idlest()?;
        }
        // One index file holds one workspace.
        let cache = if matches!(self.options.cache, Cache::File(_)) { Cache::User } else { self.options.cache.clone() };
        let options = Options { workspace: Some(folder.clone()), cache, ..self.options.clone() };
        let workspace = Workspace::open(options, Some(folder.clone()))?;
        self.named.insert(folder, Arc::clone(&workspace));
        Ok(workspace)
    }

    /// A request or a subscription holds its workspace, which keeps it open.
    fn close_idlest(&self) -> Result<()> {
        let idle = self.named.iter().filter(|entry| Arc::strong_count(entry.value()) == 1);
        let idlest = idle.map(|entry| (entry.last_used.load(Ordering::Relaxed), entry.key().clone())).min();
        let (_, folder) = idlest.ok_or_else(|| {
            Error::new(Code::TooManyWorkspaces, format!("all {} open workspaces are in use", self.max_named))
                .with_help("end a subscription, or see --max-workspaces")
        })?;
        self.named.remove(&folder);
        Ok(())
    }
}
