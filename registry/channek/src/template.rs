//! Text with `{{…}}` placeholders. A template is split once, so no value that fills it is ever scanned.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholder<'a> {
    Param(&'a str),
    PluginDir,
    WorkspaceRoot,
    Input(&'a str),
    /// The path of a file that holds the input.
    InputFile(&'a str),
    OutputDir,
    RunId,
    TmpDir,
    Unknown,
}

impl<'a> Placeholder<'a> {
    fn named(name: &'a str) -> Self {
        match (name, name.split_once('.')) {
            ("pluginDir", _) => Self::PluginDir,
            ("workspaceRoot", _) => Self::WorkspaceRoot,
            ("outputDir", _) => Self::OutputDir,
            ("runId", _) => Self::RunId,
            ("tmpDir", _) => Self::TmpDir,
            (_, Some(("params", key))) => Self::Param(key),
            (_, Some(("input", key))) => key.strip_suffix("@file").map_or(Self::Input(key), Self::InputFile),
            _ => Self::Unknown,
        }
    }

    /// The key of the input, in either form.
    pub fn input(self) -> Option<&'a str> {
        match self {
            Self::Input(key) | Self::InputFile(key) => Some(key),
            _ => None,
        }
    }
}

/// A stretch of a template as written, and the placeholder that it is, if it is one.
pub type Piece<'a> = (&'a str, Option<Placeholder<'a>>);

pub fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let span = first_placeholder(template).unwrap_or(template.len()..template.len());
        let is_placeholder = span.start == 0;
        let piece;
        (piece, template) = template.split_at(if is_placeholder { span.end } else { span.start });
        (!piece.is_empty()).then(|| (piece, is_placeholder.then(|| Placeholder::named(&piece[2..piece.len() - 2]))))
    })
}

pub fn placeholders(template: &str) -> impl Iterator<Item = Placeholder<'_>> {
    pieces(template).filter_map(|(_, placeholder)| placeholder)
}

/// The innermost braces count, so that `{{{runId}}}` and `{"a":{{runId}}}` each hold one placeholder.
fn first_placeholder(template: &str) -> Option<std::ops::Range<usize>> {
    let first = template.find("{{")?;
    let end = first + template[first..].find("}}")?;
    Some(template[..end].rfind("{{")?..end + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_text_from_placeholders() {
        let split: Vec<_> = pieces("}}{{{input.a@file}}}{{ runId }}{{open").collect();
        let expected = [
            ("}}{", None),
            ("{{input.a@file}}", Some(Placeholder::InputFile("a"))),
            ("}", None),
            ("{{ runId }}", Some(Placeholder::Unknown)),
            ("{{open", None),
        ];
        assert_eq!(split, expected);
    }
}
