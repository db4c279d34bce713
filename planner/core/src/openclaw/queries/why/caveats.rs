//! What the files cannot show of a plugin.

use plugplan_registry::openclaw::Plugin;

use crate::openclaw::queries::inquiry::Inquiry;
use crate::protocol::State;

/// Files in which a plugin may decide, in code, to switch itself on.
const SETUP_FILES: [&str; 4] = ["setup-api.js", "setup-api.mjs", "setup-api.ts", "dist/setup-api.js"];

pub fn caveats<'a>(inquiry: &Inquiry<'a>, plugin: Plugin<'a>, state: State) -> Vec<String> {
    let mut caveats = vec![if plugin.folder().bundle.is_some() {
        "A bundle has no code to import. Its skills, commands and MCP servers are read while it is enabled, whether or \
         not it starts."
    } else if let Some(code) = inquiry.startup().code_of(plugin) {
        if code.facts.registered.hands_api_on || !code.facts.unread.is_empty() {
            "Part of its code was not read, so it may fail or register more than is shown."
        } else {
            "Its code was read, not run, so it may still throw for a reason that only a run shows."
        }
    } else if state == State::Starts {
        "Only the plugin's code shows whether it imports without an error, and which hooks and tools it then registers."
    } else {
        "Hooks, services and routes are registered in code, which no manifest shows. They exist only once the plugin is \
         loaded."
    }];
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
