//! Builds the exact call from a provider that keeps to its contract.

use std::path::{Path, PathBuf};

use plugplan_channek_reader::machine::on_path;
use plugplan_channek_reader::manifest::Contribution;
use plugplan_codes::Code;
use plugplan_protocol::{Call, CallTerms, CommandCall, Credential, CredentialSource, ResultRule};
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use serde_json::Value;

use super::contract::{Program, credential_source, source_field};
use super::fill::{Filler, Refusal, Source, joined, refuse};
use super::inputs::scalar_text;

const DEFAULT_TIMEOUT_MS: u64 = 10 * 60 * 1000;

/// Where a program reference leads.
pub(super) enum Located<'a> {
    Path(PathBuf),
    /// To be looked up on `PATH`.
    Name(&'a str),
}

pub(super) fn timeout_ms(declaration: &Value) -> Option<u64> {
    declaration["timeoutMs"].as_f64().filter(|timeout| *timeout >= 1.0).map(|timeout| timeout as u64)
}

impl<'a> Filler<'a> {
    pub fn call(&mut self, provider: Contribution<'a>, credentials: Vec<Credential>) -> Result<Call, Refusal> {
        let invoke = &provider.value["invoke"];
        let terms = |filler: &mut Self| {
            let timeout_ms = timeout_ms(invoke).unwrap_or(DEFAULT_TIMEOUT_MS);
            Ok(CallTerms { timeout_ms, result: filler.result(&invoke["result"])?, credentials, files: Vec::new() })
        };
        Ok(match provider.invoke_kind() {
            "command" => Call::Command(terms(self).and_then(|terms| self.command(invoke, terms))?),
            "http" => Call::Http(terms(self).and_then(|terms| self.http(invoke, terms))?),
            "host" => Call::Host { op: invoke["op"].text().unwrap_or_default().to_owned() },
            _ => Call::Module,
        })
    }

    pub fn command(&mut self, invoke: &'a Value, terms: CallTerms) -> Result<CommandCall, Refusal> {
        let reference = Program::read(&invoke["program"]).or_else(|problem| refuse(Code::Refused, problem))?;
        let installation = self.installation;
        let (program, program_path) = match self.locate(reference)? {
            Located::Path(path) => (paths::text(&path), Some(path)),
            Located::Name(name) => {
                (name.to_owned(), on_path(name, &installation.environment, &installation.options.files))
            }
        };
        let mut args = Vec::new();
        for template in invoke["args"].items().iter().filter_map(scalar_text) {
            let is_script = args.is_empty() && !matches!(reference, Program::PluginFile(_));
            args.push(if is_script {
                self.machine_text(&template, "the program's first argument")?
            } else {
                self.argument(&template)?
            });
        }
        let work_folder = installation.site.work_folder(self.plugin.id());
        let cwd = match invoke["cwd"].text().map(|cwd| self.text(cwd)).transpose()? {
            Some(cwd) if cwd.starts_with("{{") => PathBuf::from(cwd),
            Some(cwd) => installation.absolute(&cwd).unwrap_or_else(|| paths::resolve(&work_folder, cwd)),
            None => work_folder.clone(),
        };
        Ok(CommandCall {
            program,
            program_path: program_path.as_deref().map(paths::text),
            args,
            env: self.table(&invoke["env"])?,
            cwd: paths::text(&cwd),
            cwd_is_default: cwd.starts_with(&work_folder),
            terms: CallTerms { files: std::mem::take(&mut self.files), ..terms },
        })
    }

    /// A channel's text may not turn an argument into an option, not even by being empty in front of a dash.
    fn argument(&mut self, template: &str) -> Result<String, Refusal> {
        let parts = self.parts(template)?;
        let first = parts.iter().position(|part| !part.text.is_empty()).filter(|&at| parts[at].text.starts_with('-'));
        match first.is_some_and(|first| parts[..=first].iter().any(|part| part.source == Source::Channel(true))) {
            true => self.machine_text(template, "an argument that starts with `-`"),
            false => Ok(joined(parts)),
        }
    }

