//! Every case as an image, if it can be one.

use std::sync::LazyLock;

use shapetrie::{
    DType, NdArray,
    compile::{CompileError, Compiler},
    graph::{Graph, GraphBuilder},
    ops::Registry,
};

use crate::case::{CASES, Case};

/// What came of compiling a case.
pub enum Outcome {
    /// Its image ran, rightly or with this fault.
    Ran(Result<(), String>),
    Refused(CompileError),
}

/// The cases that compute something from something, each with its outcome.
pub static OUTCOMES: LazyLock<Vec<(&Case, Outcome)>> = LazyLock::new(|| {
    let registry = Registry::standard();
    let has_elements = |arrays: &[NdArray]| arrays.first().is_some_and(|it| !it.is_empty());
    let computes = |case: &&Case| {
        has_elements(&case.inputs) && case.expected.as_deref().is_ok_and(has_elements)
    };
    CASES.iter().filter(computes).map(|case| (case, outcome(case, &registry))).collect()
});

/// An input that settles a shape must be a constant, so this tries feeding fewer and fewer.
fn outcome(case: &Case, registry: &Registry) -> Outcome {
    let all: Vec<usize> = (0..case.inputs.len()).collect();
    let is_float = |&index: &usize| matches!(case.inputs[index].dtype(), DType::F32 | DType::F64);
    let floats = all.iter().copied().filter(is_float).collect();
    let mut choices = vec![all, floats, vec![0], vec![case.inputs.len() - 1]];
    // A declared dim of 0 stands for any, so an empty input stays a constant.
    choices.iter_mut().for_each(|fed| fed.retain(|&index| !case.inputs[index].is_empty()));
    choices.retain(|fed| !fed.is_empty());
    choices.dedup();
    let mut refusal = None;
    for fed in choices {
        match run(case, registry, &fed) {
            Ok(verdict) => return Outcome::Ran(verdict),
            Err(error) => refusal = Some(error),
        }
    }
    Outcome::Refused(refusal.expect("the first input has elements"))
}

fn run(
    case: &Case,
    registry: &Registry,
    fed: &[usize],
) -> Result<Result<(), String>, CompileError> {
    let mut builder = GraphBuilder::new(registry);
    let outputs = case.build(&mut builder, |index| fed.contains(&index));
    let names: Vec<String> = (0..outputs.len()).map(|index| format!("y{index}")).collect();
    outputs.into_iter().zip(&names).for_each(|(output, name)| _ = builder.name(output, name));
    let graph = Graph::new(builder.finish().unwrap(), registry).unwrap();
    let compiled = names.iter().fold(Compiler::new(&graph), Compiler::output).compile()?;
    let input = |name: &str| case.inputs[name[1..].parse::<usize>().unwrap()].view();
    let inputs: Vec<_> = compiled.image().inputs().map(|port| input(port.name())).collect();
    Ok(case.judge(compiled.run(&inputs).as_deref().map_err(ToString::to_string)))
}

#[test]
fn images_give_what_numpy_gives_or_are_refused_by_name() {
    let fault = |(case, outcome): &(&Case, Outcome)| {
        let fault = match outcome {
            Outcome::Ran(Ok(())) => return None,
            Outcome::Refused(CompileError::Refused(_) | CompileError::Limit { .. }) => return None,
            Outcome::Ran(Err(fault)) => fault.clone(),
            Outcome::Refused(error) => error.to_string(),
        };
        Some(format!("{} {}: {fault}", case.place, case.name))
    };
    let faults: Vec<String> = OUTCOMES.iter().filter_map(fault).collect();
    assert!(
        faults.is_empty(),
        "{} of {} failed:\n{}",
        faults.len(),
        OUTCOMES.len(),
        faults.join("\n")
    );
}
