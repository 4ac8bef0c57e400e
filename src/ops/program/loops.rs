//! The steps that most rules are made of: copies, conversions, maps and reductions.

use alloc::vec::Vec;

use super::{Activation, Program, Role, Tensor, list};
use crate::{
    ArrayError, DType,
    array::{
        Element, Guard, convert,
        engine::{self, Cost, Reducer},
    },
    ir::{self, Cast, Dims, Reshape},
    ops::OpError,
    shape::axes::AxisSet,
};

/// How many elements of a [transform](Program::transform) are worked on while they are in the
/// first-level cache.
const TRANSFORM_BLOCK: usize = 1024;

/// How many of them weigh as much as one element of the thread thresholds.
const TRANSFORMS_PER_ELEMENT: usize = 64;

/// The dims that NumPy's rules stretch these tensors to.
fn broadcast_dims(tensors: &[&Tensor]) -> Result<Vec<i64>, OpError> {
    let operands: Vec<_> = tensors.iter().map(|tensor| tensor.unread_operand()).collect();
    let mut dims = Dims::new();
    ir::broadcast(&operands, &mut dims)
        .map_err(|fault| OpError::from(fault).about(tensors.iter().copied()))?;
    Ok(dims.to_vec())
}

/// The operands of an element-wise step, with their axes in the order in which the leading one lies
/// in memory. A result keeps that order, so a channels-last buffer stays one.
struct Aligned<const N: usize> {
    operands: [Tensor; N],
    dims: Vec<i64>,
    /// The permutation that takes the result back, if one is needed.
    back: Option<Vec<i64>>,
}

impl<const N: usize> Aligned<N> {
    fn new(tensors: [&Tensor; N]) -> Result<Self, OpError> {
        let mut aligned = Self {
            operands: tensors.map(Tensor::clone),
            dims: broadcast_dims(&tensors)?,
            back: None,
        };
        let Self { operands, dims, back } = &mut aligned;
        if let Some(leader) = tensors.iter().find(|tensor| tensor.dims() == &dims[..])
            && let Some([order, undo]) = memory_order(leader)?
        {
            for operand in operands {
                *operand = operand.broadcast(dims)?.permute(&order)?;
            }
            *dims = order.iter().map(|&axis| dims[axis as usize]).collect();
            *back = Some(undo);
        }
        Ok(aligned)
    }

    fn restore(&self, result: Tensor) -> Result<Tensor, OpError> {
        self.back.as_ref().map_or(Ok(result.clone()), |back| result.permute(back))
    }
}

/// For a tensor that is dense in another order than its own: that permutation, and its inverse.
fn memory_order(tensor: &Tensor) -> Result<Option<[Vec<i64>; 2]>, OpError> {
    if tensor.is_dense() {
        return Ok(None);
    }
    let strides = tensor.window().strides();
    let comes_before = |a: usize, b: usize| (strides[b], a) < (strides[a], b);
    let place = |axis| (0..strides.len()).filter(|&other| comes_before(other, axis)).count() as i64;
    let undo: Vec<i64> = (0..strides.len()).map(place).collect();
    let mut order = undo.clone();
    (0..).zip(&undo).for_each(|(axis, &place)| order[place as usize] = axis);
    Ok(tensor.permute(&order)?.is_dense().then_some([order, undo]))
}

