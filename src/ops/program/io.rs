//! A kernel that is ready to run, and the memory that it is handed.

use alloc::{boxed::Box, vec::Vec};
use core::{
    cell::{Cell, RefCell, RefMut},
    fmt,
    marker::PhantomData,
    ops::Range,
};

use portable_atomic_util::Arc;

use super::{Activation, Origin, Role, Tensor, role::Epilogue, tensor::Place};
use crate::{
    NdArray,
    array::{
        Element, View, Window,
        engine::{Existing, Source},
    },
    ops::OpError,
    random::Generator,
};

pub(super) const MAX_WRITES: usize = 12;

/// The key to elements that a kernel [reads](Io::read).
#[derive(Clone, Copy, Debug)]
pub struct Read<T>(pub(super) usize, pub(super) PhantomData<T>);

/// The key to elements that a kernel [writes](Io::write).
#[derive(Clone, Copy, Debug)]
pub struct Write<T>(pub(super) usize, pub(super) PhantomData<T>);

/// In place of an element type: any dtype and, for a read, any strides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided;

/// A row-major array that a step writes.
#[derive(Debug)]
pub(super) struct Written {
    pub window: Arc<Window>,
    pub is_scratch: bool,
    /// Its slot, once the step is kept.
    pub slot: usize,
}

pub(super) type Kernel = Box<dyn Fn(&Io<'_>) -> Result<(), OpError> + Send + Sync>;

/// A step that is ready to run.
pub(super) struct Kept {
    pub reads: Vec<Tensor>,
    pub writes: Vec<Written>,
    pub kernel: Kernel,
    pub role: Role,
    pub can_fail: bool,
    pub epilogue: Epilogue,
    pub origin: Origin,
    pub is_impure: bool,
}

impl fmt::Debug for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kept").field("reads", &self.reads).finish_non_exhaustive()
    }
}

impl Kept {
    pub fn results(&self) -> impl Iterator<Item = &Written> {
        self.writes.iter().filter(|written| !written.is_scratch)
    }
}

/// Turns the keys that a [`Step`](super::Step) gave out into elements. Its methods may panic on a key of another
/// step.
pub struct Io<'a> {
    step: &'a Kept,
    targets: heapless::Vec<Cell<Option<Existing<'a>>>, MAX_WRITES>,
    memory: Memory<'a>,
    generator: Option<&'a RefCell<Generator>>,
}

/// Where the pending tensors of a plan are, while one step runs.
#[derive(Default)]
pub(super) struct Memory<'a> {
    pub inputs: &'a [View<'a>],
    pub slots: &'a [Range<usize>],
    /// The parts of the workspace that are not being written, each with its start, in order.
    pub readable: heapless::Vec<(usize, &'a [u8]), { MAX_WRITES + 1 }>,
}

impl<'a> Memory<'a> {
    #[inline]
    pub fn source(&self, Tensor { window, place }: &'a Tensor) -> Source<'a> {
        match place {
            Place::Known(held) => held.array.source_through(window),
            &Place::Input(input) => self.inputs[input].source_through(window),
            &Place::Slot(slot) => {
                let Range { start, end } = self.slots[slot];
                let part = self.readable.iter().rfind(|&&(from, _)| from <= start);
                let &(from, bytes) = part.expect("the first part starts at 0");
                Source::over(
                    if start == end { &[] } else { &bytes[start - from..end - from] },
                    window.offset(),
                    window.layout(),
                )
            }
        }
    }
}

impl<'a> Io<'a> {
    /// For a step whose reads are all known, and which writes into arrays of its own.
    pub(super) fn over_arrays(
        step: &'a Kept,
        arrays: &'a mut [NdArray],
        generator: Option<&'a RefCell<Generator>>,
    ) -> Result<Self, OpError> {
        let mut targets = heapless::Vec::new();
        for array in arrays {
            targets.extend([Cell::new(Some(array.target()?))]);
        }
        Ok(Self { step, targets, memory: Memory::default(), generator })
    }

    /// Runs a step of a plan. `by_place` lists its writes in the order of their slots.
    #[inline]
    pub(super) fn run_in_workspace(
        (step, by_place): (&'a Kept, &[u8]),
        (inputs, slots): (&'a [View<'a>], &'a [Range<usize>]),
        mut workspace: &'a mut [u8],
        generator: Option<&'a RefCell<Generator>>,
    ) -> Result<(), OpError> {
        let memory = Memory { inputs, slots, readable: heapless::Vec::new() };
        let mut io = Self { step, targets: heapless::Vec::new(), memory, generator };
        io.targets.extend(by_place.iter().map(|_| Cell::new(None)));
        let mut passed = 0;
        for &index in by_place {
            let written = &step.writes[usize::from(index)];
            let slot = &slots[written.slot];
            let mut own: &mut [u8] = &mut [];
            if !slot.is_empty() {
                let (before, rest) = workspace.split_at_mut(slot.start - passed);
                (own, workspace) = rest.split_at_mut(slot.len());
                io.memory.readable.extend([(passed, &*before)]);
                passed = slot.end;
            }
            let target = Existing::over(own, written.window.offset(), written.window.layout());
            io.targets[usize::from(index)].set(Some(target));
        }
        io.memory.readable.extend([(passed, &*workspace)]);
        (step.kernel)(&io)
    }

    /// The elements of a tensor, in row-major sequence.
    #[inline]
    pub fn read<T: Element>(&self, key: Read<T>) -> &'a [T] {
        self.source_at(key.0).run_of().expect("a key of this step")
    }

    /// The elements of a result or of scratch, in row-major sequence. Their values are left over
    /// from other steps, so the kernel must write each element of a result.
    ///
    /// # Panics
    /// If it is given the same key twice.
    #[inline]
    pub fn write<T: Element>(&self, key: Write<T>) -> &'a mut [T] {
        self.target_at(key.0).into_run().expect("a key of this step")
    }

    /// The generator to draw from, and to advance afterwards.
    ///
    /// # Panics
    /// Unless the op is [impure](crate::ops::Op::impure), or while it is borrowed already.
    pub fn generator(&self) -> RefMut<'a, Generator> {
        self.generator.filter(|_| self.step.is_impure).expect("an impure op").borrow_mut()
    }

    /// A tensor with its strides, for the loop engine.
    #[inline]
    pub(crate) fn source(&self, key: Read<Strided>) -> Source<'a> {
        self.source_at(key.0)
    }

    /// A result, for the loop engine.
    #[inline]
    pub(crate) fn target(&self, key: Write<Strided>) -> Existing<'a> {
        self.target_at(key.0)
    }

    /// What a step with [`Role::Linear`](super::Role::Linear) must add along its result's last
    /// axis, and then apply.
    #[inline]
    pub(crate) fn epilogue(&self) -> (Option<&'a [f32]>, Option<Activation>) {
        let epilogue = &self.step.epilogue;
        let bias = epilogue.bias.as_ref().map(|bias| self.memory.source(bias).run_of());
        (bias.map(|bias| bias.expect("only f32 is fused")), epilogue.activation)
    }

    fn source_at(&self, index: usize) -> Source<'a> {
        self.memory.source(&self.step.reads[index])
    }

    fn target_at(&self, index: usize) -> Existing<'a> {
        self.targets[index].take().expect("each key is used once")
    }
}

impl fmt::Debug for Io<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Io").field(self.step).finish()
    }
}
