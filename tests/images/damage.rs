//! Damaged images are refused, and forged ones do no harm.

use std::fs;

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

/// The fuzzer starts from the images of graphs that ND4J saved.
#[test]
#[ignore = "writes the fuzzer's seeds to IMAGE_SEEDS"]
fn write_seeds() {
    let (seeds, mut count) = (std::env::var("IMAGE_SEEDS").unwrap(), 0);
    let graphs = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/nd4j/graphs");
    for folder in fs::read_dir(graphs).unwrap().map(|entry| entry.unwrap().path()) {
        let graph = Graph::new(Model::open(folder.join("graph.fb")).unwrap(), &REGISTRY).unwrap();
        for variable in graph.model().final_variables() {
            if let Ok(compiled) = Compiler::new(&graph).output(&variable.name).compile() {
                fs::write(format!("{seeds}/{count}"), compiled.image().bytes()).unwrap();
                count += 1;
            }
        }
    }
    assert!(count > 100);
}
