//! `why` for a name that leads to no admitted plugin.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_reader::{ArchivedFolder, ArchivedRejected, Plugin, misplaced};
use plugplan_openclaw_rules::installs::installs;
use plugplan_options::Origin;
use plugplan_protocol::{Cause, Fix, State, WhyAnswer};
use plugplan_text::text;

use crate::dropped::dropped;
use crate::fixes::host_command::HostCommand;
use crate::inquiry::Inquiry;
use crate::known_names::{misplaced_words, official_named};
use crate::subject::{as_model, similar_names, slash_command};

/// Each suspect's manifest is read again.
const MAX_SUSPECTS: usize = 20;

/// Only their folders are looked at, and the file in one may give another name.
const BY_OTHER_NAME: &str = "If it is a skill or a hook, `openclaw skills info` or `openclaw hooks info` explains it.";

pub fn why_rejected(inquiry: &Inquiry<'_>, rejected: &ArchivedRejected, folder: &ArchivedFolder) -> WhyAnswer {
    let diagnostic = Diagnostic::from(&rejected.cause);
    let id = diagnostic.plugin_id.clone().unwrap_or_default();
    let fix = Fix::by_hand(advice(&diagnostic));
    let cause = Cause::from(diagnostic);
    WhyAnswer {
        origin: Some(Origin::from(&rejected.origin).label()),
        root_dir: Some(folder.root.to_string()),
        state: State::Blocked,
        chain: vec![cause.clone()],
        copies: copies(inquiry, &id).into_iter().filter(|copy| *copy != cause).collect(),
        plugin_id: Some(id),
        cause,
        fixes: vec![fix],
        ..WhyAnswer::default()
    }
}

fn advice(rejection: &Diagnostic) -> String {
    if let Some(help) = &rejection.help {
        return help.clone();
    }
    let advice = match rejection.code {
        Code::Shadowed => {
            "remove the copy that wins, or add this folder to plugins.load.paths, which outranks all others"
        }
        Code::IdsDifferInCase | Code::WorkspacesDisagree => "remove one of the two, or give it another id",
        Code::HostTooOld | Code::PluginApiMismatch => {
            "install a version of the plugin that suits this OpenClaw, or upgrade OpenClaw"
        }
        Code::EntryMissing | Code::EntryNotBuilt => "build the plugin, or install a release of it that is built",
        _ => return format!("repair {}, or install the plugin again", rejection.path),
    };
    advice.to_owned()
}

/// The rejected candidates with this id.
pub fn copies(inquiry: &Inquiry<'_>, id: &str) -> Vec<Cause> {
    let id = text::fold(id);
    let causes = inquiry.catalog.rejected().map(|(rejected, _)| &rejected.cause);
    let same_id = causes.filter(|cause| cause.plugin_id.as_deref().is_some_and(|other| text::fold(other) == id));
    same_id.map(|cause| Diagnostic::from(cause).into()).collect()
}

pub fn why_unknown(inquiry: &Inquiry<'_>, name: &str) -> WhyAnswer {
    // A model is missing for want of its provider. A package's name has a slash too.
    let provider =
        as_model(inquiry, name).parts().filter(|_| !name.starts_with(['@', '.', '~'])).map(|(provider, _)| provider);
    let name = slash_command(name).or(provider.as_deref()).unwrap_or(name);
    let mut answer = WhyAnswer {
        near_matches: similar_names(inquiry, name).into_iter().map(str::to_owned).collect(),
        ..WhyAnswer::default()
    };
    let misplaced = misplaced::find(&inquiry.installation.site, &inquiry.installation.files);
    answer.cause = if let Some(plugin) = misplaced.iter().find(|plugin| plugin.id == text::fold(name)) {
        let (problem, help) = misplaced_words(plugin);
        answer.near_matches.clear();
        answer.fixes.extend(
            official_named(inquiry, name)
                .map(|official| HostCommand::install(inquiry, official).fix(inquiry.installation)),
        );
        answer.fixes.push(Fix::by_hand(help));
        Cause::new(Code::PluginMisplaced, problem).at(&plugin.folder, None)
    } else if let Some(official) = official_named(inquiry, name) {
        answer.fixes.push(HostCommand::install(inquiry, official).fix(inquiry.installation));
        let install = installs(inquiry.startup()).into_iter().find(|install| install.id == official.id());
        answer.chain.extend(install.map(|install| inquiry.explainer.install_cause(&install)));
        Cause::new(Code::NotInstalled, format!("the official plugin `{}` is not installed", official.id()))
    } else {
        answer.dropped = dropped_tool_declarations(inquiry);
        answer.caveats.extend(nameless_tools(inquiry));
        if answer.near_matches.is_empty() {
            answer.caveats.push(BY_OTHER_NAME.to_owned());
        }
        Cause::new(
            Code::UnknownName,
            "no plugin, tool, command, channel, provider, model, skill, package or folder has this name",
        )
    };
    answer.chain.push(answer.cause.clone());
    answer
}

fn nameless_tools(inquiry: &Inquiry<'_>) -> Option<String> {
    let mut read = inquiry.catalog.plugins().filter_map(|plugin| inquiry.startup().code_of(plugin));
    let id = read.find(|code| code.nameless_dropped_call().is_some())?.plugin.id();
    Some(format!(
        "It may be a tool of {id}, which computes the names of tools that it does not declare. OpenClaw drops those."
    ))
}

/// A tool whose declaration is dropped has no owner, so those plugins are the suspects.
fn dropped_tool_declarations(inquiry: &Inquiry<'_>) -> Vec<Cause> {
    let is_suspect =
        |plugin: &Plugin<'_>| plugin.manifest().dropped.iter().any(|dropped| dropped.pointer.starts_with("/contracts"));
    let suspects = inquiry.catalog.plugins().filter(is_suspect).take(MAX_SUSPECTS);
    let is_about_tools = |field: &str| field == "contracts" || field.starts_with("contracts.tool");
    let all = suspects.flat_map(|plugin| dropped(inquiry.installation, plugin));
    all.filter(|cause| cause.field.as_deref().is_some_and(is_about_tools)).collect()
}
