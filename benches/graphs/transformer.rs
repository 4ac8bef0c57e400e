//! A two-layer transformer encoder, built once for each runtime from the same weights.
//!
//! A layer is self-attention and then a feed-forward block with relu. Each is added to its input
//! and normalised.

use anyhow::Result;
use fastrand::Rng;
use shapetrie::{
    DType, NdArray,
    graph::{GraphBuilder, Model, Var},
    ops::{Args, Registry},
};

use crate::{
    onnx::{Attribute, CONTRIB, Writer},
    workload::{Workload, drawn, session},
};

pub const NAME: &str = "transformer";
const LAYERS: usize = 2;
const WIDTH: i64 = 128;
const HEADS: i64 = 4;
const HIDDEN: i64 = 512;
const SEQUENCES: usize = 32;
const LONGEST: i64 = 256;

const SPLIT: [i64; 4] = [1, -1, HEADS, WIDTH / HEADS];
const JOINED: [i64; 3] = [1, -1, WIDTH];
const HEADS_FIRST: [i64; 4] = [0, 2, 1, 3];
/// How queries, keys and values are turned once they are split into heads.
const TURNS: [[i64; 4]; 3] = [HEADS_FIRST, [0, 2, 3, 1], HEADS_FIRST];

fn score_scale() -> f32 {
    ((WIDTH / HEADS) as f32).sqrt().recip()
}

/// A matrix or a gain, and a bias.
type Affine = [NdArray; 2];

/// What a runtime supplies for [`encode`] to build on.
trait Network {
    type Value;

    fn dense(&mut self, x: &Self::Value, weights: &Affine) -> Result<Self::Value>;
    fn relu(&mut self, x: &Self::Value) -> Self::Value;
    /// From queries, keys and values.
    fn attend(&mut self, projections: [Self::Value; 3]) -> Result<Self::Value>;
    fn add_and_normalize(&mut self, terms: [&Self::Value; 2], gain: &Affine)
    -> Result<Self::Value>;
}

/// Draws the same weights every time.
fn encode<N: Network>(network: &mut N, mut x: N::Value) -> Result<N::Value> {
    let mut rng = Rng::with_seed(2);
    let mut draw = |dims: &[i64]| -> Result<Affine> {
        let limit = if let [inputs, _] = *dims { (3. / inputs as f32).sqrt() } else { 1.5 };
        Ok([drawn(&mut rng, dims, limit)?, drawn(&mut rng, &dims[dims.len() - 1..], 0.1)?])
    };
    for _ in 0..LAYERS {
        let mut project = || network.dense(&x, &draw(&[WIDTH, WIDTH])?);
        let projections = [project()?, project()?, project()?];
        let mixed = network.attend(projections)?;
        let mixed = network.dense(&mixed, &draw(&[WIDTH, WIDTH])?)?;
        x = network.add_and_normalize([&x, &mixed], &draw(&[WIDTH])?)?;
        let hidden = network.dense(&x, &draw(&[WIDTH, HIDDEN])?)?;
        let hidden = network.relu(&hidden);
        let fed = network.dense(&hidden, &draw(&[HIDDEN, WIDTH])?)?;
        x = network.add_and_normalize([&x, &fed], &draw(&[WIDTH])?)?;
    }
    Ok(x)
}

impl Network for GraphBuilder<'_> {
    type Value = Var;

    fn dense(&mut self, &x: &Var, weights: &Affine) -> Result<Var> {
        let [weights, bias] = weights.clone().map(|it| self.constant(it));
        let product = self.op("matmul", [x, weights]);
        Ok(self.op("add", [product, bias]))
    }

    fn relu(&mut self, &x: &Var) -> Var {
        self.op("relu", [x])
    }

    fn attend(&mut self, projections: [Var; 3]) -> Result<Var> {
        let ints = |ints: &[i64]| Args::new().with_ints(ints);
        let [q, k, v] = [0, 1, 2].map(|which| {
            let split = self.op_with("reshape", [projections[which]], ints(&SPLIT));
            self.op_with("permute", [split], ints(&TURNS[which]))
        });
        let scores =
            self.op_with("matmul", [q, k], Args::new().with_floats([score_scale().into()]));
        let weights = self.op("softmax", [scores]);
        let heads = self.op("matmul", [weights, v]);
        let heads = self.op_with("permute", [heads], ints(&HEADS_FIRST));
        Ok(self.op_with("reshape", [heads], ints(&JOINED)))
    }

    fn add_and_normalize(&mut self, [&x, &y]: [&Var; 2], gain: &Affine) -> Result<Var> {
        let (sum, [gain, bias]) =
            (self.op("add", [x, y]), gain.clone().map(|it| self.constant(it)));
        let along_last = Args::new().with_ints([-1]).with_bools([false]);
        Ok(self.op_with("layer_norm", [sum, gain, bias], along_last))
    }
}

