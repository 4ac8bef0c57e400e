//! Setting out one kernel, with what it reads and writes.

use alloc::{boxed::Box, vec::Vec};
use core::marker::PhantomData;

use portable_atomic_util::Arc;

use super::{
    Io, Program, Read, Role, Strided, Tensor, Write,
    io::{Kept, Kernel, MAX_WRITES, Written},
    role::Epilogue,
    tensor::Place,
};
use crate::{
    DType, NdArray,
    array::{Element, Window, room},
    ops::OpError,
};

/// A step that is being set out. Say what it reads and writes, then [`run`](Self::run) it.
#[derive(Debug)]
#[must_use = "a step does nothing until it is run"]
pub struct Step<'p, 'a> {
    program: &'p mut Program<'a>,
    reads: Vec<Tensor>,
    writes: Vec<Written>,
    role: Role,
    can_fail: bool,
}

impl<'a> Program<'a> {
    /// Begins a step.
    pub fn step(&mut self) -> Step<'_, 'a> {
        Step {
            program: self,
            reads: Vec::new(),
            writes: Vec::new(),
            role: Role::Other,
            can_fail: true,
        }
    }
}

impl Step<'_, '_> {
    /// The most arrays that a step writes, scratch included.
    pub const MAX_WRITES: usize = MAX_WRITES;

    /// Has the kernel read a tensor as row-major elements of `T`, converted or copied if need be.
    ///
    /// # Errors
    /// If that copy is too large.
    pub fn read<T: Element>(&mut self, tensor: &Tensor) -> Result<Read<T>, OpError> {
        self.read_dense(tensor, T::DTYPE).map(|index| Read(index, PhantomData))
    }

    fn read_dense(&mut self, tensor: &Tensor, dtype: DType) -> Result<usize, OpError> {
        let dense = self.program.dense(tensor, dtype)?;
        Ok(self.read_strided(&dense).0)
    }

    /// Has the kernel read a tensor as it is, through [`Io::source`].
    pub(crate) fn read_strided(&mut self, tensor: &Tensor) -> Read<Strided> {
        self.reads.push(tensor.clone());
        Read(self.reads.len() - 1, PhantomData)
    }

    /// Has the kernel write a row-major result.
    ///
    /// # Errors
    /// If the dims are invalid or too large, or the step already has
    /// [`MAX_WRITES`](Self::MAX_WRITES).
    pub fn write<T: Element>(&mut self, dims: &[i64]) -> Result<Write<T>, OpError> {
        self.add_write(T::DTYPE, dims, false).map(|index| Write(index, PhantomData))
    }

    /// Has the kernel write a row-major result of any dtype, through [`Io::target`].
    pub(crate) fn write_as(
        &mut self,
        dtype: DType,
        dims: &[i64],
    ) -> Result<Write<Strided>, OpError> {
        self.add_write(dtype, dims, false).map(|index| Write(index, PhantomData))
    }

    /// Lends the kernel memory to work in, of as many elements as these dims have.
    ///
    /// # Errors
    /// As [`write`](Self::write).
    pub fn scratch<T: Element>(&mut self, dims: &[i64]) -> Result<Write<T>, OpError> {
        self.add_write(T::DTYPE, dims, true).map(|index| Write(index, PhantomData))
    }

    fn add_write(&mut self, dtype: DType, dims: &[i64], scratch: bool) -> Result<usize, OpError> {
        if self.writes.len() == Self::MAX_WRITES {
            return Err(OpError::Other("a step writes too many arrays".into()));
        }
        let window = Arc::new(Window::dense(dtype, dims)?);
        self.program.budget.check_alone(window.layout().byte_len())?;
        self.writes.push(Written { window, is_scratch: scratch, slot: 0 });
        Ok(self.writes.len() - 1)
    }

    /// Says what the kernel does, so that it can be fused with its neighbours.
    pub(crate) fn set_role(&mut self, role: Role) {
        self.role = role;
    }

    /// Says that no elements make the kernel fail, so that a plan may leave the step out if nothing
    /// reads its results.
    pub(crate) fn cannot_fail(&mut self) {
        self.can_fail = false;
    }

    /// Runs the kernel, now or whenever the plan runs, and gives the `N` results in the order they
    /// were declared. For a plan to run without allocating, the kernel must not allocate.
    ///
    /// The kernel is skipped if there are results and none has elements.
    ///
    /// # Errors
    /// If the results take too much memory, or the kernel runs now and fails.
    ///
    /// # Panics
    /// If `N` is not the number of results.
    pub fn run<const N: usize>(
        self,
        kernel: impl Fn(&Io<'_>) -> Result<(), OpError> + Send + Sync + 'static,
    ) -> Result<[Tensor; N], OpError> {
        self.run_boxed(Box::new(kernel))
    }

    /// As [`run`](Self::run), for any number of results.
    pub(crate) fn run_all(
        self,
        kernel: impl Fn(&Io<'_>) -> Result<(), OpError> + Send + Sync + 'static,
    ) -> Result<Vec<Tensor>, OpError> {
        self.finish(Box::new(kernel))
    }

    fn run_boxed<const N: usize>(self, kernel: Kernel) -> Result<[Tensor; N], OpError> {
        let results = self.finish(kernel)?;
        Ok(results.try_into().unwrap_or_else(|_| panic!("a step gives the results it declared")))
    }

    fn finish(self, kernel: Kernel) -> Result<Vec<Tensor>, OpError> {
        let Self { program, reads, writes, role, can_fail } = self;
        let (origin, is_impure) = (program.origin, program.is_impure);
        let step = Kept {
            reads,
            writes,
            kernel,
            role,
            can_fail,
            epilogue: Epilogue::default(),
            origin,
            is_impure,
        };
        if step.results().next().is_some() && step.results().all(|it| it.window.is_empty()) {
            let empty = |it: &Written| Ok(NdArray::zeroed(it.window.layout().clone())?.into());
            step.results().map(empty).collect()
        } else if step.reads.iter().all(|read| read.held().is_some())
            && (!is_impure || program.generator.is_some())
            && program.may_fold(step.results().map(|it| it.window.layout().byte_len()).max())
        {
            program.run_now(&step)
        } else {
            program.keep(step)
        }
    }
}

impl Program<'_> {
    fn run_now(&mut self, step: &Kept) -> Result<Vec<Tensor>, OpError> {
        let (mut arrays, mut charges) = (Vec::new(), Vec::new());
        for Written { window, .. } in &step.writes {
            charges.push(self.budget.charge(window.layout().byte_len())?);
            arrays.push(NdArray::zeroed(window.layout().clone())?);
        }
        (step.kernel)(&Io::over_arrays(step, &mut arrays, self.generator.as_ref())?)?;
        let all = arrays.into_iter().zip(charges).zip(&step.writes);
        let results = all.filter(|(_, written)| !written.is_scratch);
        Ok(results.map(|((array, charge), _)| Tensor::charged(array, Some(charge))).collect())
    }

    fn keep(&mut self, mut step: Kept) -> Result<Vec<Tensor>, OpError> {
        room::reserve(&mut self.slots, step.writes.len())?;
        room::reserve(&mut self.steps, 1)?;
        step.reads.iter().for_each(|read| self.folding.note_kept(read));
        for written in &mut step.writes {
            written.slot = self.slots.len();
            self.slots.push(written.window.layout().byte_len());
        }
        let pending =
            |it: &Written| Tensor { window: it.window.clone(), place: Place::Slot(it.slot) };
        let results = step.results().map(pending).collect();
        self.steps.push(step);
        Ok(results)
    }
}
