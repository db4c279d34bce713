//! Runs the README's examples, so that they stay true.

mod support;

use support::Sandbox;

const README: &str = include_str!("../../../README.md");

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
        let printed = sandbox.run(&line.split(' ').collect::<Vec<_>>()).stdout.replace("home/.", "~/.");
        assert!(printed.starts_with(expected.trim_end()), "plugplan {line}\n{printed}");
    }
}
