//! Finds the `openclaw` package, its version and its bundled plugins.

use std::path::{Path, PathBuf};

use plugplan_codes::{Code, Error, Result};
use plugplan_files::{Environment, Files, Kind};
use plugplan_javascript::MAX_PACKAGE_BYTES;
use plugplan_text::json::{self, Lenient, Parts, Syntax};
use plugplan_text::{paths, regex, text};

const COMMAND: &str = if cfg!(windows) { "openclaw.cmd" } else { "openclaw" };
const LAUNCHER: &str = "openclaw.mjs";
/// Nix's wrappers may be small programs.
const MAX_WRAPPER_BYTES: u64 = 256 << 10;
const MAX_WRAPPERS_IN_A_ROW: usize = 4;

#[derive(Debug, Clone)]
pub struct HostPackage {
    /// Links resolved.
    pub folder: PathBuf,
    pub version: String,
}

impl HostPackage {
    pub(super) fn at(folder: &Path, files: &Files) -> Result<Self> {
        let not_openclaw = |problem: String| {
            Error::new(Code::HostNotFound, problem)
                .in_file(folder)
                .with_help("--host-dir takes the folder of the `openclaw` package")
        };
        let folder = files.real(folder).map_err(|error| not_openclaw(error.to_string()))?;
        // The build info is 200 bytes, where package.json is 140 KB.
        let version = member(files, &folder.join("dist/build-info.json"), "version")
            .or_else(|| is_package(files, &folder).then(|| member(files, &folder.join("package.json"), "version"))?)
            .ok_or_else(|| not_openclaw("no package.json here names `openclaw` and a version".to_owned()))?;
        Ok(Self { folder, version })
    }

    /// The package behind the first `openclaw` on `PATH`.
    pub fn on_path(environment: &Environment, files: &Files) -> Option<Self> {
        let bins = std::env::split_paths(environment.get("PATH")?).map(|bin| environment.absolute(bin));
        let command = bins.map(|bin| bin.join(COMMAND)).find(|path| files.stat(path).is_ok_and(is_program))?;
        let near =
            ["node_modules/openclaw", "../lib/node_modules/openclaw"].map(|near| paths::parent(&command).join(near));
        let found = package_behind(&command, environment, files, MAX_WRAPPERS_IN_A_ROW)
            .or_else(|| near.into_iter().find(|folder| holds_package(files, folder)))?;
        Self::at(&found, files).ok()
    }

    /// The package that a command line starts, as in `node …/openclaw/dist/index.js gateway`.
    pub(super) fn started_by(command: &[String], environment: &Environment, files: &Files) -> Option<Self> {
        let mut programs = command.iter().take_while(|word| *word != "gateway").filter(|word| is_launcher(word));
        let found =
            programs.find_map(|word| package_behind(Path::new(word), environment, files, MAX_WRAPPERS_IN_A_ROW))?;
        Self::at(&found, files).ok()
    }

    pub(super) fn built_at(&self, files: &Files) -> Option<jiff::Timestamp> {
        member(files, &self.folder.join("dist/build-info.json"), "builtAt")?.parse().ok()
    }

    /// The versions of Node that it runs on.
    pub(super) fn node_range(&self, files: &Files) -> Option<String> {
        const PARTS: Parts = Parts::Only(&[("engines", Parts::All)]);
        let bytes = files.read(&self.folder.join("package.json"), MAX_PACKAGE_BYTES).ok()?;
        json::parse_part(&bytes, Syntax::Json, &PARTS).ok()?["engines"]["node"].text().map(str::to_owned)
    }

    /// The `extensions` folder of a source checkout, if this is one.
    pub(super) fn sources(&self, files: &Files) -> Option<PathBuf> {
        let has = |name| files.stat(&self.folder.join(name)).is_ok();
        ["pnpm-workspace.yaml", "src", "extensions"].into_iter().all(has).then(|| self.folder.join("extensions"))
    }

