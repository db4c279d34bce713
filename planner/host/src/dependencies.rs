//! Which plugins need which. No walk here recurses, so a chain may be as deep as there are plugins.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Bfs, DfsPostOrder};

/// Plugins are numbered from 0.
pub struct Dependencies {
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

    /// `plugin` and all that it needs, nearest first. With `alone`, just `plugin`.
    pub fn closure(&self, plugin: u32, alone: bool) -> impl Iterator<Item = u32> {
        let mut walk = (!alone).then(|| Bfs::new(&self.graph, NodeIndex::from(plugin)));
        let reached = std::iter::from_fn(move || walk.as_mut()?.next(&self.graph).map(|node| node.index() as u32));
        reached.chain(alone.then_some(plugin))
    }

    /// `plugins` and all that they need, each once and after what it needs. Within a cycle there is no such order.
    pub fn needs_first(&self, plugins: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let (mut walk, mut order) = (DfsPostOrder::empty(&self.graph), Vec::new());
        for plugin in plugins {
            walk.move_to(plugin.into());
            order.extend(std::iter::from_fn(|| walk.next(&self.graph)).map(|node| node.index() as u32));
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_cycles_at_the_end_of_a_long_chain() {
        let graph =
            Dependencies::new(100_002, (0..100_000).map(|plugin| (plugin, plugin + 1)).chain([(100_000, 99_999)]));
        assert_eq!(graph.closure(0, false).count(), 100_001);
        assert!(graph.closure(0, true).eq([0]));
        assert!(graph.needs_first([0]).into_iter().eq((0..=100_000).rev()));
        assert_eq!(
            [99_998, 99_999, 100_000, 100_001].map(|plugin| graph.is_in_cycle(plugin)),
            [false, true, true, false]
        );
    }

    #[test]
    fn orders_a_shared_need_once() {
        let graph = Dependencies::new(5, [(0, 1), (0, 2), (1, 3), (2, 3), (4, 2)]);
        assert_eq!(graph.needs_first([0, 4, 1]), [3, 1, 2, 0, 4]);
    }
}
