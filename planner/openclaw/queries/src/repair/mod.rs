//! Works out, in memory, every round of fixes that an installation needs.

mod steps;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexMap;
use plugplan_codes::{Code, Diagnostic, Error, Level, Result};
use plugplan_host::urgency::worst_first;
use plugplan_openclaw_reader::config::{Config, MAX_CONFIG_BYTES};
use plugplan_openclaw_settings::load;
use plugplan_options::Options;
use plugplan_protocol::{FileChange, Fix, Repair};
use plugplan_text::json;
pub use steps::upgrade_steps;

use crate::fixes::host_command::HostCommand;
use crate::fixes::{fixes_of, migration_fix};
use crate::inquiry::Inquiry;
use crate::installation::Installation;
use crate::secret_values::Masker;
use crate::{boot, check, is_config_file, outcome};

/// How many fixes one run works out, as each takes several plans. A further run goes on from there.
const MAX_FIXES: usize = 100;

/// Says whether to make a fix that is not safe.
pub type Accept<'a> = &'a mut dyn FnMut(&Diagnostic, &Fix) -> bool;

pub fn repair(installation: &Installation, accept: Accept<'_>) -> Result<Repair> {
    let (mut repair, after) = rounds(installation, accept)?;
    let is_changed = !repair.files.is_empty();
    repair.steps = steps::after_repair(&after, is_changed);
    Ok(repair)
}

/// The repair without its steps, and the installation that it leads to.
fn rounds(installation: &Installation, accept: Accept<'_>) -> Result<(Repair, Installation)> {
    if installation.config.is_from_memory() {
        return Err(Error::new(Code::NotRepaired, "the config was given as a value, so there is no file to repair"));
    }
    let options = Options { what_if: true, ..Options::clone(&installation.options) };
    // The file itself is repaired, even where the gateway would put its backup in its place.
    let first = Installation::open_as_written(&options)?;
    let mut masker = Masker::default();
    masker.add_values_of(&first);
    let mut work = Work {
        options,
        current: first,
        texts: IndexMap::new(),
        made: Vec::new(),
        declined: Vec::new(),
        tried: HashSet::default(),
    };
    // A safe fix may end a problem for which the user would otherwise be asked.
    while work.pass(None)? || work.pass(Some(accept))? {}

    let after = Installation::open(&work.options)?;
    masker.add_values_of(&after);
    let change = |(path, texts): (PathBuf, [String; 2])| {
        let is_config = is_config_file(&work.current, &path);
        let shown =
            texts.each_ref().map(|text| if is_config { masker.masked(text, &after.catalog) } else { text.clone() });
        FileChange { path, texts, shown }
    };
    let inquiry = Inquiry::new(&after);
    let repair = Repair {
        fixes: work.made.into_iter().map(Fix::for_answer).collect(),
        left_out: work.declined.into_iter().map(Fix::for_answer).collect(),
        files: work.texts.into_iter().map(change).collect(),
        boots: after.boot_faults().is_empty(),
        has_errors: check::findings(&inquiry).iter().any(|finding| finding.level == Level::Error),
        unchecked: boot::unchecked(&inquiry),
        starts: outcome::starting(&inquiry).1,
        steps: Vec::new(),
        read_only_by: load::read_only_variable(&after.config),
    };
    drop(inquiry);
    Ok((repair, after))
}

struct Work {
    /// With the edited files laid over the disk.
    options: Options,
    current: Installation,
    /// Each edited file, as it was and as it is now.
    texts: IndexMap<PathBuf, [String; 2]>,
    made: Vec<Fix>,
    declined: Vec<Fix>,
    /// The messages of the findings for which an edit was found.
    tried: HashSet<String>,
}

impl Work {
    /// Goes through the problems once, worst first, and says whether it fixed any. With no `accept`, only safe fixes count.
    fn pass(&mut self, mut accept: Option<Accept<'_>>) -> Result<bool> {
        let (count_before, mut seen) = (self.made.len(), HashSet::default());
        while self.made.len() < MAX_FIXES {
            match self.next_fix(&mut seen, &mut accept) {
                Some(fix) => _ = self.make(fix)?,
                None if migration_fix(&self.current).map_or(Ok(false), |fix| self.make(fix))? => {}
                None => break,
            }
        }
        Ok(self.made.len() > count_before)
    }

