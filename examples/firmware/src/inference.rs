//! Running a SameDiff model that lies in flash.
//!
//! `.cargo/config.toml` names three files: `MODEL`, rows of `INPUT` for its first placeholder, and the
//! host's `OUTPUT` for those, which is the variable named `RESULT`. The feature `lenet` links more ops and reserves more RAM.

use shapetrie::{
    StaticInterner,
    array::{Buffer, View},
    graph::{Graph, Results, Session},
    interner::Inline,
    ops::{Op, Registry},
};

use crate::{check, or_exit};

/// Only the ops named here are linked.
const OPS: &[Op] = &[
    Op::builtin("matmul").unwrap(),
    Op::builtin("add").unwrap(),
    Op::builtin("relu").unwrap(),
    Op::builtin("softmax").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("conv2d").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("maxpool2d").unwrap(),
    #[cfg(feature = "lenet")]
    Op::builtin("reshape").unwrap(),
];

const IS_LENET: bool = cfg!(feature = "lenet");
pub const HEAP_BYTES: usize = if IS_LENET { 48 << 10 } else { 20 << 10 };
const WORKSPACE_BYTES: usize = if IS_LENET { 256 << 10 } else { 512 };
/// Enough runs for interrupts to turn the interner over many times.
pub const RUNS: usize = if IS_LENET { 6 } else { 1500 };

pub type Arena = Inline<8, 4, 4, 2>;

/// The interner that keys the plans, and that interrupts use too.
pub static SHAPES: StaticInterner<8, 4, 4, 2> = StaticInterner::new();

/// A file in flash, aligned so that its arrays need no copy.
macro_rules! flashed {
    ($variable:literal) => {{
        #[repr(align(8))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!(env!($variable)));
        &FILE.0
    }};
}

/// The memory that runs work in. It can be taken once.
pub fn workspace() -> &'static mut [u8] {
    let words = cortex_m::singleton!(: [u64; WORKSPACE_BYTES / 8] = [0; _]);
    bytemuck::bytes_of_mut(or_exit(words.ok_or(())))
}

/// The model, with rows of input and the host's output for each.
pub struct Trial {
    pub session: Session,
    pub rows: usize,
    input: &'static [f32],
    output: &'static [f32],
}

/// What follows the header of an npy file.
fn floats(npy: &'static [u8]) -> &'static [f32] {
    bytemuck::cast_slice(&npy[10 + usize::from(u16::from_le_bytes([npy[8], npy[9]]))..])
}

impl Trial {
    pub fn load() -> Self {
        let registry = or_exit(Registry::of(OPS));
        let graph = or_exit(Graph::load(&Buffer::from_static(flashed!("MODEL")), &registry));
        let placeholder = or_exit(graph.model().placeholders().next().ok_or(()));
        let width = placeholder.dims.as_ref().map_or(1, |dims| dims[1] as usize);
        let builder = graph.session().input(placeholder.id).output(env!("RESULT"));
        let builder = builder.plan_cache_bytes(4 << 10);
        let (input, output) = (floats(flashed!("INPUT")), floats(flashed!("OUTPUT")));
        Self { session: or_exit(builder.build(&SHAPES)), rows: input.len() / width, input, output }
    }

    /// The first rows of the input.
    pub fn batch(&self, rows: usize) -> [View<'static>; 1] {
        let width = self.input.len() / self.rows;
        [or_exit(View::from_slice(&[rows as i64, width as i64], &self.input[..rows * width]))]
    }

    /// Exits unless these are the host's results for so many rows, and came from a plan.
    pub fn verify(&self, results: &Results<'_>, rows: usize) {
        let (result, width) = (or_exit(results.get(0).ok_or(())), self.output.len() / self.rows);
        check(results.is_planned(), "the model has no plan");
        check(result.dims() == [rows as i64, width as i64], "the outputs differ in shape");
        for (&ours, &hosts) in or_exit(result.as_slice::<f32>()).iter().zip(self.output) {
            check((ours - hosts).abs() <= 1e-6 + 1e-4 * hosts.abs(), "the outputs differ");
        }
    }
}
