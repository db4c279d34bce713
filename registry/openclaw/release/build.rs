//! Turns the tables of OpenClaw's releases into arrays of integers.
//!
//! They hold no pointers, so a program neither parses nor relocates them when it starts. What several releases have in
//! common is stored once. `src/tables` has the types, and the JSON that this reads.

use std::collections::HashMap;
use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

const FOLDER: &str = "src/tables";

type Object = Map<String, Value>;

fn main() {
    println!("cargo::rerun-if-changed={FOLDER}");
    let releases = read_releases();
    let mut arrays = Arrays::default();
    let (mut source, mut names) = (String::new(), Vec::new());
    // Newest first, so that what most users read lies on few pages.
    for (release, tables) in releases.iter().rev() {
        let name = format!("V{}", release.replace('.', "_"));
        let fields = Writer { arrays: &mut arrays, shapes: object(&tables["shapes"]) }.fields(tables);
        source += &format!("/// The tables of OpenClaw {release}.\n");
        source += &format!("pub static {name}: Tables = Tables {{ release: {release:?}, {fields} }};\n");
        names.push(format!("Release {{ tables: &{name}, quirks: {} }}", switches(object(&tables["switches"]))));
    }
    names.reverse();
    source += &format!("/// Oldest first.\npub static KNOWN: [Release; {}] = [{}];\n", names.len(), names.join(", "));
    source += &arrays.source();
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("tables.rs"), source).expect("cannot write the tables");
}

/// The whole tables of each release, oldest first. A file holds only what differs from the release before it.
fn read_releases() -> Vec<(String, Object)> {
    let mut releases = Vec::new();
    for entry in fs::read_dir(FOLDER).expect("cannot list the tables").flatten() {
        releases.extend(entry.file_name().to_string_lossy().strip_suffix(".json").map(str::to_owned));
    }
    releases.sort_by_key(|release| release.split('.').map(|number| number.parse::<u32>().ok()).collect::<Vec<_>>());
    let mut tables = Object::new();
    let mut whole = Vec::new();
    for release in releases {
        let text = fs::read_to_string(format!("{FOLDER}/{release}.json")).expect("cannot read a release's tables");
        for (name, table) in serde_json::from_str::<Object>(&text).expect("a release's tables are not JSON") {
            match (tables.get_mut(&name), table) {
                (Some(Value::Object(rows)), Value::Object(changed)) => {
                    rows.extend(changed);
                    rows.retain(|_, row| !row.is_null());
                }
                (_, table) => _ = tables.insert(name, table),
            }
        }
        whole.push((release, tables.clone()));
    }
    whole
}

fn object(value: &Value) -> &Object {
    value.as_object().unwrap_or_else(|| panic!("expected an object: {value}"))
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("expected a string: {value}"))
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// In byte order of key, for a binary search.
fn sorted(value: &Value) -> Vec<(&String, &Value)> {
    let mut members: Vec<_> = value.as_object().into_iter().flatten().collect();
    members.sort_by_key(|(key, _)| *key);
    members
}

fn snake_case(name: &str) -> String {
    name.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.to_string() }).collect()
}

/// A switch that a release lacks, or that `Quirks` does, is a compile error.
fn switches(table: &Object) -> String {
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(variant) => format!("{}: NativeLoading::{variant},", snake_case(name)),
        Value::Array(_) => format!("{}: &{value},", snake_case(name)),
        _ => format!("{}: {value},", snake_case(name)),
    };
    format!("Quirks {{ {} }}", String::from_iter(table.iter().map(field)))
}

fn optional(source: Option<String>) -> String {
    source.map_or("None".into(), |source| format!("Some({source})"))
}

