//! The commands on the Channek demo.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::Sandbox;

const SAY: &str = "home/.channek/plugins/demo.say/say.sh";

fn demo() -> Sandbox {
    let mut sandbox = Sandbox::of_fixture("channek");
    ["bin", "tmp"].iter().for_each(|folder| std::fs::create_dir(sandbox.path(folder)).unwrap());
    for program in ["sh", "cp", "sleep"] {
        std::os::unix::fs::symlink(format!("/bin/{program}"), sandbox.path("bin").join(program)).unwrap();
    }
    sandbox.environment.push(("TMPDIR".into(), sandbox.path("tmp").display().to_string()));
    sandbox
}

fn transcripts(sandbox: &Sandbox, commands: &[&str]) -> String {
    let in_channel = ["--host-dir", "host", "--workspace", "home/channels/diary"];
    let transcript = |command: &&str| sandbox.transcript(&Vec::from_iter(command.split(' ').chain(in_channel)));
    commands.iter().map(transcript).collect::<Vec<_>>().join("\n").replace(&format!(" {}", in_channel.join(" ")), "")
}

#[test]
fn plans() {
    insta::assert_snapshot!(transcripts(
        &demo(),
        &[
            "list",
            "plan event onExport",
            "why demo.captions",
            "show demo.say",
            "check",
            "diff --set plugins=[]",
            "assert --starts channek.voice --exactly",
        ]
    ));
}

#[test]
fn calls_as_they_would_be_made() {
    let mut sandbox = demo();
    sandbox.environment.push(("DEMO_VOICE_TOKEN".into(), "s3cret".into()));
    insta::assert_snapshot!(transcripts(
        &sandbox,
        &[
            "capabilities",
            "resolve channek.tts text=@@home --out out --run-id r7",
            "invoke channek.tts --dry-run",
            "resolve channek.tss",
        ]
    ));
}

#[test]
fn invoke_always_ends_with_a_line_of_json() {
    let sandbox = demo();
    sandbox.write("script.txt", "Good morning");
    insta::assert_snapshot!(transcripts(
        &sandbox,
        &[
            "invoke channek.tts text=@script.txt --trust demo.say --run-id r7",
            "invoke channek.tts text=Hello",
            "invoke channek.tts --trust demo.say",
            "invoke channek.tts Hello",
        ]
    ));
    assert_eq!(std::fs::read(sandbox.path("plugplan-output/r7.txt")).unwrap(), b"Good morning");
}

#[test]
fn an_interrupted_call_leaves_nothing_behind() {
    let sandbox = demo();
    sandbox.write(SAY, r"printf '\033[2Jstarted\n' >&2; sleep 600");
    let mut command = sandbox.command(&["invoke", "channek.tts", "text=Hello", "--trust", "demo.say"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(log.next().unwrap().unwrap(), r"demo.say-local: \u{1b}[2Jstarted");
    assert!(Command::new("/bin/sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["error"], "interrupted");
    assert!(sandbox.path("tmp").read_dir().unwrap().next().is_none() && !sandbox.path("plugplan-output").exists());
}
