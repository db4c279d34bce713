//! Findings as a SARIF 2.1.0 log.

use std::path::Path;

use plugplan_planner::protocol::file_uri;
use plugplan_planner::{Code, Diagnostic};
use serde_json::{Value, json};

/// Paths below `base`, the checkout, are given from there.
pub(super) fn log(findings: &[Diagnostic], caveats: &[String], base: &Path) -> Value {
    let notes: Value = caveats.iter().map(|it| json!({"level": "warning", "message": {"text": literal(it)}})).collect();
    let base = format!("{}/", file_uri(base).trim_end_matches('/'));
    let is_used = |code: &Code| findings.iter().any(|finding| finding.code == *code);
    let rules: Value = Code::all().filter(is_used).map(rule).collect();
    json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "plugplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "originalUriBaseIds": {"%SRCROOT%": {"uri": base}},
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(|finding| result(finding, &base)).collect::<Value>(),
        }],
    })
}

fn rule(code: Code) -> Value {
    json!({
        "id": code,
        "shortDescription": {"text": literal(code.meaning())},
        "defaultConfiguration": {"level": code.level()},
    })
}

/// In SARIF a single brace starts a placeholder, and a square bracket a link (2.1.0, 3.11.5 and 3.11.6).
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]")
}

fn result(finding: &Diagnostic, base: &str) -> Value {
    let uri = file_uri(finding.path.as_ref());
    let artifact = match uri.strip_prefix(base) {
        Some(relative) => json!({"uri": relative, "uriBaseId": "%SRCROOT%"}),
        None => json!({"uri": uri}),
    };
    let region = json!({"startLine": finding.line.unwrap_or(1), "startColumn": finding.column.unwrap_or(1)});
    json!({
        "ruleId": finding.code,
        "level": finding.level,
        "message": {"text": literal(&super::whole_message(finding))},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
    })
}
