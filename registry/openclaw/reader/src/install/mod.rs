//! Whether `openclaw plugins install` would take a package (`validatePackagePluginInstallSource`).

pub mod archive;

use std::path::{Path, PathBuf};

use path_clean::PathClean;
use plugplan_codes::{Code, Diagnostic};
use plugplan_files::Files;
use plugplan_index::Probe;
use plugplan_javascript::{MAX_PACKAGE_BYTES, PACKAGE_FILE, PackList, built_files};
use plugplan_text::json::{self, Lenient, Located, Syntax};
use plugplan_text::text;
use serde_json::Value;

use super::root::{Inside, Root};
use super::{MANIFEST_FILE, bundle};

/// Why the installer would refuse the package in `folder`. Nothing for a folder with no `package.json`.
///
/// Unless it `is_packed` already, the package is taken as `npm pack` would make it.
pub fn refusals(files: &Files, folder: &Path, is_packed: bool) -> Vec<Diagnostic> {
    let (Ok(real), mut probe) = (files.real(folder), Probe::new(files, folder)) else { return Vec::new() };
    let mut root = Root::open(&mut probe, &real, true);
    let path = folder.join(PACKAGE_FILE);
    let bytes = match root.read(PACKAGE_FILE, MAX_PACKAGE_BYTES) {
        Ok(Some(bytes)) => bytes,
        Ok(None) if is_packed && bundle::detect(&mut root).is_none() => {
            return vec![refusal(folder, "it has no package.json", "make the archive with `npm pack`")];
        }
        Ok(None) | Err(_) => return Vec::new(),
    };
    let package = match json::parse(&bytes, Syntax::Json) {
        Ok(package) => package,
        Err(error) => {
            let help = "save it as plain JSON, in UTF-8 with no byte order mark";
            return vec![refusal(&path, "package.json is not JSON", help).at(Some(error.position))];
        }
    };
    let source = text::decode(&bytes);
    let pack_list = (!is_packed).then(|| PackList::new(files, &real));
    let mut check =
        Check { root, package: &package, path, located: Located::new(&source), pack_list, found: Vec::new() };
    check.package();
    check.found
}

/// A finding that the installer refuses the package, for `reason`.
pub fn refusal(path: &Path, reason: &str, help: &str) -> Diagnostic {
    let message = format!("`openclaw plugins install` refuses the package: {reason}");
    Diagnostic::new(Code::NotInstallable, path, message).with_help(help)
}

struct Check<'a, 'p> {
    root: Root<'a, 'p>,
    package: &'a Value,
    /// Of `package.json`.
    path: PathBuf,
    located: Located<'a>,
    /// `None` for an archive.
    pack_list: Option<PackList>,
    found: Vec<Diagnostic>,
}

impl Check<'_, '_> {
    fn refuse(&mut self, pointer: &str, reason: &str, help: &str) {
        self.found.push(refusal(&self.path, reason, help).at(self.located.position(pointer)));
    }

    fn package(&mut self) {
        let block = &self.package["openclaw"];
        let entries: Vec<_> = block["extensions"].texts().collect();
        if entries.is_empty() {
            // A bundle of skills and commands needs no entry.
            if bundle::detect(&mut self.root).is_none() {
                self.no_entries();
            }
            return;
        }
        self.dependencies();
        self.needs("/openclaw", &[MANIFEST_FILE.into()], "it has no openclaw.plugin.json", "add the manifest");
        for (at, entry) in entries.into_iter().enumerate() {
            self.entry(&format!("/openclaw/extensions/{at}"), entry, block["runtimeExtensions"][at].text());
        }
        match (block["setupEntry"].text(), block["runtimeSetupEntry"].text()) {
            (Some(entry), runtime) => self.entry("/openclaw/setupEntry", entry, runtime),
            (None, Some(_)) => self.refuse(
                "/openclaw/runtimeSetupEntry",
                "`openclaw.runtimeSetupEntry` needs `openclaw.setupEntry`",
                "name the source file under `setupEntry`",
            ),
            (None, None) => {}
        }
    }

