//! Accepts connections until a signal says to stop.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use plugplan_planner::{Code, Error};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::connection::Connection;
use super::socket::Socket;
use super::workspaces::Workspaces;
use super::{Args, wire};
use crate::commands::watch::follower::is_worth_waiting_out;
use crate::page::short_path;
use crate::run::{Run, Status};

/// How long clients get to take the answers to what they had sent.
const DRAIN: Duration = Duration::from_secs(2);
/// `accept` fails at once for as long as the process is out of descriptors.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

pub async fn serve(args: &Args, run: &Run) -> Status {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // SIGHUP says that the terminal has closed. A server that has none, as under `nohup`, goes on.
    let (mut hangup, has_terminal) = (signal(SignalKind::hangup())?, std::io::stderr().is_terminal());
    let workspaces = Arc::new(Workspaces::new(run.options()?, args.max_workspaces.get().into())?);
    match workspaces.get(None)?.current().await?.fault() {
        Some(error) if is_worth_waiting_out(error) => _ = run.complain(error),
        Some(error) => return Err(error.clone().into()),
        None => {}
    }
    let socket = Socket::bind(&args.socket)?;
    run.remark(&format!("listening on {}", short_path(&args.socket.to_string_lossy())));

    let (stop, stopping) = watch::channel(());
    let write_timeout = Duration::from_secs(args.write_timeout.get().into());
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = socket.listener.accept() => accepted,
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
            _ = hangup.recv(), if has_terminal => break,
        };
        while connections.try_join_next().is_some() {}
        match accepted {
            Ok((stream, _)) if connections.len() >= usize::from(args.max_connections.get()) => turn_away(stream, args),
            Ok((stream, _)) => {
                let connection = Connection::new(stream, Arc::clone(&workspaces), write_timeout);
                connections.spawn(connection.serve(stopping.clone()));
            }
            Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
        }
    }
    drop((socket, stop));
    let _ = tokio::time::timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
    Ok(ExitCode::SUCCESS)
}

fn turn_away(stream: UnixStream, args: &Args) {
    let message = format!("the server has {} connections already", args.max_connections);
    let mut line = Vec::new();
    wire::write_error(&mut line, &Error::new(Code::TooManyConnections, message).with_help("see --max-connections"));
    // A new socket's buffer has room for one line, and a client that has gone needs none.
    let _ = stream.into_std().and_then(|mut stream| stream.write_all(&line));
}
