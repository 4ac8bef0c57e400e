//! Images that are wrong but have the right checksum, and every call on them.

use shapetrie::{
    compile::{ImageBuf, RamUse},
    ir::kernel,
    runtime::Interpreter,
};

const MEMORY_CELLS: usize = 8 << 10;

/// Gives bytes the size and the checksum that an image would have, as `docs/images.md` states them.
pub fn seal(bytes: &mut Vec<u8>) {
    bytes.resize(bytes.len().max(24).next_multiple_of(8), 0);
    let len = bytes.len() as u32;
    bytes[16..20].copy_from_slice(&len.to_le_bytes());
    let words = bytes[16..].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let sum = words.fold(1_u32, |sum, word| (sum.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1));
    bytes[12..16].copy_from_slice(&sum.to_le_bytes());
}

/// Plans, runs and draws whatever opens, and says whether a run came to its end.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(compiled) = ImageBuf::from_bytes(bytes) else { return false };
    let image = compiled.image();
    let _ = (compiled.to_c_header("m"), format!("{:?}", image.outputs().collect::<Vec<_>>()));
    let mut memory = vec![0x0101_0101_0101_0101_u64; MEMORY_CELLS];
    let memory = bytemuck::cast_slice_mut(&mut memory);
    let Ok(mut interpreter) = Interpreter::new(image, kernel::ALL, memory) else { return false };

    let mut has_run = false;
    for more in [0, 1, 5] {
        let dims = image.inputs().map(|port| {
            port.ranges()
                .iter()
                .map(|it| it.least.saturating_add(more).min(it.greatest).into())
                .collect()
        });
        let dims: Vec<Vec<i64>> = dims.collect();
        let _ = RamUse::at(&image, dims.clone()).and_then(|ram| ram.to_svg(&image));
        let Ok(mut run) = interpreter.plan(&dims) else { continue };
        (0..dims.len()).for_each(|index| _ = run.input_bytes(index).map(|bytes| bytes.fill(0)));
        let Ok(finished) = run.run() else { continue };
        for output in (0..image.outputs().len()).filter_map(|index| finished.operand(index).ok()) {
            let len = output.dims.iter().product::<i64>() as usize;
            assert_eq!(output.bytes.len(), len * output.dtype.size());
        }
        has_run = true;
    }
    interpreter.reset();
    has_run
}
