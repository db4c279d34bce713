//! Writes the graph as DOT or Mermaid. Nodes are numbered, so a manifest's text stands only inside a quoted label.

use plugplan_planner::protocol::State;

use super::model::{Role, Source};
use crate::commands::report::explained::Explained;
use crate::page::{Page, defused, joined, plain};

const MAX_KEYS_SHOWN: usize = 3;
const INK: &str = "#1c2330";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Look {
    class: &'static str,
    fill: &'static str,
}

struct Node {
    id: String,
    label: [String; 2],
    look: Look,
    is_plugin: bool,
}

struct Edge {
    from: String,
    to: String,
    /// Solid edges are those that start a plugin.
    is_solid: bool,
    label: Option<&'static str>,
}

pub struct Drawing {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

fn plugin_look(state: State) -> Look {
    let (class, fill) = match state {
        State::Starts => ("starts", "#c9efd6"),
        State::OnDemand => ("onDemand", "#d3e5fb"),
        State::Idle => ("idle", "#fbe9bd"),
        State::Disabled => ("disabled", "#e4e7ec"),
        _ => ("blocked", "#fbd5d2"),
    };
    Look { class, fill }
}

fn source_look(role: Role) -> Look {
    if role == Role::Event {
        Look { class: "event", fill: "#ffffff" }
    } else {
        Look { class: "cause", fill: "#ebe3fb" }
    }
}

/// Graphviz reads entities and backslash sequences inside a label.
fn dot_text(text: &str) -> String {
    defused(text).replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"")
}

/// Mermaid reads HTML, Markdown and its own syntax inside a label, so all but plain characters become entity codes.
fn mermaid_text(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " -.,/@".contains(c);
    defused(text).chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", c as u32) }).collect()
}

impl Drawing {
    pub fn of(plugins: &[Explained], sources: &[Source]) -> Self {
        let plugin_node = |(number, Explained { outcome, .. }): (usize, &Explained)| Node {
            id: format!("p{number}"),
            label: [outcome.id.clone(), outcome.state.label().to_owned()],
            look: plugin_look(outcome.state),
            is_plugin: true,
        };
        let mut nodes: Vec<_> = plugins.iter().enumerate().map(plugin_node).collect();
        let numbers: foldhash::HashMap<_, _> = plugins.iter().map(|plugin| &plugin.outcome.id).zip(0_usize..).collect();
        let mut edges = Vec::new();
        for (number, Source { role, kind, keys, plugins }) in sources.iter().enumerate() {
            let (from, label) = if *role == Role::Requirer {
                (format!("p{}", numbers[&keys[0]]), Some("requires"))
            } else {
                let (id, label) = (format!("s{number}"), [kind.clone(), joined(keys, MAX_KEYS_SHOWN)]);
                nodes.push(Node { id: id.clone(), label, look: source_look(*role), is_plugin: false });
                (id, None)
            };
            let is_solid = *role < Role::Event;
            edges.extend(plugins.iter().map(|to| Edge { from: from.clone(), to: format!("p{to}"), is_solid, label }));
        }
        Self { nodes, edges }
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub fn write_dot(&self, page: &mut Page) {
        let mut line = |text: String| page.line([plain(text)]);
        line("digraph plugins {".into());
        line("  graph [rankdir=LR, ranksep=1.2, nodesep=0.12];".into());
        line(format!("  node [shape=box, fontname=Helvetica, fontsize=11, fontcolor=\"{INK}\", color=\"#8892a2\"];"));
        line("  edge [fontname=Helvetica, fontsize=10, color=\"#5b6575\", arrowsize=0.7];".into());
        for Node { id, label, look, is_plugin } in &self.nodes {
            let label = label.each_ref().map(|text| dot_text(text)).join("\\n");
            let style = if *is_plugin { "\"filled,rounded\"" } else { "filled" };
            line(format!("  {id} [label=\"{label}\", style={style}, fillcolor=\"{}\"];", look.fill));
        }
        for Edge { from, to, is_solid, label } in &self.edges {
            let label = label.map(|label| format!(", label={label}")).unwrap_or_default();
            line(format!("  {from} -> {to} [style={}{label}];", if *is_solid { "solid" } else { "dashed" }));
        }
        line("}".into());
    }

    pub fn write_mermaid(&self, page: &mut Page) {
        let mut line = |text: String| page.line([plain(text)]);
        line("flowchart LR".into());
        for Node { id, label, look, is_plugin } in &self.nodes {
            let label = label.each_ref().map(|text| mermaid_text(text)).join("<br>");
            let (open, close) = if *is_plugin { ('(', ')') } else { ('[', ']') };
            line(format!("  {id}{open}\"{label}\"{close}:::{}", look.class));
        }
        for Edge { from, to, is_solid, label } in &self.edges {
            let label = label.map(|label| format!("|{label}|")).unwrap_or_default();
            line(format!("  {from} {}{label} {to}", if *is_solid { "-->" } else { "-.->" }));
        }
        for Look { class, fill } in std::collections::BTreeSet::from_iter(self.nodes.iter().map(|node| node.look)) {
            line(format!("  classDef {class} fill:{fill},color:{INK}"));
        }
    }
}
