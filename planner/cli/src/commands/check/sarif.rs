//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use plugplan_planner::Diagnostic;
use plugplan_planner::protocol::file_uri;
use serde_json::{Value, json};

/// Paths below `base`, the checkout, are given from there.
pub(super) fn log(findings: &[Diagnostic], base: &Path) -> Value {
    let base = format!("{}/", file_uri(base).trim_end_matches('/'));
    let codes: BTreeSet<_> = findings.iter().map(|finding| &finding.code).collect();
    let rules: Value = codes.into_iter().map(|code| json!({"id": code})).collect();
    json!({
        "version": "2.1.0",
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "runs": [{
            "tool": {"driver": {"name": "plugplan", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "originalUriBaseIds": {"%SRCROOT%": {"uri": base}},
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(|finding| result(finding, &base)).collect::<Value>(),
        }],
    })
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
        "message": {"text": super::whole_message(finding)},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
    })
}