    pub(super) fn bundled_folder(&self, files: &Files, wanted: Option<PathBuf>) -> Option<PathBuf> {
        let (built, runtime) = (self.folder.join("dist/extensions"), self.folder.join("dist-runtime/extensions"));
        let trees = match self.sources(files) {
            Some(sources) => vec![built, runtime, sources],
            None => vec![runtime, built],
        };
        // An override outside the package's own trees is ignored.
        let wanted = wanted.and_then(|path| files.real(&path).ok());
        let wanted = wanted.filter(|path| trees.iter().any(|tree| path.starts_with(tree)));
        wanted.or_else(|| trees.into_iter().find(|tree| files.stat(tree).is_ok()))
    }
}

/// False where either cannot be read.
pub(super) fn is_out_of_range(node_version: &str, range: &str) -> bool {
    match (nodejs_semver::Version::parse(node_version), nodejs_semver::Range::parse(range)) {
        (Ok(version), Ok(range)) => !range.satisfies(&version),
        _ => false,
    }
}

pub(super) fn is_program(meta: plugplan_files::Meta) -> bool {
    meta.kind == Kind::File && (cfg!(not(unix)) || meta.mode & 0o111 != 0)
}

pub(super) fn is_launcher(path: &str) -> bool {
    regex!(r"/(openclaw\.(mjs|cmd)|dist/(entry|index)\.m?js|\.?openclaw(-wrapped_*)?)$")
        .is_match(&paths::with_slashes(path.as_ref()))
}

fn holds_package(files: &Files, folder: &Path) -> bool {
    files.stat(&folder.join(LAUNCHER)).is_ok() || is_package(files, folder)
}

/// The package in which `program` lies, or which it starts. pnpm, Nix and users write wrappers that name a file in the
/// package, or another wrapper.
fn package_behind(program: &Path, environment: &Environment, files: &Files, wrappers_left: usize) -> Option<PathBuf> {
    let program = files.real(program).unwrap_or_else(|_| program.to_owned());
    let mut above = program.ancestors().skip(1).take_while(|folder| paths::name(folder) != "node_modules");
    if let Some(folder) = above.find(|folder| holds_package(files, folder)) {
        return Some(folder.to_owned());
    }
    let bytes = files.read(&program, MAX_WRAPPER_BYTES).ok().filter(|_| wrappers_left > 0)?;
    let source = text::decode(&bytes);
    let words = regex!(r#"(?:"[^"\n\x00]*"|'[^'\n\x00]*'|[^\s"'=;\x00])+"#);
    let lines = source.lines().filter(|line| !line.trim_start().starts_with('#') || line.contains("/nix/store/"));
    let unquoted = lines.flat_map(|line| words.find_iter(line)).map(|word| word.as_str().replace(['"', '\''], ""));
    unquoted.filter(|word| is_launcher(word)).find_map(|word| {
        let target = paths::resolve(paths::parent(&program), expanded(&word, environment));
        package_behind(&target, environment, files, wrappers_left - 1)
    })
}

/// A word of a script, with the variables that wrappers use filled in. It is relative to the script's folder.
fn expanded(word: &str, environment: &Environment) -> String {
    let home = paths::text(&environment.home());
    let word = word.strip_prefix("~/").map_or_else(|| word.to_owned(), |rest| format!("{home}/{rest}"));
    let value =
        |found: &regex_lite::Captures<'_>| match found.iter().skip(1).flatten().next().map_or("", |name| name.as_str())
        {
            "basedir" | "dp0" => "./".to_owned(),
            "HOME" => home.clone(),
            name => environment.get(name).unwrap_or_default().to_owned(),
        };
    regex!(r"\$(\w+)|\$\{(\w+)\}|%~(dp0)|%(\w+)%").replace_all(&word, value).into_owned()
}

fn member(files: &Files, path: &Path, key: &str) -> Option<String> {
    const PARTS: Parts = Parts::Only(&[("name", Parts::All), ("version", Parts::All), ("builtAt", Parts::All)]);
    let value = json::parse_part(&files.read(path, MAX_PACKAGE_BYTES).ok()?, Syntax::Json, &PARTS).ok()?;
    value[key].text().map(str::to_owned)
}

pub(super) fn is_package(files: &Files, folder: &Path) -> bool {
    member(files, &folder.join("package.json"), "name").is_some_and(|name| name == "openclaw")
}