/// All text, and one array for each type of item. Items are Rust expressions.
#[derive(Default)]
struct Arrays {
    text: String,
    by_type: Vec<(&'static str, Vec<String>)>,
    /// Where each text and each run of items starts, by its type and content.
    starts: HashMap<(&'static str, String), usize>,
}

impl Arrays {
    fn text(&mut self, text: &str) -> String {
        let start = self.starts.entry(("str", text.to_owned())).or_insert_with(|| {
            self.text += text;
            self.text.len() - text.len()
        });
        format!("Text({start}, {})", text.len())
    }

    fn store(&mut self, item_type: &'static str, run: &[String]) -> usize {
        let at = self.by_type.iter().position(|(known, _)| *known == item_type).unwrap_or_else(|| {
            self.by_type.push((item_type, Vec::new()));
            self.by_type.len() - 1
        });
        let array = &mut self.by_type[at].1;
        *self.starts.entry((item_type, run.join(","))).or_insert_with(|| {
            array.extend_from_slice(run);
            array.len() - run.len()
        })
    }

    fn list(&mut self, item_type: &'static str, run: &[String]) -> String {
        format!("List::new({}, {})", self.store(item_type, run), run.len())
    }

    fn source(&self) -> String {
        let mut source = format!("pub(super) static TEXT: &str = {:?};\n", self.text);
        for (item_type, array) in &self.by_type {
            let (length, array) = (array.len(), array.join(",\n"));
            source += &format!("impl TableItem for {item_type} {{ fn all() -> &'static [Self] {{\n");
            source += &format!("static ITEMS: [{item_type}; {length}] = [{array}];\n&ITEMS }} }}\n");
        }
        source
    }
}

/// Writes one release's tables as Rust expressions.
struct Writer<'a> {
    arrays: &'a mut Arrays,
    shapes: &'a Object,
}

impl Writer<'_> {
    fn fields(&mut self, tables: &Object) -> String {
        let mut fields = Vec::new();
        for (name, table) in tables {
            match (name.as_str(), table) {
                ("shapes", _) => {
                    for root in ["config", "builtInChannels", "installRecord"] {
                        fields.push((format!("{root}Shape"), self.shape(&table[root])));
                    }
                }
                ("switches", _) => {}
                ("oldKeys", _) => fields.push((name.clone(), self.old_keys(table))),
                ("steps", _) => fields.push((name.clone(), self.variants("Step", table))),
                (_, Value::Array(_)) => fields.push((name.clone(), self.words(table))),
                (_, Value::Object(_)) => fields.push((name.clone(), self.rows(table))),
                _ => fields.push((name.clone(), table.to_string())),
            }
        }
        fields.iter().map(|(name, value)| format!("{}: {value},\n", snake_case(name))).collect()
    }

