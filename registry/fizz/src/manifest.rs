//! `plugin.json`, read as strictly as Fizz reads it. Only the first fault counts, so the order of the checks matters.

use plugplan_codes::{Code, Fault};
use plugplan_text::json::{Lenient, push_segment};
use plugplan_text::text;
use rkyv::Archive;
use serde_json::{Map, Value};

const FIELDS: [&str; 11] = [
    "id",
    "name",
    "version",
    "apiVersion",
    "entry",
    "icon",
    "description",
    "author",
    "client",
    "dependencies",
    "engines",
];
const SURFACE_FIELDS: [&str; 5] = ["kind", "id", "title", "icon", "order"];
const ID_RULE: &str =
    "must have 1 to 64 letters, digits, dots, dashes or underscores, and start with a letter or digit";
const RANGE_RULE: &str = "must have 1 to 64 digits, spaces or characters of `.xX*^~<>=+-|`";
const MAX_TITLE: usize = 100;
const MAX_ICON: usize = 64_000;
const MAX_SURFACE_ICON: usize = 100_000;
const MAX_SURFACES: usize = 32;
const MAX_DEPENDENCIES: usize = 64;

/// A manifest as Fizz stores it. Icons and the description stay out of the index.
#[derive(Debug, Clone, PartialEq, Archive, rkyv::Serialize)]
pub struct Manifest {
    pub id: String,
    pub name: String,
    pub version: String,
    pub entry: String,
    #[rkyv(with = rkyv::with::Skip)]
    pub icon: Option<String>,
    #[rkyv(with = rkyv::with::Skip)]
    pub description: Option<String>,
    #[rkyv(with = rkyv::with::Skip)]
    pub author: Option<String>,
    pub client_entry: Option<String>,
    pub surfaces: Vec<Surface>,
    /// Package names and their ranges.
    pub dependencies: Vec<(String, String)>,
    /// The range under `engines.fizz`.
    pub engine: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Archive, rkyv::Serialize)]
pub struct Surface {
    pub id: String,
    pub title: String,
    #[rkyv(with = rkyv::with::Skip)]
    pub icon: Option<String>,
    pub order: Option<f64>,
}

type Checked<T> = Result<T, Fault>;

fn bad(code: Code, pointer: &str, rule: &str) -> Fault {
    Fault::new(code, pointer, format!("`{}` {rule}", pointer[1..].replace('/', ".")))
}

/// As JavaScript counts.
fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

fn is_name(name: &str, is_letter: impl Fn(u8) -> bool) -> bool {
    name.bytes().next().is_some_and(&is_letter) && name.bytes().all(|byte| is_letter(byte) || b"._-".contains(&byte))
}

fn id(value: &Value) -> Option<String> {
    value.text().filter(|id| id.len() <= 64 && is_name(id, |byte| byte.is_ascii_alphanumeric())).map(str::to_owned)
}

fn title(value: &Value) -> Option<String> {
    value.text().filter(|title| length(title) <= MAX_TITLE).map(str::to_owned)
}

fn is_version(version: &str) -> bool {
    let (numbers, suffix) =
        version.split_once(['-', '+']).map_or((version, None), |(numbers, rest)| (numbers, Some(rest)));
    let is_run = |run: &str, allowed: fn(u8) -> bool| !run.is_empty() && run.bytes().all(allowed);
    numbers.split('.').count() == 3
        && numbers.split('.').all(|number| is_run(number, |byte| byte.is_ascii_digit()))
        && suffix.is_none_or(|suffix| is_run(suffix, |byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte)))
}

fn range(value: &Value) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".xX*^~<>=+-|".contains(c);
    value.text().filter(|range| length(range) <= 64 && range.chars().all(is_allowed)).map(str::to_owned)
}

fn object<'a>(value: &'a Value, code: Code, pointer: &str) -> Checked<&'a Map<String, Value>> {
    value.as_object().ok_or_else(|| bad(code, pointer, "must be an object"))
}

