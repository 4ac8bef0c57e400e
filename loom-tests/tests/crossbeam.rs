//! Every race, with crossbeam's epochs.

#[cfg(not(any(all(loom, crossbeam_loom, feature = "crossbeam-loom"), shuttle)))]
compile_error!("loom needs `--cfg crossbeam_loom` in RUSTFLAGS, and the feature `crossbeam-loom`");

mod races;

type Source = shapetrie::interner::CrossbeamEpochs;
