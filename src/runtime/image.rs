//! Reading an image in place.

use core::fmt;

use bytemuck::Pod;

use super::{
    DimRange, ImageError,
    format::{self, ALIGN, Header, MAGIC, Span, State, Step, VERSION, Value},
    plans,
};
use crate::{
    DType,
    ir::{Kernel, Quantization},
};

/// A compiled model, read where it lies.
///
/// [`new`](Self::new) refuses an image that was damaged. One that was forged, checksum and all, can
/// give wrong results or take long, but every offset in it is checked where it is used.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    bytes: &'a [u8],
    pub(crate) header: &'a Header,
    pub(crate) values: &'a [Value],
    pub(crate) steps: &'a [Step],
    pub(crate) stacking: &'a [u32],
    pub(crate) states: &'a [State],
    pub(super) input_ports: &'a [format::Port],
    pub(super) output_ports: &'a [format::Port],
}

/// The items that a span stands for, if they are there and aligned.
#[inline(always)]
fn items<T: Pod>(bytes: &[u8], span: Span) -> Option<&[T]> {
    let len = (span.len as usize).checked_mul(size_of::<T>())?;
    bytemuck::try_cast_slice(bytes.get(span.start as usize..)?.get(..len)?).ok()
}

/// What the record of a step refers to.
pub(crate) struct StepParts<'a> {
    pub kernel: &'a Kernel,
    pub parameters: &'a [u8],
    /// The places of its inputs among the values.
    pub read: &'a [u32],
    pub written: &'a [Value],
}

/// The dims of the axes that can change, of one input after another.
pub(crate) type ChangingDims = heapless::Vec<u32, { format::MAX_CHANGING_AXES }>;

impl<'a> Image<'a> {
    /// Whether `bytes` start as an image of any version does.
    pub fn is_start_of(bytes: &[u8]) -> bool {
        bytes.first_chunk() == Some(&MAGIC)
    }

    /// Opens the image at the start of `bytes`, and reads it once through for its checksum.
    ///
    /// # Errors
    /// If the bytes are not an image, or it is of a later version, cut short, damaged or not
    /// aligned to [`ALIGN`].
    pub fn new(bytes: &'a [u8]) -> Result<Self, ImageError> {
        if !Self::is_start_of(bytes) {
            return Err(ImageError::NotAnImage);
        } else if !bytes.as_ptr().addr().is_multiple_of(ALIGN) {
            return Err(ImageError::Misaligned);
        }
        let truncated = |needed| ImageError::Truncated { needed, available: bytes.len() };
        let Some([header]) = items::<Header>(bytes, Span { start: 0, len: 1 }) else {
            return Err(truncated(size_of::<Header>()));
        };
        if header.version != VERSION {
            return Err(ImageError::Version { found: header.version, supported: VERSION });
        }
        let bytes = bytes.get(..header.bytes as usize).ok_or(truncated(header.bytes as usize))?;
        Self::read(bytes, header).ok_or(ImageError::Damaged)
    }

    fn read(bytes: &'a [u8], header: &'a Header) -> Option<Self> {
        let words = bytemuck::try_cast_slice(bytes.get(Header::CHECKED_FROM..)?).ok()?;
        // The header's sizes are what callers reserve memory by, so none may be absurd.
        let is_sound = format::checksum(words) == header.checksum
            && header.plan_cells / 4 <= header.bytes
            && (1..=format::MAX_PLANS).contains(&header.plans)
            && header.state_bytes | header.workspace_bytes <= format::MAX_BYTES
            && header.changing_axes as usize <= format::MAX_CHANGING_AXES;
        is_sound.then_some(Self {
            bytes,
            header,
            values: items(bytes, header.values)?,
            steps: items(bytes, header.steps)?,
            stacking: items(bytes, header.stacking)?,
            states: items(bytes, header.states)?,
            input_ports: items(bytes, header.inputs)?,
            output_ports: items(bytes, header.outputs)?,
        })
    }

