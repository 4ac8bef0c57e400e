//! Convolution, pooling and upsampling, over one to three spatial axes.
//!
//! All of it is computed with channels last. A channels-first result is a permuted view, which the
//! next layer turns back for free.

mod depth;
mod geometry;
mod layers;
mod pooling;
mod upsampling;
mod windows;

use super::{Outputs, indices::VALUES_AND_INDICES};
use crate::ops::{Op, Yields};

pub(super) const OPS: &[Op] = &[
    Op::new(&["conv1d"], layers::convolution::<1>),
    Op::new(&["conv2d"], layers::convolution::<2>),
    Op::new(&["conv3dnew"], layers::convolution::<3>),
    Op::new(&["depthwise_conv2d"], layers::depthwise),
    Op::new(&["sconv2d"], layers::separable),
    Op::new(&["deconv2d"], layers::deconvolution),
    Op::new(&["deconv2d_tf"], layers::deconvolution_to_dims).yielding(Yields::Input(2)),
    Op::new(&["maxpool2d", "maxpool", "MaxPool"], pooling::max::<2>),
    Op::new(&["avgpool2d", "avgpool", "AvgPool"], pooling::average::<2>),
    Op::new(&["maxpool3dnew"], pooling::max::<3>),
    Op::new(&["avgpool3dnew"], pooling::average::<3>),
    Op::new(&["upsampling2d"], upsampling::upsampling),
    Op::new(&["max_pool_with_argmax"], windows::max_with_indices).yielding(VALUES_AND_INDICES),
    Op::new(&["extract_image_patches"], windows::patches),
    Op::new(&["depth_to_space"], depth::depth_to_space),
    Op::new(&["space_to_depth"], depth::space_to_depth),
];
