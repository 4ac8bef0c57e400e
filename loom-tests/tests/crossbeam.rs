//! Every race, with crossbeam's epochs.

#[cfg(not(any(all(loom, crossbeam_loom), shuttle)))]
compile_error!("loom must see crossbeam's atomics too: add `--cfg crossbeam_loom` to RUSTFLAGS");

mod races;

type Source = shapetrie::interner::CrossbeamEpochs;
