//! Times each command on extreme installations, and on ones a tenth of the size, to show how the cost grows.
//!
//! `cargo run -p plugplan-bench --bin extremes [-- NAME…]`

use std::path::Path;
use std::{fs, io};

use plugplan_bench::command::{cargo, plugplan, whole_command};
use serde_json::{Map, Value, json};

/// The plugin `p0` exists in each installation, and does not start.
const COMMANDS: [&str; 13] = [
    "status",
    "cost",
    "list --json",
    "list",
    "plan startup",
    "plan command go",
    "tools",
    "owners tools",
    "why p0",
    "check",
    "diff --set plugins.enabled=false",
    "allowlist",
    "report",
];

struct Extreme {
    name: &'static str,
    size: usize,
    /// The number of plugins, for a size.
    plugins: fn(usize) -> usize,
    /// The manifest of the plugin with this number, for a size.
    manifest: fn(usize, usize) -> Value,
    config: fn(usize) -> Value,
}

fn members(count: usize, prefix: &str, value: impl Fn(usize) -> Value) -> Map<String, Value> {
    (0..count).map(|at| (format!("{prefix}{at}"), value(at))).collect()
}

fn usual(number: usize, _: usize) -> Value {
    json!({
        "activation": {"onStartup": number % 2 == 1},
        "commandAliases": [format!("go{number}")],
        "providers": [format!("v{number}")],
        "contracts": {"tools": if number % 3 == 1 { vec![format!("t{number}")] } else { Vec::new() }},
    })
}

fn all_enabled(count: usize) -> Value {
    let ids: Vec<_> = (0..count).map(|at| format!("p{at}")).collect();
    json!({"plugins": {"allow": ids, "entries": members(count, "p", |_| json!({"enabled": true, "config": {}}))}})
}

const EXTREMES: [Extreme; 6] = [
    Extreme { name: "plugins", size: 100_000, plugins: |size| size, manifest: usual, config: |_| json!({}) },
    Extreme {
        name: "manifest-bytes",
        size: 250_000,
        plugins: |_| 100,
        manifest: |number, size| {
            let tools: Vec<_> = (0..size / 250).map(|at| format!("t{number}_{at}")).collect();
            let metadata = members(size / 250, &format!("t{number}_"), |_| json!({"optional": true}));
            let settings = members(size / 250, "s", |_| json!({"type": "string", "description": "x".repeat(160)}));
            json!({"contracts": {"tools": tools}, "toolMetadata": metadata, "configSchema": {"properties": settings}})
        },
        config: |_| json!({}),
    },
    Extreme { name: "config-entries", size: 5_000, plugins: |size| size, manifest: usual, config: all_enabled },
    Extreme {
        name: "agents",
        size: 200,
        plugins: |_| 1_000,
        manifest: usual,
        config: |size| {
            let agent = |at| json!({"model": format!("v{}/m", at + 1), "tools": {"alsoAllow": [format!("t{at}")]}});
            json!({"agents": {"ownership": "explicit", "entries": members(size, "a", agent)}})
        },
    },
    Extreme {
        name: "claimants",
        size: 1_000,
        plugins: |size| size,
        manifest: |number, _| match number {
            0 => json!({}),
            _ => {
                json!({"commandAliases": ["go"], "providers": ["v"], "channels": ["c"], "contracts": {"tools": ["t"]}})
            }
        },
        config: |_| json!({"agents": {"defaults": {"model": "v/m"}}, "channels": {"c": {"token": "x"}}}),
    },
    Extreme {
        name: "dependency-depth",
        size: 10_000,
        plugins: |size| size,
        manifest: |number, _| json!({"requiresPlugins": [format!("p{}", number + 1)]}),
        config: |_| json!({}),
    },
];

impl Extreme {
    fn lay_out(&self, home: &Path, size: usize) -> io::Result<()> {
        for number in 0..(self.plugins)(size) {
            let mut manifest = (self.manifest)(number, size);
            manifest["id"] = format!("p{number}").into();
            manifest["configSchema"]["type"] = "object".into();
            let folder = home.join(format!(".openclaw/extensions/p{number}"));
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("openclaw.plugin.json"), manifest.to_string())?;
            fs::write(folder.join("index.js"), plugplan_planner::testing::entry_code(&manifest))?;
        }
        fs::write(home.join(".openclaw/openclaw.json"), format!("{:#}", (self.config)(size)))
    }

    fn time(&self) -> io::Result<()> {
        let host = plugplan_bench::workspace_root().join("fixtures/openclaw/host");
        let homes = [self.size / 10, self.size]
            .map(|size| (plugplan_bench::scratch().join(format!("{}-{size}", self.name)), size));
        for (home, size) in homes.iter().filter(|(home, _)| !home.join(".openclaw/openclaw.json").exists()) {
            self.lay_out(home, *size)?;
        }
        for line in COMMANDS {
            let time = |home| whole_command(plugplan(&host, home).args(line.split(' ')), home, 3);
            let (small, large) = (time(&homes[0].0)?, time(&homes[1].0)?);
            let growth = large.median.as_secs_f64() / small.median.as_secs_f64();
            println!("| {} {} | `{line}` | {large} | {growth:.1}× |", self.size, self.name);
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    cargo(&["build", "--release", "-p", "plugplan"])?;
    println!("| Input | Command | Time and memory | Against a tenth of the input |\n| --- | --- | ---: | ---: |");
    EXTREMES
        .iter()
        .filter(|extreme| chosen.is_empty() || chosen.contains(&extreme.name.into()))
        .try_for_each(Extreme::time)
}
