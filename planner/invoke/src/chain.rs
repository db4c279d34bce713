//! Tries a capability's providers in turn.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use plugplan_planner::channek::Installation;
use plugplan_planner::protocol::{ProbeResult, ResolveAnswer, ResolveRequest};
use plugplan_planner::{Code, Error, Result};
use plugplan_text::paths;

use crate::attempt::Stage;
use crate::failure::Failure;
use crate::report::{Attempt, Ending, Event, Report, Status};

/// A folder of its own, so that a name from a card cannot land among the user's files.
const USUAL_OUTPUT_FOLDER: &str = "plugplan-output";

#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// With no `trusted`, only built-in plugins are used. `tmp_dir` is chosen here; `output_dir` and `run_id` may be.
    pub request: ResolveRequest,
    /// Run the command probes of each provider before it.
    pub probe: bool,
}

/// As [`invoke`], on a runtime of its own. Ctrl-C, SIGTERM and SIGHUP end the call and leave nothing behind.
pub fn invoke_blocking(installation: &Installation, invocation: Invocation, tell: &dyn Fn(Event<'_>)) -> Report {
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return Report::ended(Ending::Failed, error.to_string()),
    };
    let report = runtime.block_on(async {
        tokio::select! {
            biased;
            Ok(()) = interruption() => Report::ended(Ending::Interrupted, "interrupted"),
            report = invoke(installation, invocation, tell) => report,
        }
    });
    // An interrupted request may still be waiting on its socket.
    runtime.shutdown_background();
    report
}

#[cfg(unix)]
async fn interruption() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::select! {
        _ = hangup.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn interruption() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// Calls the capability. Dropping the future ends the provider's processes and removes the temporary files.
pub async fn invoke(installation: &Installation, invocation: Invocation, tell: &dyn Fn(Event<'_>)) -> Report {
    let catalog = Some(if installation.channel().is_some() { "channel" } else { "machine" });
    Report { catalog, ..try_invoke(installation, invocation, tell).await.unwrap_or_else(Report::from) }
}

async fn try_invoke(installation: &Installation, invocation: Invocation, tell: &dyn Fn(Event<'_>)) -> Result<Report> {
    let Invocation { mut request, probe } = invocation;
    installation.require_capability(&request.capability)?;
    installation.check_inputs(&request)?;
    let scratch = private_folder(&installation.temporary_folder())?;
    let output = installation.environment().absolute(request.output_dir.as_deref().unwrap_or(USUAL_OUTPUT_FOLDER));
    // The working folder may be a stranger's channel.
    if request.output_dir.is_none() && output.is_symlink() {
        let error = Error::bad_request("the usual output folder is a link").in_file(output);
        return Err(error.with_help("name the output folder with --out"));
    }
    request.output_dir = Some(paths::text(&output));
    request.tmp_dir = Some(paths::text(scratch.path()));
    request.run_id.get_or_insert_with(new_run_id);
    request.trusted.get_or_insert_default();
    let resolved = installation.resolve(&request)?;
    resolved.notes.iter().for_each(|note| tell(Event::Note(note)));

    let _made = resolved.chain.iter().any(|link| link.offline).then(|| OutputFolder::create(&output)).transpose()?;
    let stage = Stage { installation, request: &request, output: &output, tell };
    Ok(try_in_turn(&stage, &resolved, probe).await)
}

async fn try_in_turn(stage: &Stage<'_>, resolved: &ResolveAnswer, probe: bool) -> Report {
    let unavailable = |backend: &str, reason: Code, message: &str| Attempt {
        backend: backend.to_owned(),
        status: Status::Unavailable,
        error: format!("{reason}:{message}"),
    };
    let candidates = resolved.skipped.iter().filter(|skipped| skipped.reason != Code::NotNamed);
    let mut attempts: Vec<_> =
        candidates.map(|skipped| unavailable(&skipped.provider_id, skipped.reason, &skipped.message)).collect();
    let (mut probed, mut success) = (HashMap::new(), None);
    'chain: for link in &resolved.chain {
        let backend = &link.provider_id;
        for pending in link.probes.iter().filter(|_| probe && link.offline) {
            if !probed.contains_key(&pending.key) {
                probed.insert(&pending.key, stage.probe(pending).await);
            }
            if probed[&pending.key] == ProbeResult::Missing {
                attempts.push(unavailable(backend, Code::NeedsSetup, &format!("the probe {} failed", pending.key)));
                continue 'chain;
            }
        }
        match stage.attempt(backend, &link.call).await {
            Ok(artifact) => {
                success = Some((backend.clone(), artifact));
                break;
            }
            Err(Failure::Unavailable(reason, message)) => attempts.push(unavailable(backend, reason, &message)),
            Err(Failure::Failed(error) | Failure::NoAnswer(error)) => {
                attempts.push(Attempt { backend: backend.clone(), status: Status::Failed, error });
            }
        }
    }
    let ranks: HashMap<_, _> = resolved.order.iter().zip(0..).collect();
    attempts.sort_by_key(|attempt| ranks.get(&attempt.backend));
    let report = match success {
        Some((backend, artifact)) => {
            Report { ok: true, backend: Some(backend), path: artifact.path, paths: artifact.paths, ..Report::default() }
        }
        None if attempts.iter().any(|attempt| attempt.status == Status::Failed) => {
            Report::ended(Ending::Failed, format!("every provider of {} that could run failed", resolved.capability))
        }
        None => Report::ended(Ending::Unavailable, format!("no provider of {} can run", resolved.capability)),
    };
    Report { attempts, ..report }
}

fn new_run_id() -> String {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{:x}-{:x}", now.as_millis(), std::process::id())
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    Error::new(Code::Unwritable, format!("cannot create a folder: {error}")).in_file(path)
}

fn private_folder(parent: &Path) -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("plugplan-").tempdir_in(parent).map_err(|error| unwritable(parent, error))
}

/// Removes the folder again if it was made for this call and stayed empty.
struct OutputFolder<'a>(Option<&'a Path>);

impl<'a> OutputFolder<'a> {
    fn create(path: &'a Path) -> Result<Self> {
        let is_new = !path.exists();
        std::fs::create_dir_all(path).map_err(|error| unwritable(path, error))?;
        Ok(Self(is_new.then_some(path)))
    }
}

impl Drop for OutputFolder<'_> {
    fn drop(&mut self) {
        // This fails, as it should, if anything is in it.
        let _ = self.0.map(std::fs::remove_dir);
    }
}
