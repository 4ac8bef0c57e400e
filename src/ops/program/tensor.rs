//! The values that rules pass around.

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

use portable_atomic_util::Arc;

use super::budget::Charge;
use crate::{
    ArrayError, DType, NdArray, Order, Shape,
    array::{Element, Slice, Window, room},
    ir::Operand,
    match_dtype,
    ops::{OpError, working::is_integer},
};

/// An array whose dtype and dims are known, and whose elements may not be yet.
///
/// The changes of layout are those of an [`Array`](crate::array::Array), and cost nothing when a
/// plan runs. [`Program::reshape`](super::Program::reshape) is the one that may have to copy.
#[derive(Clone)]
pub struct Tensor {
    /// Shared, since rules pass many tensors by value, and a microcontroller's stack is small.
    pub(super) window: Arc<Window>,
    pub(super) place: Place,
}

/// The memory that a tensor's window is on.
#[derive(Clone)]
pub(super) enum Place {
    Known(Arc<Held>),
    /// This input of the plan.
    Input(usize),
    /// This slot of the plan's workspace.
    Slot(usize),
}

pub(super) struct Held {
    pub array: NdArray,
    /// Whether it lasts as long as its graph, so that what is made from it is worth keeping.
    pub is_weight: bool,
    /// The strings that it stands in for.
    text: Option<Box<str>>,
    charge: Option<Charge>,
}

impl Held {
    /// The size of its elements if they were folded. Only the first call gives that; later ones
    /// give 0, so that a shared constant is counted once.
    pub fn claim_folded(&self) -> usize {
        self.charge.as_ref().map_or(0, Charge::claim)
    }
}

impl From<NdArray> for Tensor {
    fn from(array: NdArray) -> Self {
        Self::charged(array, None)
    }
}

impl Tensor {
    /// The heap that a window takes, with its reference counts.
    pub(crate) const WINDOW_BYTES: usize = size_of::<(Window, [usize; 2])>();

    fn holding(held: Held) -> Self {
        Self {
            window: Arc::new(Window::of(held.array.layout())),
            place: Place::Known(Arc::new(held)),
        }
    }

    pub(super) fn charged(array: NdArray, charge: Option<Charge>) -> Self {
        Self::holding(Held { array, is_weight: false, text: None, charge })
    }

    /// A constant of a graph.
    pub(crate) fn weight(array: NdArray) -> Self {
        Self::holding(Held { array, is_weight: true, text: None, charge: None })
    }

    /// A string constant of a graph, which has no elements to compute with.
    pub(crate) fn strings(text: &str) -> Result<Self, ArrayError> {
        let array = NdArray::zeros(DType::U8, &[0])?;
        Ok(Self::holding(Held { array, is_weight: true, text: Some(text.into()), charge: None }))
    }

