use std::borrow::Cow;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use plugplan_text::{paths, text};

/// The variables and working folder of the host's process.
#[derive(Clone, Default)]
pub struct Environment {
    variables: HashMap<String, String>,
    cwd: PathBuf,
}

/// Windows ignores the case of a variable's name, and its own `PATH` is spelt `Path`.
fn comparable(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_ascii_uppercase().into() } else { name.into() }
}

impl Environment {
    /// An environment that shares nothing with this process.
    pub fn new<K: Into<String>, V: Into<String>>(
        variables: impl IntoIterator<Item = (K, V)>,
        cwd: impl Into<PathBuf>,
    ) -> Self {
        let mut environment = Self { variables: HashMap::default(), cwd: cwd.into() };
        variables.into_iter().for_each(|(name, value)| environment.set(name, value));
        environment
    }

    pub fn of_process() -> Self {
        let text = |os: std::ffi::OsString| os.into_string().unwrap_or_else(|os| os.to_string_lossy().into_owned());
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        Self::new(variables, std::env::current_dir().unwrap_or_else(|_| PathBuf::from("/")))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(&*comparable(name)).map(String::as_str)
    }

    /// The trimmed value, unless it is blank.
    pub fn filled(&self, name: &str) -> Option<&str> {
        self.get(name).map(text::trim).filter(|value| !value.is_empty())
    }

    /// The names of the variables that are not blank.
    pub fn filled_names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().filter(|(_, value)| !text::trim(value).is_empty()).map(|(name, _)| name.as_str())
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        let mut name = name.into();
        if let Cow::Owned(in_capitals) = comparable(&name) {
            name = in_capitals;
        }
        self.variables.insert(name, value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.variables.remove(&*comparable(name));
    }

    pub fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// `path`, taken from the working folder.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        paths::resolve(&self.cwd, path)
    }

    /// The user's home folder.
    pub fn home(&self) -> PathBuf {
        let named = self.filled("HOME").or_else(|| self.filled("USERPROFILE")).map(PathBuf::from);
        self.absolute(named.or_else(std::env::home_dir).unwrap_or_default())
    }
}

/// Shows no value: any of them may be a secret.
impl std::fmt::Debug for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Environment").field("cwd", &self.cwd).finish_non_exhaustive()
    }
}
