//! The docs' tables of codes are made from the one in the source.

use std::fmt::Write;

use plugplan_planner::Code;

const INTRODUCTION: &str = "\
<!-- Made from registry/codes/src/table.rs by `UPDATE_DOCS=1 cargo test -p plugplan-planner codes`. -->
# Codes

Every reason, cause, finding and error has a code, which keeps its meaning across releases. A code with a level is a
finding of [`check`](check.md), and `--allow` takes it. A section is about OpenClaw unless it says otherwise.
";

fn page() -> String {
    let (mut page, all) = (INTRODUCTION.to_owned(), Vec::from_iter(Code::all()));
    for codes in all.chunk_by(|left, right| left.topic() == right.topic()) {
        let (topic, has_levels) = (codes[0].topic(), codes.iter().any(|code| code.level().is_some()));
        let header = if has_levels {
            "| Code | Level | Meaning |\n| --- | --- | --- |"
        } else {
            "| Code | Meaning |\n| --- | --- |"
        };
        writeln!(page, "\n## {}\n\n{}\n\n{header}", topic.title(), topic.introduction()).unwrap();
        for code in codes {
            let level = if has_levels {
                format!(" {} |", code.level().map_or("", |level| level.label()))
            } else {
                String::new()
            };
            writeln!(page, "| `{code}` |{level} {} |", code.meaning()).unwrap();
        }
    }
    page
}

#[test]
fn the_docs_list_every_code_as_the_table_has_it() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/codes.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "run this test with UPDATE_DOCS=1");
}
