//! Which files `npm pack` takes from a folder, as of npm 11.
//!
//! The rules look like Git's, but a matcher for `.gitignore` gets them wrong. npm enters an ignored folder if a later
//! rule may take something in it, as `main` does, and then packs the folder's other files too.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use plugplan_files::{Files, Kind};
use plugplan_text::json::{self, Lenient, Syntax};
use plugplan_text::{paths, text};
use serde_json::Value;

use crate::{MAX_PACKAGE_BYTES, PACKAGE_FILE};

/// Left out in every folder, unless a later rule takes them.
const USUALLY_OUT: [&str; 16] = [
    ".npmignore",
    ".gitignore",
    "**/.git/**",
    "**/.svn/**",
    "**/.hg/**",
    "**/CVS/**",
    "/.lock-wscript",
    "/.wafpickle-*",
    "/build/config.gypi",
    "npm-debug.log",
    ".npmrc",
    ".*.swp",
    ".DS_Store",
    "._*",
    "*.orig",
    "/archived-packages/**",
];
/// These outrank `files` and the ignore files.
const ALWAYS: [&str; 10] = [
    "!/package.json",
    "!/{readme,copying,license,licence}",
    "!/{readme,copying,license,licence}.*[!~$]",
    "/.git",
    "/node_modules",
    ".npmrc",
    "/package-lock.json",
    "/yarn.lock",
    "/pnpm-lock.yaml",
    "/bun.lockb",
];

/// Longer patterns, and those with more alternatives, are not matched: that could take exponential time.
const MAX_PATTERN_BYTES: usize = 200;
const MAX_BRACES: usize = 3;
/// Each file is held against every rule, so a folder with more rules than this counts as having none.
const MAX_RULES: usize = 2_000;

/// The rules of one package. Those of a folder are read when a file in it is asked about.
pub struct PackList {
    root: PathBuf,
    files: Files,
    package: Value,
    /// By the folder's path from the root.
    rules: Mutex<HashMap<PathBuf, Arc<[Rule]>>>,
}

/// What a path is tried as.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    File,
    /// A folder that is taken as a whole.
    Folder,
    /// A folder of which something may be taken.
    PartOfFolder,
}

impl PackList {
    pub fn new(files: &Files, root: &Path) -> Self {
        let bytes = files.read(&root.join(PACKAGE_FILE), MAX_PACKAGE_BYTES).unwrap_or_default();
        let package = json::parse(&bytes, Syntax::Json).unwrap_or_default();
        Self { root: root.to_owned(), files: files.clone(), package, rules: Mutex::default() }
    }

    /// Whether npm packs `file`, which is given from the root. Where that cannot be told, it does.
    pub fn has(&self, file: &Path) -> bool {
        let (mut folders, mut path) = (vec![(self.rules_in(Path::new("")), true)], PathBuf::new());
        let mut names = Vec::new();
        for name in file {
            path.push(name);
            names.push(name.to_string_lossy().to_lowercase());
            if self.kind(&path) == Some(Kind::Link) || paths::name(&path).contains('*') {
                return false;
            }
            if path == file {
                break;
            }
            if !passes(&folders, &names, Test::PartOfFolder) {
                return false;
            }
            let is_whole = passes(&folders, &names, Test::File) || passes(&folders, &names, Test::Folder);
            folders.push((self.rules_in(&path), is_whole));
        }
        passes(&folders, &names, Test::File)
    }

    fn kind(&self, path: impl AsRef<Path>) -> Option<Kind> {
        self.files.lstat(&self.root.join(path)).ok().map(|meta| meta.kind)
    }

    fn rules_in(&self, folder: &Path) -> Arc<[Rule]> {
        let mut known = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || {
            let lines = self.lines_in(folder);
            if lines.len() > MAX_RULES {
                Arc::default()
            } else {
                lines.iter().filter_map(|line| Rule::new(line)).collect()
            }
        };
        Arc::clone(known.entry(folder.to_owned()).or_insert_with(read))
    }

    /// The folder's rules as the lines of an ignore file, in which a later one outranks an earlier.
    fn lines_in(&self, folder: &Path) -> Vec<String> {
        let is_root = folder.as_os_str().is_empty();
        let mut lines = Vec::from(USUALLY_OUT.map(String::from));
        if is_root && self.package["files"].is_array() {
            lines.push("*".to_owned());
        } else {
            let read = |name| self.files.read(&self.root.join(folder).join(name), MAX_PACKAGE_BYTES);
            let bytes = read(".npmignore").or_else(|_| read(".gitignore")).unwrap_or_default();
            lines.extend(text::decode(&bytes).lines().map(String::from));
        }

        // A file that the list names in full outranks its patterns, and the ignore file of a top folder.
        let mut named = Vec::new();
        for listed in self.package["files"].texts() {
            let mut listed = listed.strip_prefix("./").map_or(listed.to_owned(), |rest| format!("/{rest}"));
            if listed.ends_with("/*") {
                listed.push('*');
            }
            let path = Path::new(listed.trim_start_matches(['!', '/']));
            match self.kind(path) {
                Some(Kind::File) if is_root => named.insert(0, format!("!{listed}")),
                Some(Kind::File) if path.parent() == Some(folder) && folder.iter().count() == 1 => {
                    named.extend((!listed.starts_with('!')).then(|| format!("!{}", paths::name(path))));
                }
                Some(Kind::Folder) if is_root => lines.extend([format!("!{listed}"), format!("!{listed}/**")]),
                None if is_root => lines.push(format!("!{listed}")),
                _ => {}
            }
        }
        lines.append(&mut named);

        if is_root {
            lines.extend(ALWAYS.map(String::from));
            let bin = &self.package["bin"];
            let commands = bin.members().map(|(_, path)| path).chain([bin]).filter_map(Value::text);
            // npm tidies the paths of commands, but takes `main` as written: with `./` in front it matches nothing.
            let commands = commands.map(|path| path.trim_start_matches("./"));
            let entries = ["browser", "main"].into_iter().filter_map(|key| self.package[key].text());
            lines.extend(entries.chain(commands).map(|path| format!("!/{path}")));
        }
        lines
    }
}

