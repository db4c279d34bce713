//! The `.env` files that the gateway loads before its config.
//!
//! The syntax is that of npm's dotenv, which expands no variables and skips lines it cannot read.

use std::path::Path;

use indexmap::IndexMap;
use plugplan_codes::{Code, Diagnostic};
use plugplan_files::{Environment, is_absent};
use plugplan_index::Probe;
use plugplan_openclaw_release::Release;
use plugplan_openclaw_release::tables::Words;
use plugplan_text::text;

const MAX_BYTES: u64 = 1 << 20;

/// Adds the variables of the working folder's `.env`, and gives their names. Whoever sets a name first keeps it.
pub(super) fn load_local(
    folder: &Path,
    environment: &mut Environment,
    release: &Release,
    probe: &mut Probe<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<String> {
    let mut names = Vec::new();
    for (name, value) in read(&folder.join(".env"), probe, diagnostics) {
        let is_refused = is_dangerous(&name, release) || is_listed(&release.tables.protected_variables, &name);
        if environment.get(&name).is_none() && !is_refused {
            names.push(name.clone());
            environment.set(name, value);
        }
    }
    names
}

/// Adds the variables of the `.env` in `root`, and of the user's `gateway.env`. A name that these confirm leaves `local_names`.
pub(super) fn load_shared(
    root: &Path,
    home: &Path,
    environment: &mut Environment,
    local_names: &mut Vec<String>,
    probe: &mut Probe<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let usual_state = environment.get("OPENCLAW_STATE_DIR").is_none() || root == home.join(".openclaw");
    // The service has copies of these, which the files outrank.
    let copied = environment.get("OPENCLAW_SERVICE_MANAGED_ENV_KEYS").unwrap_or_default().to_owned();
    let shared = [Some(root.join(".env")), usual_state.then(|| home.join(".config/openclaw/gateway.env"))];
    for file in shared.into_iter().flatten() {
        for (name, value) in read(&file, probe, diagnostics) {
            match environment.get(&name) {
                None => environment.set(name, value),
                Some(known) if known == value => local_names.retain(|local| *local != name),
                Some(_)
                    if file.starts_with(root)
                        && !name.starts_with("OPENCLAW_")
                        && copied.split(',').any(|key| key.trim() == name) =>
                {
                    environment.set(name, value)
                }
                Some(_) => {}
            }
        }
    }
}

pub(super) fn is_dangerous(name: &str, release: &Release) -> bool {
    is_listed(&release.tables.dangerous_variables, name)
}

fn is_listed(patterns: &Words, name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let padded = format!("_{name}_");
    patterns.iter().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(_), Some(_)) => padded.contains(pattern.trim_matches('*')),
        (Some(suffix), None) => name.ends_with(suffix),
        (None, Some(prefix)) => name.starts_with(prefix),
        (None, None) => name == pattern,
    })
}

pub(super) fn read(path: &Path, probe: &mut Probe<'_>, diagnostics: &mut Vec<Diagnostic>) -> IndexMap<String, String> {
    let problem = match probe.read(path, MAX_BYTES) {
        Ok(bytes) if bytes.contains(&0) => "it is not UTF-8 (UTF-16, probably)".to_owned(),
        Ok(bytes) => return parse(&text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n")),
        // A Python virtual environment is often called `.env`.
        Err(error) if is_absent(&error) || path.is_dir() => return IndexMap::new(),
        Err(error) => error.to_string(),
    };
    let message = format!("OpenClaw takes no variable from this file: {problem}");
    diagnostics.push(Diagnostic::new(Code::EnvFileIgnored, path, message));
    IndexMap::new()
}

fn parse(source: &str) -> IndexMap<String, String> {
    let mut variables = IndexMap::new();
    let mut rest = source;
    while !rest.is_empty() {
        if let Some((name, after)) = assignment(rest) {
            let (value, after) = quoted(after).unwrap_or_else(|| {
                let (value, after) = after.split_at(after.find(['#', '\n']).unwrap_or(after.len()));
                (text::trim(value), after)
            });
            if !name.contains(['.', '-']) && !name.starts_with(|c: char| c.is_ascii_digit()) {
                variables.insert(name.to_owned(), unquote(value));
            }
            rest = after;
        }
        rest = rest.split_once('\n').map_or("", |(_, next_line)| next_line);
    }
    variables
}

/// The name that the first line assigns to, and the text after the sign.
fn assignment(source: &str) -> Option<(&str, &str)> {
    let blank = |c: char| c != '\n' && (c.is_whitespace() || c == '\u{feff}');
    let line = source.trim_start_matches(blank);
    let exported = line.strip_prefix("export").filter(|rest| rest.starts_with(blank));
    let line = exported.map_or(line, |rest| rest.trim_start_matches(blank));
    let (name, rest) = line.split_at(line.find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))?);
    let after_colon = rest.strip_prefix(':').filter(|rest| rest.starts_with(blank));
    let value = after_colon.or_else(|| rest.trim_start_matches(blank).strip_prefix('='))?;
    (!name.is_empty()).then(|| (name, value.trim_start_matches(blank)))
}

/// A quoted value, which may span lines, if only a comment follows it on its last line.
fn quoted(source: &str) -> Option<(&str, &str)> {
    let quote = source.chars().next().filter(|c| "\"'`".contains(*c))?;
    let (end, _) = source.match_indices(quote).skip(1).find(|(at, _)| !source[..*at].ends_with('\\'))?;
    let (value, after) = source.split_at(end + 1);
    let next = after.trim_start_matches([' ', '\t']);
    (next.is_empty() || next.starts_with(['#', '\n'])).then_some((value, after))
}

fn unquote(value: &str) -> String {
    let inner = ['"', '\'', '`'].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let inner = inner.unwrap_or(value);
    if value.starts_with('"') { inner.replace("\\n", "\n").replace("\\r", "\r") } else { inner.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_people_type() {
        let source = "\u{feff}A=1\n# B=2\nexport C = 'x # y' # note\nD=\"two\nlines\\n\"\nnonsense\nE: $A#c\nF=\nA=3";
        let found: Vec<_> = parse(source).into_iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(found, ["A=3", "C=x # y", "D=two\nlines\n", "E=$A", "F="]);
    }

    #[test]
    fn protects_keys_and_endpoints() {
        for name in ["OPENAI_API_KEY", "openclaw_state_dir", "ACME_BASE_URL", "ACME_SKIP_AUTH"] {
            assert!(is_listed(&Release::reference().tables.protected_variables, name), "{name}");
        }
        assert!(!is_listed(&Release::reference().tables.protected_variables, "DENIED_PLUGIN"));
    }
}
