//! What readiness and routing need to know of this machine, found without running anything.

use std::path::{Path, PathBuf};

use plugplan_files::{Environment, Files, Kind};
use plugplan_scoped::MAX_MANIFEST_BYTES;
use plugplan_text::json::{self, Lenient, Parts, Syntax};

/// The program `name` on `PATH`. Relative entries are passed over: they would depend on the working folder.
pub fn on_path(name: &str, environment: &Environment, files: &Files) -> Option<PathBuf> {
    let folders = std::env::split_paths(environment.get("PATH")?).filter(|folder| folder.is_absolute());
    let endings = ["", std::env::consts::EXE_SUFFIX];
    let mut programs = folders.flat_map(|folder| endings.map(|ending| folder.join(format!("{name}{ending}"))));
    programs.find(|path| {
        files.stat(path).is_ok_and(|meta| meta.kind == Kind::File && (cfg!(not(unix)) || meta.mode & 0o111 != 0))
    })
}

/// Whether the plugin's `package.json` names any dependency.
pub fn has_npm_dependencies(files: &Files, plugin: &Path) -> bool {
    const PARTS: Parts = Parts::Only(&[("dependencies", Parts::All)]);
    let bytes = files.read(&plugin.join("package.json"), MAX_MANIFEST_BYTES).unwrap_or_default();
    json::parse_part(&bytes, Syntax::Json5, &PARTS)
        .is_ok_and(|package| package["dependencies"].members().next().is_some())
}

pub fn cpu_count() -> Option<f64> {
    std::thread::available_parallelism().ok().map(|count| count.get() as f64)
}

/// Known on Linux only.
pub fn memory_gigabytes() -> Option<f64> {
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes: f64 = info.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes / f64::from(1 << 20))
}

/// Node's name for the processor, then Rust's.
pub fn arch_names() -> [&'static str; 2] {
    match std::env::consts::ARCH {
        "x86_64" => ["x64", "x86_64"],
        "aarch64" => ["arm64", "aarch64"],
        other => [other; 2],
    }
}

/// Node's name for the system, then Rust's.
pub fn platform_names() -> [&'static str; 2] {
    match std::env::consts::OS {
        "macos" => ["darwin", "macos"],
        "windows" => ["win32", "windows"],
        other => [other; 2],
    }
}
