//! The formats of text that OpenClaw checks with functions.

use std::net::IpAddr;

use plugplan_openclaw_reader::agents::agent_id;
use plugplan_openclaw_release::tables::TextRule;
use plugplan_text::json::Lenient;
use plugplan_text::text;
use serde_json::Value;
use url::{Host, Url};

const MINUTE: f64 = 60_000.0;

/// The format that `rule` asks for, in words, if `value` does not have it.
pub(super) fn missed_format(rule: TextRule, value: &Value) -> Option<&'static str> {
    let written = as_text(value);
    let (text, trimmed) = (&*written, text::trim(&written));
    let is_url = |test: fn(&Url) -> bool| Url::parse(trimmed).is_ok_and(|url| test(&url));
    let (holds, format) = match rule {
        TextRule::AbsolutePath => (is_absolute(trimmed), "an absolute path"),
        TextRule::AbsoluteOrHomePath => {
            (is_absolute(trimmed) || trimmed == "~" || trimmed.starts_with("~/"), "a path that starts with / or ~")
        }
        TextRule::RelativeModule => (is_relative_module(trimmed), "a relative path that stays inside its folder"),
        TextRule::SafeExecutable => (is_safe_executable(trimmed), "a program's name or path, with no shell syntax"),
        TextRule::FileSecretId => {
            (text == "value" || is_json_pointer(text), "\"value\", or a JSON Pointer such as /key")
        }
        TextRule::ExecSecretId => (is_exec_secret_id(text), "an id of letters, digits and . _ : / # -"),
        TextRule::Hostname => (is_hostname(text), "one host name, with no scheme, port or wildcard"),
        TextRule::DnsDomain => (is_domain(text), "a domain such as example.com"),
        TextRule::Url => (is_url(|_| true), "a URL"),
        TextRule::HttpUrl => (is_url(is_http), "an HTTP or HTTPS URL"),
        TextRule::HttpsUrlWithPath => {
            (is_url(|url| url.scheme() == "https" && url.path() != "/"), "an HTTPS URL with a path")
        }
        TextRule::SecureUrl => (is_url(is_secure), "an HTTPS URL, or an HTTP one on localhost"),
        TextRule::Origin => (is_url(is_origin), "an HTTP or HTTPS URL with no path, query or login"),
        TextRule::ModelOrEmpty => (trimmed.is_empty() || names_provider(trimmed), "provider/model, or empty"),
        TextRule::NamedRuntime => (!matches!(trimmed, "auto" | "default"), "a runtime other than auto and default"),
        TextRule::ByteSize => (is_byte_size(text), "a size such as 2mb"),
        TextRule::PositiveDuration => (duration(text, "d").is_some_and(|time| time > 0.0), "a duration such as 30d"),
        TextRule::MinuteOrMore => (duration(text, "").is_some_and(|time| time >= MINUTE), "a duration of 1m or more"),
        TextRule::AgentId => (agent_id(text) == text::fold(text), "an id of letters, digits, _ and -"),
        TextRule::NotBlank => (!trimmed.is_empty(), "more than spaces"),
        TextRule::Trimmed => (!text.is_empty() && text == trimmed, "a name with no spaces around it"),
        TextRule::Repository => (is_repository(text), "host/owner/repository, in lower case"),
    };
    (!holds).then_some(format)
}

/// A string, or a number as JavaScript would write it.
pub(super) fn as_text(value: &Value) -> std::borrow::Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Into::into)
}

/// On Unix or on Windows.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with(r"\\") || has_drive(path)
}

pub(super) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

fn is_relative_module(path: &str) -> bool {
    !path.is_empty()
        && !path.starts_with(['/', '~'])
        && !path.contains(':')
        && !path.split(['/', '\\']).any(|part| part == "..")
}

fn is_safe_executable(program: &str) -> bool {
    if program.is_empty() || program.contains(['\0', '\r', '\n', ';', '&', '|', '`', '$', '<', '>', '"', '\'']) {
        return false;
    }
    let is_path = program.starts_with(['.', '~']) || program.contains(['/', '\\']);
    is_path || (!program.starts_with('-') && has_only(program, "._+-"))
}

/// Whether `text` has only ASCII letters, digits and `others`.
pub(super) fn has_only(text: &str, others: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

fn is_json_pointer(text: &str) -> bool {
    text.starts_with('/') && text.split('~').skip(1).all(|after| after.starts_with(['0', '1']))
}

fn is_exec_secret_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.len() <= 256
        && has_only(id, "._:/#-")
        && !id.split('/').any(|part| matches!(part, "." | ".."))
}

