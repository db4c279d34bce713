//! Runs the examples of the README and of the page for authors, so that they stay true.

use crate::support::{Sandbox, as_on_unix};

const README: &str = include_str!("../../../../README.md");

fn blocks(language: &str) -> impl Iterator<Item = &str> {
    README.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_first_command_plans_the_demo() {
    let line = blocks("sh").next().unwrap().lines().next().unwrap();
    let args: Vec<_> = line.split_once(" -- ").unwrap().1.split_whitespace().collect();
    let output = Sandbox::empty().command(&args).current_dir("../..").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("Starts with 8 of 12 plugins"));
}

#[test]
fn the_transcripts_are_what_the_demo_prints() {
    let sandbox = Sandbox::openclaw();
    let examples: Vec<_> = blocks("console").flat_map(|block| block.split("$ plugplan ").skip(1)).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (line, expected) = example.split_once('\n').unwrap();
        let printed = sandbox.run(&line.split(' ').collect::<Vec<_>>()).stdout;
        let printed = as_on_unix(&printed).replace("home/.", "~/.");
        assert!(printed.starts_with(expected.trim_end()), "plugplan {line}\n{printed}");
    }
}

#[cfg(unix)]
#[test]
fn the_commands_for_authors_pass_on_a_correct_plugin_with_no_openclaw() {
    const AUTHORS: &str = include_str!("../../../../docs/authors.md");
    let sandbox = Sandbox::empty();
    let manifest = serde_json::json!({
        "id": "my-plugin",
        "configSchema": {"type": "object"},
        "activation": {"onStartup": true},
        "contracts": {"tools": ["my_tool"]},
    });
    let package = r#"{"name": "my-plugin", "type": "module", "openclaw": {"extensions": ["./dist/index.js"]}, "files": ["dist", "*.json"]}"#;
    sandbox.write("package/openclaw.plugin.json", manifest.to_string());
    sandbox.write("package/package.json", package);
    sandbox.write("package/dist/index.js", plugplan_planner::testing::entry_code(&manifest));
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    archive.append_dir_all("package", sandbox.path("package")).unwrap();
    sandbox.write("package/my-plugin-1.0.0.tgz", archive.into_inner().unwrap().finish().unwrap());

    let lines = AUTHORS.split("```").skip(1).step_by(2).flat_map(str::lines);
    let commands = lines.map(|line| line.trim_start().trim_start_matches("- run: "));
    let script: Vec<_> = commands.filter(|line| line.starts_with("plugplan ") || line.starts_with("echo ")).collect();
    assert!(script.iter().any(|line| line.starts_with("plugplan assert")));
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-exc", &script.join("\n")]).env_clear().envs(sandbox.environment.clone());
    shell.env("PATH", std::path::Path::new(env!("CARGO_BIN_EXE_plugplan")).parent().unwrap());
    let output = shell.current_dir(sandbox.path("package")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stderr, output.stdout].concat()));
}
