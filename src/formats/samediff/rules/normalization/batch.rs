//! Shifting and scaling each channel.

use alloc::{vec, vec::Vec};

use super::{along, layer::scores};
use crate::{
    DType,
    formats::samediff::rules::{
        elementwise::{add, constant, divide, multiply, square_root, subtract},
        reduction::{Reducing, as_float, mean, statistic},
    },
    ir::Reduction,
    ops::{Call, OpError, Program, Tensor, working::common},
    shape::axes::AxisSet,
};

pub(super) fn bias_add(call: &Call<'_>, program: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let [x, bias] = call.exactly()?;
    let bias = along(program, bias, x, if call.args.bool_or(0, false) { 1 } else { -1 })?;
    Ok(vec![add(program, x, &bias)?])
}

/// What a batch norm applies, all shaped to broadcast against its input.
struct Norm<'a> {
    mean: &'a Tensor,
    variance: &'a Tensor,
    gamma: Option<&'a Tensor>,
    beta: Option<&'a Tensor>,
    epsilon: f64,
}

impl Norm<'_> {
    fn apply(&self, program: &mut Program<'_>, x: &Tensor) -> Result<Tensor, OpError> {
        let x = as_float(program, x)?;
        let epsilon = constant(program, self.epsilon, x.dtype())?;
        let padded = add(program, self.variance, &epsilon)?;
        let deviation = square_root(program, &padded)?;
        let scale = divide(program, self.gamma.unwrap_or(&Tensor::scalar(1_f32)?), &deviation)?;
        let centred = subtract(program, &x, self.mean)?;
        let scaled = multiply(program, &centred, &scale)?;
        self.beta.map_or(Ok(scaled.clone()), |beta| add(program, &scaled, beta))
    }
}

pub(super) fn batch_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let args = call.args;
    let (has_gamma, has_beta) = (args.int(0)? != 0, args.int(1)? != 0);
    let (count, found) = (3 + usize::from(has_gamma) + usize::from(has_beta), call.inputs.len());
    let Some((x, parameters)) = call.inputs.split_first().filter(|_| found == count) else {
        return Err(OpError::InputCount { min: count, max: count, found });
    };
    let mut spread = |parameter: &Tensor| match &args.ints[2..] {
        [] => along(program, parameter, x, -1),
        &[axis] => along(program, parameter, x, axis),
        axes => {
            let axes = AxisSet::distinct(axes, x.rank())?;
            let dim = |(axis, dim)| if axes.contains(axis) { dim } else { &1 };
            match x.dims().iter().enumerate().map(dim).eq(parameter.dims()) {
                true => Ok(parameter.clone()),
                false => Err(OpError::shapes("a parameter along the channel axes", [x, parameter])),
            }
        }
    };
    let parameters = parameters.iter().map(&mut spread).collect::<Result<Vec<_>, _>>()?;
    let norm = Norm {
        mean: &parameters[0],
        variance: &parameters[1],
        gamma: parameters.get(2).filter(|_| has_gamma),
        beta: parameters.last().filter(|_| has_beta),
        epsilon: args.float(0)?,
    };
    Ok(vec![norm.apply(program, x)?])
}

/// TensorFlow's floor under the epsilon of a fused batch norm.
const LEAST_EPSILON: f64 = 1.001e-5;

pub(super) fn fused_batch_norm(
    call: &Call<'_>,
    program: &mut Program<'_>,
) -> Result<Vec<Tensor>, OpError> {
    let ([x, scale, offset], given) = call.between(5)?;
    if x.rank() != 4 {
        return Err(OpError::shapes("an input of rank 4", [x]));
    }
    let (channel, others) = if call.args.int(0)? == 0 { (3, [0, 1, 2]) } else { (1, [0, 2, 3]) };
    let (gamma, beta) = (along(program, scale, x, channel)?, along(program, offset, x, channel)?);
    let epsilon = call.args.float_or(0, 0.001).max(LEAST_EPSILON);
    if call.args.int(1)? != 0 {
        let of = Reducing { x, axes: AxisSet::distinct(&others, 4)?, keeps_axes: false };
        let standard = scores(program, x, of.axes, epsilon, None)?;
        let scaled = multiply(program, &standard, &gamma)?;
        return Ok(vec![
            add(program, &scaled, &beta)?,
            mean(program, of)?,
            statistic(program, of, Reduction::SampleVariance)?,
        ]);
    }
    let [mean, variance] = given else {
        return Err(OpError::InputCount { min: 5, max: 5, found: call.inputs.len() });
    };
    let norm = Norm {
        mean: &along(program, mean, x, channel)?,
        variance: &along(program, variance, x, channel)?,
        gamma: Some(&gamma),
        beta: Some(&beta),
        epsilon,
    };
    let zero = constant(program, 0., common(x.dtype(), DType::F32))?;
    let zeros = zero.broadcast(&[x.dims()[channel as usize]])?;
    Ok(vec![norm.apply(program, x)?, zeros.clone(), zeros])
}