fn as_model() -> Result<Model> {
    let registry = Registry::standard();
    let mut builder = GraphBuilder::new(&registry);
    let x = builder.placeholder("in", DType::F32, &JOINED);
    let y = encode(&mut builder, x)?;
    builder.name(y, "out");
    Ok(builder.finish()?)
}

struct Twin {
    writer: Writer,
    /// Whether attention is one op, and not spelled out as ours is.
    is_fused: bool,
}

impl Twin {
    fn reshape(&mut self, x: &str, dims: &[i64]) -> Result<String> {
        let dims = self.writer.constant(&NdArray::from_slice(&[dims.len() as i64], dims)?)?;
        Ok(self.writer.op("Reshape", &[x, &dims], &[]))
    }

    fn permute(&mut self, x: &str, order: &[i64]) -> String {
        self.writer.op("Transpose", &[x], &[("perm", Attribute::Ints(order))])
    }
}

impl Network for Twin {
    type Value = String;

    fn dense(&mut self, x: &String, [weights, bias]: &Affine) -> Result<String> {
        let (weights, bias) = (self.writer.constant(weights)?, self.writer.constant(bias)?);
        let product = self.writer.op("MatMul", &[x, &weights], &[]);
        Ok(self.writer.op("Add", &[&product, &bias], &[]))
    }

    fn relu(&mut self, x: &String) -> String {
        self.writer.op("Relu", &[x], &[])
    }

    fn attend(&mut self, mut projections: [String; 3]) -> Result<String> {
        if self.is_fused {
            let (op, inputs) = (format!("{CONTRIB}:MultiHeadAttention"), projections.each_ref());
            let heads = [("num_heads", Attribute::Int(HEADS))];
            return Ok(self.writer.op(&op, &inputs.map(String::as_str), &heads));
        }
        for (projection, turn) in projections.iter_mut().zip(TURNS) {
            let split = self.reshape(projection, &SPLIT)?;
            *projection = self.permute(&split, &turn);
        }
        let ([q, k, v], writer) = (&projections, &mut self.writer);
        let scale = writer.constant(&NdArray::scalar(score_scale())?)?;
        let scores = writer.op("MatMul", &[q, k], &[]);
        let scores = writer.op("Mul", &[&scores, &scale], &[]);
        let weights = writer.op("Softmax", &[&scores], &[]);
        let heads = writer.op("MatMul", &[&weights, v], &[]);
        let heads = self.permute(&heads, &HEADS_FIRST);
        self.reshape(&heads, &JOINED)
    }

    fn add_and_normalize(&mut self, [x, y]: [&String; 2], [gain, bias]: &Affine) -> Result<String> {
        let (gain, bias) = (self.writer.constant(gain)?, self.writer.constant(bias)?);
        let sum = self.writer.op("Add", &[x, y], &[]);
        // SameDiff's has no epsilon.
        let epsilon = [("epsilon", Attribute::Float(1e-12))];
        Ok(self.writer.op("LayerNormalization", &[&sum, &gain, &bias], &epsilon))
    }
}

fn as_onnx(is_fused: bool) -> Result<Vec<u8>> {
    let mut twin = Twin { writer: Writer::default(), is_fused };
    encode(&mut twin, "in".into())?;
    Ok(twin.writer.finish(WIDTH))
}

pub fn workload() -> Result<Workload> {
    let mut rng = Rng::with_seed(3);
    let lengths: Vec<i64> = (0..SEQUENCES).map(|_| rng.i64(1..=LONGEST)).collect();
    let inputs = lengths.into_iter().map(|length| drawn(&mut rng, &[1, length, WIDTH], 1.));
    Ok(Workload {
        model: NAME,
        batch: 1,
        session: session(as_model()?)?,
        twins: vec![("plain", as_onnx(false)?), ("fused", as_onnx(true)?)],
        inputs: inputs.collect::<Result<_>>()?,
    })
}