    fn texts<'t>(&mut self, texts: impl Iterator<Item = &'t str>) -> String {
        let texts: Vec<_> = texts.map(|text| self.arrays.text(text)).collect();
        format!("Words({})", self.arrays.list("Text", &texts))
    }

    fn words(&mut self, words: &Value) -> String {
        self.texts(items(words).iter().map(string))
    }

    fn variants(&mut self, enum_name: &'static str, names: &Value) -> String {
        let variants: Vec<_> = items(names).iter().map(|name| format!("{enum_name}::{}", string(name))).collect();
        self.arrays.list(enum_name, &variants)
    }

    fn rows(&mut self, table: &Value) -> String {
        let row = |(key, words): (&String, &Value)| format!("({}, {})", self.arrays.text(key), self.words(words));
        let rows: Vec<_> = sorted(table).into_iter().map(row).collect();
        format!("Rows({})", self.arrays.list("(Text, Words)", &rows))
    }

    fn shape(&mut self, shape: &Value) -> String {
        if let Some(name) = shape.as_str().and_then(|name| name.strip_prefix('@')) {
            return self.shape(&self.shapes[name]);
        }
        let rules: Vec<_> = items(&shape["rules"]).iter().map(|name| format!("{}.rule()", string(name))).collect();
        let node = format!("({}, {})", self.form(shape), self.arrays.list("Rule", &rules));
        format!("Shape({})", self.arrays.store("(Form, List<Rule>)", &[node]))
    }

    fn optional_shape(&mut self, shape: &Value) -> String {
        optional((!shape.is_null()).then(|| self.shape(shape)))
    }

    fn shapes(&mut self, shapes: &Value) -> String {
        let shapes: Vec<_> = items(shapes).iter().map(|shape| self.shape(shape)).collect();
        self.arrays.list("Shape", &shapes)
    }

    fn form(&mut self, shape: &Value) -> String {
        let count = |key: &str, unset: u32| shape[key].as_u64().unwrap_or(unset.into());
        let size = format!("Size {{ min: {}, max: {} }}", count("min", 0), count("max", u32::MAX));
        let plain = shape.get("type").unwrap_or(shape);
        if let Value::Array(choices) = plain {
            let choices: Vec<_> = choices.iter().map(|choice| self.literal(choice)).collect();
            return format!("Form::Choice({})", self.arrays.list("Literal", &choices));
        }
        match plain.as_str() {
            Some("any") => "Form::Any".into(),
            Some("never") => "Form::Never".into(),
            Some("boolean") => "Form::Boolean".into(),
            Some(name @ ("integer" | "number")) => {
                let bound = |included: &str, excluded: &str| match (shape[included].as_f64(), shape[excluded].as_f64())
                {
                    (Some(limit), _) => format!("Bound::Included({limit:?})"),
                    (None, Some(limit)) => format!("Bound::Excluded({limit:?})"),
                    (None, None) => "Bound::Unbounded".into(),
                };
                let (low, high) = (bound("min", "above"), bound("max", "below"));
                format!("Form::Number {{ whole: {}, range: ({low}, {high}) }}", name == "integer")
            }
            Some("string") => {
                let (trimmed, patterns) = (shape["trim"] == true, self.words(&shape["patterns"]));
                format!("Form::String {{ trimmed: {trimmed}, size: {size}, patterns: {patterns} }}")
            }
            Some(name) => panic!("unknown type {name}"),
            None => self.composite_form(shape, &size),
        }
    }

    fn composite_form(&mut self, shape: &Value, size: &str) -> String {
        if let Some(item) = shape.get("list") {
            format!("Form::List {{ item: {}, size: {size} }}", self.shape(item))
        } else if let Some(parts) = shape.get("tuple") {
            format!("Form::Tuple({})", self.shapes(parts))
        } else if let Some(options) = shape.get("anyOf") {
            format!("Form::AnyOf({})", self.shapes(options))
        } else if let Some(parts) = shape.get("allOf") {
            format!("Form::AllOf({})", self.shapes(parts))
        } else if let Some(refused) = shape.get("not") {
            format!("Form::Not({})", self.shape(refused))
        } else {
            let key = |(key, shape): (&String, &Value)| format!("({}, {})", self.arrays.text(key), self.shape(shape));
            let keys: Vec<_> = sorted(&shape["keys"]).into_iter().map(key).collect();
            let (keys, required) = (self.arrays.list("(Text, Shape)", &keys), self.words(&shape["required"]));
            let (others, names) = (self.optional_shape(&shape["others"]), self.optional_shape(&shape["names"]));
            format!(
                "Form::Object(Object {{ keys: {keys}, required: {required}, others: {others}, names: {names}, size: {size} }})"
            )
        }
    }

    fn literal(&mut self, value: &Value) -> String {
        match value {
            Value::Bool(flag) => format!("Literal::Boolean({flag})"),
            Value::Number(number) => format!("Literal::Integer({number})"),
            Value::String(text) => format!("Literal::String({})", self.arrays.text(text)),
            _ => "Literal::Null".into(),
        }
    }

    fn old_keys(&mut self, table: &Value) -> String {
        let mut scopes = sorted(table);
        // A key may take a way of its own before the object around it moves.
        scopes.sort_by_key(|(path, _)| std::cmp::Reverse(path.split_terminator('.').count()));
        let mut written = Vec::new();
        for (path, keys) in scopes {
            let mut changes = Vec::new();
            for (key, of_key) in sorted(keys.as_str().map_or(keys, |same_as| &table[same_as])) {
                changes.extend(items(of_key).iter().map(|change| self.old_key(key, change)));
            }
            let (path, keys) = (self.texts(path.split_terminator('.')), self.arrays.list("OldKey", &changes));
            written.push(format!("OldKeys {{ path: {path}, keys: {keys} }}"));
        }
        self.arrays.list("OldKeys", &written)
    }

    fn old_key(&mut self, key: &str, change: &Value) -> String {
        let (key, when) = (self.arrays.text(key), self.optional_shape(&change["when"]));
        let fate = match (change["to"].as_str(), change["converted"].as_str()) {
            (Some(to), _) if change["merges"] == true => format!("Fate::Merged({})", self.arrays.text(to)),
            (Some(to), _) => format!("Fate::Moved({})", self.arrays.text(to)),
            (None, Some(to)) => format!("Fate::Converted({})", self.arrays.text(to)),
            (None, None) => "Fate::Dropped".into(),
        };
        let set = |(to, value): (&String, &Value)| {
            format!("({}, {})", self.arrays.text(to), self.arrays.text(&value.to_string()))
        };
        let sets: Vec<_> = sorted(&change["sets"]).into_iter().map(set).collect();
        let (sets, prunes) = (self.arrays.list("(Text, Text)", &sets), change["prunes"].as_u64().unwrap_or(0));
        format!("OldKey {{ key: {key}, when: {when}, fate: {fate}, sets: {sets}, prunes: {prunes} }}")
    }
}
