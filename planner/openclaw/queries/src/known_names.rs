//! What a name that leads to no installed plugin may stand for.

use plugplan_codes::Diagnostic;
use plugplan_openclaw_reader::misplaced::Misplaced;
use plugplan_openclaw_release::OfficialPlugin;
use plugplan_text::{paths, text};

use super::fixes::host_command::HostCommand;
use super::inquiry::Inquiry;
use super::subject::similar_names;

/// The official plugin with that id, channel or provider.
pub fn official_named(inquiry: &Inquiry<'_>, name: &str) -> Option<OfficialPlugin> {
    let (release, name) = (inquiry.catalog.release(), text::fold(name));
    let tables = release.tables;
    let lists = [
        &tables.official_packages,
        &tables.official_channels,
        &tables.official_providers,
        &tables.official_search_providers,
    ];
    let name = release.channel_id(&name);
    release.official_with_id(name).or_else(|| lists.into_iter().find_map(|list| release.official_with(list, name)))
}

/// The finding with how to install a plugin for `name`, or else with what that may be a typo for.
pub fn with_install_or_near_match(finding: Diagnostic, inquiry: &Inquiry<'_>, name: &str) -> Diagnostic {
    match official_named(inquiry, name) {
        Some(official) => finding.with_help(HostCommand::install(inquiry, official).description()),
        None => finding.with_near_match(similar_names(inquiry, name).first().copied()),
    }
}

/// Where a plugin lies that the gateway does not find, and how to get it loaded.
pub fn misplaced_words(plugin: &Misplaced) -> (String, String) {
    let folder = paths::text(&plugin.folder);
    let (place, install) = if plugin.is_in_other_profile {
        ("which belongs to another profile", "install it for this profile too")
    } else {
        ("where OpenClaw does not look for plugins", "install it with `openclaw plugins install` in place of npm")
    };
    let help = format!("keep its settings, and {install}, or add that folder to plugins.load.paths");
    (format!("the plugin `{}` is in {folder}, {place}", plugin.id), help)
}
