use plugplan_planner::protocol::{Call, CallTerms, ResolveAnswer, ResolveRequest, ResultRule};
use plugplan_planner::{Error, Host};
use serde_json::Value;

use super::capabilities::{Assumed, readiness};
use crate::page::{Page, bad, dim, plain, strong, warning};
use crate::run::{Run, Status};

const EXAMPLES: &str = "\
Examples:
  plugplan resolve channek.tts                 With the inputs left as placeholders
  plugplan resolve channek.tts text=Hello --out ./out --run-id r7";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    call: CallArgs,
}

// What `resolve` and `invoke` both take. clap would show a doc comment as their description.
#[derive(clap::Args)]
pub struct CallArgs {
    /// Such as channek.tts
    capability: String,
    /// KEY=VALUE, or KEY=@FILE for what a file holds. KEY=@@TEXT is text that starts with @
    #[arg(value_name = "INPUT")]
    inputs: Vec<String>,
    /// The output folder
    #[arg(long, value_name = "DIR")]
    out: Option<String>,
    /// The value of {{runId}}
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Try this provider first. May be repeated
    #[arg(long, value_name = "PROVIDER")]
    prefer: Vec<String>,
    /// Try no other provider. May be repeated
    #[arg(long, value_name = "PROVIDER")]
    only: Vec<String>,
    #[command(flatten)]
    assumed: Assumed,
}

impl CallArgs {
    pub fn request(self) -> Result<ResolveRequest, Error> {
        let Self { capability, inputs, out, run_id, prefer, only, assumed } = self;
        let mut request = ResolveRequest {
            capability,
            output_dir: out,
            run_id,
            prefer,
            only,
            probes: assumed.into(),
            ..Default::default()
        };
        for (number, input) in (1..).zip(&inputs) {
            let (key, value) = (input.split_once('=').filter(|(key, _)| !key.is_empty()))
                .ok_or_else(|| Error::bad_request(format!("input {number} is neither KEY=VALUE nor KEY=@FILE")))?;
            if request.inputs.contains_key(key) || request.input_files.contains_key(key) {
                return Err(Error::bad_request(format!("the input `{key}` is given twice")));
            }
            match value.strip_prefix('@') {
                Some(file) if !file.starts_with('@') => _ = request.input_files.insert(key.to_owned(), file.to_owned()),
                text => _ = request.inputs.insert(key.to_owned(), text.unwrap_or(value).into()),
            }
        }
        Ok(request)
    }
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        show(self.call.request()?, run)
    }
}

pub fn show(request: ResolveRequest, run: &Run) -> Status {
    run.answer_for(Host::Channek, request, render)
}

fn render(answer: &ResolveAnswer, page: &mut Page) {
    if answer.chain.is_empty() {
        page.line([bad(format!("No provider of {} can be called", answer.capability))]);
    }
    for (number, link) in (1..).zip(&answer.chain) {
        page.gap();
        page.line([
            strong(format!("{number}. {}", link.provider_id)),
            dim(format!("  of {}, readiness ", link.plugin_id)),
            readiness(link.readiness),
        ]);
        page.table(3, facts(&link.call).into_iter().map(|(label, fact)| [dim(label), plain(fact)]));
    }
    if !answer.skipped.is_empty() {
        page.gap();
        page.line([strong("Left out")]);
        page.table(
            2,
            answer.skipped.iter().map(|skipped| {
                [plain(&skipped.provider_id), warning(skipped.reason.as_str()), plain(&skipped.message)]
            }),
        );
    }
    page.gap();
    let missing = answer.missing_inputs.iter().map(|key| format!("a call needs the input `{key}`"));
    answer.notes.iter().cloned().chain(missing).for_each(|note| page.line([warning("note: "), plain(note)]));
}

/// Arguments are quoted as JSON, so that each is seen whole.
fn facts(call: &Call) -> Vec<(&'static str, String)> {
    let quoted = |text: &str| Value::from(text).to_string();
    let mut facts = Vec::new();
    match call {
        Call::Command(call) => {
            facts.push((
                "program",
                match &call.program_path {
                    Some(path) if *path == call.program => path.clone(),
                    Some(path) => format!("{} ({path})", call.program),
                    None => format!("{} (not on PATH)", call.program),
                },
            ));
            facts.extend(call.args.iter().map(|argument| ("argument", quoted(argument))));
            facts.extend(call.env.iter().map(|(name, value)| ("variable", format!("{name}={}", quoted(value)))));
            facts.push(("folder", call.cwd.clone()));
            facts.extend(terms(&call.terms));
        }
        Call::Http(call) => {
            facts.push(("request", format!("{} {}", call.method, call.url)));
            facts.extend(call.headers.iter().map(|(name, value)| ("header", format!("{name}: {value}"))));
            let body = call.body_file.as_ref().map_or_else(|| call.body.to_string(), |file| format!("the file {file}"));
            facts.extend(call.body_kind.map(|kind| ("body", format!("{} {body}", format!("{kind:?}").to_lowercase()))));
            facts.extend(terms(&call.terms));
        }
        Call::Module => facts.push(("needs the app", "it runs the plugin's code there".to_owned())),
        Call::Host { op } => facts.push(("needs the app", format!("it runs the app's operation {op}"))),
    }
    facts
}

fn terms(
    CallTerms { timeout_ms, result, credentials, files }: &CallTerms,
) -> impl Iterator<Item = (&'static str, String)> {
    let credentials = credentials.iter().map(|credential| {
        let target = (credential.env.as_ref().map(|name| format!("as the variable {name}")))
            .or(credential.header.as_ref().map(|name| format!("as the header {name}")));
        ("credential", format!("{}, {}", credential.source, target.as_deref().unwrap_or("not handed over")))
    });
    let result = match result {
        ResultRule::StdoutJson { ok_field, path_field } => {
            format!("a JSON object with `{ok_field}` and `{path_field}`")
        }
        ResultRule::Binary { save_as } => format!("saved as {save_as}"),
        ResultRule::FilesInOutdir { glob } => format!("new files that match {glob}"),
        ResultRule::ExitStatus { .. } => "its exit status".to_owned(),
    };
    let files = files.iter().map(|file| ("file", format!("{} holds the input `{}`", file.path, file.input)));
    files.chain(credentials).chain([("result", result), ("time-out", format!("{} s", *timeout_ms as f64 / 1e3))])
}
