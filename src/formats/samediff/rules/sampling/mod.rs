//! Ops that draw random numbers.

mod distributions;
mod draw;
mod dropout;

use crate::ops::{
    Op, OpClass, Rule,
    Yields::{Computed, Float},
};

type Legacy = &'static [(OpClass, i64, &'static str)];

const RANDOM: OpClass = OpClass::RANDOM;

const fn distribution(names: &'static [&'static str], legacy: Legacy, rule: Rule) -> Op {
    Op::new(names, rule).legacy(legacy).yielding(Computed(distributions::float_dtype)).impure()
}

const fn masking(names: &'static [&'static str], legacy: Legacy, rule: Rule) -> Op {
    Op::new(names, rule).legacy(legacy).yielding(Float).impure()
}

pub(super) const OPS: &[Op] = &[
    Op::new(&["randomuniform"], distributions::seeded_uniform)
        .yielding(Computed(distributions::uniform_dtype))
        .impure(),
    distribution(&[], &[(RANDOM, 0, "distribution_uniform")], distributions::uniform),
    distribution(
        &["random_bernoulli"],
        &[(RANDOM, 7, "distribution_bernoulli")],
        distributions::bernoulli,
    ),
    distribution(
        &["random_normal", "randomnormal"],
        &[(RANDOM, 6, "distribution_gaussian")],
        distributions::gaussian,
    ),
    masking(&["dropout"], &[], dropout::seeded),
    masking(&[], &[(RANDOM, 1, "dropout")], dropout::plain),
    masking(&[], &[(RANDOM, 2, "dropout_inverted")], dropout::inverted),
    masking(&[], &[(RANDOM, 12, "alpha_dropout")], dropout::alpha),
];
