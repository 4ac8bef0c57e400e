//! What fusing knows of a step.

use super::Tensor;

/// What a step does, as far as fusing cares. Only `f32` steps are fused, whatever their role.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// Its first write is its only result, and its kernel applies [`Io::epilogue`](super::Io).
    Linear,
    /// Adds its two reads.
    Add,
    /// Applies this to its one read.
    Activation(Activation),
    Other,
}

/// A function of one element that a product can apply while its result is still in the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Activation {
    /// `low` below it, `high` above it, and NaN kept.
    Clamp { low: f32, high: f32 },
    /// Times this factor.
    Scale(f32),
    /// Anything else, in place over a run.
    InPlace(fn(&mut [f32])),
}

/// What has been fused into a [`Role::Linear`] step.
#[derive(Debug, Default)]
pub(super) struct Epilogue {
    /// Known, and dense along the result's last axis.
    pub bias: Option<Tensor>,
    pub activation: Option<Activation>,
}
