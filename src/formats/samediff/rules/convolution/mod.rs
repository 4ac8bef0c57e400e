//! Convolution, pooling and upsampling, over one to three spatial axes.
//!
//! All of it is computed with channels last. A channels-first result is a permuted view, which the
//! next layer turns back for free.

mod geometry;
mod layers;
mod pooling;
mod upsampling;

use alloc::vec::Vec;

use crate::ops::{Op, OpError, Tensor};

type Outputs = Result<Vec<Tensor>, OpError>;

pub(super) const OPS: &[Op] = &[
    Op::new(&["conv1d"], layers::convolution::<1>),
    Op::new(&["conv2d"], layers::convolution::<2>),
    Op::new(&["conv3dnew"], layers::convolution::<3>),
    Op::new(&["depthwise_conv2d"], layers::depthwise),
    Op::new(&["sconv2d"], layers::separable),
    Op::new(&["deconv2d"], layers::deconvolution),
    Op::new(&["maxpool2d", "maxpool", "MaxPool"], pooling::max::<2>),
    Op::new(&["avgpool2d", "avgpool", "AvgPool"], pooling::average::<2>),
    Op::new(&["maxpool3dnew"], pooling::max::<3>),
    Op::new(&["avgpool3dnew"], pooling::average::<3>),
    Op::new(&["upsampling2d"], upsampling::upsampling),
];
