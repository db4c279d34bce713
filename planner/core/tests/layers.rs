//! The shape that docs/architecture.md describes, checked on the source text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use petgraph::graph::DiGraph;
use regex_lite::Regex;

/// Each imports only from those before it.
const LAYERS: [&str; 5] = ["settings", "rules", "explain", "installation", "queries"];

/// The code of each module, without comments and unit tests, by its path such as `openclaw::rules::boot`.
fn modules(source: &str) -> BTreeMap<String, String> {
    fn add(folder: &Path, prefix: &str, found: &mut BTreeMap<String, String>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let name =
                if matches!(stem, "mod" | "lib" | "main") { prefix.to_owned() } else { format!("{prefix}::{stem}") };
            if path.is_dir() {
                add(&path, &name, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let text = fs::read_to_string(&path).unwrap();
                let code = text.lines().take_while(|line| *line != "mod tests {");
                found.insert(name, Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//"))).join("\n"));
            }
        }
    }
    let mut found = BTreeMap::new();
    add(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), "crate", &mut found);
    found
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn flattened(tree: &str) -> Vec<String> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![String::new()], String::new());
    for character in tree.chars().filter(|character| !character.is_whitespace()).chain([',']) {
        match character {
            '{' => prefixes.push(path.clone()),
            ',' | '}' => {
                paths.push(path);
                if character == '}' {
                    prefixes.pop();
                }
                path = prefixes.last().unwrap().clone();
            }
            _ => path.push(character),
        }
    }
    paths
}

/// The modules of its own crate that a module's `use` lines lead into.
fn imports<'a>(module: &str, modules: &'a BTreeMap<String, String>) -> BTreeSet<&'a str> {
    let uses = Regex::new(r"\buse ((?:crate|super)::[^;]+);").unwrap();
    let mut imported = BTreeSet::new();
    for path in uses.captures_iter(&modules[module]).flat_map(|found| flattened(&found[1])) {
        let mut segments: Vec<_> = module.split("::").collect();
        for segment in path.split("::") {
            match segment {
                "crate" => segments.truncate(1),
                "super" => _ = segments.pop(),
                name => segments.push(name),
            }
        }
        let mut prefixes = (1..=segments.len()).rev().map(|length| segments[..length].join("::"));
        imported.extend(prefixes.find_map(|prefix| modules.get_key_value(&prefix)).map(|(name, _)| name.as_str()));
    }
    imported
}

fn layer(module: &str) -> Option<usize> {
    let name = module.strip_prefix("crate::openclaw::")?.split("::").next()?;
    LAYERS.iter().position(|layer| *layer == name)
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    let modules = modules("src");
    assert_eq!(BTreeSet::from_iter(modules.keys().filter_map(|module| layer(module))).len(), LAYERS.len());
    for module in modules.keys().filter(|module| layer(module).is_some()) {
        for imported in imports(module, &modules) {
            assert!(layer(imported) <= layer(module), "{module} imports {imported}");
        }
    }
}

#[test]
fn the_rules_know_no_files_environment_or_protocol() {
    let forbidden =
        Regex::new(r"\b(std::(fs|env|io)|Files|Environment|Probe|protocol::)\b|\.(exists|metadata)\(").unwrap();
    for (module, code) in modules("src").iter().filter(|(module, _)| module.starts_with("crate::openclaw::rules")) {
        assert_eq!(forbidden.find(code).map(|found| found.as_str()), None, "in {module}");
    }
}

/// Imports between a module and those above it do not count, so a circle through a name that a parent hands on is missed.
#[test]
fn no_modules_import_each_other_in_a_circle() {
    let is_inside = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}::"));
    let mut circles = Vec::new();
    for source in ["src", "../../registry/src", "../invoke/src", "../cli/src"] {
        let (modules, mut graph) = (modules(source), DiGraph::<&str, ()>::new());
        let nodes: BTreeMap<_, _> = modules.keys().map(|name| (name.as_str(), graph.add_node(name))).collect();
        for (module, node) in &nodes {
            for imported in imports(module, &modules) {
                if !is_inside(module, imported) && !is_inside(imported, module) {
                    graph.add_edge(*node, nodes[imported], ());
                }
            }
        }
        for circle in petgraph::algo::tarjan_scc(&graph).into_iter().filter(|group| group.len() > 1) {
            circles.push(format!("{source}: {:?}", Vec::from_iter(circle.iter().map(|node| graph[*node]))));
        }
    }
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}
