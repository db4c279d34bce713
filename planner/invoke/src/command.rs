//! Runs a provider's program, with no shell and no more of the caller's environment than it needs.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use plugplan_planner::Code;
use plugplan_planner::channek::Installation;
use plugplan_planner::protocol::CommandCall;
use plugplan_text::text;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::artifact::{Collector, MAX_RESULT_BYTES};
use crate::failure::Failure;
use crate::secrets::Secrets;

#[cfg(not(windows))]
const INHERITED: &[&str] = &["PATH", "LANG", "TMPDIR"];
/// Hardly any Windows program starts without the last three.
#[cfg(windows)]
const INHERITED: &[&str] = &["PATH", "LANG", "TMPDIR", "SYSTEMROOT", "TEMP", "TMP"];
const MAX_LOG_LINE_BYTES: usize = 64 << 10;
/// How long to wait for the pipes once the program has ended: a server that it started may keep them open.
const DRAIN_TIME: Duration = Duration::from_secs(1);

/// Ends the program's whole process group, unless the program has ended by itself.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // There is no id once the child has been waited for, so this cannot hit a group that has reused it.
        #[cfg(unix)]
        if let Some(group) = self.0.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

pub(crate) async fn run(
    installation: &Installation,
    call: &CommandCall,
    secrets: &Secrets<'_>,
    collector: &mut Collector<'_>,
    log: &dyn Fn(&str),
) -> Result<(), Failure> {
    let mut running = start(installation, call, secrets, collector.sink()?.map_or_else(Stdio::piped, Stdio::from))?;
    let (stdout, stderr) = (running.0.stdout.take(), running.0.stderr.take());
    let mut last_log = None;
    let status = {
        let hear = each_line(stdout, MAX_RESULT_BYTES, |line| collector.hear(line));
        let pass_on = each_line(stderr, MAX_LOG_LINE_BYTES, |line| {
            log(line);
            last_log = Some(line.to_owned());
        });
        let mut reading = std::pin::pin!(async { tokio::join!(hear, pass_on) });
        let mut ending = std::pin::pin!(timeout(Duration::from_millis(call.terms.timeout_ms), running.0.wait()));
        let (ended, is_read) = tokio::select! {
            ended = &mut ending => (ended, false),
            _ = &mut reading => (ending.await, true),
        };
        let status: ExitStatus = ended.map_err(|_| Failure::timed_out(&call.terms))??;
        if !is_read {
            let _ = timeout(DRAIN_TIME, reading).await;
        }
        status
    };
    let detail = collector.complaint().or(last_log).map(|detail| format!(": {detail}")).unwrap_or_default();
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Failed(format!("exit status {code}{detail}"))),
        None => Err(Failure::NoAnswer(format!("{status}{detail}"))),
    }
}

fn start(
    installation: &Installation,
    call: &CommandCall,
    secrets: &Secrets<'_>,
    stdout: Stdio,
) -> Result<Running, Failure> {
    let needs_setup = |message| Failure::Unavailable(Code::NeedsSetup, message);
    let program =
        call.program_path.as_ref().ok_or_else(|| needs_setup(format!("`{}` is not on PATH", call.program)))?;
    if call.cwd_is_default {
        create_work_folder(call.cwd.as_ref())?;
    }
    let folder = Path::new(&call.cwd);
    if !folder.is_absolute() || !folder.is_dir() {
        return Err(needs_setup(format!("its working folder {} does not exist", call.cwd)));
    }
    let inherited = INHERITED.iter().filter_map(|name| Some((name, installation.environment().get(name)?)));
    let mut command = Command::new(program);
    command
        .args(&call.args)
        .current_dir(&call.cwd)
        .stdin(Stdio::null())
        .stdout(stdout)
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    command.env_clear().env("HOME", installation.home()).envs(inherited).envs(&call.env).envs(secrets.variables());
    #[cfg(unix)]
    command.process_group(0);
    command.spawn().map(Running).map_err(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::ArgumentListTooLong => {
            Failure::Unavailable(Code::BadInput, format!("its arguments cannot hold these values: {error}"))
        }
        _ => needs_setup(format!("cannot start {program}: {error}")),
    })
}

/// What root makes in another user's home becomes that user's, or their app could not work in it.
fn create_work_folder(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if !folder.exists() && plugplan_files::own_folder::is_root_visiting(folder) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let parent = plugplan_text::paths::parent(folder);
        create_work_folder(parent)?;
        std::fs::create_dir_all(folder)?;
        let owner = parent.metadata()?;
        return lchown(folder, Some(owner.uid()), Some(owner.gid()));
    }
    std::fs::create_dir_all(folder)
}

/// Calls `visit` with each line that is not blank, cut to `limit` bytes. A carriage return ends a line too.
async fn each_line(pipe: Option<impl AsyncRead + Unpin>, limit: usize, mut visit: impl FnMut(&str)) -> io::Result<()> {
    let Some(mut pipe) = pipe.map(|pipe| BufReader::with_capacity(64 << 10, pipe)) else { return Ok(()) };
    let mut line = Vec::new();
    loop {
        let buffered = pipe.fill_buf().await?;
        let end = buffered.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let (taken, is_over) = (end.unwrap_or(buffered.len()), buffered.is_empty());
        line.extend_from_slice(&buffered[..taken.min(limit - line.len())]);
        pipe.consume(taken + usize::from(end.is_some()));
        if end.is_some() || is_over {
            if !line.trim_ascii().is_empty() {
                visit(&text::decode(&line));
            }
            line.clear();
        }
        // One read can bring thousands of lines. Without this, a flood of them keeps time-outs and signals waiting.
        tokio::task::coop::consume_budget().await;
        if is_over {
            return Ok(());
        }
    }
}
