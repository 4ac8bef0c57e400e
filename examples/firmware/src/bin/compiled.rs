//! Every board: a compiled model runs with changing batch sizes in one static. The program has no
//! allocator, and links only if it has no path to a panic. It is the pattern to copy.

#![no_std]
#![no_main]

use firmware::{check, or_say};
use shapetrie::runtime::{DimRange, Image, ImageError, Interpreter, StaticMemory};

/// From `shapetrie compile moons.fb moons.rs --input x=1..8x2`.
mod moons {
    include!("../../../models/moons.rs");
}

static MEMORY: StaticMemory<{ moons::MEMORY_BYTES }> = StaticMemory::new();

/// A point on each of the two moons, which is the model's answer for it.
const POINTS: [[f32; 2]; 2] = [[0.0, 1.0], [1.0, -0.5]];

firmware::entry_without_panics!(main);

fn main() {
    let image = or_say(Image::new(moons::IMAGE).ok(), "the image is refused");
    let memory = MEMORY.take().unwrap_or_default();
    or_say(classify(image, memory).ok(), "a call failed");
    or_say(check_refusals(image, memory).ok(), "a call failed");
    firmware::say("every batch is classified, and the memory is exactly enough");
}

fn classify(image: Image<'_>, memory: &mut [u8]) -> Result<(), ImageError> {
    let mut interpreter = Interpreter::new(image, moons::KERNELS, memory)?;
    for rows in (1..=8).cycle().take(100) {
        let mut run = interpreter.plan(&[[rows, 2]])?;
        let (input, _) = run.input::<f32>(0)?.as_chunks_mut();
        input.iter_mut().zip(POINTS.iter().cycle()).for_each(|(row, point)| *row = *point);

        let finished = run.run()?;
        let (output, _) = finished.output::<f32>(0)?.as_chunks::<2>();
        check(output.len() == rows as usize, "the output has other rows");
        for (row, probabilities) in output.iter().enumerate() {
            check(probabilities[row % 2] > 0.9, "a point is on the wrong moon");
        }
    }
    Ok(())
}

fn check_refusals(image: Image<'_>, memory: &mut [u8]) -> Result<(), ImageError> {
    let (needed, available) = (moons::MEMORY_BYTES, moons::MEMORY_BYTES - 1);
    let short = memory.get_mut(..available).unwrap_or_default();
    let mut interpreter = Interpreter::new(image, moons::KERNELS, short)?;
    drop(interpreter.plan(&[[7, 2]])?);
    let refusal = interpreter.plan(&[[8, 2]]).err();
    check(refusal == Some(ImageError::Memory { needed, available }), "a byte less is not refused");

    let available = DimRange { least: 1, greatest: 8 };
    let outside = ImageError::OutOfRange { input: 0, axis: 0, needed: 9, available };
    check(interpreter.plan(&[[9, 2]]).err() == Some(outside), "nine rows are not refused");
    Ok(())
}
