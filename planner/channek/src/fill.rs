//! Fills a template's placeholders in one pass, and remembers who supplied each part.

use std::collections::BTreeMap;

use plugplan_channek_reader::Candidate;
use plugplan_channek_reader::template::{Placeholder, pieces};
use plugplan_codes::Code;
use plugplan_protocol::InputFile;
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use serde_json::Value;

use super::Installation;
use super::inputs::{CallValues, Input, inline_text, scalar_text};
use super::params::Params;

/// Why a provider is left out of the chain.
pub(super) struct Refusal {
    pub reason: Code,
    pub message: String,
}

pub(super) fn refuse<T>(reason: Code, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { reason, message: message.into() })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// The manifest's own text, or a machine-level setting.
    Machine,
    /// A setting that a channel may set. It is `true` where one has, with a string.
    Channel(bool),
    /// An input, a folder or the run id.
    Call,
}

pub(super) struct Part {
    pub text: String,
    pub source: Source,
    /// It is a placeholder with no value, left as written.
    pub is_unfilled: bool,
}

pub(super) fn joined(parts: Vec<Part>) -> String {
    parts.into_iter().map(|part| part.text).collect()
}

pub(super) struct Filler<'a> {
    pub installation: &'a Installation,
    pub plugin: Candidate<'a>,
    pub params: &'a Params<'a>,
    pub values: &'a CallValues,
    pub files: Vec<InputFile>,
    pub notes: Vec<String>,
}

impl<'a> Filler<'a> {
    pub fn new(
        installation: &'a Installation,
        plugin: Candidate<'a>,
        params: &'a Params<'a>,
        values: &'a CallValues,
    ) -> Self {
        Self { installation, plugin, params, values, files: Vec::new(), notes: Vec::new() }
    }

    pub fn parts(&mut self, template: &str) -> Result<Vec<Part>, Refusal> {
        self.fill(template, None)
    }

    pub fn text(&mut self, template: &str) -> Result<String, Refusal> {
        self.parts(template).map(joined)
    }

    /// As if no channel set anything, for a `place` that a card may not decide.
    pub fn machine_text(&mut self, template: &str, place: &str) -> Result<String, Refusal> {
        self.fill(template, Some(place)).map(joined)
    }

    /// An object of scalars, each filled.
    pub fn table(&mut self, table: &Value) -> Result<BTreeMap<String, String>, Refusal> {
        table
            .members()
            .map(|(name, value)| Ok((name.to_owned(), self.text(&scalar_text(value).unwrap_or_default())?)))
            .collect()
    }

    fn fill(&mut self, template: &str, guarded: Option<&str>) -> Result<Vec<Part>, Refusal> {
        let part = |(written, placeholder): (&str, Option<Placeholder<'_>>)| {
            let (source, value) = match placeholder {
                None => (Source::Machine, Some(written.to_owned())),
                Some(Placeholder::Unknown) => (Source::Machine, None),
                Some(Placeholder::Param(key)) => self.param(key, guarded),
                Some(Placeholder::PluginDir) => (Source::Call, Some(paths::text(self.plugin.real()))),
                Some(Placeholder::WorkspaceRoot) => (Source::Call, self.installation.channel().map(paths::text)),
                Some(Placeholder::OutputDir) => (Source::Call, self.values.output_dir.as_deref().map(paths::text)),
                Some(Placeholder::TmpDir) => (Source::Call, Some(paths::text(&self.values.tmp_dir))),
                Some(Placeholder::RunId) => (Source::Call, self.values.run_id.clone()),
                Some(Placeholder::Input(key)) => (Source::Call, self.input(key)?),
                Some(Placeholder::InputFile(key)) => (Source::Call, self.input_file(key)),
            };
            Ok(Part { is_unfilled: value.is_none(), text: value.unwrap_or_else(|| written.to_owned()), source })
        };
        pieces(template).map(part).collect()
    }

    fn param(&mut self, key: &str, guarded: Option<&str>) -> (Source, Option<String>) {
        let Some(param) = self.params.get(key) else { return (Source::Machine, None) };
        let mut chosen = param.merged();
        if let (Some(place), Some((layer, _))) = (guarded, chosen.filter(|(layer, _)| layer.is_of_channel())) {
            let (layer, plugin) = (layer.label(), self.plugin.id());
            self.notes.push(format!(
                "the {layer}'s value for `{key}` of {plugin} was passed over: it may not choose {place}"
            ));
            chosen = param.of_machine();
        }
        let is_channel_text = chosen.is_some_and(|(layer, value)| layer.is_of_channel() && value.is_string());
        let source = if param.is_machine_level { Source::Machine } else { Source::Channel(is_channel_text) };
        (source, chosen.and_then(|(_, value)| scalar_text(value)))
    }

    fn input(&self, key: &str) -> Result<Option<String>, Refusal> {
        let text = |input: &Input| match input {
            Input::Text(text) => Ok(text.clone()),
            Input::Path(path) => Ok(paths::text(path)),
            Input::InFile(path) => inline_text(&self.installation.options.files, path)
                .or_else(|error| refuse(Code::BadInput, error.to_string())),
        };
        self.values.inputs.get(key).map(text).transpose()
    }

    fn input_file(&mut self, key: &str) -> Option<String> {
        if let Input::Path(path) = self.values.inputs.get(key)? {
            return Some(paths::text(path));
        }
        let file = InputFile { path: paths::text(&self.values.file_for(key)), input: key.to_owned() };
        let path = file.path.clone();
        if !self.files.contains(&file) {
            self.files.push(file);
        }
        Some(path)
    }
}
