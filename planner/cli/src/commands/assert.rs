use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use plugplan_planner::protocol::{AssertAnswer, AssertRequest, ExpectedPlugin, MAX_REQUEST_BYTES};
use plugplan_planner::support::json::{self, Lenient, Located, Syntax, push_segment};
use plugplan_planner::support::{lines_about_starts, text};
use plugplan_planner::{Code, Error};
use serde::Deserialize;
use serde_json::{Value, json};

use super::check::verdict;
use crate::page::{Page, bad, count, dim, good, plain, strong};
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan assert --starts telegram --not-starts canvas --usable web_search
  plugplan assert expected.json5
  journalctl --user -u openclaw-gateway | plugplan assert --boot-log -

A file of expectations:
  { starts: ['telegram', { id: 'memory-core', reasons: ['memory-slot'] }],
    events: [{ event: 'provider openai', loads: ['openai'], exactly: true }] }";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A JSON5 file of expectations. The flags add to it
    file: Option<PathBuf>,
    /// This plugin starts. Each of these flags may be repeated, or hold commas
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    starts: Vec<String>,
    /// This plugin does not start
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    not_starts: Vec<String>,
    /// No other plugin starts
    #[arg(long)]
    exactly: bool,
    /// This tool is usable
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    usable: Vec<String>,
    /// This tool is not usable
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    not_usable: Vec<String>,
    /// The agent whose tool policy applies [default: the default agent]
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The last start in this log loaded the plugins that the plan lists. Use - for stdin
    #[arg(long, value_name = "FILE")]
    boot_log: Option<PathBuf>,
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let mut request = self.file.as_deref().map(read_expectations).transpose()?.unwrap_or_default();
        request.starts.extend(self.starts.into_iter().map(ExpectedPlugin::Id));
        request.not_starts.extend(self.not_starts);
        request.exactly |= self.exactly;
        request.usable.extend(self.usable);
        request.not_usable.extend(self.not_usable);
        request.agent = self.agent.or(request.agent);
        if let Some(log) = &self.boot_log {
            request.boot_log = Some(open(log).and_then(lines_about_starts).map_err(|error| unreadable(log, &error))?);
        }
        let planner = run.open()?;
        let answer = planner.ask(request)?;
        verdict(run.print(&planner, &answer, render), !answer.passed)
    }
}

fn unreadable(path: &Path, problem: &dyn std::fmt::Display) -> Error {
    Error::new(Code::Unreadable, problem.to_string()).in_file(path)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn read_expectations(path: &Path) -> Result<AssertRequest, Error> {
    let mut bytes = Vec::new();
    let read = open(path).and_then(|file| file.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, &error))? > MAX_REQUEST_BYTES {
        return Err(unreadable(path, &format!("larger than the limit of {MAX_REQUEST_BYTES} bytes")));
    }
    let value = json::parse(&bytes, Syntax::Json5)
        .map_err(|error| unreadable(path, &error.message).at(Some(error.position)))?;
    if !value.is_object() {
        return Err(unreadable(path, &format!("expectations must be an object, not {}", json::type_name(&value))));
    }
    let source = text::decode(&bytes);
    let located = Located::new(&source);
    AssertRequest::deserialize(&value)
        .map_err(|error| unreadable(path, &error).at(located.position(&faulty_part(&value))))
}

/// The JSON Pointer of the first member, or item of one, that is refused when it stands alone.
fn faulty_part(expectations: &Value) -> String {
    let is_refused = |key: &str, part: &Value| AssertRequest::deserialize(json!({key: part})).is_err();
    let mut pointer = String::new();
    if let Some((key, member)) = expectations.members().find(|(key, member)| is_refused(key, member)) {
        push_segment(&mut pointer, key);
        let item = member.items().iter().position(|item| is_refused(key, &json!([item])));
        item.filter(|_| !is_refused(key, &json!([]))).iter().for_each(|at| push_segment(&mut pointer, &at.to_string()));
    }
    pointer
}

fn render(AssertAnswer { results, .. }: &AssertAnswer, page: &mut Page) {
    for result in results.iter().filter(|result| result.holds) {
        let remark = result.found.as_ref().map(|remark| dim(format!(" ({remark})")));
        page.line([good("ok      "), plain(&result.expected)].into_iter().chain(remark));
    }
    let failed: Vec<_> = results.iter().filter(|result| !result.holds).collect();
    for result in &failed {
        page.gap();
        let found = result.found.as_deref().unwrap_or_default();
        page.line([bad("FAILED  "), strong(&result.expected), plain(format!(": {found}"))]);
        result.why.iter().for_each(|why| super::why::render(why, false, page));
    }
    page.gap();
    let all = count(results.len(), "expectation");
    page.line([if failed.is_empty() {
        good(format!("{all} met"))
    } else {
        bad(format!("{} of {all} failed", failed.len()))
    }]);
}
