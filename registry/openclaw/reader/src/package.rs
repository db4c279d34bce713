//! A plugin's `package.json`.

use std::path::Path;

use plugplan_codes::{Code, Diagnostic};
use plugplan_javascript::{MAX_PACKAGE_BYTES, PACKAGE_FILE};
use plugplan_openclaw_release::version::{self, HostVersion};
use plugplan_text::json::Parts::All;
use plugplan_text::json::{self, Lenient, Located, Parts, Syntax};
use plugplan_text::text;
use serde_json::Value;

use super::folder::{Package, PackageChannel};
use super::root::Root;

const PARTS: Parts = Parts::Only(&[
    ("name", All),
    ("version", All),
    (
        "openclaw",
        Parts::Only(&[
            ("extensions", All),
            ("runtimeExtensions", All),
            ("setupEntry", All),
            ("runtimeSetupEntry", All),
            ("plugin", Parts::Only(&[("id", All)])),
            ("channel", Parts::Only(&[("id", All), ("preferOver", All), ("configuredState", All)])),
            ("compat", Parts::Only(&[("pluginApi", All)])),
            ("install", Parts::Only(&[("minHostVersion", All)])),
            ("build", Parts::Only(&[("bundledDist", All)])),
        ]),
    ),
]);

/// Null where the file is absent or ignored.
#[derive(Default)]
pub(super) struct PackageJson {
    value: Value,
    bytes: Vec<u8>,
}

impl PackageJson {
    /// OpenClaw ignores a file that it cannot read as strict JSON, and says nothing. `shown` is the folder.
    pub fn read(root: &mut Root<'_, '_>, shown: &Path, remarks: &mut Vec<Diagnostic>) -> Self {
        let (problem, position) = match root.read(PACKAGE_FILE, MAX_PACKAGE_BYTES) {
            Ok(None) => return Self::default(),
            Err(reason) => (reason, None),
            Ok(Some(bytes)) => match json::parse_part(&bytes, Syntax::Json, &PARTS) {
                Ok(value) => return Self { value, bytes },
                Err(error) if !bytes.starts_with(&[0xef]) && json::parse(&bytes, Syntax::Json5).is_ok() => {
                    ("it is JSON5 (a comment or a trailing comma, probably), not JSON".to_owned(), Some(error.position))
                }
                Err(error) => (error.message, Some(error.position)),
            },
        };
        let message = format!("OpenClaw ignores this whole file: {problem}");
        let ignored = Diagnostic::new(Code::PackageIgnored, shown.join(PACKAGE_FILE), message);
        remarks.push(
            ignored.at(position).with_help("keep it a regular file of plain JSON, in UTF-8 with no byte order mark"),
        );
        Self::default()
    }

    pub fn name(&self) -> Option<&str> {
        self.value["name"].text()
    }

    /// The `openclaw` block.
    pub fn block(&self) -> &Value {
        &self.value["openclaw"]
    }

    /// The package name without its scope and a `-plugin` or `-provider` ending.
    pub fn short_name(&self) -> Option<&str> {
        let name = self.name()?.rsplit('/').next()?;
        let short = ["-provider", "-plugin"].into_iter().find_map(|ending| name.strip_suffix(ending));
        Some(short.filter(|short| !short.is_empty()).unwrap_or(name)).filter(|name| !name.is_empty())
    }

    /// A diagnostic that points at a key of the `openclaw` block.
    pub fn fault(&self, code: Code, shown: &Path, key: &str, message: String) -> Diagnostic {
        let position = Located::new(&text::decode(&self.bytes)).position(&format!("/openclaw/{key}"));
        Diagnostic::new(code, shown.join(PACKAGE_FILE), message).at(position)
    }

    /// `openclaw.extensions`; empty where it is absent.
    pub fn extensions(&self, shown: &Path) -> Result<Vec<&str>, Box<Diagnostic>> {
        let (block, listed) = (self.block(), &self.block()["extensions"]);
        let entries: Vec<_> = listed.texts().collect();
        let problem = match listed {
            _ if !block.is_null() && !block.is_object() => "`openclaw` must be an object",
            Value::Null => return Ok(entries),
            Value::Array(items) if items.is_empty() => "`openclaw.extensions` is empty",
            Value::Array(items) if items.len() == entries.len() => return Ok(entries),
            _ => "`openclaw.extensions` must be a list of paths",
        };
        Err(self.fault(Code::PackageEntriesInvalid, shown, "extensions", problem.to_owned()).into())
    }

    /// The gate on `openclaw.compat.pluginApi`.
    pub fn api_fault(&self, shown: &Path, host: &str) -> Option<Diagnostic> {
        let compat = &self.block()["compat"];
        let message = match compat.get("pluginApi").map(Value::text) {
            None if compat.is_null() || compat.is_object() => return None,
            Some(Some(range)) if version::satisfies(host, range) => return None,
            Some(Some(range)) => format!("the plugin needs plugin API `{range}`, and this OpenClaw is {host}"),
            _ => "`openclaw.compat.pluginApi` must be a version range".to_owned(),
        };
        Some(self.fault(Code::PluginApiMismatch, shown, "compat/pluginApi", message))
    }

    /// The gate on `openclaw.install.minHostVersion`. A recorded install may leave out the `>=`.
    pub fn floor_fault(&self, shown: &Path, host: &str, is_recorded: bool) -> Option<Diagnostic> {
        let requirement = self.block()["install"].get("minHostVersion")?.text().unwrap_or_default();
        let (code, message) = match version::floor(requirement, is_recorded) {
            Some(floor) if HostVersion::parse(host).is_some_and(|host| host >= floor) => return None,
            Some(_) => (Code::HostTooOld, format!("the plugin needs OpenClaw {requirement}, and this is {host}")),
            None => {
                (Code::MinHostVersionInvalid, "`openclaw.install.minHostVersion` must have the form \">=x.y.z\"".into())
            }
        };
        Some(self.fault(code, shown, "install/minHostVersion", message))
    }

    pub fn summary(&self) -> Package {
        let owned = |value: &Value| value.text().map(str::to_owned);
        let list = |value: &Value| value.texts().map(str::to_owned).collect();
        let (block, channel) = (self.block(), &self.block()["channel"]);
        let channel = owned(&channel["id"]).map(|id| {
            let variables = &channel["configuredState"]["env"];
            let (all_variables, any_variables) = (list(&variables["allOf"]), list(&variables["anyOf"]));
            Box::new(PackageChannel { id, prefer_over: list(&channel["preferOver"]), all_variables, any_variables })
        });
        Package {
            name: owned(&self.value["name"]),
            version: owned(&self.value["version"]),
            channel,
            left_out_of_dist: block["build"]["bundledDist"] == false,
            has_setup_entry: block["setupEntry"].text().is_some(),
        }
    }
}
