//! Running any graph by plan and op by op.

use shapetrie::{
    NdArray,
    graph::{Graph, Limits, Outputs, Request, RunError},
    ops::{OpError, Target},
};

use crate::graph_file::printable;

/// A plan and a run without one count different things as held at once.
fn is_byte_limit(outcome: &Result<Outputs, RunError>) -> bool {
    matches!(outcome, Err(RunError::Node { error, .. } | RunError::Variable { error, .. })
        if matches!(**error, OpError::ByteLimit { .. }))
}

/// Feeds each placeholder in turn. If the run succeeds, a plan must give results of the same names,
/// dtypes and dims. Values may differ by any amount, where sums cancel.
pub fn check(graph: &Graph, inputs: &[NdArray], target: Target) {
    let mut limits = Limits::default();
    (limits.iterations, limits.nesting, limits.bytes) = (50, 8, 1 << 16);
    let mut request = Request::new();
    request.limits = limits;
    let mut session = graph.session().limits(limits).target(target);
    for (variable, array) in graph.model().placeholders().zip(inputs) {
        request.feed(variable.id, array.clone());
        session = session.input(variable.id);
    }
    let Some(session) = printable(session.build(shapetrie::global())) else { return };
    let mut runner = session.runner();
    runner.controls = request.controls.clone();
    let views: Vec<_> = inputs.iter().take(session.inputs().len()).map(NdArray::view).collect();
    let planned = runner.run(&views).and_then(|results| results.to_outputs());
    let unplanned = graph.run(&mut request);
    if is_byte_limit(&planned) || is_byte_limit(&unplanned) {
        return;
    }

    let kinds = |outputs: Outputs| -> Vec<_> {
        outputs
            .into_iter()
            .map(|it| (it.name, it.array.dtype(), it.array.dims().to_vec()))
            .collect()
    };
    // A plan drops steps whose results nothing reads, and their errors with them.
    match printable(unplanned) {
        Some(expected) => assert_eq!(planned.map(kinds), Ok(kinds(expected))),
        None => _ = printable(planned),
    }
}
