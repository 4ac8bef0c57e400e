//! How much stack the runtime takes. `.ci/run images` holds both bounds to the program's call graph.

use crate::ir::Kernel;

/// The stack that is enough for any call of this module with any kernel, on a Cortex-M4 and
/// optimised for size. It includes the [`Interpreter`](super::Interpreter) itself, but no frame of
/// an interrupt.
pub const STACK_BYTES: usize = 6656;

/// The same without the kernels that keep tiles of sums on the stack.
const SHALLOW_STACK_BYTES: usize = 4608;

/// The beginnings of their names.
const DEEP_KERNELS: [&str; 6] =
    ["ATTENTION", "CONV_", "GRU_", "LSTM_", "PRODUCT_", "TRANSPOSED_CONV_"];

/// As [`STACK_BYTES`], for an image that calls only these kernels.
pub fn stack_bytes(kernels: &[&Kernel]) -> usize {
    let is_deep = |kernel: &&Kernel| DEEP_KERNELS.iter().any(|it| kernel.name().starts_with(it));
    if kernels.iter().any(is_deep) { STACK_BYTES } else { SHALLOW_STACK_BYTES }
}
