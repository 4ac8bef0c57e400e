//! Sorting by dependencies, in linear time and without recursion.

use alloc::{vec, vec::Vec};

/// Vertices `0..count`, each of which waits on others.
pub struct Dependencies {
    /// For each vertex, its latest entry in `edges`.
    heads: Vec<Option<usize>>,
    /// What is waited on, and the same vertex's entry before this.
    edges: Vec<(usize, Option<usize>)>,
}

impl Dependencies {
    pub fn new(count: usize) -> Self {
        Self { heads: vec![None; count], edges: Vec::new() }
    }

    pub fn add(&mut self, waiting: usize, on: usize) {
        let earlier = self.heads[waiting].replace(self.edges.len());
        self.edges.push((on, earlier));
    }

    /// Every vertex after all that it waits on, depth first so that values are used soon after they
    /// are made; or the vertices of a cycle.
    pub fn sort(mut self) -> Result<Vec<usize>, Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.heads.len()];
        let (mut sorted, mut path) = (Vec::with_capacity(states.len()), Vec::new());
        for start in 0..states.len() {
            path.extend((states[start] == State::New).then_some(start));
            while let Some(&vertex) = path.last() {
                states[vertex] = State::Open;
                let Some(edge) = self.heads[vertex] else {
                    states[vertex] = State::Done;
                    sorted.extend(path.pop());
                    continue;
                };
                let (on, earlier) = self.edges[edge];
                self.heads[vertex] = earlier;
                match states[on] {
                    State::New => path.push(on),
                    State::Open => {
                        return Err(path.into_iter().skip_while(|&it| it != on).collect());
                    }
                    State::Done => {}
                }
            }
        }
        Ok(sorted)
    }
}
