//! The few fields whose faults make OpenClaw refuse a manifest outright. Planning reads none of them otherwise.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_release::tables::Words;
use plugplan_text::json::{self, Lenient, Position};
use serde_json::Value;

const CATEGORIES: &str = "channels models agent-runtimes memory context voice web media security integrations \
    developer-tools infrastructure documents-files inbox-collaboration productivity scheduling finance-payments \
    sales-marketing data-analytics agent-orchestration research other tools runtime gateway";

/// Why OpenClaw does not accept a manifest.
#[derive(Debug)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub position: Option<Position>,
    pub(super) key: &'static str,
}

impl Refusal {
    pub(super) fn field(code: Code, key: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), position: None, key }
    }

    /// As a finding in the manifest at `path`.
    pub fn in_file(self, path: &std::path::Path) -> Diagnostic {
        Diagnostic::new(self.code, path, self.message).at(self.position)
    }
}

impl From<json::SyntaxError> for Refusal {
    fn from(error: json::SyntaxError) -> Self {
        let message = format!("the manifest is not valid JSON5: {}", error.message);
        Self { code: Code::ManifestSyntax, message, position: Some(error.position), key: "" }
    }
}

/// The field is acceptable, or else it needs this.
type Verdict = Result<(), &'static str>;
type Rule<'a> = &'a dyn Fn(&Value) -> Verdict;

pub(super) fn check(root: &Value, plugin_id: &str, checked_keys: &Words) -> Result<(), Refusal> {
    let rules: [(&str, Rule<'_>); 5] = [
        ("backupResources", &backup_resources),
        ("categories", &categories),
        ("dashboard", &dashboard),
        ("controlUi", &control_ui),
        ("themes", &|value| themes(value, plugin_id)),
    ];
    for (key, rule) in rules.into_iter().filter(|(key, _)| checked_keys.contains(key)) {
        if let Some(Err(need)) = root.get(key).map(rule) {
            return Err(Refusal::field(Code::ManifestFieldInvalid, key, format!("`{key}` {need}")));
        }
    }
    Ok(())
}

fn require(holds: bool, need: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(need) }
}

fn has_only(value: &Value, keys: &[&str]) -> bool {
    value.is_object() && value.members().all(|(key, _)| keys.contains(&key))
}

fn is_list_of(value: &Value, most: usize, accepts: impl Fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|items| items.len() <= most && items.iter().all(accepts))
}

fn has_repeats<'a>(values: impl Iterator<Item = &'a Value> + Clone) -> bool {
    values.clone().enumerate().any(|(at, value)| values.clone().take(at).any(|earlier| earlier == value))
}

/// Lower-case letters and digits, with `marks` allowed after the first character.
fn is_lower_id(id: &str, marks: &str, longest: usize) -> bool {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    id.starts_with(plain) && id.len() <= longest && id.chars().all(|c| plain(c) || marks.contains(c))
}

