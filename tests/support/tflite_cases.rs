//! Runs of TFLite models with the results that they must give, and the ways of making them.

use std::path::{Path, PathBuf};

use shapetrie::{
    NdArray,
    graph::{Graph, Model, Outputs, Request},
    ops::{Registry, Target},
};

use crate::graph_cases::Case;

/// A model, and runs of it that follow each other from its reset state.
pub struct Runs {
    pub model: PathBuf,
    pub cases: Vec<Case>,
}

pub fn graph(model: &Path) -> Graph {
    let loaded = Model::open(model).unwrap_or_else(|error| panic!("{model:?}: {error}"));
    Graph::new(loaded, &Registry::standard()).unwrap()
}

fn check(case: &Case, outputs: &Outputs) {
    assert_eq!(outputs.len(), case.expected.len(), "{:?}", case.folder);
    outputs.iter().for_each(|output| case.check(&output.name, &output.array));
}

impl Runs {
    /// The runs that start from the reset state.
    fn independent(&self, graph: &Graph) -> &[Case] {
        if graph.model().states.is_empty() { &self.cases } else { &self.cases[..1] }
    }

    pub fn op_by_op(&self) {
        let graph = graph(&self.model);
        for case in self.independent(&graph) {
            let mut request = Request::new();
            request.resize = case.resize;
            case.inputs.iter().for_each(|(name, array)| _ = request.feed(name, array.clone()));
            check(case, &graph.run(&mut request).unwrap());
        }
    }

    pub fn by_plan(&self) {
        let graph = graph(&self.model);
        for target in [Target::Host, Target::Firmware] {
            let builder = graph.session().resize(self.cases[0].resize).target(target);
            let builder = self.cases[0].inputs.iter().fold(builder, |it, (name, _)| it.input(name));
            let mut runner = builder.build(shapetrie::global()).unwrap().runner();
            for _ in 0..2 {
                for case in &self.cases {
                    let inputs: Vec<_> =
                        case.inputs.iter().map(|it| NdArray::view(&it.1)).collect();
                    check(case, &runner.run(&inputs).unwrap().to_outputs().unwrap());
                }
                runner.reset();
            }
        }
    }
}
