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

/// The two files on the host.
struct Host {
    inputs: HostFile,
    results: HostFile,
}

impl Host {
    #[inline(never)]
    fn read(&self, bytes: &mut [u8]) {
        or_say(self.inputs.read(bytes), "inputs.bin is short");
    }

    #[inline(never)]
    fn write(&self, bytes: &[u8]) {
        or_say(self.results.write(bytes), "results.bin is full");
    }
}

fn main() {
    gauges::paint_stack();
    let host = Host {
        inputs: or_say(HostFile::open(c"inputs.bin"), "there is no inputs.bin"),
        results: or_say(HostFile::create(c"results.bin"), "there is no results.bin"),
    };
    let clock = Stopwatch::start();
    for turns in [1_000_000, 1_500] {
        host.write(bytes_of(&clock.ticks(|| gauges::spin(turns)).1));
    }

    let image = or_say(Image::new(model::IMAGE).ok(), "the image is refused");
    let interpreter = Interpreter::new(image, model::KERNELS, MEMORY.take().unwrap_or_default());
    let mut interpreter = or_say(interpreter.ok(), "the memory is refused");
    let mut cases = 0_u32;
    host.read(bytes_of_mut(&mut cases));
    for _ in 0..cases {
        run_case(&mut interpreter, &host, &clock);
    }
    host.write(bytes_of(&[gauges::static_bytes() as u32, gauges::stack_bytes() as u32]));
}

fn run_case(interpreter: &mut Interpreter<'_>, host: &Host, clock: &Stopwatch) {
    let mut axes = [0_i64; AXES];
    host.read(bytes_of_mut(&mut axes));
    let (mut dims, mut rest) = ([&[][..]; model::INPUT_DIMS.len()], &axes[..]);
    for (dims, like) in dims.iter_mut().zip(model::INPUT_DIMS) {
        (*dims, rest) = rest.split_at_checked(like.len()).unwrap_or_default();
    }

    // The shapes are new at the first call, and the second finds their plan.
    interpreter.reset();
    let outputs = interpreter.image().outputs().len();
    let ((), planning) = clock.ticks(|| drop(interpreter.plan(&dims)));
    let (run, finding) = clock.ticks(|| interpreter.plan(&dims));
    let mut run = or_say(run.ok(), "the shapes are refused");
    for index in 0..dims.len() {
        host.read(or_say(run.input_bytes(index).ok(), "an input is missing"));
    }
    let (finished, running) = clock.ticks(|| run.run());
    let finished = or_say(finished.ok(), "the run failed; `shapetrie run` on the image says why");

    host.write(bytes_of(&[planning, finding + running]));
    for index in 0..outputs {
        let output = or_say(finished.operand(index).ok(), "an output is missing");
        host.write(cast_slice(output.dims));
        host.write(output.bytes);
    }
}
