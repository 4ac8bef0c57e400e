//! Sentences, and what encodes them.

use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;
use shapetrie::{
    array::View,
    graph::{Graph, Model, Runner, Session},
    ops::Registry,
};

pub const INPUTS: [&str; 3] = ["input_ids", "attention_mask", "token_type_ids"];

/// The features of each token in the result.
pub const WIDTH: usize = 384;

pub struct Batch {
    pub dims: [i64; 2],
    pub inputs: [Vec<i64>; 3],
}

impl Batch {
    /// Random tokens. Every sentence but the first ends in some padding.
    pub fn drawn(rng: &mut Rng, dims @ [sentences, length]: [i64; 2]) -> Self {
        let lengths = (0..sentences).map(|it| if it == 0 { length } else { rng.i64(1..=length) });
        let mask: Vec<i64> =
            lengths.flat_map(|own| (0..length).map(move |at| (at < own).into())).collect();
        let tokens = mask.iter().map(|is_token| is_token * rng.i64(1000..30_000)).collect();
        let kinds = vec![0; mask.len()];
        Self { dims, inputs: [tokens, mask, kinds] }
    }

    pub fn views(&self) -> Result<[View<'_>; 3]> {
        let [tokens, mask, kinds] =
            self.inputs.each_ref().map(|it| View::from_slice(&self.dims, it));
        Ok([tokens?, mask?, kinds?])
    }
}

pub trait Subject {
    /// Runs the model, and lends its result.
    fn encode(&mut self, batch: &Batch, look: &mut dyn FnMut(&[f32])) -> Result<()>;
}

pub fn session(model: &Path) -> Result<Session> {
    let graph = Graph::new(Model::open(model)?, &Registry::standard())?;
    Ok(INPUTS
        .into_iter()
        .fold(graph.session(), |it, name| it.input(name))
        .build(shapetrie::global())?)
}

impl Subject for Runner<'_> {
    fn encode(&mut self, batch: &Batch, look: &mut dyn FnMut(&[f32])) -> Result<()> {
        let inputs = batch.views()?;
        look(self.run(&inputs)?.get(0).context("there is no result")?.as_slice()?);
        Ok(())
    }
}
