use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use plugplan_planner::protocol::{ErrorResponse, MAX_REQUEST_BYTES};
use plugplan_planner::{Error, Planner, Request, Response};

use crate::json;
use crate::run::{Run, Status};

/// A program may keep `batch` open while files change.
const RECHECK_AFTER: Duration = Duration::from_millis(250);
const FLUSH_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"op\":\"plan\",\"trigger\":{\"kind\":\"startup\"}}' | plugplan batch")]
pub struct Args {}

struct Snapshot<'a> {
    run: &'a Run,
    /// With the time until which it is trusted.
    opened: Option<(Result<Planner, Error>, Instant)>,
}

impl Snapshot<'_> {
    fn answer(&mut self, request: &Request) -> Result<Response, Error> {
        self.opened.take_if(|(_, trusted_until)| *request == Request::Index || Instant::now() > *trusted_until);
        let (planner, _) = self.opened.get_or_insert_with(|| {
            let opened = self.run.options().and_then(|options| self.run.open_with(options));
            (opened.or_else(|error| self.run.verdict_despite(error)), Instant::now() + RECHECK_AFTER)
        });
        planner.as_ref().map_err(Error::clone)?.answer(request)
    }
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let mut input = BufReader::with_capacity(FLUSH_BYTES, io::stdin().lock());
        let mut snapshot = Snapshot { run, opened: None };
        let (mut line, mut output) = (Vec::new(), Vec::new());
        while input.by_ref().take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
            if line.len() > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            if !line.trim_ascii().is_empty() {
                match Request::parse(&line).and_then(|request| snapshot.answer(&request)) {
                    Ok(response) => json::write_line(&mut output, &response),
                    Err(error) => json::write_line(&mut output, &ErrorResponse::from(&error)),
                }
            }
            line.clear();
            // The writer may be waiting for these answers before it sends more.
            if output.len() > FLUSH_BYTES || !input.buffer().contains(&b'\n') {
                io::stdout().write_all(&output)?;
                output.clear();
            }
        }
        match snapshot.opened {
            Some((Err(error), _)) => Ok(run.complain(&error)),
            _ => Ok(ExitCode::SUCCESS),
        }
    }
}
