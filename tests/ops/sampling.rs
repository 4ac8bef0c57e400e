//! Random ops draw what their context's generator does, and move it on.

use shapetrie::{
    NdArray,
    ops::{Args, OpContext, Registry},
    random::{Algorithm, Distribution, Generator},
};

const LEN: usize = 301;

fn ramp() -> Vec<f32> {
    (1..=LEN).map(|place| place as f32).collect()
}

fn context(generator: &Generator, input: &NdArray, args: Args) -> OpContext {
    let mut context = OpContext::new();
    (context.generator, context.args) = (generator.clone(), args);
    context.set_inputs([input.clone()]);
    context
}

/// Checks two runs in a row of each spelling with this name against two calls of `fill`.
fn follows(name: &str, input: &NdArray, floats: &[f64], fill: impl Fn(&mut Generator, &mut [f32])) {
    let op = Registry::standard().iter().filter(|op| op.name() == name).last().unwrap();
    for algorithm in [Algorithm::Philox, Algorithm::Libnd4j] {
        for op in op.op().spellings() {
            let mut generator = Generator::seeded(119).with_algorithm(algorithm);
            let mut context = context(&generator, input, Args::new().with_floats(floats));
            let runs = [(); 2].map(|()| {
                let mut expected = ramp();
                fill(&mut generator, &mut expected);
                assert_eq!(
                    context.run(op).unwrap()[0].to_vec::<f32>().unwrap(),
                    expected,
                    "{name}"
                );
                assert_eq!(context.generator, generator, "{name}");
                expected
            });
            assert_ne!(runs[0], runs[1], "{name}");
        }
    }
}

#[test]
fn distributions_follow_the_generator() {
    let dims = NdArray::from_slice(&[1], &[LEN as i64]).unwrap();
    for name in ["randomuniform", "distribution_uniform"] {
        follows(name, &dims, &[-1., 3.], |generator, x| generator.fill_uniform(x, -1., 3.));
    }
    let bernoulli = Distribution::Bernoulli { p: 0.25 };
    follows("random_bernoulli", &dims, &[0.25], |generator, x| generator.fill(x, bernoulli));
    let gaussian = Distribution::Gaussian { mean: 5., sd: 2. };
    follows("random_normal", &dims, &[5., 2.], |generator, x| generator.fill(x, gaussian));
}

#[test]
fn dropouts_follow_the_generator() {
    let x = NdArray::from_slice(&[LEN as i64], &ramp()).unwrap();
    let (keep, scale, shift, dropped) = (0.75, 2., 3., -1.);
    for (name, distribution) in [
        ("dropout", Distribution::Dropout { keep }),
        ("dropout_inverted", Distribution::InvertedDropout { keep }),
        ("alpha_dropout", Distribution::AlphaDropout { keep, scale, shift, dropped }),
    ] {
        follows(name, &x, &[0.75, 2., 3., -1.], |generator, x| generator.fill(x, distribution));
    }
}

#[test]
fn a_custom_dropout_repeats_itself_only_with_a_seed() {
    let x = NdArray::from_slice(&[LEN as i64], &ramp()).unwrap();
    let (op, generator) = (Registry::standard().find("dropout").unwrap(), Generator::seeded(1));
    for (seed, repeats) in [(0, false), (7, true)] {
        let mut context = context(&generator, &x, Args::new().with_floats([0.5]).with_ints([seed]));
        let [first, second] = [(); 2].map(|()| context.run(op).unwrap()[0].clone());
        assert_eq!(first == second, repeats);
        assert_ne!(context.generator, generator);
    }
}
