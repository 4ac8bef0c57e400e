//! Arrays, random fills and npy reads beside their peers, on one thread.

mod operations;
mod race;
mod random_and_files;

use clap::Parser;
use shapetrie::array::Thresholds;

fn main() -> anyhow::Result<()> {
    let options = race::Options::parse();
    Thresholds::set_elements(usize::MAX);
    operations::run(&options)?;
    random_and_files::run(&options)
}
