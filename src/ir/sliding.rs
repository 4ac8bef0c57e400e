//! Where a sliding window goes: the parameters that convolutions and pools share.

use super::{Dims, OpFault, operand::push, operation::parameters};
use crate::kernels::{
    runs::{divide, divide_up},
    sweep::{Axis, Sweep},
};

/// The limit of each size. No sum of two products of such sizes overflows an `i64`.
const MAX_SIZE: i64 = i32::MAX as i64;

/// How a window slides along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Slide {
    /// The size of the window.
    pub taps: u32,
    /// The distance between windows.
    pub stride: u32,
    /// The distance between taps.
    pub dilation: u32,
    /// The cells of padding before the input, where pads are given.
    pub before: u32,
    /// Those after it.
    pub after: u32,
}

impl Slide {
    /// A window of one cell at every cell.
    pub const SINGLE: Self = Self { taps: 1, stride: 1, dilation: 1, before: 0, after: 0 };
}

parameters! {
    /// How the pads and the number of windows are found.
    pub enum Padding {
        /// The pads are given, and there are as many windows as fit.
        Given = 0,
        /// The same, except that a lone window may overhang by less than a stride.
        GivenWithOverhang = 1,
        /// There is a window for every `stride` cells. Any padding that they need is shared
        /// between the ends, with an odd cell after.
        Same = 2,
        /// The same, but windows that need less than the input are centred on it too.
        Centred = 3,
        /// As many windows, each of which ends on its own cell.
        Causal = 4,
        /// The pads are given, and the last window may overhang them by less than a stride, unless
        /// it would start after the input.
        GivenRoundingUp = 5,
        /// As [`Same`](Self::Same), but with an odd cell before.
        SameLower = 6,
    }
}

parameters! {
    /// A window that slides over the spatial axes of `[batch, spatial.., channels]`.
    pub struct Sliding {
        /// The number of spatial axes: 1, 2 or 3.
        pub rank: u32,
        /// How the ends are treated.
        pub padding: Padding,
        /// The first `rank` of these are used.
        pub axes: [Slide; 3],
    }
}

/// Which side of a sliding window an op's input is on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Cells,
    /// As in a transposed convolution.
    Windows,
}

impl Sliding {
    /// Where the windows go over an input with these dims. The axes are the last of the sweep's.
    pub(crate) fn fit(&self, dims: &[i64]) -> Result<Sweep, OpFault> {
        self.fit_side(dims, Side::Cells)
    }

    pub(crate) fn fit_side(&self, dims: &[i64], side: Side) -> Result<Sweep, OpFault> {
        let spatial = match dims {
            [_, spatial @ .., _] if spatial.len() == self.rank as usize => spatial,
            _ => return Err(OpFault::Shapes("a batch, the spatial axes and channels")),
        };
        let mut axes = [Axis::SINGLE; 3];
        let own = axes.get_mut(3_usize.wrapping_sub(spatial.len())..).ok_or(OpFault::Malformed)?;
        for ((axis, slide), &len) in own.iter_mut().zip(&self.axes).zip(spatial) {
            *axis = slide.fit(len, side, self.padding)?;
        }
        Ok(Sweep(axes))
    }

    /// Appends the dims of the result, and gives the sweep.
    pub(crate) fn infer(
        &self,
        (input, side): (&[i64], Side),
        channels: i64,
        dims: &mut Dims,
    ) -> Result<Sweep, OpFault> {
        let sweep = self.fit_side(input, side)?;
        push(dims, input.get(..1).unwrap_or_default())?;
        for axis in sweep.0.iter().skip(3 - self.rank as usize) {
            push(dims, &[if side == Side::Cells { axis.windows } else { axis.cells } as i64])?;
        }
        push(dims, &[channels]).map(|()| sweep)
    }

    /// Checks that these dims of the weights are the window's.
    pub(crate) fn check_taps(&self, taps: &[i64]) -> Result<(), OpFault> {
        let own = self.axes.iter().take(self.rank as usize).map(|slide| i64::from(slide.taps));
        match own.eq(taps.iter().copied()) {
            true => Ok(()),
            false => Err(OpFault::Shapes("weights of the window's size")),
        }
    }
}

impl Slide {
    /// Works out the side that is not the input, and the pad.
    fn fit(&self, len: i64, side: Side, padding: Padding) -> Result<Axis, OpFault> {
        const NO_ROOM: OpFault = OpFault::Shapes("room for the kernel and pads");
        let Self { taps, stride, dilation, before, after } = *self;
        if [taps, stride, dilation].contains(&0) {
            return Err(OpFault::Malformed);
        }
        if len > MAX_SIZE || i64::from(taps | stride | dilation | before | after) > MAX_SIZE {
            return Err(OpFault::Shapes("sizes below 2^31"));
        }
        let rounds_up = padding == Padding::GivenRoundingUp;
        let is_given = rounds_up || matches!(padding, Padding::Given | Padding::GivenWithOverhang);
        let pads = u64::from(before) + u64::from(after);
        let extent = u64::from(taps - 1) * u64::from(dilation) + 1;
        // Every position that a kernel works out is within twice this of 0, and so is each below.
        let (long, far) = (u64::from(len as u32), u64::from(stride));
        let reach = if side == Side::Cells { long + far } else { long.max(1) * far };
        if reach + pads + extent > (isize::MAX / 2) as u64 {
            return Err(OpFault::TooLarge);
        }
        let (len, step, before) = (len as isize, stride as isize, before as isize);
        let (pads, extent) = (pads as isize, extent as isize);
        let span = |windows: isize| (windows - 1) * step + extent;
        let (cells, windows) = match side {
            Side::Cells if is_given => {
                let may_overhang = padding != Padding::Given && len > 0;
                let slack = len + pads - extent;
                if slack < if may_overhang { 1 - step } else { 0 } {
                    return Err(NO_ROOM);
                }
                let (steps, rest) = divide(slack.max(0) as usize, stride as usize);
                let last = steps as isize + isize::from(rounds_up && rest != 0);
                let starts_outside = rounds_up && last > 0 && last * step >= len + before;
                (len, last + isize::from(!starts_outside))
            }
            Side::Cells => (len, divide_up(len as usize, stride as usize) as isize),
            Side::Windows if is_given => (span(len) - pads, len),
            Side::Windows => (len * step, len),
        };
        let pad = match padding {
            Padding::Given | Padding::GivenWithOverhang | Padding::GivenRoundingUp => before,
            Padding::Same => (span(windows) - cells).max(0) / 2,
            Padding::SameLower => ((span(windows) - cells).max(0) + 1) / 2,
            Padding::Centred => (span(windows) - cells) / 2,
            Padding::Causal => extent - 1,
        };
        let (taps, dilation) = (taps as isize, dilation as isize);
        let axis = Axis { cells, windows, taps, stride: step, dilation, pad };
        if cells >= 0 { Ok(axis) } else { Err(NO_ROOM) }
    }
}
