//! Text for people. Everything that is printed passes through here, so no manifest can steer the terminal.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::PathBuf;
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use plugplan_planner::protocol::{Cause, State};
use plugplan_planner::support::paths;
use plugplan_planner::support::text::{is_printable, steers_terminal};
use unicode_width::UnicodeWidthStr;

/// One very long cell should not push a whole column aside.
const MAX_COLUMN_WIDTH: usize = 48;

#[derive(Clone)]
pub struct Span<'a> {
    style: Style,
    text: Cow<'a, str>,
}

/// The text with each such character spelt out.
pub fn defused<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let text = text.into();
    if is_printable(&text) {
        return text;
    }
    text.chars().map(|c| if steers_terminal(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

macro_rules! styles {
    ($($name:ident $style:expr;)*) => {
        $(pub fn $name<'a>(text: impl Into<Cow<'a, str>>) -> Span<'a> {
            Span { style: $style, text: defused(text) }
        })*
    };
}

styles! {
    plain Style::new();
    strong Style::new().bold();
    dim Style::new().dimmed();
    good AnsiColor::Green.on_default();
    notable AnsiColor::Cyan.on_default();
    warning AnsiColor::Yellow.on_default();
    bad AnsiColor::Red.on_default().bold();
}

pub fn state(state: State) -> Span<'static> {
    match state {
        State::Starts => good(state.label()),
        State::OnDemand => notable(state.label()),
        State::Idle => warning(state.label()),
        State::Disabled => dim(state.label()),
        _ => bad(state.label()),
    }
}

/// Such as "1 plugin" and "2 plugins".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The names with commas between them; past `most`, how many more there are.
pub fn joined(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

/// The path from the working folder or from `~`, where it lies below one of them.
pub fn short_path(path: &str) -> String {
    static BASES: LazyLock<[(Option<PathBuf>, &str); 2]> = LazyLock::new(|| {
        [(std::env::current_dir().ok(), ""), (std::env::home_dir(), if cfg!(windows) { r"~\" } else { "~/" })]
    });
    let below = |(base, sign): &(Option<PathBuf>, &str)| {
        let rest = paths::below(path.as_ref(), base.as_ref().filter(|base| base.parent().is_some())?)?;
        Some(format!("{sign}{}", if rest.as_os_str().is_empty() { ".".as_ref() } else { rest }.display()))
    };
    BASES.iter().find_map(below).unwrap_or_else(|| path.to_owned())
}

/// `file:line`, in the form that editors follow.
pub fn place(path: &str, line: Option<u32>, column: Option<u32>) -> String {
    [line, column].into_iter().flatten().fold(short_path(path), |place, number| format!("{place}:{number}"))
}

/// The key or field behind a cause, and its file.
pub fn source(cause: &Cause) -> Option<String> {
    let place = place(cause.path.as_deref()?, cause.line, None);
    Some(cause.key.as_ref().or(cause.field.as_ref()).map_or_else(|| place.clone(), |name| format!("{name} in {place}")))
}

pub struct Page {
    text: String,
    is_coloured: bool,
}

impl Page {
    pub fn for_stdout() -> Self {
        Self { text: String::new(), is_coloured: AutoStream::choice(&io::stdout()) != ColorChoice::Never }
    }

    pub fn for_stderr() -> Self {
        Self { text: String::new(), is_coloured: AutoStream::choice(&io::stderr()) != ColorChoice::Never }
    }

    /// An empty page for the same stream.
    pub fn blank(&self) -> Self {
        Self { text: String::new(), is_coloured: self.is_coloured }
    }

    fn push(&mut self, Span { style, text }: &Span<'_>) {
        if self.is_coloured && !text.is_empty() {
            let _ = write!(self.text, "{style}{text}{style:#}");
        } else {
            self.text.push_str(text);
        }
    }

    fn end_line(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn line<'a>(&mut self, spans: impl IntoIterator<Item = Span<'a>>) {
        spans.into_iter().for_each(|span| self.push(&span));
        self.end_line();
    }

    /// An empty line, unless the page is empty or ends with one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Rows with their columns aligned.
    pub fn table<'a, const N: usize>(&mut self, indent: usize, rows: impl IntoIterator<Item = [Span<'a>; N]>) {
        let rows: Vec<_> = rows.into_iter().collect();
        let width = |column: usize| {
            rows.iter().map(|row| row[column].text.width()).filter(|width| *width <= MAX_COLUMN_WIDTH).max()
        };
        let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
        for row in &rows {
            self.text.extend(std::iter::repeat_n(' ', indent));
            for (cell, width) in row.iter().zip(widths) {
                self.push(cell);
                self.text.extend(std::iter::repeat_n(' ', width.saturating_sub(cell.text.width()) + 2));
            }
            self.end_line();
        }
    }

    pub fn print(self) -> io::Result<()> {
        AutoStream::always(io::stdout()).write_all(self.text.as_bytes())
    }

    /// Adds the lines of another page.
    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
    }

    pub fn has(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub fn byte_count(&self) -> usize {
        self.text.len()
    }

    pub fn print_to_stderr(self) {
        // There is nowhere left to report a failure of stderr.
        let _ = AutoStream::always(io::stderr()).write_all(self.text.as_bytes());
    }
}
