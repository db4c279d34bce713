//! Lines that a user can paste into a shell, with each word quoted so that it stays one word.

use plugplan_text::{regex, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Posix,
    /// Both Windows PowerShell 5.1 and PowerShell 7.
    PowerShell,
}

/// The words as a line for this system's shell.
pub fn shell_line(words: &[&str]) -> Option<String> {
    Shell::OWN.line(&[], words)
}

impl Shell {
    pub const OWN: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    /// A command with variables that hold for it alone. `None` if a word would not arrive as it is.
    pub fn line(self, variables: &[(&str, String)], words: &[&str]) -> Option<String> {
        let command = words.iter().map(|word| self.word(word)).collect::<Option<Vec<_>>>()?.join(" ");
        if variables.is_empty() {
            return Some(command);
        }
        let mut line = String::new();
        for (name, value) in variables {
            line += &match self {
                Self::Posix => format!("{name}={} ", self.word(value)?),
                Self::PowerShell => format!("$env:{name} = {}; ", powershell_string(value)?),
            };
        }
        if self == Self::Posix {
            return Some(line + &command);
        }
        // PowerShell has no variable for one command, so the old values are put back.
        let names = Vec::from_iter(variables.iter().map(|(name, _)| format!("$env:{name}"))).join(", ");
        Some(format!("$saved = {names}; {line}{command}; {names} = $saved"))
    }

    fn word(self, word: &str) -> Option<String> {
        match self {
            Self::Posix => Some(shlex::try_quote(word).ok().filter(|_| text::is_printable(word))?.into_owned()),
            // PowerShell 5.1 passes these on wrongly, or cmd.exe acts on them where the program is a `.cmd` file.
            Self::PowerShell if regex!(r#"^$|["&|<>^%]| .*\\$"#).is_match(word) => None,
            Self::PowerShell if regex!(r"^([A-Za-z][\w.:@/\\-]*|--?[a-z][a-z=-]*|[1-9]\d{0,8})$").is_match(word) => {
                Some(word.to_owned())
            }
            Self::PowerShell => powershell_string(word),
        }
    }

    /// JSON with the quotes that this shell can pass to a program. With single ones, it is JSON5.
    pub fn json5(self, json: &str) -> String {
        let needs_single_quotes = self == Self::PowerShell && !json.contains('\'') && !json.contains("\\\"");
        if needs_single_quotes { json.replace('"', "'") } else { json.to_owned() }
    }
}

/// PowerShell takes the curly quotes for quotes too.
fn powershell_string(value: &str) -> Option<String> {
    text::is_printable(value).then(|| format!("'{}'", regex!("['‘’‚‛]").replace_all(value, "$0$0")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_quotes() {
        let line = |shell: Shell| shell.line(&[("A", "it's".into())], &["npm", "-g", "@a/b", "$c"]).unwrap();
        assert_eq!(line(Shell::Posix), r#"A="it's" npm -g @a/b '$c'"#);
        assert_eq!(line(Shell::PowerShell), "$saved = $env:A; $env:A = 'it''s'; npm -g '@a/b' '$c'; $env:A = $saved");
        for word in ["", "a\"b", "a&b", r"C:\a b\", "\u{1b}"] {
            assert_eq!(Shell::PowerShell.line(&[], &["npm", word]), None, "{word}");
        }
    }

    #[test]
    #[ignore = "needs `pwsh` on PATH; `.ci/systems` runs it"]
    fn powershell_passes_each_word_on_and_restores_the_variables() {
        let json = Shell::PowerShell.json5(r#"["a b","c"]"#);
        let words = ["@a/b", "--omit=dev", "-a.b", "1.0", "0x10", "a,b", "$(1);#", "it's ’so’", r"C:\Zoë B\`n", &json];
        let command =
            [&["sh", "-c", "IFS=; printenv A B; for word; do printf $FORM $word; done", "sh"], &words[..]].concat();
        let line = Shell::PowerShell.line(&[("A", "$a's".into()), ("B", "b".into())], &command).unwrap();
        // `Legacy` is the way of PowerShell 5.1.
        for style in ["Legacy", "Standard"] {
            let script = format!("$PSNativeCommandArgumentPassing = '{style}'; {line}; $env:A; $null -eq $env:B");
            let mut shell = std::process::Command::new("pwsh");
            let output =
                shell.args(["-NoProfile", "-Command", &script]).envs([("A", "old"), ("FORM", "%s\n")]).output();
            let expected = format!("$a's\nb\n{}\nold\nTrue\n", words.join("\n"));
            assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), expected);
        }
    }
}
