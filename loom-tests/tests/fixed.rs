//! Every race, with the fixed epoch table.

#[cfg(not(any(loom, shuttle)))]
compile_error!("build with `--cfg loom` or `--cfg shuttle` in RUSTFLAGS, as `.ci/run loom` does");

mod races;

type Source = shapetrie::interner::FixedEpochs;
