//! Every call of the runtime, on any image and with every kernel. That it links proves that none
//! of them needs an allocator or can panic, and its call graph bounds their stack.

#![no_std]
#![no_main]

use core::hint::black_box;

use firmware::or_say;
use shapetrie::{
    ir::kernel,
    runtime::{Image, ImageError, Interpreter, StaticMemory},
};

#[allow(dead_code, reason = "its own list of kernels is not used")]
mod moons {
    include!("../../../models/moons.rs");
}

static MEMORY: StaticMemory<{ moons::MEMORY_BYTES }> = StaticMemory::new();

firmware::entry_without_panics!(main);

fn main() {
    let memory = MEMORY.take().unwrap_or_default();
    or_say(call_all(black_box(moons::IMAGE), black_box(memory)).ok(), "a call failed");
    firmware::say("the runtime links with every kernel");
}

#[inline(never)]
fn call_all(image: &[u8], memory: &mut [u8]) -> Result<(), ImageError> {
    let image = Image::new(image)?;
    for port in image.inputs().chain(image.outputs()) {
        black_box((
            port.name(),
            port.dtype(),
            port.ranges(),
            port.sized_for(),
            port.quantization(),
        ));
    }
    black_box((image.memory_bytes(), image.step_name(black_box(0))));
    let mut interpreter = Interpreter::new(image, black_box(kernel::ALL), memory)?;
    interpreter.reset();
    black_box(interpreter.plan_stats());
    let mut run = interpreter.plan(black_box(moons::INPUT_DIMS))?;
    run.input::<f32>(black_box(0))?.fill(0.0);
    black_box(run.run()?.output::<f32>(black_box(0))?);
    Ok(())
}
