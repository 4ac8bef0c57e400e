//! A finished program, and running it.

use alloc::vec::Vec;
use core::{cell::RefCell, ops::Range};

use super::{Io, Origin, Program, Step, Tensor, fuse, io::Kept, placement, tensor::Place};
use crate::{
    array::{Buffer, View, hashing::FixedState, room},
    ops::OpError,
    random::Generator,
};

/// Steps whose slots all have their place. Running them allocates nothing.
#[derive(Debug)]
pub(crate) struct Compiled {
    /// Each step with the indices of its writes, in the order of their places.
    steps: Vec<(Kept, heapless::Vec<u8, { Step::MAX_WRITES }>)>,
    slots: Vec<Range<usize>>,
    outputs: Vec<Tensor>,
    workspace_bytes: usize,
}

/// Why a run ended early.
#[derive(Debug)]
pub(crate) enum Halt {
    Failed(Origin, OpError),
    Cancelled,
}

impl Program<'_> {
    /// Finishes a plan that is to give `outputs`.
    pub(crate) fn compile(self, outputs: Vec<Tensor>) -> Result<Compiled, OpError> {
        if outputs.iter().any(|output| output.text().is_some()) {
            return Err(OpError::Strings);
        }
        let align = if self.target().is_host() { Buffer::ALIGN } else { Compiled::ALIGN };
        let steps = fuse::simplify(self.steps, &outputs, self.slots.len())?;
        let (starts, total) = placement::place(&steps, &outputs, &self.slots, align)?;
        self.budget.check(total)?;
        let place = |(&start, bytes): (&u64, &usize)| start as usize..start as usize + bytes;
        let slots = room::collect(starts.iter().zip(&self.slots).map(place))?;
        let with_order = |step: Kept| {
            let mut order = heapless::Vec::new();
            for index in 0..step.writes.len() as u8 {
                let start = |index: u8| slots[step.writes[usize::from(index)].slot].start;
                let at = order.partition_point(|&other| start(other) <= start(index));
                // There is room, as a step has no more writes than this.
                let _ = order.insert(at, index);
            }
            (step, order)
        };
        let steps = room::collect(steps.into_iter().map(with_order))?;
        Ok(Compiled { steps, slots, outputs, workspace_bytes: total as usize })
    }
}

impl Compiled {
    /// What a workspace's address must be a multiple of.
    pub const ALIGN: usize = 8;

    pub fn workspace_bytes(&self) -> usize {
        self.workspace_bytes
    }

    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        let reads = self.steps.iter().map(|(step, _)| step.reads.iter().chain(&step.epilogue.bias));
        reads.flatten().chain(&self.outputs)
    }

    /// The bytes of the constants that were folded for this plan alone.
    pub fn constant_bytes(&self) -> usize {
        let mut seen = hashbrown::HashSet::with_hasher(FixedState::default());
        let own = self.tensors().filter_map(Tensor::held).filter(|held| !held.is_weight);
        let buffers = own.map(|held| held.array.buffer_bytes());
        // If the set of seen constants cannot grow, a shared constant is counted each time that it
        // is read.
        let is_new = |bytes: &&[u8]| seen.try_reserve(1).is_err() || seen.insert(bytes.as_ptr());
        buffers.filter(is_new).map(<[u8]>::len).sum()
    }

    /// The bytes of heap that this plan keeps alive. The weights do not count, and nor does any
    /// memory that a kernel has allocated for itself.
    pub fn heap_bytes(&self) -> usize {
        let step_bytes = |(step, _): &(Kept, _)| {
            size_of_val(&*step.kernel)
                + step.reads.capacity() * size_of::<Tensor>()
                + step.writes.capacity() * size_of::<super::io::Written>()
        };
        // A window that several share is counted for each.
        let written = self.steps.iter().flat_map(|(step, _)| &step.writes).map(|it| &*it.window);
        let windows = self.tensors().map(Tensor::window).chain(written);
        self.steps.capacity() * size_of::<(Kept, [usize; 3])>()
            + self.steps.iter().map(step_bytes).sum::<usize>()
            + size_of_val(&self.slots[..])
            + self.outputs.capacity() * size_of::<Tensor>()
            + windows.map(|it| Tensor::WINDOW_BYTES + it.layout().heap_bytes()).sum::<usize>()
            + self.constant_bytes()
    }

    /// Runs every step. The inputs must have the shapes that were planned for, and the workspace be
    /// aligned and long enough.
    #[inline]
    pub fn run(
        &self,
        inputs: &[View<'_>],
        workspace: &mut [u8],
        generator: &Generator,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<(), Halt> {
        for (step, by_place) in &self.steps {
            if is_cancelled() {
                return Err(Halt::Cancelled);
            }
            let own = step.is_impure.then(|| RefCell::new(step.origin.generator(generator)));
            Io::run_in_workspace((step, by_place), (inputs, &self.slots), workspace, own.as_ref())
                .map_err(|error| Halt::Failed(step.origin, error))?;
        }
        Ok(())
    }

    /// An output of the run that has just ended.
    #[inline]
    pub fn output<'a>(
        &'a self,
        index: usize,
        inputs: &'a [View<'_>],
        workspace: &'a [u8],
    ) -> View<'a> {
        let Tensor { window, place } = &self.outputs[index];
        match place {
            Place::Known(held) => held.array.view().through(window),
            &Place::Input(input) => inputs[input].view().through(window),
            &Place::Slot(slot) => View::over(&workspace[self.slots[slot].clone()], window),
        }
    }
}
