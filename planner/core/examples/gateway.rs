//! What a gateway asks: its startup set, the plugins for an event, and the runtimes for tool discovery.

use std::path::Path;

use plugplan_planner::openclaw::{Installation, TriggerKind};
use plugplan_planner::{Cache, Options, Result};

fn main() -> Result<()> {
    // `Options::default()` would find the installation of this machine.
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/openclaw");
    let installation = Installation::open(&Options {
        host_dir: Some(demo.join("host")),
        home: Some(demo.join("home")),
        cache: Cache::Off,
        ..Options::default()
    })?;

    for entry in installation.startup().entries {
        println!("startup: {} {:?}", entry.plugin.id(), entry.reasons);
    }
    for entry in installation.trigger(TriggerKind::Provider, "anthropic") {
        println!("provider anthropic: {} {:?}", entry.plugin.id(), entry.reasons);
    }
    for plugin in installation.tool_plugins(&[], &[], &[]) {
        println!("tools: {}", plugin.id());
    }
    Ok(())
}
