//! A launchd agent, as `openclaw gateway install` writes it on macOS.

use std::path::Path;

use plugplan_codes::Result;
use plugplan_index::Probe;
use plugplan_text::paths;

use super::{Service, read, unreadable};
use crate::dotenv;

pub(super) fn agent(label: &str, home: &Path, probe: &mut Probe<'_>) -> Result<Option<Service>> {
    let file = home.join(format!("Library/LaunchAgents/{label}.plist"));
    let Some(bytes) = read(&file, probe)? else { return Ok(None) };
    let list = plist::Value::from_reader(std::io::Cursor::new(bytes)).map_err(|error| unreadable(&file, &error))?;
    let member = |key| list.as_dictionary()?.get(key);
    let working_folder = member("WorkingDirectory").and_then(plist::Value::as_string).unwrap_or("/").into();
    let mut service = Service { file, working_folder, ..Service::default() };
    service.variables.insert("HOME".to_owned(), paths::text(home));
    for (name, value) in member("EnvironmentVariables").and_then(plist::Value::as_dictionary).into_iter().flatten() {
        service.variables.extend(value.as_string().map(|value| (name.clone(), value.to_owned())));
    }
    let words = member("ProgramArguments").and_then(plist::Value::as_array).into_iter().flatten();
    let mut words: Vec<_> = words.filter_map(plist::Value::as_string).map(str::to_owned).collect();
    // OpenClaw's own agent starts a script, which reads the variables from the file that follows it.
    if let Some(at) = words.iter().take(3).position(|word| word.starts_with('/') && word.ends_with(".env")) {
        service.variables.extend(dotenv::read(Path::new(&words[at]), probe, &mut service.diagnostics));
        words.drain(..=at);
    }
    service.set_command(words);
    Ok(Some(service))
}
