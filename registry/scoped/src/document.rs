//! A JSON file of settings. It may hold secrets, so it is read on each open and never indexed or quoted.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use plugplan_codes::{Code, Diagnostic, Error, Result};
use plugplan_files::{Environment, Files, is_absent};
use plugplan_options::Options;
use plugplan_text::json::{self, Located, Position, Syntax};
use plugplan_text::text;
use serde_json::{Value, json};

const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// `{}` where there is no file.
    pub value: Value,
    /// `None` where there is no file, or the value came from elsewhere.
    source: Option<String>,
    positions: OnceLock<foldhash::HashMap<String, Position>>,
}

impl Document {
    pub fn of_value(path: PathBuf, value: Value) -> Self {
        Self { path, value, source: None, positions: OnceLock::new() }
    }

    /// A missing file reads as `{}`.
    pub fn read(files: &Files, path: &Path) -> Result<Self> {
        let bytes = match files.read(path, MAX_BYTES) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => return Ok(Self::of_value(path.to_owned(), json!({}))),
            Err(error) => return Err(Error::new(Code::ConfigUnreadable, error.to_string()).in_file(path)),
        };
        let value = json::parse(&bytes, Syntax::Json5)
            .map_err(|error| Error::new(Code::ConfigSyntax, error.message).in_file(path).at(Some(error.position)))?;
        Ok(Self { source: Some(text::decode(&bytes).into_owned()), ..Self::of_value(path.to_owned(), value) })
    }

    /// As [`Self::read`], for a file that must hold an object.
    pub fn read_object(files: &Files, path: &Path) -> Result<Self> {
        Self::read(files, path)?.into_object()
    }

    /// The host's config, which is at `usual` unless the options stand something in for it.
    pub fn config(options: &Options, environment: &Environment, usual: Option<&Path>) -> Result<Self> {
        let source =
            options.config_source.as_ref().map(|file| super::existing(options, environment, file)).transpose()?;
        let mut document = match (&options.config_value, source.as_deref().or(usual)) {
            (Some(value), path) => {
                Self::of_value(path.map(Path::to_owned).unwrap_or_default(), value.clone()).into_object()?
            }
            (None, Some(path)) => Self::read_object(&options.files, path)?,
            (None, None) => Self::of_value(PathBuf::new(), json!({})),
        };
        options.config_edits.iter().try_for_each(|edit| edit.apply(&mut document.value))?;
        Ok(document)
    }

    fn into_object(self) -> Result<Self> {
        if self.value.is_object() {
            return Ok(self);
        }
        let message = format!("the file holds {}, not an object", json::type_name(&self.value));
        Err(Error::new(Code::ConfigSyntax, message).in_file(self.path).at(Some(Position::START)))
    }

    /// Where the value at `pointer` is written; where it is absent, the nearest one above it.
    pub fn position(&self, pointer: &str) -> Option<Position> {
        let source = self.source.as_deref()?;
        // One pass for all pointers, as an outcome asks for one a plugin.
        let positions = self.positions.get_or_init(|| all_positions(source));
        let mut pointers = std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0));
        pointers.find_map(|pointer| positions.get(pointer).copied())
    }

    /// A warning if the file is readable only thanks to plugplan's leniency.
    pub fn looseness(&self) -> Option<Diagnostic> {
        let error = json::parse(self.source.as_ref()?.as_bytes(), Syntax::Json).err()?;
        let message = format!("this is not strict JSON ({}), so the app may refuse it", error.message);
        Some(Diagnostic::new(Code::LooseJson, &self.path, message).at(Some(error.position)))
    }
}

fn all_positions(source: &str) -> foldhash::HashMap<String, Position> {
    use jsonc_parser::ast::Value as Node;
    use jsonc_parser::common::Ranged;

    let located = Located::new(source);
    let mut positions = foldhash::HashMap::default();
    let mut pending = Vec::from_iter(located.root().map(|root| (String::new(), root.start(), root)));
    while let Some((pointer, start, node)) = pending.pop() {
        let below = |key: &str| {
            let mut below = pointer.clone();
            json::push_segment(&mut below, key);
            below
        };
        match node {
            Node::Object(object) => pending.extend(
                object.properties.iter().map(|member| (below(member.name.as_str()), member.start(), &member.value)),
            ),
            Node::Array(list) => pending.extend(
                list.elements.iter().enumerate().map(|(at, item)| (below(&at.to_string()), item.start(), item)),
            ),
            _ => {}
        }
        // Members come off the stack last first, and the last of several equal keys is the one that counts.
        positions.entry(pointer).or_insert_with(|| located.position_at(start));
    }
    positions
}