    fn next_fix(&mut self, seen: &mut HashSet<Diagnostic>, accept: &mut Option<Accept<'_>>) -> Option<Fix> {
        let inquiry = Inquiry::new(&self.current);
        let findings = check::findings(&inquiry);
        // While an old key is left, the gateway rewrites the config at its start, and OpenClaw's commands refuse it.
        let rewrites = &self.current.config.rewrites;
        let is_migrating = self.current.admission.was_repaired() && rewrites.inexact.is_empty();
        let notes = findings.iter().filter(|finding| finding.code == Code::KeyMigrated && is_migrating);
        for finding in worst_first(&findings).into_iter().map(|at| &findings[at]).chain(notes) {
            // Old keys move together, and one that is left over is looked at only after that.
            let is_old_key = matches!(finding.code, Code::ConfigOldKey | Code::KeyMigrated);
            if (is_old_key && accept.is_none())
                || !seen.insert(Diagnostic { line: None, column: None, ..finding.clone() })
            {
                continue;
            }
            if self.tried.len() >= MAX_FIXES && !self.tried.contains(&finding.message) {
                return None;
            }
            let Some(fix) = best_edit(&inquiry, finding, is_old_key) else { continue };
            self.tried.insert(finding.message.clone());
            let is_new = |known: &[Fix]| known.iter().all(|other| other.description != fix.description);
            if fix.safe {
                return Some(fix);
            }
            if let Some(accept) = accept.as_mut().filter(|_| is_new(&self.declined)) {
                if accept(finding, &fix) {
                    return Some(fix);
                }
                self.declined.push(fix);
            }
        }
        None
    }

    /// False where the fix is not made, as it was made before or would stop a gateway that starts.
    fn make(&mut self, fix: Fix) -> Result<bool> {
        let (mut texts, mut options) = (self.texts.clone(), self.options.clone());
        for edit in &fix.edits {
            let path = Path::new(&edit.path);
            let failure = |problem: &str| Error::new(Code::NotRepaired, problem).in_file(path);
            if !texts.contains_key(path) {
                let bytes = options.files.read(path, MAX_CONFIG_BYTES).map_err(|error| failure(&error.to_string()))?;
                let text = String::from_utf8(bytes).map_err(|_| failure("the file is not UTF-8; save it as UTF-8"))?;
                // The user may have edited it while a question was open.
                let document = self.current.config.documents.iter().find(|document| document.path == path);
                if document.is_some_and(|document| !document.has_text(&text)) {
                    return Err(failure("the file has changed since it was read"));
                }
                texts.insert(path.to_owned(), [text.clone(), text]);
            }
            let [_, text] = &mut texts[path];
            *text =
                json::edited(text, &edit.patch).ok_or_else(|| failure("the edit did not read back as it was meant"))?;
            options.files.pretend(path, text.as_str());
        }
        let edited = if fix.edits.iter().all(|edit| is_config_file(&self.current, Path::new(&edit.path))) {
            // The plugins have not changed, so what was read of them still holds.
            let mut edited = self.current.with_config(Config::open(&self.current.site, &options)?)?;
            edited.files = options.files.clone();
            edited
        } else {
            Installation::open_as_written(&options)?
        };
        // Some releases migrate a plugin's old keys only beside old keys of the core.
        if self.made.contains(&fix) || (self.current.boot_faults().is_empty() && !edited.boot_faults().is_empty()) {
            return Ok(false);
        }
        (self.texts, self.options, self.current) = (texts, options, edited);
        self.made.push(fix);
        Ok(true)
    }
}

/// `None` where a command keeps more than an edit would, as an install does.
fn best_edit(inquiry: &Inquiry<'_>, finding: &Diagnostic, is_old_key: bool) -> Option<Fix> {
    let installation = inquiry.installation;
    if !is_old_key && HostCommand::that_ends(inquiry, finding).is_some() {
        return None;
    }
    let is_usable = |fix: &Fix| {
        let stops_another = fix.stops.iter().any(|id| finding.plugin_id.as_ref() != Some(id));
        let exists = fix.edits.iter().all(|edit| installation.files.stat(Path::new(&edit.path)).is_ok());
        !fix.edits.is_empty()
            && exists
            && (!stops_another || finding.plugin_id.is_none() || finding.level == Level::Error)
    };
    let fixes = fixes_of(inquiry, finding, check::find_alike).into_iter();
    fixes.take_while(|fix| is_old_key || !fix.edits.is_empty() || fix.commands.is_empty()).find(is_usable)
}
