//! A network in both formats, with inputs to run it on.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use fastrand::Rng;
use shapetrie::{
    NdArray, Order,
    graph::{Graph, Model, Session},
    npy,
    ops::Registry,
};

pub const CORPUS_CASES: [(&str, i64); 5] =
    [("mlp_moon", 1), ("mlp_mnist", 1), ("mlp_mnist", 64), ("lenet", 1), ("lenet", 64)];

/// Every network takes `in` and gives `out`.
pub struct Workload {
    pub model: &'static str,
    pub batch: i64,
    pub session: Session,
    /// The same network as ONNX files, by the names of their forms. A peer may pick any.
    pub twins: Vec<(&'static str, Vec<u8>)>,
    /// One pass runs each of these once.
    pub inputs: Vec<NdArray>,
}

/// Evenly spread between `-limit` and `limit`.
pub fn drawn(rng: &mut Rng, dims: &[i64], limit: f32) -> Result<NdArray> {
    let values = (0..dims.iter().product()).map(|_| (2. * rng.f32() - 1.) * limit).collect();
    Ok(NdArray::from_vec(dims, values)?)
}

pub fn session(model: Model) -> Result<Session> {
    let graph = Graph::new(model, &Registry::standard())?;
    Ok(graph.session().input("in").output("out").build(shapetrie::global())?)
}

impl Workload {
    pub fn from_corpus(corpus: &Path, (model, batch): (&'static str, i64)) -> Result<Self> {
        let folder = corpus.join("graphs").join(model);
        let read = || -> Result<Self> {
            let example = npy::Reader::open(folder.join("inputs.npz"))?.read_named("in")?.array;
            let dims = [&[batch], &example.dims()[1..]].concat();
            Ok(Self {
                model,
                batch,
                session: session(Model::open(folder.join("graph.fb"))?)?,
                twins: vec![("twin", fs::read(folder.join("twin.onnx"))?)],
                inputs: vec![drawn(&mut Rng::with_seed(1), &dims, 1.)?],
            })
        };
        read().with_context(|| format!("cannot load {}", folder.display()))
    }

    /// What shapetrie makes of each input.
    pub fn outputs(&self) -> Result<Vec<NdArray>> {
        let mut runner = self.session.runner();
        let output = |input: &NdArray| {
            let inputs = [input.view()];
            let output = runner.run(&inputs)?.get(0).context("there is no output")?;
            Ok(output.to_contiguous(Order::RowMajor)?)
        };
        self.inputs.iter().map(output).collect()
    }
}
