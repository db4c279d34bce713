//! The line with which OpenClaw's gateway says which plugins it imported.

use plugplan_registry::regex;

use crate::{Code, Error, Result};

/// What became of the last start in a log.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum LastStart<'a> {
    Imported(Vec<&'a str>),
    Failed,
}

/// Lines that show a start to be under way, or to have failed.
const NOT_LISTENING: [&str; 3] = ["Gateway failed to start", "loading configuration…", "[gateway] starting..."];

/// Whether a line of a gateway's log says how a start went. [`AssertRequest::boot_log`] needs only the last such line.
///
/// [`AssertRequest::boot_log`]: crate::protocol::AssertRequest::boot_log
pub fn tells_of_a_start(line: &str) -> bool {
    (line.contains("listening (") && regex!(r"listening \(\d+ plugin").is_match(line))
        || NOT_LISTENING.iter().any(|sign| line.contains(sign))
}

pub(super) fn last_start(log: &str) -> Result<LastStart<'_>> {
    let mut listening = log.rmatch_indices("listening (").map(|(at, _)| &log[at..]);
    let since = listening.find(|rest| regex!(r"^listening \(\d+ plugin").is_match(rest)).unwrap_or(log);
    if NOT_LISTENING.iter().any(|line| since.contains(line)) {
        return Ok(LastStart::Failed);
    }
    imported(since).map(LastStart::Imported)
}

/// The ids in the line that `log` starts with. The line may stand inside a JSON record, or between colour codes.
fn imported(log: &str) -> Result<Vec<&str>> {
    let pattern = regex!(r"^listening \((\d+) plugins?(?:: ([^;)]*))?(?:[;,][^)]*)?\)");
    let Some(line) = pattern.captures(log.lines().next().unwrap_or_default()) else {
        return Err(Error::new(Code::BootLogUnreadable, "the log has no whole `listening (N plugins: …)` line")
            .with_help("the gateway prints it once it is up, so the gateway may have failed to start"));
    };
    let listed = line.get(2).map_or("", |ids| ids.as_str());
    let ids: Vec<_> = listed.split(',').map(str::trim).filter(|id| !id.is_empty()).collect();
    if line[1].parse() != Ok(ids.len()) {
        let message = format!("the `listening` line counts {} plugins, and names {}", &line[1], ids.len());
        return Err(Error::new(Code::BootLogUnreadable, message).with_help("something may have shortened the line"));
    }
    Ok(ids)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_last_line_in_each_of_its_forms() {
        let earlier = "[gateway] http server listening (2 plugins: old, older; 3.0s)\r\n";
        for (line, ids) in [
            ("\x1b[36mhttp server listening (2 plugins: a, @t/b; 1.2s)\x1b[39m\nlistening (on 1)", &["a", "@t/b"][..]),
            (r#"{"1":"http server listening (1 plugin: a)","level":"info"}"#, &["a"]),
            ("http server listening (0 plugins, 0.4s)", &[]),
            ("http server listening (0 plugins)", &[]),
        ] {
            assert_eq!(last_start(&format!("{earlier}{line}")).unwrap(), LastStart::Imported(ids.to_vec()));
        }
    }

    #[test]
    fn only_the_last_start_counts() {
        let (good, bad) =
            ("[gateway] starting...\nlistening (1 plugin: a)\n", "Gateway failed to start: Invalid config\n");
        assert_eq!(last_start(&format!("{bad}{good}")).unwrap(), LastStart::Imported(vec!["a"]));
        assert_eq!(last_start(&format!("{good}{bad}")).unwrap(), LastStart::Failed);
        assert_eq!(last_start(&format!("{good}[gateway] loading configuration…\n")).unwrap(), LastStart::Failed);
    }

    #[test]
    fn a_missing_or_shortened_line_is_an_error() {
        assert!(last_start("starting").is_err());
        assert!(last_start("listening (3 plugins: a, b)").is_err());
        assert!(last_start("listening (1 plugin: old)\nlistening (3 plugins: a, b").is_err());
    }
}
