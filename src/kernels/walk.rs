//! Axes that several operands step through together.

use super::runs::divide;

/// A position in, or a step through, the memory of each of two operands. Sums wrap, so a step may
/// be backwards.
pub(crate) type Pair = [usize; 2];

#[inline(always)]
pub(crate) fn advance<const N: usize>(
    mut from: [usize; N],
    steps: [usize; N],
    turns: usize,
) -> [usize; N] {
    for (from, step) in from.iter_mut().zip(&steps) {
        *from = from.wrapping_add(step.wrapping_mul(turns));
    }
    from
}

/// One loop: how often it turns, and how far each operand moves in a turn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level<const N: usize = 2> {
    pub len: usize,
    pub steps: [usize; N],
}

/// The most loops that a [`Walk`] nests.
pub(crate) const MAX_LEVELS: usize = 8;

/// Nested axes, merged wherever one step does for two. Kernels loop over the finest two themselves;
/// each turn of the others is a *plane*.
#[derive(Clone, Debug)]
pub(crate) struct Walk<const N: usize = 2> {
    pub inner: Level<N>,
    pub middle: Level<N>,
    /// The coarsest first.
    outer: heapless::Vec<Level<N>, { MAX_LEVELS - 2 }>,
    pub planes: usize,
    /// Whether it was given more than [`MAX_LEVELS`] axes that do not merge, and so lacks some.
    pub is_partial: bool,
}

impl<const N: usize> Walk<N> {
    /// One position.
    pub const fn new() -> Self {
        let once = Level { len: 1, steps: [0; N] };
        let outer = heapless::Vec::new();
        Self { inner: once, middle: once, outer, planes: 1, is_partial: false }
    }

    /// Adds an axis within those that it has.
    pub fn nest(&mut self, len: usize, steps: [usize; N]) {
        if len == 1 || self.inner.len == 0 {
            return;
        } else if len == 0 {
            *self = Self::new();
        } else if self.inner.len == 1 || advance([0; N], steps, len) == self.inner.steps {
            self.inner = Level { len: self.inner.len.wrapping_mul(len), steps };
            return;
        } else {
            if self.middle.len != 1 {
                self.is_partial |= self.outer.push(self.middle).is_err();
                self.planes = self.planes.wrapping_mul(self.middle.len);
            }
            self.middle = self.inner;
        }
        self.inner = Level { len, steps };
    }

    /// The number of positions.
    #[inline]
    pub fn len(&self) -> usize {
        self.inner.len.wrapping_mul(self.lines())
    }

    /// How often [`inner`](Self::inner) is gone through.
    #[inline]
    pub fn lines(&self) -> usize {
        self.middle.len.wrapping_mul(self.planes)
    }

    /// Whether [`inner`](Self::inner) is all there is.
    #[inline]
    pub fn is_straight(&self) -> bool {
        self.middle.len == 1
    }

    /// Where a plane starts.
    #[inline(always)]
    pub fn plane(&self, mut from: [usize; N], mut plane: usize) -> [usize; N] {
        for level in self.outer.iter().rev() {
            let turns;
            (plane, turns) = divide(plane, level.len);
            from = advance(from, level.steps, turns);
        }
        from
    }

    /// Where a line starts.
    #[inline]
    pub fn line(&self, from: [usize; N], line: usize) -> [usize; N] {
        let (plane, turns) = divide(line, self.middle.len);
        advance(self.plane(from, plane), self.middle.steps, turns)
    }

    /// The position with this index in row-major sequence.
    #[inline]
    pub fn at(&self, from: [usize; N], index: usize) -> [usize; N] {
        if self.is_straight() {
            return advance(from, self.inner.steps, index);
        }
        let (line, turns) = divide(index, self.inner.len);
        advance(self.line(from, line), self.inner.steps, turns)
    }
}

#[cfg(feature = "alloc")]
impl Walk {
    /// An operand without strides stays where it is. The dims must be those of a valid array.
    pub fn over(dims: &[i64], strides: [&[i64]; 2]) -> Self {
        let mut walk = Self::new();
        for (axis, &dim) in dims.iter().enumerate() {
            let step = |side: usize| strides[side].get(axis).map_or(0, |&it| it as usize);
            walk.nest(dim as usize, [step(0), step(1)]);
        }
        walk
    }
}

#[cfg(all(feature = "alloc", not(target_os = "none")))]
impl Walk {
    /// One more than the left operand's furthest position from 0, unless the walk is empty or that
    /// is beyond any memory, as a step backwards is.
    pub fn left_reach(&self) -> Option<usize> {
        let mut levels = [&self.inner, &self.middle].into_iter().chain(&self.outer);
        levels.try_fold(1_usize, |reach, level| {
            reach.checked_add(level.len.checked_sub(1)?.checked_mul(level.steps[0])?)
        })
    }

    /// Fills `places` with one operand's positions from index `first` on.
    #[inline]
    pub fn list(&self, from: Pair, side: usize, mut first: usize, mut places: &mut [usize]) {
        while !places.is_empty() {
            let passed = if first < self.inner.len { first } else { first % self.inner.len };
            let (line, rest) = places.split_at_mut(places.len().min(self.inner.len - passed));
            let mut place = self.at(from, first)[side];
            for listed in line.iter_mut() {
                *listed = place;
                place = place.wrapping_add(self.inner.steps[side]);
            }
            (first, places) = (first + line.len(), rest);
        }
    }
}
