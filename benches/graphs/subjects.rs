//! Each runtime, set up to run a workload.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use shapetrie::NdArray;
use tract_onnx::prelude::*;

use crate::{onnxruntime::Runtime, workload::Workload};

/// The corpus's tolerances. They are as good for the transformer, whose outputs are about 1.
const RELATIVE: f32 = 5e-4;
const ABSOLUTE: f32 = 1e-5;

pub struct Subject<'a> {
    pub runtime: &'static str,
    pub setup: String,
    /// Runs each input once.
    pub pass: Box<dyn FnMut() + 'a>,
}

impl<'a> Subject<'a> {
    /// Each run takes a fresh view of its input, so it interns the shape and looks up the plan.
    pub fn shapetrie(workload: &'a Workload) -> Result<Self> {
        let mut runner = workload.session.runner();
        ensure!(runner.run(&[workload.inputs[0].view()])?.is_planned(), "there is no plan");
        let pass = move || {
            for input in &workload.inputs {
                let inputs = [black_box(input).view()];
                black_box(runner.run(&inputs).expect("it has run before").get(0));
            }
        };
        Ok(Self { runtime: "shapetrie", setup: "planned".into(), pass: Box::new(pass) })
    }

    /// For each twin, a model optimised for each input's dims and, if those vary, one for them all.
    /// States are kept between runs, and the outputs are checked against ours.
    pub fn tract(workload: &'a Workload) -> Result<Vec<Self>> {
        let to_tract = |array: &NdArray| {
            let dims: Vec<usize> = array.dims().iter().map(|&dim| dim as usize).collect();
            Ok(Tensor::from_shape(&dims, array.as_slice::<f32>()?)?.into_tvalue())
        };
        let inputs = workload.inputs.iter().map(to_tract).collect::<Result<Vec<_>>>()?;
        let expected = workload.outputs()?;
        let mut subjects = Vec::new();
        for (form, file) in &workload.twins {
            let model = tract_onnx::onnx().model_for_read(&mut &file[..])?;
            let fixed = |input: &TValue| {
                let model = model.clone().with_input_fact(0, f32::fact(input.shape()).into())?;
                model.with_output_fact(0, InferenceFact::default())
            };
            let mut choices =
                vec![("fixed dims", inputs.iter().map(fixed).collect::<Result<_>>()?)];
            if inputs.len() > 1 {
                choices.push(("symbolic dims", vec![model]));
            }
            for (dims, models) in choices {
                let setup = format!("{form}, {dims}");
                let subject = Self::checked(setup.clone(), models, inputs.clone(), &expected);
                subjects.push(
                    subject.with_context(|| format!("tract on {}: {setup}", workload.model))?,
                );
            }
        }
        Ok(subjects)
    }

    /// `models` has one for each input, or one for them all.
    fn checked(
        setup: String,
        models: Vec<InferenceModel>,
        inputs: Vec<TValue>,
        expected: &[NdArray],
    ) -> Result<Self> {
        let spawn = |model: InferenceModel| model.into_optimized()?.into_runnable()?.spawn();
        let mut states = models.into_iter().map(spawn).collect::<Result<Vec<_>>>()?;
        let (count, last) = (inputs.len(), states.len() - 1);
        let mut run = move |index: usize| states[index.min(last)].run(tvec![inputs[index].clone()]);
        for (index, expected) in expected.iter().enumerate() {
            let found = run(index)?.remove(0);
            let found = found.to_plain_array_view::<f32>()?;
            let dims = found.shape().iter().map(|&dim| dim as i64);
            ensure!(dims.eq(expected.dims().iter().copied()), "the dims of output {index} differ");
            compare(found.iter(), expected).with_context(|| format!("output {index}"))?;
        }
        let pass = move || {
            (0..count).for_each(|index| drop(black_box(run(index).expect("it has run before"))));
        };
        Ok(Self { runtime: "tract", setup, pass: Box::new(pass) })
    }

    /// For each twin, a session for each input's dims and one for them all. Each writes into memory
    /// of ours, and its outputs are checked.
    pub fn onnxruntime(workload: &Workload, runtime: Runtime) -> Result<Vec<Self>> {
        let expected = workload.outputs()?;
        // How the tensors are passed matters only to short runs.
        let calls = if expected.len() == 1 { &[true, false][..] } else { &[true] };
        let mut subjects = Vec::new();
        for (form, file) in &workload.twins {
            let fixed = workload.inputs.iter().map(|input| runtime.open(file, input.dims()));
            let free = vec![runtime.open(file, &[])?; expected.len()];
            for (dims, sessions) in [("fixed", fixed.collect::<Result<_>>()?), ("symbolic", free)] {
                for &is_bound in calls {
                    let call = if is_bound { "RunWithBinding" } else { "Run" };
                    let setup = format!("{}, {form}, {dims} dims, {call}", runtime.version);
                    let mut runs = Vec::new();
                    for ((&session, input), ours) in
                        sessions.iter().zip(&workload.inputs).zip(&expected)
                    {
                        let mut prepared = runtime.prepare(session, input, ours.dims())?;
                        compare(prepared.run(is_bound)?.iter(), ours).with_context(|| {
                            format!("onnxruntime on {}: {setup}", workload.model)
                        })?;
                        runs.push(prepared);
                    }
                    let pass = move || {
                        for prepared in &mut runs {
                            black_box(prepared.run(is_bound).expect("it has run before"));
                        }
                    };
                    subjects.push(Self { runtime: "onnxruntime", setup, pass: Box::new(pass) });
                }
            }
        }
        Ok(subjects)
    }
}

fn compare<'a>(theirs: impl Iterator<Item = &'a f32>, ours: &NdArray) -> Result<()> {
    for (&theirs, &ours) in theirs.zip(ours.as_slice::<f32>()?) {
        let is_near = (theirs - ours).abs() <= ABSOLUTE + RELATIVE * theirs.abs();
        ensure!(is_near, "it has {theirs} where ours has {ours}");
    }
    Ok(())
}