    pub fn locate(&self, program: Program<'a>) -> Result<Located<'a>, Refusal> {
        let (key, suffix, fallback) = match program {
            Program::Lookup(name) => return Ok(Located::Name(name)),
            Program::PluginFile(file) => {
                let path = paths::resolve(self.plugin.real(), file);
                return match self.installation.options.files.real(&path) {
                    Ok(real) if !real.starts_with(self.plugin.real()) => {
                        refuse(Code::Refused, format!("`{file}` leads out of the plugin"))
                    }
                    _ => Ok(Located::Path(path)),
                };
            }
            Program::Setting { key, suffix, fallback } => (key, suffix, fallback),
        };
        let Some(value) = self.params.get(key).and_then(|param| param.of_machine()?.1.text()) else {
            return fallback.map_or_else(
                || refuse(Code::NeedsSetup, format!("the setting `{key}` is empty")),
                |name| Ok(Located::Name(name)),
            );
        };
        match self.installation.absolute(value) {
            Some(path) => Ok(Located::Path(paths::resolve(&path, suffix.unwrap_or_default().trim_start_matches('/')))),
            None if suffix.is_none() && !value.contains(['/', '\\']) => Ok(Located::Name(value)),
            None => refuse(Code::NeedsSetup, format!("the setting `{key}` must be an absolute path")),
        }
    }

    fn result(&mut self, result: &Value) -> Result<ResultRule, Refusal> {
        let field = |name, usual| result[name].text().unwrap_or(usual).to_owned();
        let folder = self.values.output_dir.as_deref().unwrap_or(Path::new("/{{outputDir}}"));
        let mut below_output = |name| {
            let filled = self.text(&field(name, ""))?;
            let path = paths::resolve(
                folder,
                filled.strip_prefix("{{outputDir}}/").filter(|_| self.values.output_dir.is_none()).unwrap_or(&filled),
            );
            match path.strip_prefix(folder) {
                Ok(below) if !below.as_os_str().is_empty() => Ok(below.to_owned()),
                _ => refuse(Code::Refused, format!("`{name}` would lead out of the output folder")),
            }
        };
        Ok(match result["kind"].as_str() {
            Some("binary") => {
                let below = below_output("saveAs")?;
                ResultRule::Binary {
                    save_as: paths::text(
                        &self.values.output_dir.as_deref().unwrap_or("{{outputDir}}".as_ref()).join(below),
                    ),
                }
            }
            Some("files-in-outdir") => ResultRule::FilesInOutdir { glob: paths::text(&below_output("glob")?) },
            _ => ResultRule::StdoutJson { ok_field: field("okField", "ok"), path_field: field("pathField", "path") },
        })
    }

    /// Where the provider's secrets are, and where they go.
    pub fn credentials(&mut self, provider: Contribution<'_>) -> Result<Vec<Credential>, Refusal> {
        let mut credentials = Vec::new();
        for written in provider.value["credentials"].items() {
            let source = credential_source(written);
            let Some(field) = source_field(source) else { continue };
            let template = source[field].text().unwrap_or_default();
            let source = match field {
                "name" => CredentialSource::Env { name: template.to_owned() },
                "secretId" => CredentialSource::AppSecret { secret_id: self.machine_text(template, "a credential")? },
                _ => {
                    let path = self.machine_text(template, "a credential")?;
                    let path =
                        self.installation.absolute(&path).unwrap_or_else(|| paths::resolve(self.plugin.real(), path));
                    CredentialSource::File { path: paths::text(&path) }
                }
            };
            let target = |name| written["as"][name].text().map(str::to_owned);
            credentials.push(Credential {
                source,
                env: target("env"),
                header: target("header"),
                scheme: target("scheme"),
            });
        }
        Ok(credentials)
    }
}