fn has_dns_labels(name: &str) -> bool {
    let is_label =
        |label: &str| (1..=63).contains(&label.len()) && label.trim_matches('-') == label && has_only(label, "-");
    name.len() <= 253 && name.split('.').all(is_label)
}

/// One host name or address (`normalizeExactAllowedHost`).
pub fn is_hostname(written: &str) -> bool {
    let name = text::trim(written).trim_end_matches('.');
    let address = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name);
    address.parse::<IpAddr>().is_ok() || Host::parse(name).is_ok_and(|host| has_dns_labels(&host.to_string()))
}

fn is_domain(name: &str) -> bool {
    name.len() <= 220 && name.contains('.') && has_dns_labels(name) && matches!(Host::parse(name), Ok(Host::Domain(_)))
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || (is_http(url) && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
}

fn is_origin(url: &Url) -> bool {
    let extras = [url.query(), url.fragment(), url.password(), Some(url.username())];
    is_http(url) && url.path() == "/" && extras.into_iter().flatten().all(str::is_empty)
}

/// Whether a model is written as `provider/model` (`parseProviderModelRef`).
pub(super) fn names_provider(model: &str) -> bool {
    model
        .split_once('/')
        .is_some_and(|(provider, name)| !text::trim(provider).is_empty() && !text::trim(name).is_empty())
}

/// Whether `entry` may stand in `modelPolicy.allow`: a model with its provider, `provider/*`, or an alias in one of the
/// maps of `models` (`createModelPolicyRefValidator`).
pub fn is_model_policy_entry(entry: &str, models: &[&Value]) -> bool {
    let entry = text::fold(entry);
    let mut aliases = models.iter().flat_map(|models| models.members()).filter_map(|(_, model)| model["alias"].text());
    let is_part =
        |part: &str| !part.is_empty() && !part.contains(|c: char| c == '*' || c.is_whitespace() || c.is_control());
    let parts = entry.strip_suffix("/*").unwrap_or(&entry);
    (entry.contains('/') && parts.split('/').map(text::trim).all(is_part))
        || matches!(&*entry, "openrouter:auto" | "openrouter:free")
        || aliases.any(|alias| text::fold(alias) == entry)
}

fn is_repository(key: &str) -> bool {
    key == text::fold(key)
        && !key.ends_with(".git")
        && key.split('/').count() >= 3
        && !key.split('/').any(str::is_empty)
}

/// The number that `text` starts with, the letters after it, and the rest.
fn quantity(text: &str) -> Option<(f64, &str, &str)> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(rest.len()));
    if number.starts_with('.') || number.ends_with('.') {
        return None;
    }
    Some((number.parse().ok()?, unit, rest))
}

/// Such as `1.5gb` (`parseByteSize`).
pub(super) fn is_byte_size(written: &str) -> bool {
    matches!(
        quantity(&text::fold(written)),
        Some((_, "" | "b" | "k" | "kb" | "m" | "mb" | "g" | "gb" | "t" | "tb", ""))
    )
}

/// The milliseconds in such as `1h30m`. A lone number is in `usual_unit` (`parseDurationMs`).
pub(super) fn duration(written: &str, usual_unit: &str) -> Option<f64> {
    let folded = text::fold(written);
    let (mut rest, mut total) = (&*folded, 0.0);
    loop {
        let (number, unit, after) = quantity(rest)?;
        let is_lone = unit.is_empty() && after.is_empty() && rest.len() == folded.len();
        total += number
            * match if is_lone { usual_unit } else { unit } {
                "ms" => 1.0,
                "s" => 1000.0,
                "m" => MINUTE,
                "h" => 60.0 * MINUTE,
                "d" => 24.0 * 60.0 * MINUTE,
                _ => return None,
            };
        if after.is_empty() {
            return Some(total.round());
        }
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations_and_sizes() {
        assert_eq!(duration(" 1H30m ", "d"), Some(90.0 * MINUTE));
        assert_eq!(duration("1.5", "m"), Some(1.5 * MINUTE));
        for written in ["", "m", "1h30", "-1m", "1.m", "1 m", "1w", "1.2.3s"] {
            assert_eq!(duration(written, "m"), None, "{written}");
        }
        assert!(is_byte_size("1.5GB") && is_byte_size("12") && !is_byte_size("1gb2mb") && !is_byte_size("2h"));
    }
}
