//! What the caller brings to a call: its inputs, folders and run id.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Files, Kind};
use plugplan_protocol::{CapabilityInput, ResolveRequest};
use plugplan_text::paths;
use serde_json::Value;

use super::Installation;

/// The most of a file that goes into an argument, a URL or a body as text.
const MAX_INLINE_BYTES: u64 = 16 << 20;
const MAX_RUN_ID: usize = 64;

pub(super) enum Input {
    Text(String),
    /// The value is what this file holds.
    InFile(PathBuf),
    /// An input of type `file`, whose value is the path.
    Path(PathBuf),
}

#[derive(Default)]
pub(super) struct CallValues {
    pub inputs: BTreeMap<String, Input>,
    pub output_dir: Option<PathBuf>,
    pub tmp_dir: PathBuf,
    pub run_id: Option<String>,
}

/// A string, number or boolean as JavaScript prints it.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if number.is_f64() => number.as_f64().map(|number| number.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(super) fn inline_text(files: &Files, path: &Path) -> Result<String> {
    let unreadable = |problem: String| Error::new(Code::BadInput, problem).in_file(path);
    let bytes = files.read(path, MAX_INLINE_BYTES).map_err(|error| unreadable(error.to_string()))?;
    String::from_utf8(bytes)
        .map_err(|_| unreadable("the provider takes this input as text, and the file is not UTF-8".to_owned()))
}

impl Installation {
    pub(super) fn call_values(&self, request: &ResolveRequest, declared: &[CapabilityInput]) -> Result<CallValues> {
        let absolute = |path: &String| self.environment.absolute(path);
        let kind = |key: &str| declared.iter().find(|input| input.key == key).map_or("", |input| input.kind.as_str());
        let mut inputs = BTreeMap::new();
        for (key, text) in request.inputs.iter().filter_map(|(key, value)| Some((key, scalar_text(value)?))) {
            let fits = match kind(key) {
                "number" => text.parse().is_ok_and(f64::is_finite),
                "boolean" => text == "true" || text == "false",
                _ => true,
            };
            if !fits {
                return Err(Error::new(Code::BadInput, format!("the input `{key}` must be a {}", kind(key))));
            }
            inputs.insert(
                key.clone(),
                if kind(key) == "file" { Input::Path(absolute(&text)) } else { Input::Text(text) },
            );
        }
        for (key, path) in &request.input_files {
            inputs.insert(
                key.clone(),
                if kind(key) == "file" { Input::Path(absolute(path)) } else { Input::InFile(absolute(path)) },
            );
        }
        let is_name = |id: &String| {
            id.len() <= MAX_RUN_ID
                && id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        };
        if !request.run_id.iter().all(is_name) {
            return Err(Error::bad_request(
                "a run id has 1 to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit",
            ));
        }
        let usual_tmp_dir =
            || self.temporary_folder().join(format!("plugplan-{}", request.run_id.as_deref().unwrap_or("call")));
        Ok(CallValues {
            inputs,
            output_dir: request.output_dir.as_ref().map(absolute),
            tmp_dir: request.tmp_dir.as_ref().map_or_else(usual_tmp_dir, absolute),
            run_id: request.run_id.clone(),
        })
    }

    /// Where temporary folders go.
    pub fn temporary_folder(&self) -> PathBuf {
        self.environment.filled("TMPDIR").map_or_else(std::env::temp_dir, |folder| self.environment.absolute(folder))
    }

    /// Fails unless a real call could be made with the request's inputs: none is missing, and each file exists.
    pub fn check_inputs(&self, request: &ResolveRequest) -> Result<()> {
        let declared = self.definition(&request.capability, request.trusted.as_deref())?.inputs;
        let values = self.call_values(request, &declared)?;
        if let Some(key) = values.missing(&declared).next() {
            let error = Error::new(Code::BadInput, format!("`{}` needs the input `{key}`", request.capability));
            return Err(error.with_help(format!("add {key}=VALUE, or {key}=@FILE")));
        }
        for (key, input) in &values.inputs {
            if let Input::InFile(path) | Input::Path(path) = input
                && !self.options.files.stat(path).is_ok_and(|meta| meta.kind == Kind::File)
            {
                return Err(
                    Error::new(Code::BadInput, format!("the input `{key}` is not a regular file")).in_file(path)
                );
            }
        }
        Ok(())
    }
}

impl CallValues {
    pub fn missing<'a>(&self, declared: &'a [CapabilityInput]) -> impl Iterator<Item = &'a str> {
        declared
            .iter()
            .filter(|input| input.required && !self.inputs.contains_key(&input.key))
            .map(|input| input.key.as_str())
    }

    /// The temporary file for an input. It is named by number, as a key could hold anything.
    pub fn file_for(&self, key: &str) -> PathBuf {
        let number = self.inputs.keys().take_while(|other| *other != key).count() + 1;
        let extension = match self.inputs.get(key) {
            Some(Input::InFile(source)) => source.extension().map(|extension| paths::text(extension.as_ref())),
            _ => None,
        };
        self.tmp_dir.join(format!("input-{number}.{}", extension.as_deref().unwrap_or("txt")))
    }
}
