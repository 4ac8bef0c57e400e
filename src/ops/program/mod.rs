//! What rules build: steps that run at once, or are kept as a plan.
//!
//! A [`Tensor`] is a window on memory that is either *known* or *pending*: an input of the plan, or
//! a slot that an earlier step is to write. Changing a window costs no step. A step whose reads are
//! all known runs as it is made, which is how constants are folded, and how everything runs when
//! there is no plan. The other steps are kept, and [`Program::compile`] fuses them, drops the unused
//! ones and gives every slot its place in a workspace.

mod budget;
mod compiled;
mod derived;
mod folding;
mod fuse;
mod io;
mod loops;
mod placement;
mod recorder;
mod role;
mod step;
mod tensor;

use alloc::{boxed::Box, vec::Vec};
use core::cell::RefCell;

use portable_atomic::{AtomicUsize, Ordering::Relaxed};
use portable_atomic_util::Arc;

pub(crate) use compiled::{Compiled, Halt};
pub(crate) use derived::Derived;
pub(crate) use io::Strided;
pub use io::{Io, Read, Write};
pub(crate) use recorder::{Recorder, TracedStep, TracedValue};
pub(crate) use role::{Activation, Role};
pub use step::Step;
pub use tensor::Tensor;
pub(crate) use tensor::list;

use self::{budget::Budget, folding::Folding, io::Kept, tensor::Place};
use super::OpError;
use crate::{
    DType, Shape,
    array::{Layout, Window},
    random::Generator,
};

/// The kind of machine that kernels are chosen for. The default is the one compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Spends memory on speed: weights are packed for vector kernels, and work is shared between
    /// threads. Without an operating system this is [`Firmware`](Self::Firmware).
    Host,
    /// Reads weights in place, with the least scratch. A plan takes the same workspace on every
    /// machine, so a host can size it for a microcontroller.
    Firmware,
}

impl Default for Target {
    fn default() -> Self {
        if cfg!(target_os = "none") { Self::Firmware } else { Self::Host }
    }
}

impl Target {
    /// Constant in firmware, so that the linker drops what is for hosts.
    #[inline(always)]
    pub(crate) fn is_host(self) -> bool {
        cfg!(not(target_os = "none")) && self == Self::Host
    }
}

/// What stays the same for a whole run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setting<'a> {
    pub target: Target,
    pub byte_limit: usize,
    pub derived: Option<&'a Derived>,
}

impl Setting<'_> {
    pub const DEFAULT_BYTE_LIMIT: usize =
        if usize::BITS > 32 { (4_u64 << 30) as usize } else { crate::array::MAX_BYTES };
}

/// The tensor arrays of a run.
#[derive(Debug, Default)]
pub(crate) struct Lists {
    pub all: Vec<Vec<Option<Tensor>>>,
    /// Their number plus their lengths, which is what is bounded.
    pub places: usize,
}

/// The steps that the rules of a run have set out so far.
#[derive(Debug)]
pub struct Program<'a> {
    setting: Setting<'a>,
    budget: Budget,
    folding: Folding,
    /// `None` while planning, when there is nothing to draw from yet.
    generator: Option<RefCell<Generator>>,
    steps: Vec<Kept>,
    /// The size in bytes of each slot.
    slots: Vec<usize>,
    inputs: usize,
    /// Whether the op at work is [impure](super::Op::impure).
    pub(super) is_impure: bool,
    /// The caller's name for the op at work, which a plan gives back with its errors.
    pub(crate) origin: Origin,
    pub(crate) lists: Lists,
    /// While this is there, typed ops are written down and not performed.
    pub(crate) recorder: Option<Box<Recorder>>,
}

/// Which use of which node a step comes from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub node: u32,
    /// How often the node has drawn random numbers before, in this run.
    pub draws: u32,
}

impl Origin {
    /// The generator for this use of a node, in a run that starts from `run`.
    pub fn generator(self, run: &Generator) -> Generator {
        // An odd multiplier and a fold are both one to one, so origins never share a state.
        let spread = (u64::from(self.node) << 32 | u64::from(self.draws))
            .wrapping_add(1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut generator = run.clone();
        generator.set_node(run.node() ^ (spread ^ spread >> 32) as i64);
        generator
    }
}

/// Seeded from the clock where there is one, and different at each call.
pub(crate) fn unseeded_generator() -> Generator {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let root = core::cfg_select! {
        feature = "std" => Generator::from_clock().root(),
        _ => 1,
    };
    // Relaxed: the count only has to differ.
    Generator::from_states(root, Generator::seeded(MADE.fetch_add(1, Relaxed) as i64).node())
}

impl<'a> Program<'a> {
    /// A program whose steps all run as they are made.
    pub(crate) fn immediate(setting: Setting<'a>, generator: Generator) -> Self {
        Self { generator: Some(RefCell::new(generator)), ..Self::planning(setting) }
    }

    /// A program that keeps the steps which depend on its [inputs](Self::input) or are impure.
    pub(crate) fn planning(setting: Setting<'a>) -> Self {
        Self {
            setting,
            budget: Budget::new(setting.byte_limit),
            folding: Folding::default(),
            generator: None,
            steps: Vec::new(),
            slots: Vec::new(),
            inputs: 0,
            is_impure: false,
            origin: Origin::default(),
            lists: Lists::default(),
            recorder: None,
        }
    }

    /// Declares the plan's next input.
    pub(crate) fn input(&mut self, shape: &Shape) -> Result<Tensor, OpError> {
        let window = Arc::new(Window::of(&Layout::new(shape)?));
        self.inputs += 1;
        Ok(Tensor { window, place: Place::Input(self.inputs - 1) })
    }

    /// A row-major tensor in a new slot, which no step writes.
    pub(crate) fn pending(&mut self, dtype: DType, dims: &[i64]) -> Result<Tensor, OpError> {
        let window = Arc::new(Window::dense(dtype, dims)?);
        self.budget.check_alone(window.layout().byte_len())?;
        self.slots.push(window.layout().byte_len());
        Ok(Tensor { window, place: Place::Slot(self.slots.len() - 1) })
    }

    /// The kind of machine to choose kernels for.
    #[inline(always)]
    pub fn target(&self) -> Target {
        if self.setting.target.is_host() { Target::Host } else { Target::Firmware }
    }

    /// Whether a tensor is the same in every run of this plan or, without one, of the graph.
    #[cfg(feature = "onnx")]
    pub(crate) fn is_constant(&self, tensor: &Tensor) -> bool {
        tensor.is_weight() || self.generator.is_none() && tensor.is_known()
    }

    /// How many steps have been kept.
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Has random ops draw from `generator` from now on, unless this is a plan.
    pub(crate) fn set_generator(&mut self, generator: Generator) {
        if let Some(own) = &mut self.generator {
            *own.get_mut() = generator;
        }
    }

    pub(crate) fn into_generator(self) -> Generator {
        self.generator.map_or(Generator::seeded(1), RefCell::into_inner)
    }
}