/// `folders` has the rules of each folder on the way to `names`, and whether that folder was taken as a whole. Only
/// then can its own rules bring back what those above it leave out.
fn passes(folders: &[(Arc<[Rule]>, bool)], names: &[String], test: Test) -> bool {
    let mut is_packed = true;
    for (depth, (rules, is_whole)) in folders.iter().enumerate() {
        if (is_packed || *is_whole)
            && let Some(rule) = rules.iter().rfind(|rule| rule.matches(&names[depth..], test))
        {
            is_packed = rule.packs;
        }
    }
    is_packed
}

/// One line of an ignore file.
struct Rule {
    /// It begins with `!`.
    packs: bool,
    /// In lower case, with no slash at either end.
    glob: String,
    /// It has a slash before its end, so it is held against the whole path and not the last name.
    is_anchored: bool,
    is_for_folders: bool,
}

impl Rule {
    fn new(line: &str) -> Option<Self> {
        let line = text::trim(line);
        if line.is_empty() || line.starts_with('#') {
            return None;
        }
        let pattern = line.trim_start_matches('!');
        let packs = (line.len() - pattern.len()) % 2 == 1;
        let has_extglob = ["?(", "*(", "+(", "@(", "!("].iter().any(|opener| pattern.contains(opener));
        if has_extglob || pattern.len() > MAX_PATTERN_BYTES || pattern.matches('{').count() > MAX_BRACES {
            // What is not understood may take anything, and leaves nothing out.
            return packs.then(|| Self { packs, glob: "*".to_owned(), is_anchored: false, is_for_folders: false });
        }
        Some(Self {
            packs,
            glob: pattern.trim_matches('/').replace("//", "/").to_lowercase(),
            is_anchored: pattern.trim_end_matches('/').contains('/'),
            is_for_folders: pattern.ends_with('/'),
        })
    }

    fn matches(&self, names: &[String], test: Test) -> bool {
        let is_match = |glob: &str, path: &str| fast_glob::glob_match(glob, path);
        if self.is_for_folders && test == Test::File {
            return false;
        }
        if !self.is_anchored && (!self.is_for_folders || test == Test::PartOfFolder) {
            return names.last().is_some_and(|name| is_match(&self.glob, name));
        }
        let path = names.join("/");
        is_match(&self.glob, &path)
            || (test != Test::File && self.glob.strip_suffix("/**").is_some_and(|folder| is_match(folder, &path)))
            || (test == Test::PartOfFolder && self.packs && self.may_match_below(names))
    }

    fn may_match_below(&self, names: &[String]) -> bool {
        let mut parts = self.glob.split('/');
        for name in names {
            match parts.next() {
                // Braces with a slash in them cannot be matched part by part.
                Some(part) if part == "**" || part.contains('{') != part.contains('}') => return true,
                Some(part) if fast_glob::glob_match(part, name) => {}
                _ => return false,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each row is what `npm pack` 11 does.
    #[test]
    fn a_file_is_packed_as_npm_packs_it() {
        let cases = [
            (json!({}), ("", ""), true),
            (json!({"files": ["dist"]}), (".gitignore", "dist"), true),
            (json!({"files": ["./DIST/*"]}), ("", ""), true),
            (json!({"files": ["dist/**/*.{js,mjs}"]}), ("", ""), true),
            (json!({"files": ["dist/*.js"]}), ("", ""), false),
            (json!({"files": ["*.js"]}), ("", ""), false),
            (json!({"files": ["dist", "!dist/lib"]}), ("", ""), false),
            (json!({"files": ["dist"]}), ("dist/.npmignore", "lib/"), false),
            (json!({"files": [], "bin": {"a": "./dist/lib/a.js"}}), ("", ""), true),
            (json!({}), (".gitignore", "# built\r\ndist/\r\n"), false),
            (json!({}), (".npmignore", "*.js\n!a.js"), true),
            (json!({}), ("dist/lib/.gitignore", "*"), false),
            (json!({"main": "dist/index.js"}), (".gitignore", "dist"), true),
            (json!({"main": "./dist/index.js"}), (".gitignore", "dist"), false),
            (json!({"main": "dist/index.js"}), (".gitignore", "dist/**"), false),
        ];
        let root = Path::new("/nonexistent/package");
        for (package, (ignore_file, lines), is_packed) in cases {
            let mut files = Files::default();
            files.pretend(root.join("dist/lib/a.js"), "");
            files.pretend(root.join(PACKAGE_FILE), package.to_string());
            if !ignore_file.is_empty() {
                files.pretend(root.join(ignore_file), lines);
            }
            assert_eq!(PackList::new(&files, root).has(Path::new("dist/lib/a.js")), is_packed, "{package} {lines}");
        }
    }
}
