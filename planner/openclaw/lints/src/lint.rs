//! A finding in a manifest, before its line is looked up.

use plugplan_codes::{Code, Fault, Level};
use plugplan_openclaw_reader::config::dotted;

/// Finding a position takes a pass over a line, and a manifest may be one line with a fault in each of its values.
pub const MAX_LINTS: usize = 100;

pub fn dropped_value(pointer: &str, expected: &str) -> Fault {
    let message = format!("OpenClaw drops `{}`: it must be {expected}", dotted(pointer));
    let lint = Fault::new(Code::ValueDropped, pointer, message);
    // An alias works without its `kind`, and several bundled plugins give one that OpenClaw does not know.
    let is_harmless = pointer.starts_with("/commandAliases/") && pointer.ends_with("/kind");
    if is_harmless { lint.with_level(Level::Note) } else { lint }
}

#[derive(Default)]
pub struct Lints(pub Vec<Fault>);

impl Lints {
    /// There is always room for an error.
    pub fn push(&mut self, lint: Fault) {
        if !self.is_full() || lint.level == Level::Error {
            self.0.push(lint);
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_LINTS
    }
}
