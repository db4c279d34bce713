//! `gateway.cmd`, the script that `openclaw gateway install` has Windows run when the user logs on.

use std::path::PathBuf;

use plugplan_codes::Result;
use plugplan_files::Environment;
use plugplan_index::Probe;
use plugplan_text::{paths, regex, text};

use super::{HiddenVariables, Service, read};
use crate::site::{PLACE_VARIABLES, home, path_variable, profile_folder};

impl Service {
    /// A task inherits the user's variables. The shell's stand for them, but for those that choose an installation.
    pub fn of_scheduled_task(
        shell: &Environment,
        profile: Option<&str>,
        probe: &mut Probe<'_>,
    ) -> Result<Option<Self>> {
        let file = script_file(shell, profile);
        let Some(bytes) = read(&file, probe)? else { return Ok(None) };
        let mut service = Self { working_folder: paths::parent(&file).to_owned(), file, ..Self::default() };
        for name in shell.filled_names().filter(|name| !PLACE_VARIABLES.contains(name) && *name != "OPENCLAW_PROFILE") {
            service.variables.extend(shell.get(name).map(|value| (name.to_owned(), value.to_owned())));
        }
        service.variables.insert("HOME".to_owned(), paths::text(&home(shell)));
        service.apply_script(&decoded(&bytes));
        Ok(Some(service))
    }

    /// Follows the script as far as the line that starts the gateway.
    fn apply_script(&mut self, script: &str) {
        for line in script.trim_start_matches('\u{feff}').lines() {
            let line = self.expanded(line.trim_start().trim_start_matches('@'));
            let (verb, rest) = line.split_once([' ', '\t']).unwrap_or((&line, ""));
            match verb.to_ascii_lowercase().as_str() {
                "" | "rem" | "echo" | "chcp" | "title" | "setlocal" => {}
                _ if verb.starts_with(':') => {}
                "cd" => {
                    let folder = regex!(r"(?i)^\s*/d\s").replace(rest, "").replace('"', "");
                    self.working_folder = paths::resolve(&self.working_folder, folder.trim());
                }
                "set" => self.assign(rest.trim_start()),
                _ if words(&line).iter().any(|word| word == "gateway") => return self.set_command(words(&line)),
                // The user has added a command, which may set anything.
                _ => self.hidden_variables = Some(HiddenVariables::Wrapper),
            }
        }
    }

    /// Takes `NAME=value` or `"NAME=value"`. An empty value removes the variable.
    fn assign(&mut self, assignment: &str) {
        let quoted = assignment.strip_prefix('"').map(|rest| rest.rsplit_once('"').map_or(rest, |(inside, _)| inside));
        let Some((name, value)) = quoted.unwrap_or(assignment).split_once('=') else { return };
        if name.starts_with('/') {
            // `set /p` reads the value from a file.
            self.hidden_variables = Some(HiddenVariables::Wrapper);
        } else if value.is_empty() {
            self.variables.shift_remove(&name.to_ascii_uppercase());
        } else {
            self.variables.insert(name.to_ascii_uppercase(), value.to_owned());
        }
    }

    /// The line with `%NAME%` filled in, and with the escapes of `renderCmdSetAssignment` undone.
    fn expanded(&self, line: &str) -> String {
        let meant = |found: &regex_lite::Captures<'_>| match &found[0] {
            "%~dp0" => paths::text(&paths::parent(&self.file).join("")),
            escape if found.get(1).is_none() => escape[1..].to_owned(),
            _ => self.variables.get(&found[1].to_ascii_uppercase()).cloned().unwrap_or_default(),
        };
        regex!(r#"%%|\^[\^!"]|%~dp0|%([^%]+)%"#).replace_all(line, meant).into_owned()
    }
}

/// `resolveGatewayTaskScriptPath`.
fn script_file(shell: &Environment, profile: Option<&str>) -> PathBuf {
    let state = path_variable(shell, "OPENCLAW_STATE_DIR");
    let state = state.unwrap_or_else(|| profile_folder(shell, profile.unwrap_or("default")));
    let name = shell.filled("OPENCLAW_TASK_SCRIPT_NAME").unwrap_or("gateway.cmd");
    path_variable(shell, "OPENCLAW_TASK_SCRIPT").unwrap_or_else(|| state.join(name))
}

/// The words of a command, up to its first redirection.
fn words(line: &str) -> Vec<String> {
    let words = regex!(r#"\d?[<>|&].*|(?:"(?:\\"|[^"])*"|[^\s"<>|&])+"#).find_iter(line).map(|word| word.as_str());
    let arguments = words.take_while(|word| !regex!(r"^\d?[<>|&]").is_match(word));
    arguments.map(|word| regex!(r#"\\(")|""#).replace_all(word, "$1").into_owned()).collect()
}

/// A script with a letter outside ASCII, as in a user's name, is in the code page that its first line names.
fn decoded(bytes: &[u8]) -> String {
    let script = text::decode(bytes).into_owned();
    #[cfg(windows)]
    if let Some(page) = regex!(r"^@chcp (\d+)").captures(&script).and_then(|found| found[1].parse().ok()) {
        let mut units = vec![0; bytes.len()];
        let length = bytes.len() as i32;
        // SAFETY: both buffers have `length` items.
        #[allow(unsafe_code)]
        let written = unsafe {
            windows_sys::Win32::Globalization::MultiByteToWideChar(
                page,
                0,
                bytes.as_ptr(),
                length,
                units.as_mut_ptr(),
                length,
            )
        };
        return String::from_utf16_lossy(&units[..written as usize]);
    }
    script
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(script: &str) -> Service {
        let mut service = Service::default();
        service.variables.extend([("OWN".to_owned(), "own".to_owned()), ("GONE".to_owned(), "1".to_owned())]);
        service.apply_script(script);
        service
    }

    #[test]
    fn reads_the_variables_and_the_command_line() {
        let service = service(
            "@echo off\r\nrem OpenClaw gateway\r\nset \"Key=5%% ^!a & %own%\"\r\nSET GONE=\r\n\
             \"/Program Files/Node.EXE\" /a/dist/index.js gateway --token \"a \\\"b\" < NUL 2>&1\r\nset LATE=1\r\n",
        );
        let variables = service.variables.iter().map(|(name, value)| format!("{name}={value}"));
        assert_eq!(Vec::from_iter(variables), ["OWN=own", "KEY=5% !a & own"]);
        assert_eq!(
            service.command.words,
            ["/Program Files/Node.EXE", "/a/dist/index.js", "gateway", "--token", "a \"b"]
        );
        assert!(service.command.is_complete);
    }

    #[test]
    fn another_command_may_set_any_variable() {
        for line in ["call secrets.cmd", "set /p KEY=<key.txt"] {
            assert_eq!(service(&format!("{line}\nnode a.js gateway")).hidden_variables, Some(HiddenVariables::Wrapper));
        }
    }
}
