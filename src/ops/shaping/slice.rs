//! `slice` and `strided_slice`, whose outputs are views.

use alloc::{vec, vec::Vec};

use crate::{
    array::Slice,
    ops::{Call, OpError, Program, Tensor},
};

pub(super) fn slice(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let (x, begins, sizes) = if let [x] = call.inputs {
        let (begins, sizes) = call.args.ints.split_at(call.args.ints.len() / 2);
        (x, begins.to_vec(), sizes.to_vec())
    } else {
        let [x, begins, sizes] = call.exactly()?;
        (x, begins.ints()?, sizes.ints()?)
    };
    let range = |((&begin, &size), &dim): ((&i64, &i64), &i64)| {
        let end = if size == -1 { dim } else { begin.checked_add(size)? };
        (0 <= begin && begin <= end && end <= dim).then_some(Slice::from(begin..end))
    };
    let slices: Option<Vec<_>> = begins.iter().zip(&sizes).zip(x.dims()).map(range).collect();
    let Some(slices) = slices.filter(|_| begins.len() == x.rank() && sizes.len() == x.rank())
    else {
        let value = format_args!("{sizes:?} from {begins:?} of {:?}", x.dims());
        return Err(OpError::argument("the slice", value, "a range within each axis"));
    };
    Ok(vec![x.slice(&slices)?])
}

/// The integer arguments that hold masks.
#[derive(Clone, Copy)]
enum Mask {
    Begin,
    Ellipsis,
    End,
    NewAxis,
    Shrink,
}

const MASKS: usize = 5;

/// The begins, ends and strides, which are equally many.
fn bounds(call: &Call<'_>) -> Result<[Vec<i64>; 3], OpError> {
    let lists = match call.args.ints.get(MASKS..).unwrap_or_default() {
        [] => {
            let ([_, begins, ends], strides) = call.between(4)?;
            let begins = begins.ints()?;
            let strides = strides.first().map_or(Ok(vec![1; begins.len()]), Tensor::ints)?;
            [begins, ends.ints()?, strides]
        }
        listed => {
            let (begins, rest) = listed.split_at(listed.len() / 3);
            let (ends, strides) = rest.split_at(begins.len());
            [begins, ends, strides].map(<[i64]>::to_vec)
        }
    };
    if lists.iter().any(|list| list.len() != lists[0].len()) {
        return Err(OpError::argument("the slice", lists, "as many begins as ends and strides"));
    }
    Ok(lists)
}

pub(super) fn strided_slice(call: &Call<'_>, _: &mut Program<'_>) -> Result<Vec<Tensor>, OpError> {
    let ([x], _) = call.between(4)?;
    let [begins, ends, strides] = bounds(call)?;
    let mask = |mask: Mask| call.args.int_or(mask as usize, 0);
    let (mut slices, mut ellipsis) = (Vec::new(), None);
    for entry in 0..begins.len() {
        let has = |kind| entry < 64 && mask(kind) >> entry & 1 == 1;
        if has(Mask::Ellipsis) {
            if ellipsis.replace(entry).is_some() {
                return Err(OpError::argument(
                    "the ellipsis mask",
                    mask(Mask::Ellipsis),
                    "one bit",
                ));
            }
        } else if has(Mask::NewAxis) {
            slices.push(Slice::NewAxis);
        } else if has(Mask::Shrink) {
            slices.push(Slice::Index(begins[entry]));
        } else {
            slices.push(Slice::Range {
                start: (!has(Mask::Begin)).then_some(begins[entry]),
                end: (!has(Mask::End)).then_some(ends[entry]),
                step: strides[entry],
            });
        }
    }
    if let Some(entry) = ellipsis {
        let covered = slices.iter().filter(|&&slice| slice != Slice::NewAxis).count();
        (covered..x.rank()).for_each(|_| slices.insert(entry, Slice::ALL));
    }
    Ok(vec![x.slice(&slices)?])
}
