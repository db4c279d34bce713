//! Runs the real binary in a scratch copy of a demo installation.
#![cfg_attr(not(unix), allow(dead_code))]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use plugplan_planner::support::paths;
use plugplan_text::{regex, regex_lite};
use serde_json::Value;

pub struct Sandbox {
    _folder: tempfile::TempDir,
    root: PathBuf,
    pub environment: Vec<(String, String)>,
}

pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => std::fs::write(to.join(entry.file_name()), std::fs::read(entry.path()).unwrap()).unwrap(),
        }
    }
}

impl Sandbox {
    /// Holds nothing. `home` is the user's home, and `own` holds plugplan's cache and history.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = plugplan_planner::Files::default().real(folder.path()).unwrap();
        let homes = [("HOME", "home"), ("USERPROFILE", "home")];
        let others = [("XDG_CACHE_HOME", "own/cache"), ("XDG_STATE_HOME", "own/state"), ("PATH", "bin")];
        let whole = |(name, path): (&str, &str)| (name.to_owned(), paths::text(&paths::resolve(&root, path)));
        let environment = homes.into_iter().chain(others).map(whole).collect();
        Self { _folder: folder, root, environment }
    }

    /// Holds a copy of `fixtures/<host>`.
    pub fn of_fixture(host: &str) -> Self {
        let sandbox = Self::empty();
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(host), &sandbox.root);
        sandbox
    }

    /// The OpenClaw demo, with an `openclaw` on `PATH` that leads to its package.
    pub fn openclaw() -> Self {
        let sandbox = Self::of_fixture("openclaw");
        sandbox.write("bin/openclaw", "#!/bin/sh\nexec node \"$basedir/../host/openclaw.mjs\"\n");
        #[cfg(unix)]
        sandbox.chmod("bin/openclaw", 0o755);
        #[cfg(windows)]
        sandbox.write("bin/openclaw.cmd", "@SET dp0=%~dp0\r\n\"%_prog%\"  \"%dp0%\\..\\host\\openclaw.mjs\" %*\r\n");
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        paths::resolve(&self.root, relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::fs::write(self.path(relative), contents).unwrap();
    }

    #[cfg(unix)]
    pub fn chmod(&self, relative: &str, mode: u32) {
        std::fs::set_permissions(self.path(relative), std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
    }

    pub fn set_config(&self, config: &Value) {
        self.write("home/.openclaw/openclaw.json", format!("{config:#}\n"));
    }

    /// Adds a global OpenClaw plugin. `manifest` needs no `id` or `configSchema`.
    pub fn add_plugin(&self, id: &str, mut manifest: Value) {
        for (key, usual) in [("id", id.into()), ("configSchema", serde_json::json!({}))] {
            manifest.as_object_mut().unwrap().entry(key).or_insert(usual);
        }
        self.write(&format!("home/.openclaw/extensions/{id}/openclaw.plugin.json"), format!("{manifest:#}\n"));
        self.write(
            &format!("home/.openclaw/extensions/{id}/index.js"),
            plugplan_planner::testing::entry_code(&manifest),
        );
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plugplan"));
        command.args(args).env_clear().envs(self.environment.iter().cloned()).current_dir(&self.root);
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> Output {
        let mut child =
            self.command(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command may end without reading.
            scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        plugplan_cases::codes::note_printed(&stdout);
        Output { status: output.status.code(), stdout, stderr }
    }

    /// The answer to `args --json`.
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.run(&[args, &["--json"]].concat());
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no answer: {}", output.stderr))
    }

    /// What a person sees, for a snapshot, with the sandbox's own path masked.
    pub fn transcript(&self, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.run(args);
        let stderr = if stderr.is_empty() { stderr } else { format!("--- stderr\n{stderr}") };
        let text = format!("$ plugplan {}\n{stdout}{stderr}--- exit {}\n", args.join(" "), status.unwrap_or(-1));
        as_on_unix(&text.replace(&self.root.display().to_string(), "[sandbox]"))
    }
}

/// Gives Windows' paths, quotes and system errors the form that they have on Unix, so that one snapshot serves both.
pub fn as_on_unix(text: &str) -> String {
    if cfg!(unix) {
        return text.to_owned();
    }
    let text = regex!(r"[\w .]+ \(os error [23]\)").replace_all(text, " No such file or directory (os error 2)");
    let with_json = |found: &regex_lite::Captures<'_>| format!("{} --strict-json", found[0].replace("''", "\""));
    let text = regex!(r"config set \S+ '\[''.*'").replace_all(&text, with_json);
    // A backslash between quotes is an escape.
    regex!(r#"("[^"\n]*")|\\"#)
        .replace_all(&text, |found: &regex_lite::Captures<'_>| found.get(1).map_or("/", |it| it.as_str()).to_owned())
        .into_owned()
}
