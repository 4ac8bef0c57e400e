//! Stored tensors, and the types that values are declared with.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use prost::{bytes::Bytes, encoding::decode_varint};

use super::{
    external::ExternalData,
    problem::{Feature, Problems, quoted},
    proto,
};
use crate::{DType, NdArray, ShapeBuf, array::Buffer};

/// The dtype with this number, unless it is refused.
pub fn dtype(number: i64, problems: &mut Problems) -> Option<DType> {
    const OTHERS: [&str; 12] = [
        "float8e4m3fn",
        "float8e4m3fnuz",
        "float8e5m2",
        "float8e5m2fnuz",
        "uint4",
        "int4",
        "float4e2m1",
        "float8e8m0",
        "uint2",
        "int2",
        "float6e2m3",
        "float6e3m2",
    ];
    let name = match number {
        1 => return Some(DType::F32),
        2 => return Some(DType::U8),
        3 => return Some(DType::I8),
        4 => return Some(DType::U16),
        5 => return Some(DType::I16),
        6 => return Some(DType::I32),
        7 => return Some(DType::I64),
        9 => return Some(DType::Bool),
        10 => return Some(DType::F16),
        11 => return Some(DType::F64),
        12 => return Some(DType::U32),
        13 => return Some(DType::U64),
        16 => return Some(DType::BF16),
        8 => "string".into(),
        14 => "complex64".into(),
        15 => "complex128".into(),
        17..=28 => OTHERS[number as usize - 17].into(),
        _ => format!("type {number}"),
    };
    problems.refuse(Feature::Type, name);
    None
}

/// What a graph says of one of its inputs or outputs.
#[derive(Clone, Default)]
pub struct Declaration {
    pub dtype: Option<DType>,
    /// With -1 for any.
    pub dims: Option<Vec<i64>>,
    /// For each axis, the name of its dim or nothing.
    pub dim_names: Vec<String>,
}

impl Declaration {
    pub fn of(info: &proto::ValueInfo, problems: &mut Problems) -> Self {
        /// What exporters write for a dim that has no name.
        const NAMELESS: [&str; 4] = ["?", "*", "-1", "None"];
        let Some(declared) = &info.declared else { return Self::default() };
        let others = [
            (&declared.sequence, "sequence"),
            (&declared.map, "map"),
            (&declared.opaque, "opaque"),
            (&declared.sparse, "sparse tensor"),
            (&declared.optional, "optional"),
        ];
        for (_, name) in others.iter().filter(|(other, _)| other.is_some()) {
            problems.refuse(Feature::Type, name);
        }
        let Some(tensor) = &declared.tensor else { return Self::default() };
        let dims = tensor.shape.as_ref().map(|shape| &shape.dims[..]);
        let name = |dim: &proto::Dim| match NAMELESS.contains(&&*dim.name) {
            true => String::new(),
            false => dim.name.clone(),
        };
        Self {
            dtype: (tensor.dtype != 0).then(|| dtype(tensor.dtype.into(), problems)).flatten(),
            dims: dims.map(|dims| dims.iter().map(|dim| dim.value.unwrap_or(-1).max(-1)).collect()),
            dim_names: dims.unwrap_or_default().iter().map(name).collect(),
        }
    }
}

/// The elements of a stored tensor, unless there is a problem with it.
pub fn read(
    tensor: &proto::Tensor,
    external: &mut ExternalData<'_>,
    problems: &mut Problems,
) -> Option<NdArray> {
    let dtype = dtype(tensor.dtype.into(), problems)?;
    if tensor.segment.is_some() {
        problems.refuse(Feature::Sparse, quoted(&tensor.name));
        return None;
    }
    let report = |fault| problems.invalid(format!("tensor {}: {fault}", quoted(&tensor.name)));
    elements(tensor, dtype, external).map_err(report).ok()
}

fn elements(
    tensor: &proto::Tensor,
    dtype: DType,
    external: &mut ExternalData<'_>,
) -> Result<NdArray, String> {
    let text = |error: crate::ArrayError| error.to_string();
    let shape = ShapeBuf::new(dtype, &tensor.dims).map_err(|error| error.to_string())?;
    let size = dtype.size();
    let len = usize::try_from(shape.len()).ok().and_then(|len| len.checked_mul(size));
    let len = len.ok_or("it is too large for this machine")?;
    let mut buffer = match dtype {
        _ if tensor.is_external => external.read(&tensor.external, len)?,
        _ if !tensor.raw.is_empty() => Buffer::from_owner(tensor.raw.clone()),
        DType::F32 => joined(&tensor.floats),
        DType::F64 => joined(&tensor.doubles),
        DType::I64 => unpacked(&tensor.longs, size)?,
        DType::U32 | DType::U64 => unpacked(&tensor.unsigned, size)?,
        _ => unpacked(&tensor.ints, size)?,
    };
    if buffer.len() != len {
        return Err(format!("its dims need {len} bytes, but it has {}", buffer.len()));
    } else if len == 0 {
        return NdArray::zeros(dtype, &tensor.dims).map_err(text);
    }
    let has_odd_bools = dtype == DType::Bool && buffer.iter().any(|&byte| byte > 1);
    let is_swapped = cfg!(target_endian = "big");
    if has_odd_bools || is_swapped || !buffer.as_ptr().addr().is_multiple_of(size) {
        buffer = Buffer::copy_of(&buffer).map_err(text)?;
        let bytes = buffer.get_mut().unwrap_or_default();
        if has_odd_bools {
            bytes.iter_mut().for_each(|byte| *byte = (*byte).min(1));
        } else if is_swapped {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
    }
    NdArray::from_buffer(&shape, buffer, 0).map_err(text)
}

fn joined(pieces: &[Bytes]) -> Buffer {
    match pieces {
        [whole] => Buffer::from_owner(whole.clone()),
        _ => pieces.concat().into(),
    }
}

/// The low `size` bytes of each varint.
fn unpacked(pieces: &[Bytes], size: usize) -> Result<Buffer, String> {
    let mut bytes = Vec::<u8>::new();
    for mut piece in pieces.iter().map(|piece| &piece[..]) {
        while !piece.is_empty() {
            let number = decode_varint(&mut piece).map_err(|error| error.to_string())?;
            bytes.extend(&number.to_le_bytes()[..size]);
        }
    }
    Ok(bytes.into())
}