    /// One known element, at rank 0.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn scalar<T: Element>(value: T) -> Result<Self, OpError> {
        Ok(NdArray::scalar(value)?.into())
    }

    pub(super) fn held(&self) -> Option<&Held> {
        if let Place::Known(held) = &self.place { Some(held) } else { None }
    }

    /// Whether the elements are there already.
    pub(crate) fn is_known(&self) -> bool {
        self.held().is_some()
    }

    /// A number that only its clones share, for as long as one of them lives.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.window).addr()
    }

    /// What a shape rule sees of it, without any elements.
    pub(crate) fn unread_operand(&self) -> Operand<'_> {
        Operand { dtype: self.dtype(), dims: self.dims(), bytes: &[] }
    }

    /// The bytes of a dense tensor's elements, or none if they are not known.
    pub(crate) fn dense_bytes(&self) -> &[u8] {
        self.held().map_or(&[], |held| held.array.source_through(&self.window).run_of_bytes())
    }

    /// The size of a dense copy.
    pub(crate) fn byte_len(&self) -> usize {
        self.window.layout().byte_len()
    }

    pub(crate) fn is_weight(&self) -> bool {
        self.held().is_some_and(|held| held.is_weight)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        self.held()?.text.as_deref()
    }

    pub(crate) fn window(&self) -> &Window {
        &self.window
    }

    /// The shape, strides included.
    pub fn shape(&self) -> &Shape {
        self.window.shape()
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.window.dtype()
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.window.rank()
    }

    /// The length of each axis.
    pub fn dims(&self) -> &[i64] {
        self.window.dims()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.window.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.window.is_empty()
    }

    /// Whether the elements lie side by side in row-major order.
    pub(crate) fn is_dense(&self) -> bool {
        self.window.is_contiguous(Order::RowMajor)
    }

    /// The elements, for a rule whose shapes depend on them.
    ///
    /// # Errors
    /// [`OpError::DataDependent`] if they are not known yet.
    pub fn to_array(&self) -> Result<NdArray, OpError> {
        match self.held() {
            Some(Held { text: Some(_), .. }) => Err(OpError::Strings),
            Some(held) => Ok(held.array.clone().through(&self.window)),
            None if self.is_empty() => Ok(NdArray::zeros(self.dtype(), self.dims())?),
            None => Err(OpError::DataDependent),
        }
    }

    /// The elements of an input that lists dims, axes or other integers.
    ///
    /// # Errors
    /// Unless they are known integers, and at most [`MAX_INTS`](Self::MAX_INTS).
    pub fn ints(&self) -> Result<Vec<i64>, OpError> {
        if !is_integer(self.dtype()) && !self.is_empty() {
            return Err(OpError::DType { expected: "integers", found: self.dtype() });
        } else if self.len() > Self::MAX_INTS {
            return Err(OpError::shapes("at most 2^20 integers", [self]));
        }
        let array = self.to_array()?;
        if let Ok(mut unsigned) = array.iter::<u64>()
            && let Some(huge) = unsigned.find(|&value| value > i64::MAX as u64)
        {
            return Err(OpError::argument("an integer", huge, "below 2^63"));
        }
        Ok(array.cast(DType::I64)?.to_vec()?)
    }

    /// The longest list that [`ints`](Self::ints) gives.
    pub const MAX_INTS: usize = 1 << 20;

    /// The first element, [converted](Element::cast).
    ///
    /// # Errors
    /// Unless there is one and it is known.
    pub fn first<T: Element>(&self) -> Result<T, OpError> {
        let held = match self.held() {
            Some(Held { text: Some(_), .. }) => return Err(OpError::Strings),
            _ if self.is_empty() => return Err(OpError::shapes("at least one element", [self])),
            held => held.ok_or(OpError::DataDependent)?,
        };
        let source = held.array.source_through(&self.window);
        match_dtype!(self.dtype(), Own => Ok(source.memory::<Own>()?[source.offset()].cast()),
            _ => Err(OpError::Strings))
    }

    /// The same memory through what `change` makes of the window.
    pub(crate) fn viewed(
        &self,
        change: &dyn Fn(Window) -> Result<Window, ArrayError>,
    ) -> Result<Self, OpError> {
        Ok(Self { window: Arc::new(change(self.window().clone())?), place: self.place.clone() })
    }

    /// As [`Array::slice`](crate::array::Array::slice).
    ///
    /// # Errors
    /// The same.
    pub fn slice(&self, slices: &[Slice]) -> Result<Self, OpError> {
        self.viewed(&|window| window.slice(slices))
    }

    /// As [`Array::slice_axis`](crate::array::Array::slice_axis).
    ///
    /// # Errors
    /// The same.
    pub fn slice_axis(&self, axis: i64, slice: impl Into<Slice>) -> Result<Self, OpError> {
        let slice = slice.into();
        self.viewed(&|window| window.slice_axis(axis, slice))
    }

    /// As [`Array::permute`](crate::array::Array::permute).
    ///
    /// # Errors
    /// The same.
    pub fn permute(&self, axes: &[i64]) -> Result<Self, OpError> {
        self.viewed(&|window| window.permute(axes))
    }

    /// As [`Array::broadcast`](crate::array::Array::broadcast).
    ///
    /// # Errors
    /// The same.
    pub fn broadcast(&self, dims: &[i64]) -> Result<Self, OpError> {
        self.viewed(&|window| window.broadcast(dims))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.held().is_some() { "known" } else { "pending" };
        write!(f, "{state} {} {:?}", self.dtype(), self.dims())
    }
}

impl OpError {
    /// An [`OpError::Shapes`] about these tensors.
    pub fn shapes<'a>(expected: &'static str, found: impl IntoIterator<Item = &'a Tensor>) -> Self {
        Self::Shapes { expected, found: found.into_iter().map(|it| it.dims().to_vec()).collect() }
    }

    /// The same error, but if it is about dims then about those of these tensors. A rule that has
    /// rearranged its inputs shows the user's own in this way.
    pub(crate) fn about<'a>(self, inputs: impl IntoIterator<Item = &'a Tensor>) -> Self {
        match self {
            Self::Shapes { expected, .. } => Self::shapes(expected, inputs),
            other => other,
        }
    }

    /// Adds the other inputs' dims to an error about those of one, which they may have ruled out.
    #[cold]
    pub(in crate::ops) fn beside(mut self, inputs: &[Tensor]) -> Self {
        /// More would be no help to a reader.
        const MOST: usize = 8;
        if let Self::Shapes { found, .. } = &mut self
            && let [only] = &found[..]
        {
            let others = inputs.iter().map(Tensor::dims).filter(|dims| dims != only);
            found.extend(others.take(MOST).map(Vec::from).collect::<Vec<_>>());
        }
        self
    }
}

/// A constant vector of `i64`.
pub(crate) fn list(ints: &[i64]) -> Result<Tensor, OpError> {
    Ok(NdArray::from_slice(&[ints.len() as i64], ints)?.into())
}

impl super::Program<'_> {
    /// As [`check_room`](Self::check_room), for tensors. Each tensor allocates a small window, and
    /// that allocation cannot report a failure. So this also asks the allocator for room for them
    /// all at once.
    pub(crate) fn check_room_for_tensors(&self, count: u64) -> Result<(), OpError> {
        type Whole = (Tensor, [u8; Tensor::WINDOW_BYTES]);
        self.check_room::<Whole>(count)?;
        // The optimiser would take an allocation that is not used for one that succeeds.
        drop(core::hint::black_box(room::with_capacity::<Whole>(count as usize)?));
        Ok(())
    }
}
