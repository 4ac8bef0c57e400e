//! Gathering in a program.

use alloc::vec;

use super::{Job, Perform};
use crate::{
    ir::{ElementPlaces, Gather, GatherNd, OneHot, Operation, Operator, Pick, Range},
    ops::{OpError, Program, Tensor},
};

impl Perform for ElementPlaces {}

impl Perform for OneHot {}

impl Perform for Range {}

impl Perform for Gather {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        // One index that is already known makes a view.
        if let [x, index] = job.inputs
            && index.rank() == 0
            && let Ok(index) = index.first()
        {
            let place = self.negatives.resolve(index, x.dims()[self.axis as usize])?;
            return x.slice_axis(self.axis.into(), place as i64);
        }
        pick(*self, program, job)
    }
}

impl Perform for GatherNd {
    fn perform(&self, program: &mut Program<'_>, job: &Job<'_>) -> Result<Tensor, OpError> {
        pick(*self, program, job)
    }
}

fn pick<O: Pick + Operation + Into<Operator>>(
    op: O,
    program: &mut Program<'_>,
    job: &Job<'_>,
) -> Result<Tensor, OpError> {
    let (x, indices) = (job.inputs[0], job.inputs[1]);
    if job.dims.contains(&0) {
        // No kernel runs for an empty result, but a wrong index is still an error.
        let picking = op.picking(job.operands)?;
        let (dims, negatives) = (picking.indexed.to_vec(), picking.negatives);
        let mut step = program.step();
        let indices = step.read::<i64>(indices)?;
        let [] = step.run(move |io| {
            let mut pairs = io.read(indices).iter().zip(dims.iter().cycle());
            Ok(pairs.try_for_each(|(&index, &dim)| negatives.resolve(index, dim).map(drop))?)
        })?;
    }
    // All the plans of a graph share one copy of a table that is stored in another order.
    let dense = &mut |program: &mut Program<'_>| Ok(vec![program.dense(x, x.dtype())?]);
    let table = program.derive(("dense", 0), core::slice::from_ref(x), dense)?;
    program.emit_portable(op, &[&table[0], indices])
}