fn only_fields(object: &Map<String, Value>, known: &[&str], pointer: &str) -> Checked<()> {
    let Some(key) = object.keys().find(|key| !known.contains(&key.as_str())) else { return Ok(()) };
    let mut pointer = pointer.to_owned();
    push_segment(&mut pointer, key);
    let fault = Fault::new(Code::UnknownField, pointer, format!("Fizz refuses the unknown field `{key}`"));
    Err(fault.with_help(format!("the fields here are {}", known.join(", "))))
}

fn safe_path(value: &Value, extensions: [&str; 2], code: Code, pointer: &str) -> Checked<String> {
    let path = value.text().ok_or_else(|| bad(code, pointer, "must be the path of a file in the plugin"))?;
    let path = path.replace('\\', "/");
    if path.contains('\0') || path.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
        let fault = bad(code, pointer, "must be a relative path with no empty, `.` or `..` segment");
        return Err(if path.starts_with("./") { fault.with_help("leave out the leading `./`") } else { fault });
    }
    let name = text::fold(path.rsplit('/').next().unwrap_or_default());
    let has_extension = |extension: &&str| name.strip_suffix(extension).is_some_and(|stem| !stem.is_empty());
    if !extensions.iter().any(has_extension) || name.ends_with(".d.ts") {
        return Err(bad(code, pointer, &format!("must name a {} file with code in it", extensions.join(" or "))));
    }
    Ok(path)
}

impl Manifest {
    /// `is_file` says whether a path in the plugin leads to a regular file.
    pub fn read(value: &Value, mut is_file: impl FnMut(&str) -> bool) -> Checked<Self> {
        let fields =
            value.as_object().ok_or_else(|| Fault::new(Code::NotAnObject, "", "the manifest is not an object"))?;
        only_fields(fields, &FIELDS, "")?;
        let mut must_exist = |path: &str, code, pointer: &str| {
            is_file(path)
                .then_some(())
                .ok_or_else(|| bad(code, pointer, &format!("names `{path}`, which is not a file")))
        };
        let id = id(&value["id"]).ok_or_else(|| bad(Code::BadId, "/id", ID_RULE))?;
        let name = title(&value["name"]).ok_or_else(|| bad(Code::BadName, "/name", "must have 1 to 100 characters"))?;
        let version = value["version"].text().filter(|version| is_version(version)).ok_or_else(|| {
            bad(Code::BadVersion, "/version", "must be three numbers with at most one suffix, such as 1.0.0-rc.1")
        })?;
        if value["apiVersion"].as_f64() != Some(1.0) {
            return Err(bad(Code::BadApiVersion, "/apiVersion", "must be the number 1"));
        }
        let entry = safe_path(&value["entry"], [".ts", ".js"], Code::BadEntry, "/entry")?;
        let icon = icon(&value["icon"])?;
        must_exist(&entry, Code::EntryMissing, "/entry")?;
        let (client_entry, surfaces) = fields.get("client").map(client).transpose()?.unzip();
        if let Some(path) = &client_entry {
            must_exist(path, Code::ClientEntryMissing, "/client/entry")?;
        }
        Ok(Self {
            id,
            name,
            version: version.to_owned(),
            entry,
            icon,
            description: value["description"].text().map(str::to_owned),
            author: value["author"].text().map(str::to_owned),
            client_entry,
            surfaces: surfaces.unwrap_or_default(),
            dependencies: fields.get("dependencies").map(dependencies).transpose()?.unwrap_or_default(),
            engine: fields.get("engines").map(engine).transpose()?.flatten(),
        })
    }
}

fn icon(value: &Value) -> Checked<Option<String>> {
    match value.text() {
        Some(icon) if !icon.starts_with("data:image/") => {
            Err(bad(Code::BadIcon, "/icon", "must start with `data:image/`"))
        }
        Some(icon) if length(icon) > MAX_ICON => Err(bad(Code::IconTooLarge, "/icon", "may have 64,000 characters")),
        icon => Ok(icon.map(str::to_owned)),
    }
}

