//! Damaged images are refused, and forged ones do no harm.

use std::{collections::BTreeMap, fs};

use shapetrie::{
    compile::{Compiler, ImageBuf},
    graph::{Graph, Model},
    runtime::ImageError,
};

use crate::{MODELS, REGISTRY, compile, moons};

#[path = "../../fuzz/forged_image.rs"]
mod forged_image;

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let compiled = compile(&moons(), "1..8x2");
    let whole = compiled.image().bytes();
    for bit in 0..8 * whole.len() {
        let mut bytes = whole.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(ImageBuf::from_bytes(&bytes).is_err(), "bit {bit}");
    }
    (0..whole.len()).for_each(|len| assert!(ImageBuf::from_bytes(&whole[..len]).is_err()));
    let (needed, available) = (whole.len(), 500);
    assert_eq!(
        ImageBuf::from_bytes(&whole[..500]),
        Err(ImageError::Truncated { needed, available })
    );
}

#[test]
fn foreign_files_and_later_versions_are_told_apart() {
    let graph = fs::read(format!("{MODELS}/moons.fb")).unwrap();
    assert_eq!(ImageBuf::from_bytes(&graph), Err(ImageError::NotAnImage));
    let mut later = compile(&moons(), "1x2").image().bytes().to_vec();
    later[8] = 2;
    assert_eq!(ImageBuf::from_bytes(&later), Err(ImageError::Version { found: 2, supported: 1 }));
}

#[test]
fn no_forged_word_makes_a_call_panic() {
    let bytes = compile(&moons(), "1..8x2").image().bytes().to_vec();
    let (mut runs, mut refusals) = (0, 0);
    for place in (20..bytes.len()).step_by(4) {
        let old = u32::from_le_bytes(bytes[place..][..4].try_into().unwrap());
        for new in
            [0, 1, old ^ 1, old ^ 0x100, old ^ 0x1_0000, old.wrapping_add(8), 1 << 31, u32::MAX]
        {
            let mut forged = bytes.clone();
            forged[place..][..4].copy_from_slice(&new.to_le_bytes());
            forged_image::seal(&mut forged);
            *if forged_image::exercise(&forged) { &mut runs } else { &mut refusals } += 1;
        }
    }
    assert!(runs > 500 && refusals > 300, "{runs} ran and {refusals} were refused");
}

/// Images of the results of the graphs that ND4J saved, and of the TFLite fixtures: one for each
/// set of kernels.
fn seeds() -> Vec<Vec<u8>> {
    let mut by_kernels = BTreeMap::new();
    for (fixtures, file) in [("nd4j/graphs", "graph.fb"), ("tflite", "model.tflite")] {
        let fixtures = format!("{}/tests/fixtures/{fixtures}", env!("CARGO_MANIFEST_DIR"));
        let mut paths =
            Vec::from_iter(fs::read_dir(fixtures).unwrap().map(|it| it.unwrap().path()));
        paths.sort();
        for folder in paths.into_iter().filter(|path| path.is_dir()) {
            let graph = Graph::new(Model::open(folder.join(file)).unwrap(), &REGISTRY).unwrap();
            for variable in graph.model().final_variables() {
                if let Ok(compiled) = Compiler::new(&graph).output(&variable.name).compile() {
                    let kernels = Vec::from_iter(compiled.kernels().iter().map(|it| it.name()));
                    by_kernels.entry(kernels).or_insert_with(|| compiled.image().bytes().to_vec());
                }
            }
        }
    }
    assert!(by_kernels.len() > 100);
    by_kernels.into_values().collect()
}

#[test]
fn no_forged_operand_or_parameter_makes_a_kernel_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut runs, mut refusals) = (0, 0);
    for seed in seeds() {
        for _ in 0..20 {
            let mut forged = seed.clone();
            for _ in 0..random.usize(1..3) {
                // Parameters, dims and the tables' numbers are small, as few weights are.
                let is_small = |word: &&mut [u8; 4]| u32::from_le_bytes(**word) < 1 << 12;
                let words = forged[20..].as_chunks_mut().0.iter_mut().filter(is_small);
                let word = random.choice(Vec::from_iter(words)).unwrap();
                let old = u32::from_le_bytes(*word);
                let new =
                    [0, 1, old + 1, old.wrapping_sub(1), old * 2, 33, i32::MAX as u32, u32::MAX];
                *word = random.choice(new).unwrap().to_le_bytes();
            }
            forged_image::seal(&mut forged);
            *if forged_image::exercise(&forged) { &mut runs } else { &mut refusals } += 1;
        }
    }
    assert!(runs > 200 && refusals > 200, "{runs} ran and {refusals} were refused");
}

#[test]
#[ignore = "writes the fuzzer's seeds to IMAGE_SEEDS"]
fn write_seeds() {
    let folder = std::env::var("IMAGE_SEEDS").unwrap();
    for (index, seed) in seeds().into_iter().enumerate() {
        fs::write(format!("{folder}/{index}"), seed).unwrap();
    }
}
