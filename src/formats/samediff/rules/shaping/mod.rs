//! Ops that rearrange, join and split arrays.

mod axes;
mod blocks;
mod dims;
mod join;
mod measure;
mod operands;
mod pad;
mod reorder;
mod repeat;
mod reshape;
mod slice;
mod split;

pub(crate) use join::{concat, stack};
pub(super) use operands::{axis_of, filler, single_int, single_value, value_or, zeros};
pub(super) use split::{check_parts, split_by, unstack};

use crate::{
    DType,
    ops::{Op, Yields},
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["reshape"], reshape::reshape),
    Op::new(&["flatten_2d"], reshape::flatten_2d),
    Op::new(&["permute"], axes::permute),
    Op::new(&["transpose"], axes::permute),
    Op::new(&["expand_dims"], axes::expand_dims),
    Op::new(&["squeeze"], axes::squeeze),
    Op::new(&["reverse", "reverse_v2"], axes::reverse),
    Op::new(&["concat", "concat_v2", "concatv2"], join::concat_rule),
    Op::new(&["stack", "pack", "Pack"], join::stack_rule),
    Op::new(&["unstack", "unpack"], split::unstack_rule),
    Op::new(&["split"], split::split).yielding(Yields::Computed(split::split_dtype)),
    Op::new(&["split_v"], split::split_v),
    Op::new(&["tile"], repeat::tile),
    Op::new(&["broadcast_to"], repeat::broadcast_to),
    Op::new(&["slice"], slice::slice),
    Op::new(&["strided_slice", "stridedslice"], slice::strided_slice),
    Op::new(&["pad"], pad::pad),
    Op::new(&["mirror_pad"], pad::mirror_pad),
    Op::new(&["roll"], reorder::roll),
    Op::new(&["reverse_sequence"], reorder::reverse_sequence),
    Op::new(&["space_to_batch_nd"], blocks::space_to_batch),
    Op::new(&["batch_to_space_nd"], blocks::batch_to_space),
    Op::new(&["broadcast_dynamic_shape"], dims::broadcast_dims),
    Op::new(&["create"], dims::create)
        .yielding(Yields::Computed(|_, args, _| dims::created_dtype(args))),
    Op::new(&["shapes_of", "shape_n"], dims::shapes_of)
        .yielding(Yields::Computed(|_, args, _| Some(args.dtype_or(DType::I64)))),
    Op::new(&["shape_of", "shape"], measure::shape_of)
        .yielding(Yields::Computed(|_, args, _| measure::shape_dtype(args).ok())),
    Op::new(&["size"], measure::size)
        .yielding(Yields::Computed(|_, args, _| Some(args.dtype_or(DType::I64)))),
    Op::new(&["size_at"], measure::size_at)
        .yielding(Yields::Computed(|_, args, _| Some(args.dtype_or(DType::I64)))),
    Op::new(&["rank"], measure::rank)
        .yielding(Yields::Computed(|_, args, _| Some(args.dtype_or(DType::I32)))),
];