fn client(value: &Value) -> Checked<(String, Vec<Surface>)> {
    only_fields(object(value, Code::BadClient, "/client")?, &["entry", "surfaces"], "/client")?;
    let entry = safe_path(&value["entry"], [".js", ".mjs"], Code::BadClientEntry, "/client/entry")?;
    if value.get("surfaces").is_some_and(|list| list.as_array().is_none_or(|list| list.len() > MAX_SURFACES)) {
        return Err(bad(Code::BadSurface, "/client/surfaces", "must be a list of at most 32 surfaces"));
    }
    let mut surfaces = Vec::new();
    for (at, written) in value["surfaces"].items().iter().enumerate() {
        let surface = surface(written, &format!("/client/surfaces/{at}"), &surfaces)?;
        surfaces.push(surface);
    }
    Ok((entry, surfaces))
}

fn surface(value: &Value, pointer: &str, earlier: &[Surface]) -> Checked<Surface> {
    only_fields(object(value, Code::BadSurface, pointer)?, &SURFACE_FIELDS, pointer)?;
    let bad_field = |code, field: &str, rule| bad(code, &format!("{pointer}/{field}"), rule);
    if value["kind"].text() != Some("view") {
        return Err(bad_field(Code::BadSurfaceKind, "kind", "must be `view`"));
    }
    let id = id(&value["id"]).ok_or_else(|| bad_field(Code::BadSurface, "id", ID_RULE))?;
    if earlier.iter().any(|other| other.id == id) {
        return Err(bad_field(Code::DuplicateSurface, "id", "is the id of an earlier surface"));
    }
    let title =
        title(&value["title"]).ok_or_else(|| bad_field(Code::BadSurface, "title", "must have 1 to 100 characters"))?;
    let icon = value["icon"].text().map(str::to_owned);
    if icon.as_deref().is_some_and(|icon| length(icon) > MAX_SURFACE_ICON) {
        return Err(bad_field(Code::IconTooLarge, "icon", "may have 100,000 characters"));
    }
    let order = value
        .get("order")
        .map(|order| order.as_f64().ok_or_else(|| bad_field(Code::BadSurface, "order", "must be a number")));
    // `Math.round` takes halves upward.
    Ok(Surface { id, title, icon, order: order.transpose()?.map(|order| (order + 0.5).floor()) })
}

fn dependencies(value: &Value) -> Checked<Vec<(String, String)>> {
    let packages = object(value, Code::BadDependencies, "/dependencies")?;
    if packages.len() > MAX_DEPENDENCIES {
        return Err(bad(Code::BadDependencies, "/dependencies", "may name 64 packages"));
    }
    let is_part = |part: &str| is_name(part, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let read = |(name, written): (&String, &Value)| {
        let refuse = |code, problem: &str| {
            let mut pointer = "/dependencies".to_owned();
            push_segment(&mut pointer, name);
            Fault::new(code, pointer, format!("the dependency `{name}` {problem}"))
        };
        let scoped = name.strip_prefix('@').and_then(|name| name.split_once('/'));
        if !scoped.map_or(is_part(name), |(scope, package)| is_part(scope) && is_part(package)) {
            return Err(refuse(Code::BadPackageName, "is not a lower-case npm package name"));
        }
        if name.starts_with("@fizz/") || name == "zod" || name == "ai" {
            return Err(refuse(Code::HostPackage, "is supplied by Fizz, and may not be listed"));
        }
        let range =
            range(written).ok_or_else(|| refuse(Code::BadRange, &format!("has a bad range: it {RANGE_RULE}")))?;
        Ok((name.clone(), range))
    };
    packages.iter().map(read).collect()
}

fn engine(value: &Value) -> Checked<Option<String>> {
    only_fields(object(value, Code::BadEngines, "/engines")?, &["fizz"], "/engines")?;
    value
        .get("fizz")
        .map(|written| range(written).ok_or_else(|| bad(Code::BadRange, "/engines/fizz", RANGE_RULE)))
        .transpose()
}
