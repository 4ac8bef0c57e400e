//! The random fills and dropouts of libnd4j.

use super::{Algorithm, Generator, Real};

/// What [`Generator::fill`] does to each element `x`. Below, `u` is the draw at the element's
/// index. As in libnd4j, parameters are not checked: a probability above 1 acts as 1.
///
/// ```
/// use shapetrie::random::{Distribution, Generator};
///
/// let mut noise = [0.0_f64; 1000];
/// Generator::seeded(1).fill(&mut noise, Distribution::Gaussian { mean: 10.0, sd: 2.0 });
/// assert!((noise.iter().sum::<f64>() / 1000.0 - 10.0).abs() < 0.2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Distribution<T> {
    /// 1 if `u <= p`, else 0. Under Philox, a `p` of 0 never gives 1.
    Bernoulli {
        /// The probability of 1.
        p: T,
    },
    /// [`Bernoulli`](Self::Bernoulli), with each element as its own `p`.
    BernoulliOfEach,
    /// A normal value, by Box-Muller. It depends on the number of elements as well as on the
    /// index, and lies within 4.8 `sd` of the mean.
    Gaussian {
        /// The mean.
        mean: T,
        /// The standard deviation.
        sd: T,
    },
    /// [`Gaussian`](Self::Gaussian), with each element as its own mean.
    GaussianAroundEach {
        /// The standard deviation.
        sd: T,
    },
    /// `x` if `u < keep`, else 0.
    Dropout {
        /// The probability of keeping an element.
        keep: T,
    },
    /// `x / keep` if `u < keep`, else 0.
    InvertedDropout {
        /// The probability of keeping an element.
        keep: T,
    },
    /// `scale * x + shift` if `u < keep`, else `scale * dropped + shift`.
    AlphaDropout {
        /// The probability of keeping an element.
        keep: T,
        /// The factor applied to every element.
        scale: T,
        /// The amount added to every element.
        shift: T,
        /// What stands in for a dropped element.
        dropped: T,
    },
}

impl<T> Distribution<T> {
    /// The same distribution with its parameters converted.
    ///
    /// ```
    /// # use shapetrie::random::Distribution;
    /// let narrow = Distribution::Dropout { keep: 0.5_f64 }.map(|keep| keep as f32);
    /// assert_eq!(narrow, Distribution::Dropout { keep: 0.5_f32 });
    /// ```
    pub fn map<U>(self, f: impl Fn(T) -> U) -> Distribution<U> {
        use Distribution::*;
        match self {
            Bernoulli { p } => Bernoulli { p: f(p) },
            BernoulliOfEach => BernoulliOfEach,
            Gaussian { mean, sd } => Gaussian { mean: f(mean), sd: f(sd) },
            GaussianAroundEach { sd } => GaussianAroundEach { sd: f(sd) },
            Dropout { keep } => Dropout { keep: f(keep) },
            InvertedDropout { keep } => InvertedDropout { keep: f(keep) },
            AlphaDropout { keep, scale, shift, dropped } => AlphaDropout {
                keep: f(keep),
                scale: f(scale),
                shift: f(shift),
                dropped: f(dropped),
            },
        }
    }
}

impl Generator {
    /// Fills `values` from a distribution, or applies a dropout to them, then rewinds by the
    /// length.
    pub fn fill<T: Real>(&mut self, values: &mut [T], distribution: Distribution<T>) {
        let len = values.len() as u64;
        distribution.fill_part(self, values, 0, len);
        self.rewind(len);
    }
}

impl<T: Real> Distribution<T> {
    /// The part of a fill of `len` elements that starts at element `first`.
    pub(crate) fn fill_part(self, generator: &Generator, part: &mut [T], first: u64, len: u64) {
        let zero_can_hit = generator.algorithm() == Algorithm::Libnd4j;
        let trial = move |p: T, bits| match T::draw(bits) <= p && (zero_can_hit || p > T::ZERO) {
            true => T::ONE,
            false => T::ZERO,
        };
        let kept = |keep: T, bits| T::draw(bits) < keep;
        match self {
            Self::Bernoulli { p } => {
                generator.update(part, [first], move |_, [bits]| trial(p, bits))
            }
            Self::BernoulliOfEach => {
                generator.update(part, [first], move |p, [bits]| trial(p, bits))
            }
            Self::Gaussian { mean, sd } => {
                part.fill(mean);
                add_gaussian(generator, part, first, len, sd);
            }
            Self::GaussianAroundEach { sd } => add_gaussian(generator, part, first, len, sd),
            Self::Dropout { keep } => {
                generator.update(
                    part,
                    [first],
                    |x, [bits]| if kept(keep, bits) { x } else { T::ZERO },
                );
            }
            Self::InvertedDropout { keep } => {
                generator.update(
                    part,
                    [first],
                    |x, [bits]| if kept(keep, bits) { x / keep } else { T::ZERO },
                )
            }
            Self::AlphaDropout { keep, scale, shift, dropped } => {
                generator.update(part, [first], move |x, [bits]| {
                    scale * if kept(keep, bits) { x } else { dropped } + shift
                });
            }
        }
    }
}

/// Element `i` of the first half shares two draws with element `i` of the second. The one takes
/// the cosine and the other the sine.
fn add_gaussian<T: Real>(generator: &Generator, part: &mut [T], first: u64, len: u64, sd: T) {
    let half = len.div_ceil(2);
    let cosines = half.saturating_sub(first).min(part.len() as u64) as usize;
    let (cosines, sines) = part.split_at_mut_checked(cosines).unwrap_or_default();
    for (part, pair, sine) in [(cosines, first, false), (sines, first.saturating_sub(half), true)] {
        generator.update(part, [pair, pair + half], move |mean, [radius, angle]| {
            T::gaussian(radius, angle, sine, mean, sd)
        });
    }
}
