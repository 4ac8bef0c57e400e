//! The TFLite schema: the tables and slots that are imported. Others are skipped unread.

#![expect(unsafe_code)]

use flatbuffers::ForwardsUOffset;

use crate::formats::flatbuffer::{AnyTable, List, Tables, tables};

/// Names are read as bytes, so that one which is not UTF-8 does not stop a model from running.
type Name<'a> = List<'a, u8>;

tables! {
    Model in model {
        0 version: u32,
        1 codes: Tables<'a, OperatorCode<'a>>,
        2 subgraphs: Tables<'a, SubGraph<'a>>,
        4 buffers: Tables<'a, Buffer<'a>>,
    }
    OperatorCode in code {
        0 short_code: i8,
        1 custom_name: Name<'a>,
        3 code: i32,
    }
    SubGraph in subgraph {
        0 tensors: Tables<'a, Tensor<'a>>,
        1 inputs: List<'a, i32>,
        2 outputs: List<'a, i32>,
        3 operators: Tables<'a, Operator<'a>>,
    }
    Buffer in buffer {
        0 data: List<'a, u8>,
        1 offset: u64,
        2 size: u64,
    }
    Tensor in tensor {
        0 shape: List<'a, i32>,
        1 dtype: i8,
        2 buffer: u32,
        3 name: Name<'a>,
        4 quantization: ForwardsUOffset<Quantization<'a>>,
        5 is_variable: u8,
        6 sparsity: ForwardsUOffset<AnyTable<'a>>,
        7 signature: List<'a, i32>,
        10 external_buffer: u32,
    }
    Quantization in quantization {
        2 scales: List<'a, f32>,
        3 zero_points: List<'a, Unaligned>,
        4 details_type: u8,
        6 axis: i32,
    }
    Operator in operator {
        0 code_index: u32,
        1 inputs: List<'a, i32>,
        2 outputs: List<'a, i32>,
        3 options_type: u8,
        4 options: ForwardsUOffset<AnyTable<'a>>,
    }
    ConvOptions in conv {
        0 padding: i8,
        1 stride_across: i32,
        2 stride_down: i32,
        3 activation: i8,
        4 dilation_across: i32,
        5 dilation_down: i32,
    }
    DepthwiseOptions in depthwise {
        0 padding: i8,
        1 stride_across: i32,
        2 stride_down: i32,
        4 activation: i8,
        5 dilation_across: i32,
        6 dilation_down: i32,
    }
    TransposeConvOptions in transpose_conv {
        0 padding: i8,
        1 stride_across: i32,
        2 stride_down: i32,
        3 activation: i8,
    }
    PoolOptions in pool {
        0 padding: i8,
        1 stride_across: i32,
        2 stride_down: i32,
        3 width: i32,
        4 height: i32,
        5 activation: i8,
    }
    FullyConnectedOptions in fully_connected {
        0 activation: i8,
        1 weights_format: i8,
        2 keeps_rank: u8,
    }
    BatchMatMulOptions in batch_matmul {
        0 transposes_left: u8,
        1 transposes_right: u8,
    }
    LstmOptions in lstm {
        0 activation: i8,
        1 cell_clip: f32,
        3 is_time_major: u8,
        5 is_diagonal: u8,
    }
    ConcatenationOptions in concatenation {
        0 axis: i32,
        1 activation: i8,
    }
    StridedSliceOptions in strided_slice {
        0 open_starts: u32,
        1 open_ends: u32,
        2 ellipsis: u32,
        3 new_axes: u32,
        4 indices: u32,
        5 ends_are_offsets: u8,
    }
    GatherOptions in gather {
        0 axis: i32,
        1 batch_dims: i32,
    }
    PackOptions in pack {
        1 axis: i32,
    }
    ResizeBilinearOptions in resize_bilinear {
        2 aligns_corners: u8,
        3 has_half_pixel_centres: u8,
    }
    ResizeNearestOptions in resize_nearest {
        0 aligns_corners: u8,
        1 has_half_pixel_centres: u8,
    }
    ArithmeticOptions in arithmetic {
        0 activation: i8,
    }
    ReducerOptions in reducer {
        0 keeps_axes: u8,
    }
    FactorOptions in factor {
        0 factor: f32,
    }
    ListOptions in list {
        0 list: List<'a, i32>,
    }
}

/// The members of the union of options. Those with the same slots share a table above.
pub mod options {
    pub const CONV: u8 = 1;
    pub const DEPTHWISE: u8 = 2;
    pub const POOL: u8 = 5;
    pub const FULLY_CONNECTED: u8 = 8;
    pub const SOFTMAX: u8 = 9;
    pub const CONCATENATION: u8 = 10;
    pub const ADD: u8 = 11;
    pub const RESIZE_BILINEAR: u8 = 15;
    pub const RESHAPE: u8 = 17;
    pub const MUL: u8 = 21;
    pub const GATHER: u8 = 23;
    pub const REDUCER: u8 = 27;
    pub const SUB: u8 = 28;
    pub const SQUEEZE: u8 = 30;
    pub const STRIDED_SLICE: u8 = 32;
    pub const TRANSPOSE_CONV: u8 = 49;
    pub const PACK: u8 = 59;
    pub const UNPACK: u8 = 64;
    pub const LSTM: u8 = 71;
    pub const RESIZE_NEAREST: u8 = 74;
    pub const LEAKY_RELU: u8 = 75;
    pub const BATCH_MATMUL: u8 = 101;
}

/// An `i64` that need not be aligned, as some writers leave them.
#[repr(transparent)]
pub struct Unaligned([u8; 8]);

impl flatbuffers::SimpleToVerifyInSlice for Unaligned {}

impl<'a> flatbuffers::Follow<'a> for Unaligned {
    type Inner = i64;

    unsafe fn follow(file: &'a [u8], at: usize) -> i64 {
        file[at..].first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
    }
}
