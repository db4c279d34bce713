//! Loads `plugplan serve` with pipelined trigger plans while its files are edited, and checks every answer.
//!
//! `cargo build --release && cargo run --release -p plugplan-bench --bin serve-load -- target/release/plugplan [SECONDS]`

#[cfg(unix)]
mod client;
#[cfg(unix)]
mod editor;
#[cfg(unix)]
mod load;

fn main() -> std::io::Result<std::process::ExitCode> {
    let usage = || std::io::Error::other("usage: serve-load BINARY [SECONDS], on a system with Unix sockets");
    #[cfg(unix)]
    {
        let mut args = std::env::args().skip(1);
        let binary = std::fs::canonicalize(args.next().ok_or_else(usage)?)?;
        let seconds = args.next().map_or(Ok(10), |seconds| seconds.parse()).map_err(|_| usage())?;
        load::run(&binary, std::time::Duration::from_secs(seconds))
    }
    #[cfg(not(unix))]
    Err(usage())
}
