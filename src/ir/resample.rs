//! One axis at another length, by any of the usual filters.

use super::{
    Dims, Frame, OpFault, Operand, Operation,
    operand::{count, push},
    operation::parameters,
};
use crate::{
    DType,
    kernels::{
        Float,
        runs::{copy, part, part_mut, rows, rows_mut},
    },
};

parameters! {
    /// How a [`Resample`] finds the value at a position between cells.
    pub enum Filter {
        /// That of the nearest cell, or of the one before if two are as near.
        NearestOrBefore = 0,
        /// The same, but of the one after.
        NearestOrAfter = 1,
        /// That of the cell at or before it.
        Before = 2,
        /// That of the cell at or after it.
        After = 3,
        /// A blend of the two cells around it. This and the next take floats.
        Linear = 4,
        /// A blend of four, by cubic convolution.
        Cubic = 5,
    }
}

parameters! {
    /// The position in a [`Resample`]'s input of cell `i` of its result, at a scale of `s`.
    pub enum Mapping {
        /// `(i + 0.5) / s - 0.5`: the first edges meet.
        Edges = 0,
        /// The same, but a result of one cell is at the first cell.
        EdgesOrFirstCell = 1,
        /// The same spacing, but the centres meet.
        Centres = 2,
        /// `i / s`.
        FirstCells = 3,
        /// `(i + 0.5) / s`.
        FirstEdges = 4,
        /// The first cells meet, and so do the last.
        CornerCells = 5,
        /// The first and last cells are at the ends of the region. It takes floats.
        Region = 6,
    }
}

parameters! {
    /// How far the blend of a [`Resample`] reaches.
    pub enum Reach {
        /// As far as its filter says.
        Fixed = 0,
        /// At a scale below 1 it is widened to match, which prevents aliasing.
        Widened = 1,
    }
}

parameters! {
    /// What a [`Resample`] blends in from beyond the ends.
    pub enum Outside {
        /// The cell at that end.
        Edge = 0,
        /// Nothing: the other cells weigh more.
        Ignored = 1,
    }
}

parameters! {
    /// The first input with one axis at the length that the second gives.
    ///
    /// The third is four `f64`: the scale as a numerator and a denominator, and the start and the end
    /// of a region, where 0 is the first cell and 1 the last. Unlike a [`Resize`](super::Resize),
    /// this takes a scale that need not be the ratio of the lengths.
    pub struct Resample {
        /// The axis.
        pub axis: u32,
        /// How values are found.
        pub filter: Filter,
        /// Where.
        pub mapping: Mapping,
        /// How far a blend reaches.
        pub reach: Reach,
        /// What it finds beyond the ends.
        pub outside: Outside,
        /// The slope of the cubic filter at a distance of one cell, often -0.5 or -0.75.
        pub sharpness: f32,
        /// The value at a position of a region that is outside the input.
        pub fill: f32,
    }
}

/// The lengths of the axis, and the third input.
#[derive(Clone, Copy)]
struct Geometry {
    cells: usize,
    new_cells: usize,
    gained: f64,
    lost: f64,
    region: [f64; 2],
}