    /// The installer runs `npm install` in a copy of the package, far from its project.
    fn dependencies(&mut self) {
        for (name, range) in self.package["dependencies"].members() {
            let range = range.text().unwrap_or_default();
            let is_local = match range.split_once(':').unwrap_or(("file", range)) {
                ("file", path) => Path::new(path).clean().starts_with(".."),
                ("link", _) => true,
                // pnpm and Yarn replace these when they pack.
                ("workspace" | "catalog", _) => self.pack_list.is_none(),
                _ => false,
            };
            let is_bundled = |key: &&str| self.package[*key] == true || self.package[*key].texts().any(|it| it == name);
            if is_local && !["bundleDependencies", "bundledDependencies"].iter().any(is_bundled) {
                let mut pointer = "/dependencies".to_owned();
                json::push_segment(&mut pointer, name);
                let reason = format!("its dependency `{name}` can be installed only inside its project");
                self.refuse(&pointer, &reason, "depend on a published version, or bundle it");
            }
        }
    }

    /// Points at the key that was probably meant, such as `clawdbot.extensions` or `openclaw.extension`.
    fn no_entries(&mut self) {
        let is_near = |key: &str| strsim::osa_distance(&key.to_lowercase(), "extensions") <= 2;
        let keys = self.package.members().flat_map(|(block, value)| value.members().map(move |(key, _)| (block, key)));
        let mut typos = keys.filter(|(block, key)| is_near(key) && (*block, *key) != ("openclaw", "extensions"));
        let reason = "`openclaw.extensions` lists no entry file";
        let Some((block, key)) = typos.next() else {
            let help = r#"add "openclaw": {"extensions": ["./index.js"]}, with the path of your entry"#;
            return self.refuse("/openclaw/extensions", reason, help);
        };
        let mut pointer = String::new();
        [block, key].into_iter().for_each(|segment| json::push_segment(&mut pointer, segment));
        self.refuse(&pointer, reason, &format!("rename `{block}.{key}` to `openclaw.extensions`"));
    }

    /// As `validatePackageEntryForInstall`.
    fn entry(&mut self, pointer: &str, entry: &str, runtime: Option<&str>) {
        let file = Path::new(runtime.unwrap_or(entry)).clean();
        let built = if runtime.is_none() { built_files(&file) } else { Vec::new() };
        let Some(expected) = built.first() else {
            let reason = format!("the entry {} is not a file in the package", file.display());
            return self.needs(pointer, &[file], &reason, "build the package first, or correct the path");
        };
        let reason = format!("the entry {} is TypeScript, and has no compiled file", file.display());
        let help =
            format!("compile it to {}, or name the output under `openclaw.runtimeExtensions`", expected.display());
        self.needs(pointer, &built, &reason, &help);
    }

    /// One of `files` must be there, and be packed. `reason` and `help` are for the case that none is there.
    fn needs(&mut self, pointer: &str, files: &[PathBuf], reason: &str, help: &str) {
        let present: Vec<_> = files.iter().filter(|file| matches!(self.root.find(file), Inside::File(..))).collect();
        let Some(first) = present.first() else { return self.refuse(pointer, reason, help) };
        if self.pack_list.as_ref().is_none_or(|list| present.iter().any(|file| list.has(file))) {
            return;
        }
        let (cause, pointer) = match self.package["files"] {
            Value::Array(_) => ("`files`, an ignore file or a link", "/files"),
            _ => ("an ignore file or a link", pointer),
        };
        let reason = format!("{cause} leaves {} out of what npm packs", first.display());
        let help = format!("add \"{}\" to `files`; `npm pack --dry-run` lists what is packed", first.display());
        self.refuse(pointer, &reason, &help);
    }
}
