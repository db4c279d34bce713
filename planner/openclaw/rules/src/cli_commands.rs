//! Of two plugins that add one command to `openclaw`, the one that is imported first keeps it (`registerCli`).

use plugplan_javascript::ArchivedFound;
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_release::Field;
use plugplan_text::text;

use super::code::PluginCode;
use super::import::not_imported;
use super::startup::Startup;

/// Each command that the plugin loses, with the plugin that keeps it.
pub fn taken<'a>(startup: &Startup<'a>, code: PluginCode<'a>) -> Vec<(&'a ArchivedFound<String>, Plugin<'a>)> {
    let is_earlier = |other: &Plugin<'a>| {
        other.position() < code.plugin.position()
            && startup.decide(*other).is_ok()
            && not_imported(startup, *other).is_none()
    };
    let owner =
        |name: &str| startup.evaluation.catalog.declaring(Field::CliCommands, &text::fold(name)).find(is_earlier);
    code.facts.registered.cli_commands.iter().filter_map(|command| Some((command, owner(&command.what)?))).collect()
}
