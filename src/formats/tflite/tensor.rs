//! The tensors of a file, checked.

use alloc::{format, string::String, vec::Vec};

use super::{
    names,
    problem::{Feature, Result, invalid},
    schema,
};
use crate::{DType, NdArray, ShapeBuf, array::Buffer, ir::Quantization, shape::MAX_RANK};

pub struct Tensor {
    /// Its place in the subgraph.
    pub index: usize,
    pub dtype: DType,
    /// As the file declares them, which is for one size of the open axes.
    pub dims: Vec<i64>,
    /// The same, with -1 for the open axes.
    pub signature: Vec<i64>,
    /// None, one for all elements, or one for each place along `channel_axis`.
    pub quantization: Vec<Quantization>,
    pub channel_axis: i32,
    /// The elements of a constant.
    pub data: Option<NdArray>,
    /// Whether an op keeps its state in it.
    pub is_variable: bool,
}

pub fn name(table: schema::Tensor<'_>) -> String {
    String::from_utf8_lossy(table.name().map_or(&[], |name| name.bytes())).into()
}

impl Tensor {
    pub fn read(
        index: usize,
        table: schema::Tensor<'_>,
        model: schema::Model<'_>,
        file: &Buffer,
    ) -> Result<Self> {
        let fault = |fault: &str| invalid(format!("tensor {index} ({:?}) {fault}", name(table)));
        let code = table.dtype().unwrap_or(0);
        let dtype = match names::dtype(code) {
            Some("float32") => DType::F32,
            Some("float16") => DType::F16,
            Some("int8") => DType::I8,
            Some("uint8") => DType::U8,
            Some("int16") => DType::I16,
            Some("int32") => DType::I32,
            Some("int64") => DType::I64,
            Some("bool") => DType::Bool,
            Some(other) => return Err(Feature::Type.named(other)),
            None => return Err(Feature::Type.named(format!("type {code}"))),
        };
        if table.sparsity().is_some() {
            return Err(Feature::Sparse.named(dtype));
        } else if table.external_buffer().is_some_and(|buffer| buffer != 0) {
            return Err(Feature::Option.named("weights in another file"));
        }

        let list = |list: Option<flatbuffers::Vector<'_, i32>>| -> Vec<i64> {
            list.into_iter().flatten().take(MAX_RANK + 1).map(i64::from).collect()
        };
        let (dims, open) = (list(table.shape()), list(table.signature()));
        let shape =
            ShapeBuf::new(dtype, &dims).map_err(|error| fault(&format!("is invalid: {error}")))?;
        let is_open = |axis: usize| open.len() == dims.len() && open[axis] < 0;
        let signature =
            (0..dims.len()).map(|axis| if is_open(axis) { -1 } else { dims[axis] }).collect();

        let parameters = table.quantization().filter(|_| !matches!(dtype, DType::F32 | DType::F16));
        if parameters.and_then(|it| it.details_type()).is_some_and(|kind| kind != 0) {
            return Err(Feature::Type.named("block-wise or custom quantisation"));
        }
        let zero_points = parameters.and_then(|it| it.zero_points()).unwrap_or_default();
        let mut quantization = Vec::new();
        for (channel, scale) in
            parameters.and_then(|it| it.scales()).into_iter().flatten().enumerate()
        {
            let zero_point = match zero_points.len() {
                0 => 0,
                len => zero_points.get(channel.min(len - 1)),
            };
            let is_level = dtype != DType::I8 || i8::try_from(zero_point).is_ok();
            let zero_point = i16::try_from(zero_point).ok().filter(|_| is_level);
            let zero_point =
                zero_point.ok_or_else(|| fault("has a zero point out of range"))?.into();
            if !(scale >= 0. && scale.is_finite()) {
                return Err(fault(&format!("has a scale of {scale}")));
            }
            quantization.push(Quantization { scale, zero_point });
        }

        let bytes =
            stored(table, model, file).ok_or_else(|| fault("refers to no buffer in the file"))?;
        let needed = (shape.len() as u64).saturating_mul(dtype.size() as u64);
        let data = match bytes.len() as u64 {
            0 if needed == 0 => Some(NdArray::zeros(dtype, &dims)?),
            0 => None,
            found if found != needed => {
                return Err(fault(&format!("calls for {needed} bytes, but has {found}")));
            }
            _ if dtype == DType::Bool => return Err(Feature::Type.named("bool constants")),
            _ => Some(NdArray::from_buffer(&shape, little_endian(bytes, dtype.size())?, 0)?),
        };
        let channel_axis = parameters.and_then(|it| it.axis()).unwrap_or(0);
        let is_variable = table.is_variable().is_some_and(|flag| flag != 0);
        Ok(Self { index, dtype, dims, signature, quantization, channel_axis, data, is_variable })
    }

    pub fn rank(&self) -> usize {
        self.dims.len()
    }

    /// The dims, of which there must be `N`, none of them 0.
    pub fn sizes<const N: usize>(&self) -> Result<[usize; N]> {
        let dims = <[i64; N]>::try_from(&self.dims[..]).ok().filter(|dims| !dims.contains(&0));
        let fault = || {
            invalid(format!(
                "tensor {} must have {N} positive dims, not {:?}",
                self.index, self.dims
            ))
        };
        Ok(dims.ok_or_else(fault)?.map(|dim| dim as usize))
    }

    /// The one scale and zero point of all its elements.
    pub fn levels(&self) -> Result<Quantization> {
        match self.quantization[..] {
            [only] if only.scale > 0. => Ok(only),
            _ => Err(invalid(format!("tensor {} must have one positive scale", self.index))),
        }
    }

    /// An axis that may count from the end, among its own and `added` more.
    pub fn axis(&self, axis: i64, added: usize) -> Result<u32> {
        let rank = (self.rank() + added) as i64;
        let resolved = if axis < 0 { axis.saturating_add(rank) } else { axis };
        match (0..rank.min(MAX_RANK as i64)).contains(&resolved) {
            true => Ok(resolved as u32),
            false => Err(invalid(format!("axis {axis} is out of range for a rank of {rank}"))),
        }
    }
}

/// The bytes of a tensor's buffer. A large model keeps them after the FlatBuffer.
fn stored(table: schema::Tensor<'_>, model: schema::Model<'_>, file: &Buffer) -> Option<Buffer> {
    let (buffers, index) =
        (model.buffers().unwrap_or_default(), table.buffer().unwrap_or(0) as usize);
    if index >= buffers.len() {
        return (index == 0).then(|| Buffer::from_static(&[]));
    }
    let buffer = buffers.get(index);
    let (start, len) = match (buffer.data(), buffer.offset()) {
        (_, Some(offset @ 2..)) => (offset.try_into().ok()?, buffer.size()?.try_into().ok()?),
        (Some(data), _) => (data.bytes().as_ptr().addr() - file.as_ptr().addr(), data.len()),
        (None, _) => (0, 0),
    };
    file.slice(start..usize::checked_add(start, len)?).ok()
}

/// Little-endian elements as this machine can read them: in place, if it can.
fn little_endian(bytes: Buffer, size: usize) -> Result<Buffer> {
    if cfg!(target_endian = "little") && bytes.as_ptr().addr().is_multiple_of(size) {
        return Ok(bytes);
    }
    let mut copy = Buffer::copy_of(&bytes)?;
    if cfg!(target_endian = "big") {
        copy.get_mut().unwrap_or_default().chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(copy)
}