/// The path less a leading `./`, if all its parts are plain names and it has one of the `endings`.
fn asset_path<'a>(value: &'a Value, endings: &[&str]) -> Option<&'a str> {
    let path = value.as_str().map(|path| path.strip_prefix("./").unwrap_or(path))?;
    let is_name = |name: &str| {
        !name.is_empty()
            && !name.starts_with('.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    (path.split('/').all(is_name) && endings.iter().any(|ending| path.ends_with(ending))).then_some(path)
}

fn backup_resources(value: &Value) -> Verdict {
    let is_relative = |path: &str| {
        let has_scheme =
            path.split_once(':').is_some_and(|(scheme, _)| is_lower_id(&scheme.to_lowercase(), "+.-", usize::MAX));
        let is_url = has_scheme && path.starts_with(char::is_alphabetic);
        !is_url && !path.contains(['\\', '\0']) && path.split('/').all(|part| !["", ".", ".."].contains(&part))
    };
    let is_resource = |item: &Value| {
        has_only(item, &["disposition", "scope", "relativePath"])
            && matches!(item["disposition"].as_str(), Some("include" | "regenerable"))
            && matches!(item["scope"].as_str(), Some("state" | "agent"))
            && item["relativePath"].as_str().is_some_and(is_relative)
    };
    require(
        is_list_of(value, usize::MAX, is_resource),
        "must list objects with just `disposition` (include, regenerable), `scope` (state, agent) and `relativePath`",
    )
}

fn categories(value: &Value) -> Verdict {
    require((1..=3).contains(&value.items().len()), "must be a list of one to three categories")?;
    let is_known = |item: &Value| CATEGORIES.split(' ').any(|known| item == known);
    require(value.items().iter().all(is_known), "holds a category that OpenClaw does not know")?;
    require(!has_repeats(value.items().iter()), "holds a category twice")
}

fn dashboard(value: &Value) -> Verdict {
    let is_entry = |entry: &Value| {
        entry["id"].text().is_some_and(|id| is_lower_id(id, "._-", usize::MAX))
            && entry["method"].text().and(entry["description"].text()).is_some()
    };
    let is_verb = |verb: &Value| is_entry(verb) && verb.get("paramShape").is_none_or(Value::is_object);
    require(
        value.is_object()
            && value.get("dataBindings").is_none_or(|list| is_list_of(list, usize::MAX, is_entry))
            && value.get("actionVerbs").is_none_or(|list| is_list_of(list, usize::MAX, is_verb)),
        "must be an object whose `dataBindings` and `actionVerbs` each list a lower-case `id`, a `method` and a `description`",
    )
}

fn control_ui(value: &Value) -> Verdict {
    require(has_only(value, &["entry", "styles"]), "must be an object with `entry` and perhaps `styles`")?;
    let entry = asset_path(&value["entry"], &[".js", ".mjs"]).filter(|path| path.len() <= 512);
    let folder = entry.and_then(|path| path.rfind('/').map(|end| &path[..=end]));
    let folder = folder.filter(|folder| folder.starts_with("dist/") && *folder != "dist/");
    let folder = folder.ok_or("needs an `entry` that is a JavaScript file in a folder of its own under dist/")?;
    let is_style =
        |style: &Value| asset_path(style, &[".css"]).is_some_and(|path| path.len() <= 512 && path.starts_with(folder));
    require(
        value.get("styles").is_none_or(|styles| is_list_of(styles, 16, is_style)),
        "allows 16 `styles`, all CSS files beside the entry",
    )
}

fn themes(value: &Value, plugin_id: &str) -> Verdict {
    let is_label = |value: &Value, longest| {
        value.text().is_some_and(|text| text.encode_utf16().count() <= longest)
            && value.as_str().is_some_and(|text| !text.contains(|c: char| c.is_ascii_control()))
    };
    let is_file =
        |value: &Value, ending| asset_path(&value.as_str().map(str::to_lowercase).into(), &[ending]).is_some();
    let is_critter = |critter: &Value| {
        has_only(critter, &["source", "title", "crossMs"])
            && is_file(&critter["source"], ".svg")
            && critter.get("title").is_none_or(|title| title == "" || is_label(title, 60))
            && critter
                .get("crossMs")
                .is_none_or(|time| time.as_u64().is_some_and(|time| (5_000..=90_000).contains(&time)))
    };
    let is_artwork = |map: &Value, built_in: &[&str], accepts: &dyn Fn(&Value) -> bool| {
        map.as_object().is_some_and(|map| map.len() <= 8)
            && map.members().all(|(id, piece)| is_lower_id(id, "_-", 32) && !built_in.contains(&id) && accepts(piece))
    };
    let is_theme = |theme: &Value| {
        has_only(theme, &["id", "name", "description", "source", "hats", "critters"])
            && theme["id"].as_str().is_some_and(|id| is_lower_id(id, "_-", 64))
            && is_label(&theme["name"], 80)
            && is_label(&theme["description"], 320)
            && is_file(&theme["source"], ".json")
            && (theme.get("hats")).is_none_or(|hats| {
                is_artwork(hats, &["fedora", "crown", "santa", "party", "pumpkin"], &|hat| is_file(hat, ".svg"))
            })
            && theme.get("critters").is_none_or(|critters| is_artwork(critters, &["penguin", "fedora"], &is_critter))
    };
    require(
        is_list_of(value, 32, is_theme) && !has_repeats(value.items().iter().map(|theme| &theme["id"])),
        "must list at most 32 themes, each with its own `id`, a `name`, a `description`, a JSON `source` and valid artwork",
    )?;
    let owner = plugin_id.strip_prefix('@').unwrap_or(plugin_id).to_lowercase();
    let portable =
        plugin_id.split('/').next() != Some("user") && owner.split('/').all(|part| is_lower_id(part, "._-", 254));
    require(
        value.items().is_empty() || portable,
        "needs a plugin id of letters, digits, dots and dashes, other than `user`",
    )
}
