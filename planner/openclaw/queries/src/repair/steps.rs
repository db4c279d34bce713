//! What is left to do after a repair, or around an upgrade, in an order that works.

use std::collections::BTreeSet;

use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_host::urgency::worst_first;
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_rules::installs::installs;
use plugplan_protocol::{Fix, Step};

use crate::check;
use crate::fixes::commands::{command_line, own_command_line};
use crate::fixes::fixes_of;
use crate::fixes::host_command::{HostCommand, outdated_official};
use crate::fixes::shell::shell_line;
use crate::inquiry::Inquiry;
use crate::installation::Installation;

const MAX_BY_HAND: usize = 10;
const RUN_DOCTOR: &str = "with the gateway stopped, have OpenClaw's doctor migrate the state and any old keys that are \
    left. An earlier release cannot read a migrated database";

fn step(description: impl Into<String>, commands: impl IntoIterator<Item = String>) -> Step {
    Step { description: description.into(), details: Vec::new(), commands: commands.into_iter().collect() }
}

/// What no edit of ours has fixed.
#[derive(Default)]
struct Remaining {
    /// These come first, as OpenClaw's commands refuse a config that has faults.
    boot_faults: Vec<Step>,
    commands: BTreeSet<HostCommand>,
    others: Vec<Step>,
    /// What the doctor does with each old key that is left.
    old_keys: Vec<String>,
}

impl Remaining {
    fn of(installation: &Installation) -> Self {
        let (inquiry, mut remaining) = (Inquiry::new(installation), Self::default());
        let (findings, mut listed_edits) = (check::findings(&inquiry), Vec::new());
        for finding in worst_first(&findings).into_iter().map(|at| &findings[at]) {
            if let Some(command) = HostCommand::that_ends(&inquiry, finding) {
                remaining.commands.insert(command);
            } else if remaining.boot_faults.len() + remaining.others.len() < MAX_BY_HAND {
                let fix = best_fix(&inquiry, finding);
                // One edit can end several findings.
                if let Some(fix) = fix.as_ref().filter(|fix| !fix.edits.is_empty()) {
                    if listed_edits.contains(&fix.edits) {
                        continue;
                    }
                    listed_edits.push(fix.edits.clone());
                }
                let stops = installation.boot_faults().iter().any(|fault| fault.message == finding.message);
                let list = if stops { &mut remaining.boot_faults } else { &mut remaining.others };
                list.extend(by_hand(finding, fix).filter(|step| !list.contains(step)));
            }
        }
        if installation.site.release.quirks.needs_its_installs {
            let missing = installs(inquiry.startup()).into_iter().filter(|it| inquiry.catalog.with_id(it.id).is_none());
            let official = missing.filter_map(|install| installation.site.release.official_with_id(install.id));
            remaining.commands.extend(official.map(|official| HostCommand::install(&inquiry, official)));
        }
        if installation.admission.was_repaired() {
            remaining.old_keys.extend(installation.config.rewrites.migrations.iter().map(|it| match &it.to {
                Some(to) => format!("it takes {} to {}", dotted(&it.from), dotted(to)),
                None => format!("it drops {}", dotted(&it.from)),
            }));
        }
        // OpenClaw's other commands refuse a config that has old keys.
        if !remaining.old_keys.is_empty() && !remaining.commands.is_empty() {
            remaining.commands.insert(HostCommand::Doctor);
        }
        remaining
    }

    /// `caller` is the installation as the user's shell finds it.
    fn into_steps(self, caller: &Installation) -> Vec<Step> {
        let run = |command: &HostCommand| match command {
            HostCommand::Doctor => Step { details: self.old_keys.clone(), ..step(RUN_DOCTOR, command.line(caller)) },
            _ => step(command.description(), command.line(caller)),
        };
        let mut commands = Vec::from_iter(self.commands.iter().map(run));
        if let Some(first) = commands.first_mut().filter(|_| caller.config.documents[0].has_comments()) {
            first.details.push("OpenClaw's commands drop the config's comments, so keep a copy of it".to_owned());
        }
        if self.commands.iter().any(|command| *command != HostCommand::Doctor) {
            commands
                .push(step("check the config against the plugins that are new", own_command_line(caller, &["fix"])));
        }
        [self.boot_faults, commands, self.others].concat()
    }
}

fn best_fix(inquiry: &Inquiry<'_>, finding: &Diagnostic) -> Option<Fix> {
    fixes_of(inquiry, finding, check::find_alike).into_iter().next()
}