impl Resample {
    fn geometry(&self, inputs: &[Operand<'_>]) -> Result<Geometry, OpFault> {
        let [x, length, rest] = inputs else { return Err(OpFault::Malformed) };
        let (&[length], DType::F64, 4) = (length.ints()?, rest.dtype, rest.len()) else {
            return Err(OpFault::Shapes("a length, and four float64 for the scale and the region"));
        };
        let &[gained, lost, start, end] = rest.elements()? else { return Err(OpFault::Unknown) };
        let (cells, is_scale) =
            (x.dim(self.axis)? as usize, |part: f64| part.is_normal() && part > 0.);
        let is_stretch = cells != 0 && is_scale(gained) && is_scale(lost);
        if length < 0 || length > 0 && !is_stretch || gained < 0. || gained.is_nan() {
            return Err(OpFault::Shapes("a scale above 0, of an axis that has cells"));
        }
        let new_cells = usize::try_from(length).map_err(|_| OpFault::TooLarge)?;
        Ok(Geometry { cells, new_cells, gained, lost, region: [start, end] })
    }

    /// Whether the result is the input, for inputs that passed the shape rule.
    pub(crate) fn changes_nothing(&self, inputs: &[Operand<'_>]) -> Result<bool, OpFault> {
        let Geometry { cells, new_cells, gained, lost, region } = self.geometry(inputs)?;
        Ok((cells, gained) == (new_cells, lost)
            && (self.mapping != Mapping::Region || region == [0., 1.]))
    }

    fn blends(&self) -> bool {
        matches!(self.filter, Filter::Linear | Filter::Cubic)
    }

    fn position(&self, geometry: &Geometry, cell: usize) -> f64 {
        let Geometry { cells, new_cells, gained, lost, region: [start, end] } = *geometry;
        let (cell, cells, new_cells) = (cell as f64, cells as f64, new_cells as f64);
        // A lone scale such as 0.8 comes as a float32 that is a little off. Rounding the quotient
        // likewise puts a position that was meant to be on a cell there, which matters to a pick.
        let is_rounded = lost == 1. && !self.blends();
        let back = |distance: f64| match distance * lost / gained {
            exact if is_rounded => f64::from(exact as f32),
            exact => exact,
        };
        let is_single = new_cells == 1.;
        match self.mapping {
            Mapping::EdgesOrFirstCell | Mapping::CornerCells if is_single => 0.,
            Mapping::Edges | Mapping::EdgesOrFirstCell => back(cell + 0.5) - 0.5,
            Mapping::Centres => (cells - back(new_cells)) / 2. + back(cell + 0.5) - 0.5,
            Mapping::FirstCells => back(cell),
            Mapping::FirstEdges => back(cell + 0.5),
            Mapping::CornerCells => cell * (cells - 1.) / (new_cells - 1.),
            Mapping::Region if is_single => (start + end) / 2. * (cells - 1.),
            Mapping::Region => {
                start * (cells - 1.) + cell * (end - start) * (cells - 1.) / (new_cells - 1.)
            }
        }
    }

    /// The one cell that a position takes its value from, unless the filter blends.
    fn pick(&self, position: f64, cells: usize) -> Option<usize> {
        let cell = match self.filter {
            Filter::NearestOrBefore => libm::ceil(position - 0.5),
            Filter::NearestOrAfter => libm::floor(position + 0.5),
            Filter::Before => libm::floor(position),
            Filter::After => libm::ceil(position),
            Filter::Linear | Filter::Cubic => return None,
        };
        Some((cell as usize).min(cells.wrapping_sub(1)))
    }

    fn weight(&self, distance: f64) -> f64 {
        let (a, d) = (f64::from(self.sharpness), distance.abs());
        match self.filter {
            Filter::Cubic if d < 1. => ((a + 2.) * d - (a + 3.)) * d * d + 1.,
            Filter::Cubic if d < 2. => a * (d - 1.) * (d - 2.) * (d - 2.),
            _ => (1. - d).max(0.),
        }
    }

    /// The cells that are blended at a position, with weights that have yet to be normalised.
    fn taps(
        &self,
        geometry: &Geometry,
        position: f64,
    ) -> impl Iterator<Item = (usize, f64)> + Clone {
        let last = geometry.cells as i64 - 1;
        // No scale that leaves a cell is below this bound, and no position is beyond these.
        let scale = (geometry.gained / geometry.lost).max(0.25 / geometry.cells as f64).min(1.);
        let position = position.max(-4.).min(last as f64 + 4.);
        let closeness = if self.reach == Reach::Widened { scale } else { 1. };
        let reach = if self.filter == Filter::Cubic { 2. } else { 1. } / closeness;
        let near = (position - reach) as i64..=(position + reach) as i64;
        let op = *self;
        near.filter(move |cell| op.outside == Outside::Edge || (0..=last).contains(cell))
            .map(move |cell| {
                (cell.min(last).max(0) as usize, op.weight((cell as f64 - position) * closeness))
            })
            .filter(|&(_, weight)| weight != 0.)
    }

    /// Calls `write` with each position. What it is given visits that cell of the result in every
    /// block, beside one cell of the input. An element is `size` of `T`.
    #[inline(always)]
    fn for_each_position<T: bytemuck::Pod>(
        &self,
        (frame, size): (Frame<'_, '_>, usize),
        write: impl Fn(&Geometry, f64, &mut dyn FnMut(usize, &dyn Fn(&mut [T], &[T]))),
    ) -> Result<(), OpFault> {
        let (geometry, x) = (self.geometry(frame.inputs)?, frame.input::<T>(0)?);
        let inner = frame.dims().get(self.axis as usize + 1..).ok_or(OpFault::Malformed)?;
        let (len, is_same) = (count(inner).wrapping_mul(size), self.changes_nothing(frame.inputs)?);
        let y = frame.output::<T>()?;
        if is_same {
            copy(y, x);
            return Ok(());
        }
        for to in 0..geometry.new_cells {
            write(&geometry, self.position(&geometry, to), &mut |from, visit| {
                let blocks = rows(x, geometry.cells.wrapping_mul(len));
                for (y, x) in rows_mut(y, geometry.new_cells.wrapping_mul(len)).zip(blocks) {
                    visit(part_mut(y, to * len, len), part(x, from * len, len));
                }
            });
        }
        Ok(())
    }

    pub(super) fn run_picking(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        let size = frame.inputs.first().map_or(0, |x| x.dtype.size());
        self.for_each_position::<u8>((frame, size), |geometry, position, with| {
            with(self.pick(position, geometry.cells).unwrap_or(0), &copy);
        })
    }

    pub(super) fn run<T: Float>(&self, frame: Frame<'_, '_>) -> Result<(), OpFault> {
        self.for_each_position::<T>((frame, 1), |geometry, position, with| {
            if self.mapping == Mapping::Region
                && !(0. ..=(geometry.cells - 1) as f64).contains(&position)
            {
                return with(0, &|y, _| y.fill(T::from_f64(self.fill.into())));
            } else if let Some(cell) = self.pick(position, geometry.cells) {
                return with(cell, &copy);
            }
            let taps = self.taps(geometry, position);
            let total: f64 = taps.clone().map(|(_, weight)| weight).sum();
            with(0, &|y, _| y.fill(T::ZERO));
            for (cell, weight) in taps {
                let share = T::from_f64(weight / total);
                with(cell, &|y, x| y.iter_mut().zip(x).for_each(|(y, &x)| *y += share * x));
            }
        })
    }
}

impl Operation for Resample {
    const PLANNED_FROM: usize = 1;

    fn infer(&self, inputs: &[Operand<'_>], _: usize, dims: &mut Dims) -> Result<DType, OpFault> {
        let ([x, ..], geometry) = (inputs, self.geometry(inputs)?) else {
            return Err(OpFault::Malformed);
        };
        let computes = self.blends() || self.mapping == Mapping::Region;
        if computes && !matches!(x.dtype, DType::F32 | DType::F64) {
            return Err(OpFault::DType { expected: "float32 or float64", found: x.dtype });
        }
        for (axis, &dim) in (0..).zip(x.dims) {
            push(dims, &[if axis == self.axis { geometry.new_cells as i64 } else { dim }])?;
        }
        Ok(x.dtype)
    }
}
