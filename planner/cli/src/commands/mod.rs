//! One module for each command: its arguments, and how its answer reads.

pub mod allowlist;
pub mod assert;
mod batch;
pub mod capabilities;
pub mod check;
mod completions;
mod cost;
pub mod diff;
pub mod fingerprint;
mod fix;
pub mod graph;
pub mod history;
mod index;
pub mod invoke;
mod last_start;
mod learn;
mod list;
mod owners;
pub mod packages;
mod plan;
pub mod report;
pub mod resolve;
pub mod serve;
mod show;
pub mod status;
mod stderr_queue;
mod surfaces;
mod tools;
pub mod watch;
pub mod why;

use clap::Subcommand;

use crate::run::{Run, Status};

macro_rules! commands {
    ($($heading:literal { $($name:ident $module:ident $about:literal,)* })*) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        pub enum Command { $($(#[command(about = $about)] $name($module::Args),)*)* }

        /// Each group's heading, with the names of its commands and what they do.
        const GROUPS: &[(&str, &[(&str, &str)])] = &[$(($heading, &[$((stringify!($module), $about),)*]),)*];

        impl Command {
            pub fn execute(self, run: &Run) -> Status {
                match self { $($(Self::$name(args) => args.execute(run),)*)* }
            }
        }
    };
}

commands! {
    "What is wrong" {
        Status status "Say whether the host will start, what is wrong and how to fix it (the default command)",
        Fix fix "Repair the config in place, and list the commands that are left to run",
        Why why "Explain why a plugin, tool or channel is available or missing, and how to change that",
        Check check "Find problems in a config file, a plugin or the whole installation",
        Cost cost "Rank the plugins by the time that they add to OpenClaw's startup",
    }
    "What loads" {
        List list "List the plugins, and whether each one loads",
        Plan plan "Say which plugins load for an event, with the reasons",
        Tools tools "List the tools that an agent can use",
        Owners owners "Say which plugins supply a tool, provider, channel or other contract",
        Show show "Show one plugin as its host reads it",
        Graph graph "Draw what makes each plugin load, as a DOT or Mermaid graph",
        Report report "Write the whole plan as one HTML page",
    }
    "What changes" {
        Diff diff "Show what an edit, a new plugin or an upgrade would start and stop",
        Allowlist allowlist "Print the smallest plugins.allow that keeps everything the config uses",
        History history "List, export, import or prune the recorded plans",
        Watch watch "Print findings and plan differences as files change",
    }
    "For tests and programs" {
        Assert assert "Fail unless the plan is as expected",
        Batch batch "Answer JSON requests from stdin, one a line",
        Serve serve "Answer JSON requests on a Unix socket, and reload when files change",
        Index index "Bring the index up to date, and say what had changed",
        Learn learn "Learn the rules of an installed OpenClaw that is newer than plugplan",
        Completions completions "Print a completion script for a shell",
    }
    "Fizz only" {
        Surfaces surfaces "List the UI surfaces",
        Fingerprint fingerprint "Print the fingerprints that decide a hot reload",
        Packages packages "Merge the npm dependencies of each root, and show conflicts",
    }
    "Channek only" {
        Capabilities capabilities "List the capabilities, their providers and readiness",
        Resolve resolve "Show the exact call for a capability, and run nothing",
        Invoke invoke "Call a capability. This runs plugin code",
    }
}

/// For `--help`, as clap would list all commands under one heading.
pub fn help_template() -> String {
    let heading_style = *clap::builder::Styles::styled().get_header();
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, commands) in GROUPS {
        template += &format!("\n{heading_style}{heading}:{heading_style:#}\n");
        template.extend(commands.iter().map(|(name, about)| format!("  {name:<13} {about}\n")));
    }
    template + &format!("\n{heading_style}Options:{heading_style:#}\n{{options}}{{after-help}}")
}