impl Program<'_> {
    /// The tensor in another dtype, [converted](Element::cast); itself if it has that dtype.
    ///
    /// # Errors
    /// If `dtype` is a string, or the result is too large.
    pub fn cast(&mut self, tensor: &Tensor, dtype: DType) -> Result<Tensor, OpError> {
        if tensor.dtype() == dtype {
            return Ok(tensor.clone());
        } else if self.recorder.is_some() && !tensor.is_known() {
            return self.emit(Cast { to: dtype }, &[tensor]);
        }
        let convert = &mut |program: &mut Self| {
            let aligned = Aligned::new([tensor])?;
            Ok(alloc::vec![aligned.restore(program.copy(&aligned.operands[0], dtype)?)?])
        };
        Ok(self
            .derive(("cast", dtype as u64), core::slice::from_ref(tensor), convert)?
            .swap_remove(0))
    }

    /// As [`cast`](Self::cast), after a step that fails on any element that `guard` refuses.
    pub(crate) fn guarded_cast(
        &mut self,
        tensor: &Tensor,
        guard: Guard,
    ) -> Result<Tensor, OpError> {
        if !guard.admits_all(tensor.dtype()) {
            let mut step = self.step();
            let read = step.read_strided(tensor);
            let [] = step.run(move |io| Ok(guard.check(io.source(read))?))?;
        }
        self.cast(tensor, guard.dtype)
    }

    /// The same elements, in row-major sequence, under other dims. It copies only if it must.
    ///
    /// # Errors
    /// If the dims are invalid or hold another number of elements.
    pub fn reshape(&mut self, tensor: &Tensor, dims: &[i64]) -> Result<Tensor, OpError> {
        if self.recorder.is_some() && !tensor.is_known() {
            return self.emit(Reshape, &[tensor, &list(dims)?]);
        }
        match tensor.viewed(&|window| window.reshape(dims)) {
            Err(OpError::Array(ArrayError::NeedsCopy { .. })) => {
                self.copy(tensor, tensor.dtype())?.viewed(&|window| window.reshape(dims))
            }
            reshaped => reshaped,
        }
    }

    /// The tensor in row-major order and this dtype; itself if it is so already.
    pub(crate) fn dense(&mut self, tensor: &Tensor, dtype: DType) -> Result<Tensor, OpError> {
        match tensor.dtype() == dtype && tensor.is_dense() {
            true => Ok(tensor.clone()),
            false => self.copy(tensor, dtype),
        }
    }

    /// A row-major copy in this dtype.
    pub(crate) fn copy(&mut self, tensor: &Tensor, dtype: DType) -> Result<Tensor, OpError> {
        let mut step = self.step();
        step.cannot_fail();
        let (from, to) = (step.read_strided(tensor), step.write_as(dtype, tensor.dims())?);
        let [copy] = step.run(move |io| {
            convert(io.target(to).into(), io.source(from))?;
            Ok(())
        })?;
        Ok(copy)
    }

    /// What `f` makes of each element, taken as an `A`.
    pub(crate) fn map<A: Element, T: Element>(
        &mut self,
        x: &Tensor,
        (cost, role): (Cost, Role),
        f: impl Fn(A) -> T + Copy + Send + Sync + 'static,
    ) -> Result<Tensor, OpError> {
        self.elementwise([(x, A::DTYPE)], T::DTYPE, role, &move |mut step, [x], y| {
            step.cannot_fail();
            step.run(move |io| {
                engine::map(io.target(y).into(), io.source(x), cost, f)?;
                Ok(())
            })
        })
    }

    /// What `apply` makes of each element, taken as an `f32`. A plan can fuse it into a product.
    pub(crate) fn transform(
        &mut self,
        x: &Tensor,
        apply: fn(&mut [f32]),
    ) -> Result<Tensor, OpError> {
        let aligned = Aligned::new([x])?;
        let mut step = self.step();
        step.cannot_fail();
        step.set_role(Role::Activation(Activation::InPlace(apply)));
        let (x, y) = (step.read::<f32>(&aligned.operands[0])?, step.write::<f32>(&aligned.dims)?);
        let [y] = step.run(move |io| {
            let (x, y) = (io.read(x), io.write(y));
            engine::share(y, TRANSFORM_BLOCK, x.len() / TRANSFORMS_PER_ELEMENT, |first, y| {
                for (y, x) in y.chunks_mut(TRANSFORM_BLOCK).zip(x[first..].chunks(TRANSFORM_BLOCK))
                {
                    y.copy_from_slice(x);
                    apply(y);
                }
            });
            Ok(())
        })?;
        aligned.restore(y)
    }

    /// What `f` makes of each pair of elements, broadcast and taken as an `A` and a `B`.
    pub(crate) fn zip<A: Element, B: Element, T: Element>(
        &mut self,
        [x, y]: [&Tensor; 2],
        (cost, role): (Cost, Role),
        f: impl Fn(A, B) -> T + Copy + Send + Sync + 'static,
    ) -> Result<Tensor, OpError> {
        self.elementwise(
            [(x, A::DTYPE), (y, B::DTYPE)],
            T::DTYPE,
            role,
            &move |mut step, [x, y], z| {
                step.cannot_fail();
                step.run(move |io| {
                    engine::zip(io.target(z).into(), [io.source(x), io.source(y)], cost, f)?;
                    Ok(())
                })
            },
        )
    }

    /// A step over operands that are converted to the dtypes given and broadcast together. `run`
    /// supplies the kernel, and is all that is compiled for each op and type.
    pub(crate) fn elementwise<const N: usize>(
        &mut self,
        operands: [(&Tensor, DType); N],
        result: DType,
        role: Role,
        run: &RunElementwise<'_, N>,
    ) -> Result<Tensor, OpError> {
        let mut converted = operands.map(|(tensor, _)| tensor.clone());
        for (tensor, (_, dtype)) in converted.iter_mut().zip(operands) {
            *tensor = self.cast(tensor, dtype)?;
        }
        let aligned = Aligned::new(converted.each_ref())?;
        let mut step = self.step();
        step.set_role(role);
        let reads = aligned.operands.each_ref().map(|operand| step.read_strided(operand));
        let write = step.write_as(result, &aligned.dims)?;
        let [result] = run(step, reads, write)?;
        aligned.restore(result)
    }

    /// Folds `axes` away.
    pub(crate) fn reduce<R: Reducer + Send + 'static>(
        &mut self,
        x: &Tensor,
        axes: AxisSet,
        cost: Cost,
        reducer: R,
    ) -> Result<Tensor, OpError> {
        let x = self.cast(x, R::Input::DTYPE)?;
        let dims: Vec<i64> = x.window().layout().axes_outside(axes).map(|(dim, _)| dim).collect();
        let mut step = self.step();
        step.cannot_fail();
        let (x, y) = (step.read_strided(&x), step.write_as(R::Output::DTYPE, &dims)?);
        let [y] = step
            .run(move |io| Ok(engine::reduce(io.target(y), io.source(x), axes, cost, &reducer)?))?;
        Ok(y)
    }
}

type RunElementwise<'f, const N: usize> = dyn Fn(
        super::Step<'_, '_>,
        [super::Read<super::Strided>; N],
        super::Write<super::Strided>,
    ) -> Result<[Tensor; 1], OpError>
    + 'f;
