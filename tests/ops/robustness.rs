//! Whatever an op is given, it answers with results or an error.
//!
//! `SHAPETRIE_SEED` chooses other calls than the usual ones.

use std::{
    collections::BTreeMap,
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use fastrand::Rng;
use shapetrie::{
    DType, NdArray,
    ops::{Args, OpContext, Registry, Spelling},
};

use crate::{
    case::CASES,
    direct::{LAYOUTS, with_layout},
};

const CALLS_PER_SPELLING: usize = 2000;
const MUTANTS_PER_CASE: usize = 60;
const BYTE_LIMIT: usize = 1 << 16;
/// A call that takes this long is taken to be endless.
const PATIENCE: Duration = Duration::from_secs(60);

const LARGE: [i64; 8] = [33, 1000, 1 << 20, i32::MAX as i64, 1 << 32, 1 << 40, 1 << 62, i64::MAX];
const ODD_FLOATS: [f64; 8] = [0., 0.5, 1e-320, 1e-30, 1e19, f64::MAX, f64::INFINITY, f64::NAN];

#[derive(Clone)]
struct Trial {
    op: Spelling,
    inputs: Vec<NdArray>,
    args: Args,
    /// Inputs may be too large to run on, so only their shapes are used.
    infer_only: bool,
}

impl Trial {
    fn call(&self, context: &mut OpContext) {
        context.args = self.args.clone();
        let shapes: Vec<_> = self.inputs.iter().map(NdArray::shape).collect();
        let inferred = context.infer(self.op, &shapes);
        if self.infer_only {
            return;
        }
        context.set_inputs(self.inputs.clone());
        if let (Ok(outputs), Ok(inferred)) = (context.run(self.op), inferred) {
            let found: Vec<_> = outputs.iter().map(|it| (it.dtype(), it.dims())).collect();
            let inferred: Vec<_> = inferred.iter().map(|it| (it.dtype(), it.dims())).collect();
            assert_eq!(found, inferred, "the run and the inference disagree");
        }
    }

    fn describe(&self) -> String {
        let input = |it: &NdArray| match it.len() {
            1..=8 => format!("{} {:?} {it}", it.dtype(), it.dims()).replace('\n', ""),
            _ => format!("{} {:?}", it.dtype(), it.dims()),
        };
        let inputs: Vec<String> = self.inputs.iter().map(input).collect();
        format!("{} ({}) of {inputs:?} with {:?}", self.op.name(), self.op.class(), self.args)
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn int(rng: &mut Rng) -> i64 {
    match rng.u8(..16) {
        0 => pick(rng, &LARGE),
        1 => !pick(rng, &LARGE),
        2..5 => rng.i64(-4..8),
        _ => rng.i64(0..3),
    }
}

fn float(rng: &mut Rng) -> f64 {
    if rng.bool() { int(rng) as f64 } else { pick(rng, &ODD_FLOATS) * pick(rng, &[1., -1.]) }
}

fn dtype(rng: &mut Rng) -> DType {
    let common = pick(rng, &[DType::F32, DType::I32, DType::I64]);
    if rng.u8(..3) == 0 { pick(rng, DType::ALL) } else { common }
}

fn several<T>(rng: &mut Rng, most: usize, item: fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..=most)).map(|_| item(rng)).collect()
}

fn dims(rng: &mut Rng) -> Vec<i64> {
    let most = pick(rng, &[1, 2, 5]);
    let mut dims = several(rng, most, |rng| pick(rng, &[0, 1, 1, 1, 2, 2, 2, 2, 3, 3]));
    if rng.u8(..40) == 0 {
        dims.resize(rng.usize(31..=32), 1);
    }
    dims
}

/// An array of these dims with any elements, or of other dims if there can be none.
fn filled(rng: &mut Rng, dtype: DType, dims: &[i64]) -> NdArray {
    let len = dims.iter().fold(1, |len: i64, &dim| len.saturating_mul(dim));
    let array = match dtype {
        DType::F32 | DType::F64 => NdArray::from_vec(dims, (0..len).map(|_| float(rng)).collect()),
        _ => NdArray::from_vec(dims, (0..len).map(|_| int(rng)).collect()),
    };
    array.and_then(|it| it.cast(dtype)).unwrap_or_else(|_| self::array(rng))
}

fn array(rng: &mut Rng) -> NdArray {
    let (dtype, mut dims) = (dtype(rng), dims(rng));
    // Without elements, the other dims can be of any size.
    if dims.contains(&0) && rng.bool() {
        dims.iter_mut().filter(|dim| **dim == 1).for_each(|dim| *dim = pick(rng, &LARGE));
    }
    filled(rng, dtype, &dims)
}

fn arbitrary(rng: &mut Rng, op: Spelling) -> Trial {
    let most = pick(rng, &[2, 2, 4, 9]);
    let mut inputs = several(rng, most, array);
    if inputs.len() > 1 && rng.u8(..4) == 0 {
        inputs[1] = inputs[0].clone();
    }
    let most = pick(rng, &[1, 3, 16]);
    let mut args = Args::new()
        .with_ints(several(rng, most, int))
        .with_floats(several(rng, 3, float))
        .with_bools(several(rng, most, Rng::bool))
        .with_dtypes(several(rng, 1, dtype))
        .with_axes(several(rng, 2, int));
    args.scalar = rng.bool().then(|| array(rng));
    Trial { op, inputs, args, infer_only: false }
}

/// Replaces, drops or adds one item.
fn alter<T>(rng: &mut Rng, items: &mut Vec<T>, item: fn(&mut Rng) -> T) {
    match (rng.u8(..8), rng.choice(0..items.len())) {
        (0, Some(place)) => drop(items.remove(place)),
        (2.., Some(place)) => items[place] = item(rng),
        _ => items.push(item(rng)),
    }
}

/// Changes one dim wherever it occurs, so that inputs which fitted each other still do.
fn resize(rng: &mut Rng, trial: &mut Trial, to: i64) {
    let all: Vec<i64> = trial.inputs.iter().flat_map(NdArray::dims).copied().collect();
    let from = rng.choice(all);
    for input in &mut trial.inputs {
        let resized = |&dim: &i64| if Some(dim) == from { to } else { dim };
        let dims: Vec<i64> = input.dims().iter().map(resized).collect();
        if dims != input.dims()
            && let Ok(resized) = filled(rng, input.dtype(), &[]).broadcast(&dims)
        {
            *input = resized;
        }
    }
    trial.infer_only = trial.inputs.iter().any(|input| input.len() > 4096);
}

fn mutate(rng: &mut Rng, trial: &mut Trial) {
    let Trial { inputs, args, .. } = trial;
    let input = rng.choice(inputs.iter_mut()).filter(|it| it.len() <= 4096 && it.rank() < 9);
    match (rng.u8(..14), input) {
        (0, Some(input)) => *input = input.cast(dtype(rng)).unwrap_or_else(|_| input.clone()),
        (1 | 2, Some(input)) => *input = filled(rng, input.dtype(), input.dims()),
        (3, Some(input)) if !input.is_empty() => *input = with_layout(input, rng.usize(..LAYOUTS)),
        (4, _) => alter(rng, inputs, array),
        (5, _) => alter(rng, &mut args.floats, float),
        (6, _) => alter(rng, &mut args.bools, Rng::bool),
        (7, _) if rng.bool() => alter(rng, &mut args.dtypes, dtype),
        (7, _) => alter(rng, &mut args.axes, int),
        (8 | 9, _) => {
            let to = pick(rng, &[0, 0, 1, 5]);
            resize(rng, trial, to);
        }
        (10, _) => {
            let to = pick(rng, &LARGE);
            resize(rng, trial, to);
        }
        (11, _) => alter(rng, &mut args.ints, |rng| pick(rng, &LARGE) ^ pick(rng, &[0, -1])),
        _ => alter(rng, &mut args.ints, int),
    }
}

fn seeded() -> Rng {
    Rng::with_seed(env::var("SHAPETRIE_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// Makes every call, and fails with the first of each op that panics, or one that does not end.
fn survive(trials: impl Iterator<Item = Trial> + Send + 'static) {
    let current = Arc::new(Mutex::new((0_u64, None)));
    let (shared, (done, finished)) = (current.clone(), mpsc::channel());
    thread::spawn(move || {
        // One context serves for many calls, so that list ops find lists.
        let (mut context, mut faults) = (OpContext::new(), BTreeMap::new());
        context.byte_limit = BYTE_LIMIT;
        for (count, trial) in (1..).zip(trials) {
            *shared.lock().unwrap() = (count, Some(trial.clone()));
            if !faults.contains_key(trial.op.name())
                && catch_unwind(AssertUnwindSafe(|| trial.call(&mut context))).is_err()
            {
                faults.insert(trial.op.name(), trial.describe());
            }
        }
        done.send(faults.into_values().collect::<Vec<_>>()).unwrap();
    });
    let mut last_seen = 0;
    let faults = loop {
        match finished.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => {
                let (count, trial) = current.lock().unwrap().clone();
                assert!(count != last_seen, "endless: {}", trial.unwrap().describe());
                last_seen = count;
            }
            faults => break faults.unwrap(),
        }
    };
    assert!(faults.is_empty(), "these panicked:\n{}", faults.join("\n"));
}

#[test]
fn arbitrary_calls() {
    let (mut rng, ops) = (seeded(), Registry::standard().iter().collect::<Vec<_>>());
    let calls = 0..ops.len() * CALLS_PER_SPELLING;
    survive(calls.map(move |call| arbitrary(&mut rng, ops[call % ops.len()])));
}

#[test]
fn mutated_cases() {
    let mut rng = seeded();
    let cases = CASES.iter().filter(|case| case.expected.is_ok());
    survive(cases.flat_map(|case| [case; MUTANTS_PER_CASE]).map(move |case| {
        let (inputs, args) = (case.inputs.clone(), case.args.clone());
        let mut trial = Trial { op: case.op, inputs, args, infer_only: false };
        (0..rng.usize(1..=3)).for_each(|_| mutate(&mut rng, &mut trial));
        trial
    }));
}
