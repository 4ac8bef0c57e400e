//! Axes that the two operands of a product step through together.

use alloc::vec::Vec;

/// A position in, or a step through, the memory of the left and the right operand. Sums wrap, so a
/// step may be backwards.
pub(super) type Pair = [usize; 2];

#[inline(always)]
pub(super) fn advance(from: Pair, steps: Pair, turns: usize) -> Pair {
    let moved = |side: usize| from[side].wrapping_add(steps[side].wrapping_mul(turns));
    [moved(0), moved(1)]
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub len: usize,
    pub steps: Pair,
}

impl Axis {
    const ONCE: Self = Self { len: 1, steps: [0; 2] };
}

/// Nested axes, merged wherever one step does for two. Kernels loop over the finest two themselves;
/// each turn of the others is a *plane*.
#[derive(Clone, Debug)]
pub(super) struct Walk {
    pub inner: Axis,
    pub middle: Axis,
    /// The finest first.
    outer: Vec<Axis>,
    pub planes: usize,
}

impl Walk {
    /// An operand without strides stays where it is. The dims must be those of a valid array.
    pub fn new(dims: &[i64], strides: [&[i64]; 2]) -> Self {
        let mut walk = Self { inner: Axis::ONCE, middle: Axis::ONCE, outer: Vec::new(), planes: 1 };
        if dims.contains(&0) {
            walk.inner.len = 0;
            return walk;
        }
        for (axis, &dim) in dims.iter().enumerate().rev().filter(|&(_, &dim)| dim != 1) {
            let step = |side: usize| strides[side].get(axis).map_or(0, |&it| it as usize);
            walk.wrap_in(Axis { len: dim as usize, steps: [step(0), step(1)] });
        }
        walk.planes = walk.outer.iter().map(|axis| axis.len).product();
        walk
    }

    fn wrap_in(&mut self, axis: Axis) {
        let finer = if self.middle.len == 1 { &mut self.inner } else { &mut self.middle };
        let coarsest = self.outer.last_mut().unwrap_or(finer);
        if coarsest.len == 1 {
            *coarsest = axis;
        } else if advance([0; 2], coarsest.steps, coarsest.len) == axis.steps {
            coarsest.len *= axis.len;
        } else if self.middle.len == 1 {
            self.middle = axis;
        } else {
            self.outer.push(axis);
        }
    }

    /// The number of positions.
    #[inline]
    pub fn len(&self) -> usize {
        self.inner.len * self.middle.len * self.planes
    }

    /// Whether [`inner`](Self::inner) is all there is.
    #[inline]
    pub fn is_straight(&self) -> bool {
        self.middle.len == 1
    }

    /// One more than the left operand's furthest position from 0, unless the walk is empty or that
    /// is beyond any memory, as a step backwards is.
    #[cfg(not(target_os = "none"))]
    pub fn left_reach(&self) -> Option<usize> {
        [&self.inner, &self.middle]
            .into_iter()
            .chain(&self.outer)
            .try_fold(1_usize, |reach, axis| {
                reach.checked_add(axis.len.checked_sub(1)?.checked_mul(axis.steps[0])?)
            })
    }

    /// Where a plane starts.
    #[inline(always)]
    pub fn plane(&self, mut from: Pair, mut plane: usize) -> Pair {
        for axis in &self.outer {
            from = advance(from, axis.steps, plane % axis.len);
            plane /= axis.len;
        }
        from
    }

    /// The position with this index in row-major sequence.
    #[inline]
    pub fn at(&self, from: Pair, index: usize) -> Pair {
        let Self { inner, middle, .. } = self;
        if self.is_straight() {
            return advance(from, inner.steps, index);
        }
        let line = index / inner.len;
        let from = advance(self.plane(from, line / middle.len), middle.steps, line % middle.len);
        advance(from, inner.steps, index % inner.len)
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
