//! Trains the example model, a classifier of two interleaved half circles, and saves it as a
//! SameDiff graph beside some points to try it on, and its output for them.
//!
//! ```sh
//! cargo run --release --example train_moons -- examples/models
//! ```

use std::{env, error::Error, f32::consts::PI, path::PathBuf};

use shapetrie::{
    ArrayError, DType, NdArray,
    graph::{Graph, GraphBuilder, Request, Var},
    npy,
    ops::Registry,
    random::Generator,
};

const HIDDEN: usize = 16;

#[derive(Default)]
struct Network {
    hidden_weights: [[f32; HIDDEN]; 2],
    hidden_bias: [f32; HIDDEN],
    output_weights: [[f32; 2]; HIDDEN],
    output_bias: [f32; 2],
}

/// A noisy point on the upper moon, class 0, or the lower, class 1.
fn point(generator: &mut Generator, class: usize) -> [f32; 2] {
    let (sine, cosine) = (PI * generator.draw::<f32>()).sin_cos();
    let on_moon = if class == 0 { [cosine, sine] } else { [1.0 - cosine, 0.5 - sine] };
    on_moon.map(|coordinate| coordinate + 0.3 * (generator.draw::<f32>() - 0.5))
}

impl Network {
    /// One step of gradient descent on the cross entropy of one point.
    fn learn(&mut self, [x, y]: [f32; 2], class: usize, rate: f32) {
        let [from_x, from_y] = &mut self.hidden_weights;
        let hidden: [f32; HIDDEN] = std::array::from_fn(|unit| {
            (x * from_x[unit] + y * from_y[unit] + self.hidden_bias[unit]).max(0.0)
        });
        let margin = hidden.iter().zip(&self.output_weights).map(|(h, w)| h * (w[1] - w[0]));
        let margin = margin.sum::<f32>() + self.output_bias[1] - self.output_bias[0];
        let step = rate * (1.0 / (1.0 + (-margin).exp()) - class as f32);

        self.output_bias = [self.output_bias[0] + step, self.output_bias[1] - step];
        for unit in (0..HIDDEN).filter(|&unit| hidden[unit] > 0.0) {
            let [to_upper, to_lower] = &mut self.output_weights[unit];
            let back = step * (*to_lower - *to_upper);
            *to_upper += step * hidden[unit];
            *to_lower -= step * hidden[unit];
            from_x[unit] -= back * x;
            from_y[unit] -= back * y;
            self.hidden_bias[unit] -= back;
        }
    }
}

fn dense(
    builder: &mut GraphBuilder<'_>,
    name: &str,
    input: Var,
    (weights, bias): (&[f32], &[f32]),
) -> Result<Var, ArrayError> {
    let (columns, rows) = (bias.len() as i64, (weights.len() / bias.len()) as i64);
    let weights = NdArray::from_slice(&[rows, columns], weights)?;
    let weights = builder.weight(&format!("{name}/weights"), weights);
    let bias = builder.weight(&format!("{name}/bias"), NdArray::from_slice(&[columns], bias)?);
    let product = builder.op("matmul", [input, weights]);
    Ok(builder.op("add", [product, bias]))
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("name the folder to write to")?);
    let (mut generator, mut network) = (Generator::seeded(119), Network::default());
    generator.fill_uniform(network.hidden_weights.as_flattened_mut(), -1.0, 1.0);
    generator.fill_uniform(network.output_weights.as_flattened_mut(), -0.5, 0.5);
    for class in (0..20_000).map(|round| round % 2) {
        network.learn(point(&mut generator, class), class, 0.02);
    }

    let registry = Registry::standard();
    let mut builder = GraphBuilder::new(&registry);
    let x = builder.placeholder("x", DType::F32, &[-1, 2]);
    let layer = (network.hidden_weights.as_flattened(), &network.hidden_bias[..]);
    let sums = dense(&mut builder, "hidden", x, layer)?;
    let hidden = builder.op("relu", [sums]);
    let layer = (network.output_weights.as_flattened(), &network.output_bias[..]);
    let logits = dense(&mut builder, "output", hidden, layer)?;
    builder.name(logits, "logits");
    let probabilities = builder.op("softmax", [logits]);
    builder.name(probabilities, "probabilities");
    let model = builder.finish()?;
    model.save(folder.join("moons.fb"))?;

    let points = [0, 0, 1, 1].map(|class| point(&mut generator, class));
    let points = NdArray::from_slice(&[4, 2], points.as_flattened())?;
    npy::save(folder.join("points.npy"), &points)?;
    let outputs = Graph::new(model, &registry)?.run(Request::new().feed("x", points))?;
    Ok(npy::save(folder.join("probabilities.npy"), &outputs["probabilities"])?)
}
