//! Every board: the program that `.ci/run board` measures. It runs the compiled model that
//! `COMPILED_MODEL` names on the host's `inputs.bin`, and writes outputs and costs to `results.bin`.
//! It has no allocator, and links only if it has no path to a panic.

#![no_std]
#![no_main]

use bytemuck::{bytes_of, bytes_of_mut, cast_slice};
use firmware::{
    gauges::{self, Stopwatch},
    host_file::HostFile,
    or_say,
};
use shapetrie::runtime::{Image, Interpreter, StaticMemory};

mod model {
    include!(env!("COMPILED_MODEL"));
}

static MEMORY: StaticMemory<{ model::MEMORY_BYTES }> = StaticMemory::new();

/// The axes of all the inputs together.
const AXES: usize = {
    let (mut axes, mut inputs) = (0, model::INPUT_DIMS);
    while let [dims, later @ ..] = inputs {
        (axes, inputs) = (axes + dims.len(), later);
    }
    axes
};

firmware::entry_without_panics!(main);

/// In place of the runtimes' own handlers, which would loop for ever.
#[expect(unsafe_code)]
#[cfg_attr(target_arch = "arm", unsafe(export_name = "HardFault"))]
#[cfg_attr(target_arch = "riscv32", unsafe(export_name = "ExceptionHandler"))]
extern "C" fn on_fault() -> ! {
    or_say(None, "the processor met a fault")
}

fn main() {
    gauges::paint_stack();
    or_say(run_all(), "a call failed; `shapetrie run` on the image says why");
}

fn run_all() -> Option<()> {
    let (inputs, results) = (HostFile::open(c"inputs.bin")?, HostFile::create(c"results.bin")?);
    let clock = Stopwatch::start();
    for turns in [1_000_000, 1_500] {
        results.write(bytes_of(&clock.ticks(|| gauges::spin(turns)).1))?;
    }

    let image = Image::new(model::IMAGE).ok()?;
    let mut interpreter = Interpreter::new(image, model::KERNELS, MEMORY.take()?).ok()?;
    let mut cases = 0_u32;
    inputs.read(bytes_of_mut(&mut cases))?;
    for _ in 0..cases {
        run_case(&mut interpreter, [&inputs, &results], &clock)?;
    }
    results.write(bytes_of(&[gauges::static_bytes() as u32, gauges::stack_bytes() as u32]))
}

fn run_case(
    interpreter: &mut Interpreter<'_>,
    [inputs, results]: [&HostFile; 2],
    clock: &Stopwatch,
) -> Option<()> {
    let mut axes = [0_i64; AXES];
    inputs.read(bytes_of_mut(&mut axes))?;
    let (mut dims, mut rest) = ([&[][..]; model::INPUT_DIMS.len()], &axes[..]);
    for (dims, like) in dims.iter_mut().zip(model::INPUT_DIMS) {
        (*dims, rest) = rest.split_at_checked(like.len())?;
    }

    // The shapes are new at the first call, and the second finds their plan.
    interpreter.reset();
    let outputs = interpreter.image().outputs().len();
    let start = clock.now();
    drop(interpreter.plan(&dims));
    let planned = clock.now();
    let Ok(mut run) = interpreter.plan(&dims) else { return None };
    let found = clock.now();
    for index in 0..dims.len() {
        inputs.read(run.input_bytes(index).ok()?)?;
    }
    let written = clock.now();
    let Ok(finished) = &run.run() else { return None };
    let running = clock.now().wrapping_sub(written).wrapping_add(found.wrapping_sub(planned));

    results.write(bytes_of(&[planned.wrapping_sub(start), running]))?;
    for index in 0..outputs {
        let output = finished.operand(index).ok()?;
        results.write(cast_slice(output.dims))?;
        results.write(output.bytes)?;
    }
    Some(())
}
