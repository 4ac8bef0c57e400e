//! The attributes that convolutions and pools share.

use alloc::vec::Vec;

use crate::{
    formats::onnx::{site::Site, step::Outcome},
    ir::{Padding, Slide, Sliding},
    ops::OpError,
};

/// Where a window goes. A list that is empty stands for the defaults.
#[derive(Clone)]
pub struct Window {
    pub padding: Padding,
    /// Whether the node gives its pads, and does not have them worked out or ask for none.
    pub is_explicit: bool,
    pub taps: Vec<u32>,
    strides: Vec<u32>,
    dilations: Vec<u32>,
    /// Those before each axis, and then those after.
    pub pads: Vec<u32>,
}

impl Window {
    pub fn of(site: &mut Site<'_>) -> Self {
        let (padding, is_explicit) = site.choice(
            "auto_pad",
            &[
                ("NOTSET", (Padding::Given, true)),
                ("", (Padding::Given, true)),
                ("VALID", (Padding::Given, false)),
                ("SAME_UPPER", (Padding::Same, false)),
                ("SAME_LOWER", (Padding::SameLower, false)),
            ],
        );
        let [taps, strides, dilations] =
            ["kernel_shape", "strides", "dilations"].map(|it| site.sizes(it, 1));
        let pads = site.sizes("pads", 0);
        if !is_explicit && pads.iter().any(|&pad| pad != 0) {
            site.invalid("it has both pads and auto_pad");
        }
        let rank = [taps.len(), strides.len(), dilations.len(), pads.len() / 2]
            .into_iter()
            .fold(0, usize::max);
        if rank > 3 {
            site.refuse(format_args!("{rank} spatial axes"));
        }
        Self { padding, is_explicit, taps, strides, dilations, pads }
    }

    /// The typed form, for a kernel with these dims.
    pub fn sliding(&self, taps: &[i64]) -> Outcome<Sliding> {
        let rank = taps.len();
        let fits = |list: &[u32], each: usize| list.is_empty() || list.len() == each * rank;
        let is_stated = self.taps.is_empty()
            || self.taps.iter().map(|&it| i64::from(it)).eq(taps.iter().copied());
        if !(1..=3).contains(&rank) || taps.iter().any(|it| !(1..=i32::MAX.into()).contains(it)) {
            return Err(OpError::argument(
                "the kernel",
                taps,
                "of one to three axes, with elements",
            ));
        } else if !(is_stated
            && fits(&self.strides, 1)
            && fits(&self.dilations, 1)
            && fits(&self.pads, 2))
        {
            let expected = "as kernel_shape, strides, dilations and pads have it";
            return Err(OpError::argument("the kernel", taps, expected));
        }
        let mut axes = [Slide::SINGLE; 3];
        for (axis, (slide, &taps)) in axes.iter_mut().zip(taps).enumerate() {
            *slide = Slide {
                taps: taps as u32,
                stride: self.strides.get(axis).copied().unwrap_or(1),
                dilation: self.dilations.get(axis).copied().unwrap_or(1),
                before: self.pads.get(axis).copied().unwrap_or(0),
                after: self.pads.get(rank + axis).copied().unwrap_or(0),
            };
        }
        Ok(Sliding { rank: rank as u32, padding: self.padding, axes })
    }
}
