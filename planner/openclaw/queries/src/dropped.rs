//! The values of a manifest that OpenClaw drops.

use plugplan_codes::Code;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_reader::config::dotted;
use plugplan_protocol::Cause;
use plugplan_text::json::Located;
use plugplan_text::text;

use crate::installation::Installation;

pub fn dropped(installation: &Installation, plugin: Plugin<'_>) -> Vec<Cause> {
    let dropped = &plugin.manifest().dropped;
    if dropped.is_empty() {
        return Vec::new();
    }
    let Some((path, Ok(bytes))) = installation.read_manifest(plugin) else { return Vec::new() };
    let source = text::decode(&bytes);
    let located = Located::new(&source);
    let cause = |pointer: &str, expected: &str| {
        let field = dotted(pointer);
        let cause = match expected {
            "" => Cause::new(Code::KeyUnknown, format!("OpenClaw ignores `{field}`: it knows no such key")),
            _ => Cause::new(Code::ValueDropped, format!("OpenClaw drops `{field}`: it must be {expected}")),
        };
        Cause { field: Some(field), ..cause.at(&path, located.position(pointer)) }
    };
    dropped.iter().map(|dropped| cause(&dropped.pointer, &dropped.expected)).collect()
}
