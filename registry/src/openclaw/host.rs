//! Finds the `openclaw` package, its version and its bundled plugins.

use std::path::{Path, PathBuf};

use crate::files::Kind;
use crate::json::{self, Lenient, Shape, Syntax};
use crate::{Environment, Error, Files, Result, paths, regex, text};

const LAUNCHER: &str = "openclaw.mjs";
const MAX_PACKAGE_BYTES: u64 = 16 << 20;
const MAX_SHIM_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone)]
pub struct HostPackage {
    /// Links resolved.
    pub folder: PathBuf,
    pub version: String,
}

impl HostPackage {
    pub(super) fn at(folder: &Path, files: &Files) -> Result<Self> {
        let not_openclaw = |problem: String| {
            Error::new("host-not-found", problem)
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
        let command = bins.map(|bin| bin.join("openclaw")).find(|path| files.stat(path).is_ok_and(is_program))?;
        let script = files.real(&command).ok()?;
        let found = (script.ancestors().skip(1).map(Path::to_owned))
            .take_while(|folder| paths::name(folder) != "node_modules")
            .chain(std::iter::once_with(|| shim_target(files, &script)).flatten())
            .chain(
                ["node_modules/openclaw", "../lib/node_modules/openclaw"]
                    .map(|near| paths::parent(&command).join(near)),
            )
            .find(|folder| files.stat(&folder.join(LAUNCHER)).is_ok() || is_package(files, folder))?;
        Self::at(&found, files).ok()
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

fn is_program(meta: crate::files::Meta) -> bool {
    meta.kind == Kind::File && (cfg!(not(unix)) || meta.mode & 0o111 != 0)
}

/// pnpm and hand-written wrappers are scripts that name the launcher.
fn shim_target(files: &Files, script: &Path) -> Option<PathBuf> {
    let bytes = files.read(script, MAX_SHIM_BYTES).ok()?;
    let source = text::decode(&bytes);
    let named = regex!(r#""([^"\n]*)/(?:openclaw\.mjs|dist/entry\.js)"|([^\s"']*)/openclaw\.mjs"#).captures(&source)?;
    let folder = named.get(1).or(named.get(2))?.as_str();
    Some(paths::resolve(paths::parent(script), folder.replace("$basedir", ".")))
}

fn member(files: &Files, path: &Path, key: &str) -> Option<String> {
    const SHAPE: Shape = Shape::Only(&[("name", Shape::All), ("version", Shape::All)]);
    let value = json::parse_part(&files.read(path, MAX_PACKAGE_BYTES).ok()?, Syntax::Json, &SHAPE).ok()?;
    value[key].text().map(str::to_owned)
}

pub(super) fn is_package(files: &Files, folder: &Path) -> bool {
    member(files, &folder.join("package.json"), "name").is_some_and(|name| name == "openclaw")
}
