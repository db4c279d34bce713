//! What is wrong with a file that the gateway needs before it listens.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_reader::config::dotted;
use plugplan_openclaw_reader::start_files::{Effect, FileFault, FileProblem};
use plugplan_protocol::Unchecked;

use super::boot::WILL_NOT_START;
use super::places::Explainer;

/// The code where it stops the start, the words after the file's name, and the next step.
fn describe(problem: &FileProblem) -> (Code, String, &'static str) {
    const MIGRATE: &str = "stop the gateway, and have OpenClaw's doctor migrate it";
    const INSTALL: &str = "install the service again, with a Node that this OpenClaw supports";
    let (code, words, help) = match problem {
        FileProblem::DamagedDatabase => {
            (Code::StateDamaged, "is a damaged database", "stop the gateway, and restore the file from a backup")
        }
        FileProblem::NewerDatabase => (
            Code::StateTooNew,
            "is a database that a later release has upgraded",
            "run the newer OpenClaw, or restore the database from a backup that was made before the upgrade",
        ),
        FileProblem::OldState => (Code::StateNotMigrated, "is in the format of an earlier release", MIGRATE),
        FileProblem::DamagedOldState => (
            Code::StateDamaged,
            "is left from an earlier release, and cannot be migrated as it is not JSON",
            "repair the file, or move it out of OpenClaw's folders",
        ),
        FileProblem::OldApprovals => {
            (Code::StateNotMigrated, "is left from an earlier release, so no command can be approved", MIGRATE)
        }
        FileProblem::SecondStateFolder => (
            Code::TwoStateFolders,
            "is an old state folder beside the one in use",
            "move what you need to `.openclaw`, and then rename the old folder",
        ),
        FileProblem::Absent => (Code::FileUnusable, "does not exist", "restore the file, or correct its path"),
        FileProblem::NotPem => (Code::FileUnusable, "is not in PEM format", "name a PEM file"),
        FileProblem::OtherKey => {
            (Code::FileUnusable, "is the key of another certificate", "name the certificate's own key")
        }
        FileProblem::NotAFolder => {
            (Code::FileUnusable, "must be a folder, as it is a workspace", "move the file, or name another workspace")
        }
        FileProblem::Outside(folder) => {
            return (Code::FileUnusable, format!("is outside {}", folder.display()), "move it into that folder");
        }
        FileProblem::ProgramGone => (Code::ServiceBroken, "does not exist, and the service runs it", INSTALL),
        FileProblem::UnsupportedNode { version, supported } => {
            return (Code::ServiceBroken, format!("is Node {version}, and this OpenClaw needs {supported}"), INSTALL);
        }
    };
    (code, words.to_owned(), help)
}

/// `None` where the verdict does not rest on the file.
pub fn unchecked_file(fault: &FileFault) -> Option<Unchecked> {
    let name = fault
        .pointer
        .as_deref()
        .map_or_else(|| fault.path.display().to_string(), |key| format!("the file of {}", dotted(key)));
    let (code, message) = match fault.effect {
        Effect::MayStop => (Code::StartAtRisk, format!("a problem with {name} may stop the gateway")),
        Effect::IsMigrated => (Code::MigrationPending, format!("the start must first migrate {name}")),
        Effect::Stops | Effect::BreaksLater => return None,
    };
    Some(Unchecked { code, message })
}

impl Explainer<'_> {
    /// `None` for a file that the start takes care of.
    pub fn file_finding(&self, fault: &FileFault) -> Option<Diagnostic> {
        let (code, words, help) = describe(&fault.problem);
        let (code, outcome) = match fault.effect {
            Effect::Stops => (code, WILL_NOT_START),
            Effect::MayStop => (Code::StartAtRisk, "the gateway may not start"),
            Effect::BreaksLater => (Code::StateUnusable, "the gateway starts, but cannot use all of its state"),
            Effect::IsMigrated => return None,
        };
        // A path in the config is one of its values, so only its key is named.
        let finding = match &fault.pointer {
            Some(pointer) => self.finding_at_pointer(code, pointer, &format!("its file {words}")),
            None => Diagnostic::new(code, &fault.path, format!("{} {words}", fault.path.display())),
        };
        Some(Diagnostic { message: format!("{outcome}: {}", finding.message), ..finding }.with_help(help))
    }
}