/// `None` for a warning about a plugin's own files, which is its author's to fix.
fn by_hand(finding: &Diagnostic, fix: Option<Fix>) -> Option<Step> {
    if fix.is_none() && finding.level != Level::Error && finding.pointer.is_none() {
        return None;
    }
    let Fix { description, commands, .. } =
        fix.unwrap_or_else(|| Fix::by_hand(finding.help.as_deref().unwrap_or_default()));
    let place = finding.line.map_or_else(|| finding.path.clone(), |line| format!("{}:{line}", finding.path));
    let problem = finding.message_with_plugin();
    Some(if commands.is_empty() {
        Step { description: format!("by hand: {problem}"), details: vec![description, place], commands }
    } else {
        Step { description, details: vec![problem], commands }
    })
}

fn start(installation: &Installation, verb: &str) -> Step {
    let line = installation.site.service.as_ref().and_then(|_| command_line(installation, &["gateway", verb]));
    step(format!("{verb} the gateway"), line)
}

pub(super) fn after_repair(after: &Installation, is_changed: bool) -> Vec<Step> {
    let mut steps = Remaining::of(after).into_steps(after);
    if is_changed || !steps.is_empty() {
        steps.push(start(after, "restart"));
    }
    steps
}

/// From `today` to the release of `other`. Empty where both are the same release.
pub fn upgrade_steps(today: &Installation, other: &Installation) -> Vec<Step> {
    let (old, new) = (today.site.host_version(), other.site.host_version());
    if old == new {
        return Vec::new();
    }
    let schemas = |it: &Installation| (it.site.release.tables.state_schema, it.site.release.tables.agent_schema);
    let migrates_state = schemas(today) < schemas(other) && today.files.stat(&today.site.database()).is_ok();
    let mut steps = vec![start(today, "stop")];
    if migrates_state {
        let description =
            format!("back up the state, as {new} migrates its databases and {old} cannot read them after that");
        steps.push(step(description, command_line(today, &["backup", "create"]).filter(|_| today.has_valid_config())));
    }
    let install = shell_line(&["npm", "install", "--global", &format!("openclaw@{new}")]);
    steps.push(step(format!("install OpenClaw {new} in the way that {old} was installed, such as"), install));
    if other.boot_faults().iter().any(|fault| fault.code == Code::ConfigTooNew) {
        steps.extend(restoring_backups(today, other));
    } else {
        steps.extend(migrating(today, other, migrates_state));
    }
    steps.push(start(today, "start"));
    steps
}

/// A rollback puts a backup in the config's place, so edits to today's config would be lost.
fn restoring_backups(today: &Installation, other: &Installation) -> Vec<Step> {
    let too_new = other.boot_faults().iter().filter(|it| matches!(it.code, Code::ConfigTooNew | Code::StateTooNew));
    let inquiry = Inquiry::new(other);
    let rest = "see what is left, such as plugins that were updated for the later release";
    too_new
        .filter_map(|fault| by_hand(fault, best_fix(&inquiry, fault)))
        .chain([step(rest, own_command_line(today, &["fix"]))])
        .collect()
}

fn migrating(today: &Installation, other: &Installation, migrates_state: bool) -> Vec<Step> {
    // Where the config cannot be edited, its faults are left to be fixed by hand.
    let repaired = super::rounds(other, &mut |finding, _| finding.level == Level::Error).ok();
    let (fixes, after) = repaired.as_ref().map_or((&[][..], other), |(repair, after)| (&repair.fixes, after));
    let mut steps = Vec::new();
    if !fixes.is_empty() {
        let line = own_command_line(today, if fixes.iter().all(|fix| fix.safe) { &["fix", "--yes"] } else { &["fix"] });
        let details = fixes.iter().map(|fix| fix.description.clone()).collect();
        steps.push(Step { details, ..step(format!("edit the config for {}", other.site.host_version()), line) });
    }
    let mut remaining = Remaining::of(after);
    if migrates_state || !remaining.old_keys.is_empty() {
        remaining.commands.insert(HostCommand::Doctor);
    }
    let outdated = after.plugins().filter_map(|plugin| outdated_official(after, plugin));
    remaining.commands.extend(outdated.map(|official| HostCommand::Update(official.id())));
    // Their commands are those of the release that was fetched.
    remaining.boot_faults.iter_mut().chain(&mut remaining.others).for_each(|step| step.commands.clear());
    [steps, remaining.into_steps(today)].concat()
}