    /// The bytes of the image, without any that followed it.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The inputs, in the order that an [`Interpreter`](super::Interpreter) takes them.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = Port<'a>> + use<'a> {
        self.ports(self.input_ports)
    }

    /// The outputs, in the order that an [`Interpreter`](super::Interpreter) gives them.
    pub fn outputs(&self) -> impl ExactSizeIterator<Item = Port<'a>> + use<'a> {
        self.ports(self.output_ports)
    }

    fn ports(
        &self,
        ports: &'a [format::Port],
    ) -> impl ExactSizeIterator<Item = Port<'a>> + use<'a> {
        let (bytes, values) = (self.bytes, self.values);
        ports.iter().map(move |record| Port { bytes, values, record })
    }

    /// All the memory that an [`Interpreter`](super::Interpreter) needs for the dims that the
    /// inputs were [sized for](Port::sized_for). It is the same on every target.
    pub fn memory_bytes(&self) -> usize {
        let tensors = self.header.state_bytes + self.header.workspace_bytes;
        plans::arena_bytes(self.header).saturating_add(tensors as usize)
    }

    /// The part of [that](Self::memory_bytes) which holds the inputs, the outputs and all between.
    pub fn workspace_bytes(&self) -> usize {
        self.header.workspace_bytes as usize
    }

    /// Checks that there are dims for each input, and that they are in its ranges. Those that can
    /// change are appended to `changing`.
    pub(crate) fn check_dims<D: AsRef<[i64]>>(
        &self,
        inputs: &[D],
        changing: &mut ChangingDims,
    ) -> Result<(), ImageError> {
        if inputs.len() != self.input_ports.len() {
            let (needed, found) = (self.input_ports.len(), inputs.len());
            return Err(ImageError::InputCount { needed, found });
        }
        for (input, (port, dims)) in self.inputs().zip(inputs).enumerate() {
            let (ranges, dims) = (port.ranges(), dims.as_ref());
            let twins: &[u8] = self.items(port.record.twins).unwrap_or_default();
            if ranges.len() != dims.len() {
                return Err(ImageError::Rank { input, needed: ranges.len(), found: dims.len() });
            }
            for (axis, (&available, &needed)) in ranges.iter().zip(dims).enumerate() {
                if !available.contains(needed) {
                    return Err(ImageError::OutOfRange { input, axis, needed, available });
                } else if !available.is_fixed() {
                    changing.push(needed as u32).or(Err(ImageError::Damaged))?;
                    let twin = twins.get(axis).and_then(|&twin| changing.get(usize::from(twin)));
                    if let Some(&earlier) = twin.filter(|&&earlier| earlier != needed as u32) {
                        return Err(ImageError::NamedDim {
                            input,
                            axis,
                            needed: earlier,
                            found: needed as u32,
                        });
                    }
                }
            }
        }
        Ok(())
    }

    /// The [id](crate::ir::Kernel::id) of each step's kernel.
    pub fn kernel_ids(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        self.steps.iter().map(|step| step.kernel)
    }

    /// The name of the node that a step comes from, cut short if it was long.
    pub fn step_name(&self, step: usize) -> Option<&'a str> {
        Some(text(self.bytes, self.steps.get(step)?.name))
    }

    #[inline(always)]
    pub(crate) fn items<T: Pod>(&self, span: Span) -> Option<&'a [T]> {
        items(self.bytes, span)
    }

    #[inline(always)]
    pub(crate) fn value(&self, index: u32) -> Option<&'a Value> {
        self.values.get(index as usize)
    }

    /// What a step refers to, with its kernel from among these.
    #[inline(never)]
    pub(crate) fn parts_of(&self, step: &Step, kernels: &[&'a Kernel]) -> Option<StepParts<'a>> {
        let kernel = kernels.iter().find(|kernel| kernel.id() == step.kernel)?;
        let outputs = self.values.get(step.first_output as usize..)?;
        let outputs = outputs.get(..step.output_count.into())?;
        let (parameters, read) = (self.items(step.parameters)?, self.items(step.inputs)?);
        Some(StepParts { kernel, parameters, read, written: outputs })
    }

    /// The input that a step in place writes over, and its output.
    pub(super) fn replaced_and_output(&self, step: &Step) -> Option<[&'a Value; 2]> {
        let replaced = self.items::<u32>(step.inputs)?.get(usize::from(step.replaced))?;
        Some([self.value(*replaced)?, self.value(step.first_output)?])
    }

    /// Checks that each step has its kernel among these.
    pub(crate) fn check_kernels(&self, kernels: &[&Kernel]) -> Result<(), ImageError> {
        for (index, step) in self.steps.iter().enumerate() {
            if !kernels.iter().any(|kernel| kernel.id() == step.kernel) {
                return Err(ImageError::MissingKernel { step: index, id: step.kernel });
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("bytes", &self.bytes.len())
            .field("steps", &self.steps.len())
            .finish_non_exhaustive()
    }
}

/// Only a forged image has a name that is not there or not UTF-8. That reads as no name.
fn text(bytes: &[u8], span: Span) -> &str {
    items(bytes, span).and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
}

/// An input or an output of an [`Image`].
#[derive(Clone, Copy)]
pub struct Port<'a> {
    bytes: &'a [u8],
    values: &'a [Value],
    record: &'a format::Port,
}

impl<'a> Port<'a> {
    /// The name of the variable. It comes from the model's file, so escape it before showing it.
    pub fn name(&self) -> &'a str {
        text(self.bytes, self.record.name)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        // A forged image that has no dtype here is refused when it is planned.
        let value = self.values.get(self.record.value as usize);
        value.and_then(Value::dtype).unwrap_or(DType::U8)
    }

    /// For an input, the dims that each axis may have. For an output, the least and the greatest
    /// that the compiler saw.
    #[inline(never)]
    pub fn ranges(&self) -> &'a [DimRange] {
        items(self.bytes, self.record.ranges).unwrap_or_default()
    }

    /// For an input, the dims that [`Image::memory_bytes`] is for. Unless an axis is open, they are
    /// those in the ranges that need most.
    pub fn sized_for(&self) -> &'a [i64] {
        items(self.bytes, self.record.sized_for).unwrap_or_default()
    }

    /// What its levels stand for, if it is quantised.
    pub fn quantization(&self) -> Option<Quantization> {
        Some(self.record.quantization).filter(|it| it.scale != 0.0)
    }

    pub(crate) fn value(&self) -> u32 {
        self.record.value
    }
}

impl fmt::Debug for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Port")
            .field(&self.name())
            .field(&self.dtype())
            .field(&self.ranges())
            .finish()
    }
}

/// The dtype with each code, and the size of its elements. Planning asks this of every operand, and
/// a build for size would not make a table of a `match`.
static DTYPES: [(Option<DType>, u8); 18] = {
    use DType::*;
    let mut table = [(None, 0); 18];
    let mut rest = [Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, BF16].as_slice();
    while let [dtype, later @ ..] = rest {
        table[dtype.code() as usize] = (Some(*dtype), dtype.size() as u8);
        rest = later;
    }
    table
};

/// The size of an element, if an image can have this dtype.
#[inline(always)]
pub(super) fn element_bytes(dtype: DType) -> Option<u32> {
    DTYPES.get(dtype.code() as usize).map(|&(_, size)| size.into())
}

impl Value {
    pub(crate) fn dtype(&self) -> Option<DType> {
        DTYPES.get(usize::from(self.dtype))?.0
    }
}
