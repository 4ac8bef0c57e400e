//! The greatest or least elements of each row.

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    operand::{elements_mut, push},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Number,
        runs::{rows, rows_mut},
    },
};

parameters! {
    /// The end of a row's sorted elements that a [`TopK`] starts from. NaN is above all numbers.
    pub enum Extreme {
        /// The greatest comes first.
        Largest = 0,
        /// The least comes first.
        Smallest = 1,
    }
}

parameters! {
    /// The first `k` elements along the last axis once they are sorted, and their `i64` indices.
    /// Equal elements keep their order. The second input is `k`.
    pub struct TopK {
        /// Which come first.
        pub order: Extreme,
    }
}

impl Operation for TopK {
    const OUTPUTS: usize = 2;
    const PLANNED_FROM: usize = 1;

    fn infer(
        &self,
        inputs: &[Operand<'_>],
        output: usize,
        dims: &mut Dims,
    ) -> Result<DType, OpFault> {
        let [x, count] = inputs else { return Err(OpFault::Malformed) };
        let (&[ref outer @ .., width], &[count]) = (x.dims, count.ints()?) else {
            return Err(OpFault::Shapes("an input with an axis, and one count"));
        };
        if !(0..=width).contains(&count) {
            let expected = "from 0 to the length of a row";
            return Err(OpFault::Argument { name: "the count", value: count, expected });
        }
        push(dims, outer)?;
        push(dims, &[count]).map(|()| if output == 0 { x.dtype } else { DType::I64 })
    }
}

impl TopK {
    pub(super) fn run<T: Number>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let x = frame.input::<T>(0)?;
        let (&[Operand { dims: &[.., width], .. }, _], &[.., count], [values, indices]) =
            (frame.inputs, frame.dims(), frame.outputs)
        else {
            return Err(OpFault::Malformed);
        };
        let values = rows_mut(elements_mut::<T>(values.bytes)?, count as usize);
        let indices = rows_mut(elements_mut::<i64>(indices.bytes)?, count as usize);
        for ((values, indices), row) in values.zip(indices).zip(rows(x, width as usize)) {
            let element = |index: i64| row.get(index as usize).copied().unwrap_or(T::ZERO);
            let is_ahead = |x: T, y: T| {
                let (x, y) = if self.order == Extreme::Largest { (x, y) } else { (y, x) };
                x > y || x.is_nan() && !y.is_nan()
            };
            select(indices, width, |a, b| {
                let (x, y) = (element(a), element(b));
                is_ahead(x, y) || a < b && !is_ahead(y, x)
            });
            values.iter_mut().zip(indices).for_each(|(value, index)| *value = element(*index));
        }
        Ok(())
    }
}

/// Fills `chosen` with the indices below `width` that come first, in order. It keeps them as a
/// binary heap whose root is the one that comes last.
fn select(chosen: &mut [i64], width: i64, precedes: impl Fn(i64, i64) -> bool + Copy) {
    (0..).zip(chosen.iter_mut()).for_each(|(index, place)| *place = index);
    for place in (0..chosen.len() / 2).rev() {
        sink(chosen, place, precedes);
    }
    for index in chosen.len() as i64..width {
        if let Some(root) = chosen.first_mut().filter(|root| precedes(index, **root)) {
            *root = index;
            sink(chosen, 0, precedes);
        }
    }
    for len in (1..chosen.len()).rev() {
        if let Some((heap @ [_, ..], [last, ..])) = chosen.split_at_mut_checked(len) {
            core::mem::swap(&mut heap[0], last);
            sink(heap, 0, precedes);
        }
    }
}

/// Moves an entry of a heap down until neither child comes after it.
fn sink(heap: &mut [i64], mut place: usize, precedes: impl Fn(i64, i64) -> bool) {
    loop {
        let left = 2 * place + 1;
        let child = match heap.get(left..) {
            Some(&[first, second, ..]) => left + usize::from(precedes(first, second)),
            _ => left,
        };
        match heap.get_disjoint_mut([place, child]) {
            Ok([own, below]) if precedes(*own, *below) => core::mem::swap(own, below),
            _ => return,
        }
        place = child;
    }
}
