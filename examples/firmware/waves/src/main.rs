//! Cortex-M: tells the kinds of two waves, each of another length, with the model that `build.rs`
//! compiles. It has no allocator, and links only if it has no path to a panic.

#![no_std]
#![no_main]

use firmware::{check, or_say, say};
use shapetrie::runtime::{Image, ImageError, Interpreter, StaticMemory};

mod waves {
    include!(concat!(env!("OUT_DIR"), "/waves.rs"));
}

static MEMORY: StaticMemory<{ waves::MEMORY_BYTES }> = StaticMemory::new();

firmware::entry_without_panics!(main);

/// The probabilities of a sine, a square wave, a sawtooth and noise.
fn classify(interpreter: &mut Interpreter<'_>, samples: &[f32]) -> Result<[f32; 4], ImageError> {
    let mut run = interpreter.plan(&[[1, samples.len() as i64, 1, 1]])?;
    run.quantize_input(0, samples)?;
    let mut probabilities = [0.; 4];
    run.run()?.dequantize_output(0, &mut probabilities)?;
    Ok(probabilities)
}

fn classify_both() -> Result<(), ImageError> {
    let memory = MEMORY.take().unwrap_or_default();
    let mut interpreter = Interpreter::new(Image::new(waves::IMAGE)?, waves::KERNELS, memory)?;

    let square: [f32; 100] = core::array::from_fn(|at| if at % 20 < 10 { 0.8 } else { -0.8 });
    check(classify(&mut interpreter, &square)?[1] > 0.9, "the square wave is not told");
    say("100 samples: a square wave");

    let sawtooth: [f32; 256] = core::array::from_fn(|at| (at % 20) as f32 / 10. - 1.);
    check(classify(&mut interpreter, &sawtooth)?[2] > 0.9, "the sawtooth is not told");
    say("256 samples: a sawtooth");
    Ok(())
}

fn main() {
    or_say(classify_both().ok(), "a call failed");
}
