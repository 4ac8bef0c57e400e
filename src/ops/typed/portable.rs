//! A step that calls an op's portable kernel.

use alloc::vec::Vec;

use super::Job;
use crate::{
    DType,
    ir::{Destination, Dims, Frame, Kernel, MAX_INPUTS, MAX_OUTPUTS, Operand, Operator},
    match_dtype,
    ops::{Io, OpError, Program, Read, Tensor, Write, program::Strided},
};

/// All that the step needs to run.
struct Keys {
    operator: Operator,
    kernel: &'static Kernel,
    inputs: Vec<Read<Strided>>,
    outputs: Vec<Write<Strided>>,
    scratch: Write<u64>,
    scratch_bytes: usize,
}

/// Gives all the op's results.
#[cfg_attr(target_os = "none", inline(always))]
pub(super) fn perform(
    operator: Operator,
    program: &mut Program<'_>,
    job: &Job<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let found = job.inputs.first().map_or(job.dtype, |input| input.dtype());
    let unsupported = OpError::DType { expected: "a dtype that the op has a kernel for", found };
    add_step((operator, operator.kernel(&[found]).ok_or(unsupported)?), program, job)
}

fn add_step(
    (operator, kernel): (Operator, &'static Kernel),
    program: &mut Program<'_>,
    job: &Job<'_>,
) -> Result<Vec<Tensor>, OpError> {
    if job.inputs.len() > MAX_INPUTS {
        return Err(OpError::InputCount { min: 0, max: MAX_INPUTS, found: job.inputs.len() });
    }
    let dense = job.inputs.iter().map(|input| program.dense(input, input.dtype()));
    let dense = dense.collect::<Result<Vec<_>, _>>()?;
    let mut step = program.step();
    if !operator.can_fail(job.dtype) {
        step.cannot_fail();
    }
    let (mut outputs, mut dtypes, mut has_elements) = (Vec::new(), Vec::new(), false);
    for output in 0..operator.output_count() {
        let mut dims = Dims::new();
        let dtype = kernel.infer(operator.parameters(), job.operands, output, &mut dims)?;
        // A kernel writes plain bytes, which are not trusted to be bools.
        outputs.push(step.write_as(if dtype == DType::Bool { DType::U8 } else { dtype }, &dims)?);
        dtypes.push(dtype);
        has_elements |= !dims.contains(&0);
    }
    let scratch_bytes =
        if has_elements { kernel.scratch(operator.parameters(), job.operands)? } else { 0 };
    let scratch = step.scratch(&[scratch_bytes.div_ceil(size_of::<u64>()) as i64])?;
    let inputs = dense.iter().map(|input| step.read_strided(input)).collect();
    let keys = Keys { operator, kernel, inputs, outputs, scratch, scratch_bytes };
    let results = step.run_all(move |io| keys.run(io))?;
    results.iter().zip(dtypes).map(|(result, dtype)| program.cast(result, dtype)).collect()
}

impl Keys {
    fn run(&self, io: &Io<'_>) -> Result<(), OpError> {
        let mut inputs = heapless::Vec::<Operand<'_>, MAX_INPUTS>::new();
        inputs.extend(self.inputs.iter().map(|&key| {
            let (source, layout) = (io.source(key), io.source(key).layout());
            Operand { dtype: layout.dtype(), dims: layout.dims(), bytes: source.run_of_bytes() }
        }));
        let mut outputs = heapless::Vec::<Destination<'_>, MAX_OUTPUTS>::new();
        for &key in &self.outputs {
            let target = io.target(key);
            let (dtype, dims) = (target.layout().dtype(), target.layout().dims());
            let bytes = match_dtype!(dtype,
                number T => bytemuck::cast_slice_mut(target.into_run::<T>()?), _ => &mut []);
            outputs.extend([Destination { dims, bytes }]);
        }
        let scratch = &mut bytemuck::cast_slice_mut(io.write(self.scratch))[..self.scratch_bytes];
        let frame = Frame { inputs: &inputs, outputs: &mut outputs, scratch };
        Ok(self.kernel.run(self.operator.parameters(), frame)?)
    }
}
