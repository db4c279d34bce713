//! Which plugins need which. No walk here recurses, so a chain may be as deep as there are plugins.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Bfs;

/// Plugins are numbered from 0.
pub(crate) struct Dependencies {
    graph: DiGraph<(), ()>,
    in_cycle: Vec<bool>,
}

impl Dependencies {
    /// Each edge leads from a plugin to one that it needs.
    pub fn new(plugins: usize, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut graph = DiGraph::with_capacity(plugins, 0);
        (0..plugins).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(edges);
        let mut in_cycle = vec![false; plugins];
        if graph.edge_count() > 0 {
            let cycles = kosaraju_scc(&graph)
                .into_iter()
                .filter(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]));
            cycles.flatten().for_each(|member| in_cycle[member.index()] = true);
        }
        Self { graph, in_cycle }
    }

    pub fn is_in_cycle(&self, plugin: u32) -> bool {
        self.in_cycle[plugin as usize]
    }

    /// `plugin` and all that it needs, nearest first.
    pub fn closure(&self, plugin: u32) -> impl Iterator<Item = u32> {
        let mut walk = Bfs::new(&self.graph, NodeIndex::from(plugin));
        std::iter::from_fn(move || walk.next(&self.graph).map(|node| node.index() as u32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_cycles_at_the_end_of_a_long_chain() {
        let graph =
            Dependencies::new(100_002, (0..100_000).map(|plugin| (plugin, plugin + 1)).chain([(100_000, 99_999)]));
        assert_eq!(graph.closure(0).count(), 100_001);
        assert_eq!(
            [99_998, 99_999, 100_000, 100_001].map(|plugin| graph.is_in_cycle(plugin)),
            [false, true, true, false]
        );
    }
}
