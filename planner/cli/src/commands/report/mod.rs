//! `report`: the whole plan as one HTML page. The page is fixed text; all that varies is one block of JSON in it.

pub mod explained;

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use explained::Explained;
use plugplan_planner::protocol::{CheckAnswer, CheckRequest, HostInfo, PlanRequest, Trigger};
use plugplan_planner::support::paths;
use plugplan_planner::{Code, Error, Host, Planner};
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

use super::graph::model::{Source, sources};
use crate::page::{defused, short_path};
use crate::run::{Run, Status};

const USUAL_FILE: &str = "plugplan-report.html";
const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
/// Joined into one script, so each sees what the earlier ones declare.
const SCRIPTS: [&str; 10] = [
    include_str!("page/elements.js"),
    include_str!("page/address.js"),
    include_str!("page/fixes.js"),
    include_str!("page/findings.js"),
    include_str!("page/search.js"),
    include_str!("page/heading.js"),
    include_str!("page/why.js"),
    include_str!("page/table.js"),
    include_str!("page/picture.js"),
    include_str!("page/main.js"),
];

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan report\n  plugplan report --output plan.html\n  plugplan report > plan.html"
)]
pub struct Args {
    /// The file to write [default: stdout; plugplan-report.html where stdout is a terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// As `PlanReport` in page/report.d.ts.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    title: String,
    host: HostInfo,
    /// As it is written in a sentence.
    host_name: String,
    installation: Vec<Place>,
    /// For Fizz, how many plugins a turn is offered. Those of a project are among them, though they do not start.
    offered_to_turn: Option<usize>,
    made_at: String,
    /// Paths below it are shown with `~`.
    home: String,
    plugins: Vec<Explained>,
    sources: Vec<Source>,
    #[serde(flatten)]
    check: CheckAnswer,
    /// What each code among the findings means.
    meanings: BTreeMap<&'static str, &'static str>,
}

/// A file or folder that tells this installation from others.
#[derive(Serialize)]
struct Place {
    label: &'static str,
    path: String,
}

fn places(planner: &Planner) -> Vec<Place> {
    let (options, mut places) = (planner.options(), Vec::new());
    let environment = options.environment();
    let home = options.home.clone().unwrap_or_else(|| environment.home());
    let known = [
        ("config", planner.config_file()),
        ("home", Some(home.as_path())),
        ("workspace", options.workspace.as_deref()),
        ("host", options.host_dir.as_deref()),
    ];
    for (label, path) in known {
        if let Some(path) = path.filter(|path| !path.as_os_str().is_empty()) {
            places.push(Place { label, path: paths::text(&environment.absolute(path)) });
        }
    }
    places
}

fn offered_to_turn(planner: &Planner) -> Result<Option<usize>, Error> {
    if planner.host().name != Host::Fizz {
        return Ok(None);
    }
    let plan = planner.ask(PlanRequest::from(Trigger::Context { context: "turn".to_owned() }))?;
    Ok(Some(plan.plugin_ids.len()))
}

impl Report {
    fn of(planner: &Planner) -> Result<Self, Error> {
        let mut plugins = explained::explain_all(planner)?;
        explained::add_fixes(planner, &mut plugins)?;
        explained::add_descriptions(planner, &mut plugins)?;
        explained::add_doubtful_tools(planner, &mut plugins)?;
        let mut check = planner.ask(CheckRequest::default())?;
        check.findings.iter_mut().for_each(|finding| explained::drop_patches(&mut finding.fixes));
        let host = planner.host();
        Ok(Self {
            title: format!("{} plugin plan", host.name),
            host_name: host.name.to_string(),
            host,
            installation: places(planner),
            offered_to_turn: offered_to_turn(planner)?,
            made_at: format!("{:.0}", jiff::Timestamp::now()),
            home: planner.options().environment().home().to_string_lossy().into_owned(),
            sources: sources(&plugins),
            plugins,
            meanings: check.findings.iter().map(|finding| (finding.code.as_str(), finding.code.meaning())).collect(),
            check,
        })
    }

    fn html(&self) -> io::Result<Vec<u8>> {
        let frame = FRAME.replace("/* style */", STYLE).replace("/* script */", &SCRIPTS.concat());
        let (before, after) = frame.split_once("\"/* data */\"").expect("the frame has a place for the data");
        let mut page = before.as_bytes().to_vec();
        self.serialize(&mut Serializer::with_formatter(&mut page, ForPage))?;
        page.extend_from_slice(after.as_bytes());
        Ok(page)
    }
}

/// Spells out the characters that would hide or reorder text in a browser as they do in a terminal. It writes no `<`,
/// so no text can end the block or open a comment.
struct ForPage;

impl Formatter for ForPage {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if plugplan_planner::support::text::is_printable(fragment) && !fragment.contains('<') {
            return writer.write_all(fragment.as_bytes());
        }
        writer.write_all(defused(fragment).replace('\\', r"\\").replace('<', r"\u003c").as_bytes())
    }

    fn write_char_escape<W: ?Sized + Write>(&mut self, writer: &mut W, escape: CharEscape) -> io::Result<()> {
        let character = match escape {
            CharEscape::LineFeed => ' ',
            CharEscape::Tab => '\t',
            CharEscape::CarriageReturn => '\r',
            CharEscape::Backspace => '\x08',
            CharEscape::FormFeed => '\x0c',
            CharEscape::AsciiControl(byte) => byte.into(),
            other => return CompactFormatter.write_char_escape(writer, other),
        };
        self.write_string_fragment(writer, &character.to_string())
    }
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let planner = run.open()?;
        let report = Report::of(&planner)?;
        let mut contents = Vec::new();
        if run.wants_json() {
            crate::json::write_line(&mut contents, &report);
        } else {
            contents = report.html()?;
        }
        let usual = || (io::stdout().is_terminal() && !run.wants_json()).then(|| USUAL_FILE.into());
        match self.output.or_else(usual) {
            None => io::stdout().write_all(&contents)?,
            Some(file) => {
                std::fs::write(&file, contents)
                    .map_err(|error| Error::new(Code::IoFailed, format!("cannot write: {error}")).in_file(&file))?;
                run.remark(&format!("wrote {}", short_path(&file.to_string_lossy())));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
