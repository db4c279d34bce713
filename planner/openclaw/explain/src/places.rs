//! Causes and findings at a place in the config or in a manifest.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_reader::config::{Locator, dotted};
use plugplan_openclaw_reader::{Config, Plugin};
use plugplan_openclaw_rules::decided_by::Tracer;
use plugplan_openclaw_rules::startup::Startup;
use plugplan_protocol::Cause;
use plugplan_text::paths;
use serde_json::Value;

/// The decisions for one config, and the way back from its values to its files.
pub struct Explainer<'a> {
    pub tracer: Tracer<'a>,
    pub locator: Locator<'a>,
}

impl<'a> Explainer<'a> {
    /// `startup` is that of `config`.
    pub fn new(startup: Startup<'a>, config: &'a Config) -> Self {
        Self { tracer: Tracer::new(startup), locator: Locator::new(config) }
    }

    /// `value` is borrowed from the config. Null stands for nothing written.
    pub fn at_value(&self, code: Code, message: impl Into<String>, value: &Value) -> Cause {
        let pointer = self.locator.pointer_of(value);
        if pointer.is_empty() {
            return Cause::new(code, message);
        }
        let place = self.locator.place(&pointer);
        Cause { key: Some(dotted(&pointer)), ..Cause::new(code, message).at(&place.path, place.position) }
    }

    /// A finding at a value that is borrowed from the config. The message begins with its key.
    pub fn finding_at(&self, code: Code, value: &Value, problem: &str) -> Diagnostic {
        self.finding_at_pointer(code, &self.locator.pointer_of(value), problem)
    }

    /// `pointer` is to the key as it is written.
    pub fn finding_at_pointer(&self, code: Code, pointer: &str, problem: &str) -> Diagnostic {
        let place = self.locator.place(pointer);
        let finding = Diagnostic::new(code, place.path, format!("{}: {problem}", dotted(pointer)));
        Diagnostic { pointer: Some(pointer.to_owned()), ..finding.at(place.position) }
    }
}

/// The line is left out: finding it means reading the manifest again.
pub fn at_field(code: Code, message: impl Into<String>, plugin: Plugin<'_>, field: &str) -> Cause {
    let path = match plugin.manifest_path() {
        Some(path) => Some(paths::text(&path)),
        None => plugin.source().map(str::to_owned),
    };
    Cause { path, field: Some(field.to_owned()), ..Cause::new(code, message) }
}
