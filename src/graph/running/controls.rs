//! What bounds, steers and watches a run.

use portable_atomic::{AtomicBool, Ordering::Relaxed};
use portable_atomic_util::Arc;

use crate::{
    array::Conversion,
    ops::{
        ExecTrace,
        program::{Setting, unseeded_generator},
    },
    random::Generator,
};

/// What one run may use. Passing a limit ends the run with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Iterations of all loops together, and calls of function graphs. 10,000,000 at first.
    pub iterations: u64,
    /// How deep loops, scopes and calls may be within each other. 128 at first; scopes and calls
    /// each take a few kilobytes of stack.
    pub nesting: usize,
    /// The bytes of the arrays that are alive at once, not counting weights and inputs. 4 GiB at
    /// first, or 2 GiB on 32-bit targets.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { iterations: 10_000_000, nesting: 128, bytes: Setting::DEFAULT_BYTE_LIMIT }
    }
}

/// A flag that stops the runs which watch it, before their next op. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

// Relaxed throughout: the flag publishes nothing but itself.
impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Raises it. Any thread or interrupt handler may.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lowers it again.
    pub fn reset(&self) {
        self.0.store(false, Relaxed);
    }

    /// Whether it is raised.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The state that a caller keeps from run to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Controls {
    /// Each use of a random node draws from its own stream of this generator, and each run moves
    /// it on. Set it to replay. With `std` it starts from the clock.
    pub generator: Generator,
    /// The flag to watch.
    pub cancel: Option<Cancel>,
    /// Where to record each op. A traced run does not use a plan.
    pub trace: Option<ExecTrace>,
}

impl Default for Controls {
    fn default() -> Self {
        Self { generator: unseeded_generator(), cancel: None, trace: None }
    }
}

impl Controls {
    #[inline]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(Cancel::is_cancelled)
    }

    /// The generator that a run starts from.
    #[inline]
    pub(crate) fn begin_run(&mut self) -> Generator {
        let generator = self.generator.clone();
        self.generator.rewind(1);
        generator
    }
}

/// How far inputs may differ from what the graph declares of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Leeway {
    pub resize: bool,
    pub conversion: Conversion,
}
