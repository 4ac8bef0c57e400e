//! The Rust snippets of the manual, as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!($path)] struct $name;)*
    };
}

pages! {
    Readme: "../README.md",
    Arrays: "../docs/arrays.md",
    Firmware: "../docs/firmware.md",
    Graphs: "../docs/graphs.md",
    Images: "../docs/images.md",
    Numpy: "../docs/numpy.md",
    Ops: "../docs/ops.md",
    Plans: "../docs/plans.md",
    Random: "../docs/random.md",
}
