//! The line with which OpenClaw's gateway says which plugins it imported.

use plugplan_registry::regex;

use crate::{Error, Result};

/// The ids in the last such line of `log`. The line may stand inside a JSON record, or between colour codes.
pub(super) fn imported(log: &str) -> Result<Vec<&str>> {
    let pattern = regex!(r"^listening \((\d+) plugins?(?:: ([^;)]*))?(?:[;,][^)]*)?\)");
    let mut lines = log.rmatch_indices("listening (").map(|(at, _)| log[at..].lines().next().unwrap_or_default());
    let last = lines.find(|line| regex!(r"^listening \(\d+ plugin").is_match(line));
    let Some(line) = last.and_then(|line| pattern.captures(line)) else {
        return Err(Error::new("boot-log-unreadable", "the log has no whole `listening (N plugins: …)` line")
            .with_help("the gateway prints it once it is up, so the gateway may have failed to start"));
    };
    let listed = line.get(2).map_or("", |ids| ids.as_str());
    let ids: Vec<_> = listed.split(',').map(str::trim).filter(|id| !id.is_empty()).collect();
    if line[1].parse() != Ok(ids.len()) {
        let message = format!("the `listening` line counts {} plugins, and names {}", &line[1], ids.len());
        return Err(Error::new("boot-log-unreadable", message).with_help("something may have shortened the line"));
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
            assert_eq!(imported(&format!("{earlier}{line}")).unwrap(), ids);
        }
    }

    #[test]
    fn a_missing_or_shortened_line_is_an_error() {
        assert!(imported("starting").is_err());
        assert!(imported("listening (3 plugins: a, b)").is_err());
        assert!(imported("listening (1 plugin: old)\nlistening (3 plugins: a, b").is_err());
    }
}
