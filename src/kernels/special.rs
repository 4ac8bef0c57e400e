//! The gamma function's relatives. Each gives NaN outside its domain, or if it does not converge.

use core::f64::consts::PI;

use libm::{exp, floor, lgamma, log, log1p, pow, tan, tgamma};

/// The Bernoulli numbers B₂, B₄ and so on.
const BERNOULLI: [f64; 7] =
    [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730., 7. / 6.];

/// From here on the asymptotic series are as exact as an `f64`.
const FAR: u8 = 16;

/// Enough for parameters up to about a million, as the terms needed grow with their square root.
const MAX_TERMS: u16 = 10_000;

/// The derivative of `ln Γ(x)`.
pub(crate) fn digamma(mut x: f64) -> f64 {
    if x <= 0. {
        let fraction = x - floor(x);
        return if fraction == 0. { f64::NAN } else { digamma(1. - x) - PI / tan(PI * fraction) };
    }
    let mut sum = 0.;
    while x < FAR.into() {
        (sum, x) = (sum - 1. / x, x + 1.);
    }
    let mut power = 1.;
    for (order, bernoulli) in (2_u8..).step_by(2).zip(BERNOULLI) {
        power /= x * x;
        sum -= bernoulli * power / f64::from(order);
    }
    sum + log(x) - 0.5 / x
}

/// Hurwitz's sum of `(q + k)⁻ˢ` over all `k` from 0, by the formula of Euler and Maclaurin.
pub(crate) fn zeta(s: f64, q: f64) -> f64 {
    if s < 1. || q <= 0. {
        return f64::NAN;
    }
    let (near, far) =
        ((0..FAR).map(|k| pow(q + f64::from(k), -s)).sum::<f64>(), q + f64::from(FAR));
    let mut sum = near + pow(far, 1. - s) / (s - 1.) + pow(far, -s) / 2.;
    let mut term = pow(far, -s) * s / far / 2.;
    for (order, bernoulli) in (2_u8..).step_by(2).map(f64::from).zip(BERNOULLI) {
        sum += bernoulli * term;
        term = term * (s + order - 1.) / far * (s + order) / far / ((order + 1.) * (order + 2.));
    }
    sum
}

/// The `n`th derivative of [`digamma`].
pub(crate) fn polygamma(n: f64, x: f64) -> f64 {
    match n {
        0. => digamma(x),
        _ if n < 0. || n != floor(n) => f64::NAN,
        _ => pow(-1., n + 1.) * tgamma(n + 1.) * zeta(n + 1., x),
    }
}

/// `first + a₁ / (b₁ + a₂ / (b₂ + …))` by Lentz's method, where `term(n)` is `(aₙ, bₙ)`.
fn continued_fraction(first: f64, term: impl Fn(u16) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0. { 1e-300 } else { x };
    let (mut value, mut upper, mut lower) = (nonzero(first), nonzero(first), 0.);
    for (a, b) in (1..=MAX_TERMS).map(term) {
        (upper, lower) = (nonzero(b + a / upper), 1. / nonzero(b + a * lower));
        value *= upper * lower;
        if value.is_nan() || (upper * lower - 1.).abs() <= 2. * f64::EPSILON {
            return value;
        }
    }
    f64::NAN
}

/// The shares of the integral for `Γ(a)` that lie below and above `x`.
pub(crate) fn incomplete_gamma(a: f64, x: f64) -> [f64; 2] {
    if !(a > 0. && x >= 0.) {
        return [f64::NAN; 2];
    } else if x == f64::INFINITY {
        return [1., 0.];
    }
    let scale = exp(a * log(x) - x - lgamma(a));
    if x >= a + 1. {
        let term = |n: f64| (n * (a - n), x + 2. * n + 1. - a);
        let above = scale / continued_fraction(x + 1. - a, |n| term(n.into()));
        return [1. - above, above];
    }
    let (mut term, mut sum) = (1. / a, 1. / a);
    for n in 1..=MAX_TERMS {
        term *= x / (a + f64::from(n));
        sum += term;
        if term <= sum * f64::EPSILON {
            return [scale * sum, 1. - scale * sum];
        }
    }
    [f64::NAN; 2]
}

/// The share of the integral for `B(a, b)` that lies below `x`.
pub(crate) fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    if !(a > 0. && b > 0. && (0.0..=1.).contains(&x)) {
        return f64::NAN;
    }
    let scale = exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b));
    let tail = |a: f64, b: f64, x: f64| {
        let term = |n: u16| {
            let (half, place) = (f64::from(n / 2), a + f64::from(n));
            let is_even = n.is_multiple_of(2);
            let factor = if is_even { half * (b - half) } else { -(a + half) * (a + b + half) };
            (factor * x / ((place - 1.) * place), 1.)
        };
        scale / a / continued_fraction(1., term)
    };
    // The fraction converges quickly only on the near side of the mean.
    if x * (a + b + 2.) < a + 1. { tail(a, b, x) } else { 1. - tail(b, a, 1. - x) }
}
