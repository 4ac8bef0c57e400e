//! Every case as a graph that is written, read back, planned, and run in a dirty workspace.

use shapetrie::{
    NdArray,
    graph::{Graph, GraphBuilder},
    ops::{Registry, Target},
};

use crate::case::{Case, check_all};

/// Runs a case whose first `fed` inputs are placeholders, and the rest constants.
fn run(
    case: &Case,
    registry: &Registry,
    fed: usize,
    target: Target,
) -> Result<Vec<NdArray>, String> {
    let mut builder = GraphBuilder::new(registry);
    let outputs = case.build(&mut builder, |index| index < fed);
    // Of two integer inputs, only their ranks tell which a split takes as its axis.
    let dtypes: Vec<_> = case.inputs.iter().map(NdArray::dtype).collect();
    let is_open =
        case.name == "split" && case.op.op().output_dtype(&dtypes, &case.args, 0).is_none();
    for (&output, expected) in
        outputs.iter().zip(case.expected.iter().flatten()).filter(|_| !is_open)
    {
        assert_eq!(builder.dtype(output), expected.dtype(), "the dtype that the file declares");
    }
    let outputs: Vec<_> = outputs.iter().map(|&output| builder.id(output)).collect();
    let model = builder.finish().unwrap();
    // Only the width of its axes keeps a case from being written.
    let graph = match model.to_bytes() {
        Ok(file) => Graph::load(&file.into(), registry),
        Err(_) => Graph::new(model, registry),
    };

    let session =
        (0..fed).fold(graph.unwrap().session(), |it, index| it.input(format!("x{index}")));
    let session = outputs.into_iter().fold(session, |it, id| it.output(id)).target(target);
    let session = session.build(shapetrie::global()).unwrap();
    let shapes: Vec<_> = case.inputs[..fed].iter().map(NdArray::shape).collect();
    let bytes = session.footprint(&shapes).map_or(0, |footprint| footprint.workspace_bytes);
    let mut workspace = vec![0xFF; bytes + 7];
    let views: Vec<_> = case.inputs[..fed].iter().map(NdArray::view).collect();
    let outputs = session.runner_in(&mut workspace).run(&views).and_then(|it| it.to_outputs());
    Ok(outputs.map_err(|error| error.to_string())?.into_iter().map(|it| it.array).collect())
}

#[test]
fn plans_give_what_numpy_gives() {
    let registry = Registry::standard();
    check_all(|case| {
        for fed in [case.inputs.len().min(1), case.inputs.len()] {
            for target in [Target::Host, Target::Firmware] {
                let outcome = run(case, &registry, fed, target);
                let verdict = case.judge(outcome.as_deref().map_err(Clone::clone));
                verdict.map_err(|fault| format!("{fed} fed, {target:?}: {fault}"))?;
            }
        }
        Ok(())
    });
}
