//! Which files `npm pack` takes, by the `files` list of a `package.json`.

use std::path::Path;

use path_clean::PathClean;
use serde_json::Value;

use crate::json::Lenient;
use crate::paths;

/// Longer patterns, and those with more alternatives, are not matched: that could take exponential time.
const MAX_PATTERN_BYTES: usize = 200;
const MAX_BRACES: usize = 3;

/// Whether npm is sure to leave `file` out. It lies below the folder of `package`.
///
/// npm's rules have changed between its releases, so a file counts as packed if it is under any of them.
pub(super) fn is_left_out(package: &Value, file: &Path) -> bool {
    let Value::Array(_) = &package["files"] else { return false };
    let bin = &package["bin"];
    let named = [&package["main"], &package["browser"], bin].into_iter().chain(bin.members().map(|(_, path)| path));
    if named.filter_map(Value::text).any(|always| Path::new(always).clean() == file) {
        return false;
    }
    let mut is_packed = false;
    for pattern in package["files"].texts() {
        if pattern.contains('(') || pattern.len() > MAX_PATTERN_BYTES || pattern.matches('{').count() > MAX_BRACES {
            return false;
        }
        match pattern.strip_prefix('!') {
            // A file that the list names in full is packed whatever follows.
            None if Path::new(pattern).clean() == file => return false,
            None => is_packed |= matches(pattern, file),
            Some(pattern) => is_packed &= !matches(pattern, file),
        }
    }
    !is_packed
}

/// As in `.gitignore`: a folder stands for all below it, and a pattern with no slash matches at any depth.
fn matches(pattern: &str, file: &Path) -> bool {
    let pattern = pattern.trim_end_matches('/').to_lowercase();
    let pattern = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
        Some(anchored) => anchored.to_owned(),
        None if pattern.contains('/') => pattern,
        None if pattern == "." => "**".to_owned(),
        None => format!("**/{pattern}"),
    };
    file.ancestors().any(|path| fast_glob::glob_match(&pattern, paths::text(path).to_lowercase()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_file_is_left_out_only_where_no_pattern_takes_it() {
        let is_out = |package: Value| is_left_out(&package, Path::new("dist/src/index.js"));
        for taken in ["dist", "dist/", "./dist", "/dist/*", "dist/**/*.{js,mjs}", "*.js", "*", "DIST", "dist/+(src)"] {
            assert!(!is_out(json!({"files": ["other", taken]})), "{taken}");
        }
        assert!(!is_out(json!({})) && !is_out(json!({"files": [], "main": "./dist/src/index.js"})));
        for list in [json!([]), json!(["lib"]), json!(["dist/*.js"]), json!(["./src"]), json!(["dist", "!dist/src"])] {
            assert!(is_out(json!({"files": list})), "{list}");
        }
    }
}
