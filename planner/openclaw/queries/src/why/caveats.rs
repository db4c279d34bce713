//! What the files cannot show of a plugin.

use plugplan_openclaw_reader::Plugin;
use plugplan_protocol::State;

use crate::inquiry::Inquiry;

/// Files in which a plugin may decide, in code, to switch itself on.
const SETUP_FILES: [&str; 4] = ["setup-api.js", "setup-api.mjs", "setup-api.ts", "dist/setup-api.js"];

pub fn caveats<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, state: State) -> Vec<String> {
    let (code, mut caveats) = (inquiry.startup().code_of(plugin), Vec::new());
    if plugin.folder().bundle.is_some() {
        caveats.push(
            "A bundle has no code to import. Its skills, commands and MCP servers are read while it is enabled, whether \
             or not it starts.",
        );
    }
    if code.is_some_and(|code| code.facts.registered.hands_api_on || !code.facts.unread.is_empty()) {
        caveats.push("Part of its code was not read, so it may fail or register more than is shown.");
    }
    let registered = code.map(|code| &code.facts.registered);
    if state == State::OnDemand && registered.is_some_and(|it| !it.hooks.is_empty() || !it.services.is_empty()) {
        caveats.push("Its hooks and services do not run until something loads it.");
    }
    if state != State::Starts && !plugin.is_bundled() && may_enable_itself(inquiry, plugin) {
        caveats.push("It has setup code, which may auto-enable it. That cannot be known without running it.");
    }
    if inquiry.catalog.extras().missed_a_path {
        caveats.push("A path in plugins.load.paths cannot be read, so OpenClaw auto-enables no plugin.");
    }
    caveats.into_iter().map(str::to_owned).collect()
}

fn may_enable_itself(inquiry: &Inquiry<'_>, plugin: Plugin<'_>) -> bool {
    !plugin.manifest().setup_is_static
        && inquiry.explainer.tracer.entries(plugin).any(|entry| entry.enabled.is_none())
        && SETUP_FILES.iter().any(|name| inquiry.installation.files.stat(&plugin.root().join(name)).is_ok())
}
