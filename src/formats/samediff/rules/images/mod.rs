//! Ops on images, whose channels come last.

mod boxes;
mod color;
mod resize;

use super::indices::INT32_OR_ASKED;
use crate::{
    DType,
    ops::{
        Op,
        Yields::{Fixed, Float},
    },
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["resize_nearest_neighbor"], resize::nearest),
    Op::new(&["resize_bilinear"], resize::linear).yielding(Float),
    Op::new(&["resize_bicubic"], resize::cubic).yielding(Fixed(DType::F32)),
    Op::new(&["resize_area"], resize::area).yielding(Fixed(DType::F32)),
    Op::new(&["crop_and_resize"], boxes::crop_and_resize).yielding(Float),
    Op::new(&["draw_bounding_boxes"], boxes::draw),
    Op::new(&["non_max_suppression"], boxes::suppress_above).yielding(INT32_OR_ASKED),
    Op::new(&["non_max_suppression_v3"], boxes::suppress_from).yielding(INT32_OR_ASKED),
    Op::new(&["rgb_to_hsv"], color::rgb_to_hsv).yielding(Float),
    Op::new(&["hsv_to_rgb"], color::hsv_to_rgb).yielding(Float),
    Op::new(&["adjust_hue"], color::adjust_hue).yielding(Float),
    Op::new(&["adjust_saturation"], color::adjust_saturation).yielding(Float),
    Op::new(&["adjust_contrast_v2"], color::adjust_contrast).yielding(Float),
];
