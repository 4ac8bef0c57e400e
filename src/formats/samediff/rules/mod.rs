//! SameDiff's ops. Each rule reads an op's positional arguments, and emits typed ops or, for what
//! needs a heap, adds steps of its own.

mod convolution;
mod creation;
mod elementwise;
mod images;
mod indexing;
mod indices;
mod linear;
mod lists;
mod losses;
mod matrices;
mod normalization;
mod recurrent;
mod reduction;
mod sampling;
mod scattering;
mod selection;
mod shaping;
mod special;

use alloc::vec::Vec;

use crate::ops::{Op, OpError, Registry, Tensor};

/// What a rule gives.
type Outputs = Result<Vec<Tensor>, OpError>;

/// A constant and not a static, so that a program which picks from it links only what it picked.
const FAMILIES: &[&[Op]] = &[
    elementwise::OPS,
    reduction::OPS,
    normalization::OPS,
    linear::OPS,
    convolution::OPS,
    recurrent::OPS,
    shaping::OPS,
    indexing::OPS,
    creation::OPS,
    sampling::OPS,
    lists::OPS,
    scattering::OPS,
    selection::OPS,
    matrices::OPS,
    images::OPS,
    losses::OPS,
    special::OPS,
];

impl Registry {
    /// Every built-in op. To link fewer, see [`Op::builtin`].
    pub fn standard() -> Self {
        let mut registry = Self::new();
        FAMILIES.iter().copied().flatten().for_each(|op| registry.insert(op));
        registry
    }
}

impl Op {
    /// The built-in op with this name, alias or, failing those, legacy name.
    ///
    /// Call it in a `const`, and firmware links that op alone:
    ///
    /// ```
    /// use shapetrie::ops::{Op, Registry};
    ///
    /// const NEEDED: [Op; 2] = [Op::builtin("matmul").unwrap(), Op::builtin("relu").unwrap()];
    /// assert!(Registry::of(&NEEDED)?.find("softmax").is_none());
    /// # Ok::<(), shapetrie::ops::NameTaken>(())
    /// ```
    pub const fn builtin(name: &str) -> Option<Self> {
        let mut by_legacy_name = None;
        let mut families = FAMILIES;
        while let &[mut ops, ref later @ ..] = families {
            while let [op, rest @ ..] = ops {
                if op.has_custom_name(name) {
                    return Some(*op);
                } else if by_legacy_name.is_none() && op.has_legacy_name(name) {
                    by_legacy_name = Some(*op);
                }
                ops = rest;
            }
            families = later;
        }
        by_legacy_name
    }

    const fn has_custom_name(&self, name: &str) -> bool {
        let mut names = self.names;
        while let [first, rest @ ..] = names {
            if same_text(first, name) {
                return true;
            }
            names = rest;
        }
        false
    }

    const fn has_legacy_name(&self, name: &str) -> bool {
        let mut spellings = self.legacy;
        while let [(_, _, first), rest @ ..] = spellings {
            if same_text(first, name) {
                return true;
            }
            spellings = rest;
        }
        false
    }
}

const fn same_text(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}
