//! What the page does in a browser is tested in planner/node/test/browser.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn each_row_holds_the_answer_of_why() {
    let sandbox = Sandbox::openclaw();
    let report = sandbox.json(&["report"]);
    let drop_patches = |with_fixes: &mut serde_json::Value| {
        for fix in with_fixes["fixes"].as_array_mut().unwrap() {
            fix["edits"].as_array_mut().unwrap().iter_mut().for_each(|edit| edit["patch"] = json!([]));
        }
    };
    let mut findings = sandbox.json(&["check"])["findings"].take();
    findings.as_array_mut().unwrap().iter_mut().for_each(drop_patches);
    assert_eq!(report["findings"], findings);
    assert_eq!(report["plugins"].as_array().unwrap().len(), 12);
    for row in report["plugins"].as_array().unwrap() {
        let mut why = sandbox.json(&["why", row["id"].as_str().unwrap()]);
        why.as_object_mut().unwrap().remove("host");
        drop_patches(&mut why);
        assert_eq!(row["why"], why);
    }
}

#[test]
fn a_large_installation_searches_first_for_the_fixes_of_idle_plugins() {
    let sandbox = Sandbox::openclaw();
    (0..240).for_each(|at| sandbox.add_plugin(&format!("p{at}"), json!({"commandAliases": ["go"]})));
    let report = sandbox.json(&["report"]);
    let has_all_fixes =
        |id| report["plugins"].as_array().unwrap().iter().find(|row| row["id"] == id).unwrap()["hasAllFixes"] == true;
    assert!(has_all_fixes("spend-guard") && !has_all_fixes("canvas"));
}

#[test]
fn the_page_goes_to_a_file_or_a_pipe() {
    let sandbox = Sandbox::openclaw();
    assert!(sandbox.run(&["report"]).stdout.starts_with("<!doctype html>"));
    insta::assert_snapshot!(
        ["plan.html", "absent/plan.html"].map(|file| sandbox.transcript(&["report", "-o", file])).concat()
    );
    assert!(std::fs::read_to_string(sandbox.path("plan.html")).unwrap().ends_with("</html>\n"));
}
