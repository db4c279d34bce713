//! How `diff --upgrade` runs npm, and what it leaves behind.
#![cfg(unix)]

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use crate::support::Sandbox;

const UPGRADE: [&str; 3] = ["diff", "--upgrade", "latest"];

/// The demo, with its own temporary folder and this script as `npm`.
fn with_npm(script: &str) -> Sandbox {
    let mut sandbox = Sandbox::openclaw();
    sandbox.write("bin/npm", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
    sandbox.chmod("bin/npm", 0o755);
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox.environment.push(("TMPDIR".to_owned(), sandbox.path("tmp").display().to_string()));
    sandbox
}

fn leftovers(sandbox: &Sandbox) -> usize {
    std::fs::read_dir(sandbox.path("tmp")).unwrap().count()
}

#[test]
fn npm_runs_in_a_project_of_its_own_and_what_it_prints_does_not_matter() {
    let mut sandbox = with_npm(
        r#"[ "$(cat package.json)" = "{}" ] && [ -z "$npm_config_workspace" ] && [ -n "$npm_config_registry" ] || exit 1
        case "$*" in *--dry-run=false*--workspaces=false*) ;; *) exit 1 ;; esac
        cp -R "$HOME/../host" package && tar czf openclaw.tgz package && rm -r package && echo '[{}]'"#,
    );
    sandbox.environment.extend(["workspace", "registry"].map(|key| (format!("npm_config_{key}"), "a".to_owned())));
    let output = sandbox.run(&UPGRADE);
    assert_eq!((output.status, leftovers(&sandbox)), (Some(0), 0), "{}", output.stderr);
}

#[test]
fn it_says_when_npm_is_absent_or_fails() {
    assert!(Sandbox::openclaw().run(&UPGRADE).stderr.contains("needs npm, which is not on the PATH"));
    assert!(with_npm("echo 'no such tag' >&2; exit 1").run(&UPGRADE).stderr.contains("no such tag"));
    assert!(with_npm("exit 0").run(&UPGRADE).stderr.contains("it wrote no archive"));
}

#[test]
fn a_signal_leaves_nothing_and_the_next_run_cleans_up_after_a_kill() {
    for (signal, left) in [(2, 0), (15, 0), (9, 1)] {
        // The first npm waits for as long as its folder is there.
        let sandbox = with_npm(r#"mkdir "$HOME/started" || exit 1; while [ -e package.json ]; do sleep 0.1; done"#);
        let mut running = sandbox.command(&UPGRADE).spawn().unwrap();
        while !sandbox.path("home/started").exists() {
            assert!(running.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        sandbox.run(&UPGRADE);
        assert_eq!(leftovers(&sandbox), 1, "a folder that is in use stays");
        Command::new("/bin/sh").args(["-c", &format!("kill -{signal} {}", running.id())]).status().unwrap();
        assert_eq!((running.wait().unwrap().signal(), leftovers(&sandbox)), (Some(signal), left));
        sandbox.run(&UPGRADE);
        assert_eq!(leftovers(&sandbox), 0);
    }
}
