//! The commands on the Fizz demo.

use crate::support::Sandbox;

fn transcripts(commands: &[&str]) -> String {
    let mut sandbox = Sandbox::of_fixture("fizz");
    sandbox.environment.push(("FIZZ_BUILTIN_PLUGINS_DIR".into(), "host".into()));
    commands
        .iter()
        .map(|command| sandbox.transcript(&Vec::from_iter(command.split(' '))))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn plans() {
    insta::assert_snapshot!(transcripts(&[
        "list --workspace home/projects/notes",
        "plan context turn --workspace home/projects/notes --observed observed.json",
        "plan context inspect",
        "plan context chat",
        "plan context turn --observed host/builtin-plugins.json",
    ]));
}

#[test]
fn explanations() {
    insta::assert_snapshot!(transcripts(&[
        "why notify",
        "why translate",
        "why spellcheck",
        "show word-count",
        "check home/projects/notes/.fizz/plugins/word-count",
        "diff --set globalPluginSettings.disabled=['outline']",
        "assert --starts tables,notify",
    ]));
}

#[test]
fn listings() {
    insta::assert_snapshot!(transcripts(&["surfaces", "packages", "packages --host channek"]));
}

#[test]
fn an_edit_changes_only_the_fingerprints_that_cover_it() {
    let sandbox = Sandbox::of_fixture("fizz");
    let row = || {
        let table = sandbox.run(&["fingerprint"]).stdout;
        Vec::from_iter(
            table.lines().find(|line| line.starts_with("outline")).unwrap().split_whitespace().map(str::to_owned),
        )
    };
    let before = row();
    sandbox.write("home/.fizz/plugins/outline/client.js", "");
    let after = row();
    assert!(before[2] != after[2] && before[3] == after[3], "{before:?} {after:?}");
    assert!(sandbox.run(&["fingerprint", "outline"]).stdout.contains("The entry file's folder"));
}
