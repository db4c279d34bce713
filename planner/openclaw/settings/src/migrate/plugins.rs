//! Migrations of the `plugins` block.

use plugplan_openclaw_reader::state::InstallRecord;
use plugplan_text::json::{Lenient, pointer_below};
use plugplan_text::text;
use serde_json::Value;

use super::rewrite::Rewrite;
use crate::validate::{Fault, Problem, shape_faults};

const INSTALLS: &str = "/plugins/installs";
const SUPERVISOR: &str = "codex-supervisor";

fn is_id(value: &Value, id: &str) -> bool {
    value.as_str().is_some_and(|name| text::fold(name) == id)
}

impl Rewrite<'_> {
    /// Hands the records to discovery, as if they were in the state database already. Returns what is wrong with them.
    pub(super) fn import_install_records(&mut self) -> Vec<Fault> {
        let Some(records) = self.take(INSTALLS) else { return Vec::new() };
        self.report(INSTALLS, None);
        let shape = &self.tables.shapes.install_record;
        if !records.is_object() {
            return vec![Fault { pointer: INSTALLS.into(), problem: Problem::WrongType(shape) }];
        }
        let mut faults = Vec::new();
        for (id, record) in records.members() {
            faults.extend(shape_faults(record, &pointer_below(INSTALLS, &[id]), shape, self.tables));
            self.config.install_records.extend(InstallRecord::read(id, record));
        }
        faults
    }

    /// The supervisor's entry goes with the table of old keys.
    pub(super) fn replace_plugin_ids(&mut self) {
        const DENY: &str = "/plugins/deny";
        // A denial of the supervisor does not pass to all of Codex, and only keeps the supervisor's entry from enabling that.
        if self.get(DENY).items().iter().any(|item| is_id(item, SUPERVISOR)) {
            self.retain(DENY, |item| !is_id(item, SUPERVISOR));
            self.take(&format!("/plugins/entries/{SUPERVISOR}/enabled"));
        }
        // Other migrations write into this entry, and must find it there.
        let (from, to) = ("/plugins/entries/openai-codex", "/plugins/entries/openai");
        if let Some(entry) = self.take(from) {
            self.report(from, (!self.has(to)).then_some(to));
            if !self.has(to) {
                self.put(from, to, entry);
            }
        }
        let slots =
            self.get("/plugins/slots").members().map(|(key, id)| (pointer_below("/plugins/slots", &[key]), id.clone()));
        for (pointer, id) in [self.listed("/plugins/allow"), self.listed(DENY), slots.collect()].concat() {
            if is_id(&id, "openai-codex") {
                self.replace(&pointer, "openai".into());
            } else if is_id(&id, SUPERVISOR) && pointer.starts_with("/plugins/allow") {
                self.replace(&pointer, "codex".into());
            }
        }
    }

    pub(super) fn drop_copilot_discovery(&mut self) {
        const DISCOVERY: &str = "/plugins/entries/github-copilot/config/discovery";
        if self.config.value["plugins"]["entries"].get("github-copilot").is_some() {
            self.drop_key(&format!("{DISCOVERY}/enabled"));
            self.prune(DISCOVERY);
        }
    }
}
