//! An image as source code to link.
//!
//! The image itself is written as numbers alone. A name from the model appears only in comments,
//! and only with the characters that mean nothing there.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Write};

use super::DimRanges;
use crate::{
    ir::Kernel,
    runtime::{Image, Port},
};

pub(super) struct Source<'a> {
    pub image: Image<'a>,
    pub kernels: Vec<&'static Kernel>,
}

fn harmless(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c);
    name.chars().take(80).map(|c| if is_plain(c) { c } else { '_' }).collect()
}

/// A C identifier that is as near to `name` as can be, and is none that C or the library reserves.
fn identifier(name: &str) -> String {
    let word: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let is_reserved = format!("{word}_").to_ascii_lowercase().starts_with("st_");
    match word.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_reserved {
        true => word,
        false => format!("model_{word}"),
    }
}

impl Source<'_> {
    fn preamble(&self, out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "// A model, compiled by shapetrie {}. Do not edit.\n//",
            env!("CARGO_PKG_VERSION")
        )?;
        let mut list = |kind, ports: &mut dyn Iterator<Item = Port<'_>>| {
            ports.enumerate().try_for_each(|(index, port)| {
                let (name, dims) = (harmless(port.name()), DimRanges::from(port.ranges()));
                writeln!(out, "// {kind} {index}, {name}: {} [{dims}]", port.dtype())
            })
        };
        list("Input", &mut self.image.inputs())?;
        list("Output", &mut self.image.outputs())?;
        if self.image.inputs().flat_map(|port| port.ranges()).any(|range| range.is_open()) {
            writeln!(
                out,
                "//\n// The sizes below are for the least dims of the open axes. Greater dims need more."
            )?;
        }
        writeln!(out)
    }

    /// The name, the meaning and the value of each size.
    fn sizes(&self) -> [(&'static str, &'static str, usize); 3] {
        [
            (
                "MEMORY_BYTES",
                "All the memory that an interpreter needs.",
                self.image.memory_bytes(),
            ),
            (
                "WORKSPACE_BYTES",
                "The part of that which holds tensors.",
                self.image.workspace_bytes(),
            ),
            ("IMAGE_BYTES", "The size of the image.", self.image.bytes().len()),
        ]
    }

    pub fn rust(&self, out: &mut String) -> fmt::Result {
        self.preamble(out)?;
        for (name, meaning, bytes) in self.sizes() {
            writeln!(
                out,
                "/// {meaning}\n#[allow(dead_code)]\npub const {name}: usize = {bytes};"
            )?;
        }
        let dims: Vec<_> = self.image.inputs().map(|it| format!("&{:?}", it.sized_for())).collect();
        writeln!(out, "/// The dims of the inputs that these sizes are for.\n#[allow(dead_code)]")?;
        writeln!(out, "pub const INPUT_DIMS: &[&[i64]] = &[{}];", dims.join(", "))?;
        writeln!(out, "\n/// The kernels that the image calls.")?;
        writeln!(out, "pub static KERNELS: &[&::shapetrie::ir::Kernel] = &[")?;
        for kernel in &self.kernels {
            writeln!(out, "    &::shapetrie::ir::kernel::{},", kernel.name())?;
        }
        writeln!(out, "];\n\n/// The image.\npub static IMAGE: &[u8] = &ALIGNED.0;\n")?;
        writeln!(out, "static ALIGNED: ::shapetrie::runtime::Aligned<[u8; IMAGE_BYTES]> =")?;
        writeln!(out, "    ::shapetrie::runtime::Aligned(*b\"\\")?;
        for line in self.image.bytes().chunks(24) {
            line.iter().try_for_each(|byte| write!(out, "\\x{byte:02x}"))?;
            writeln!(out, "\\")?;
        }
        writeln!(out, "\");")
    }

    /// What both C files start with.
    fn declarations(&self, out: &mut String, name: &str) -> fmt::Result {
        writeln!(out, "#include <shapetrie.h>\n")?;
        for (size, meaning, bytes) in self.sizes() {
            writeln!(out, "// {meaning}\n#define {}_{size} {bytes}", name.to_ascii_uppercase())?;
        }
        writeln!(out, "\n#ifdef __cplusplus\nextern \"C\" {{\n#endif")?;
        writeln!(out, "extern const st_image {name}_image;")
    }

    pub fn c_header(&self, out: &mut String, name: &str) -> fmt::Result {
        let name = identifier(name);
        self.preamble(out)?;
        writeln!(out, "#ifndef {0}_IMAGE_H\n#define {0}_IMAGE_H\n", name.to_ascii_uppercase())?;
        self.declarations(out, &name)?;
        writeln!(out, "#ifdef __cplusplus\n}}\n#endif\n\n#endif")
    }

    pub fn c(&self, out: &mut String, name: &str) -> fmt::Result {
        let name = identifier(name);
        self.preamble(out)?;
        self.declarations(out, &name)?;
        let symbols: Vec<_> =
            self.kernels.iter().map(|kernel| format!("st_kernel_{}", kernel.name())).collect();
        symbols.iter().try_for_each(|symbol| writeln!(out, "extern const st_kernel {symbol};"))?;
        writeln!(out, "#ifdef __cplusplus\n}}\n#endif\n")?;

        // C has no empty array, so the list ends with a null that is not counted.
        writeln!(out, "static const st_kernel *const {name}_kernels[] = {{")?;
        symbols.iter().try_for_each(|symbol| writeln!(out, "  &{symbol},"))?;
        writeln!(out, "  NULL,\n}};\n\nstatic const uint64_t {name}_words[] = {{")?;
        for line in self.image.bytes().as_chunks::<8>().0.chunks(4) {
            write!(out, " ")?;
            line.iter()
                .try_for_each(|&word| write!(out, " {:#018x},", u64::from_le_bytes(word)))?;
            writeln!(out)?;
        }
        writeln!(out, "}};\n\nconst st_image {name}_image = {{")?;
        writeln!(
            out,
            "  {name}_words, sizeof {name}_words, {name}_kernels, {},\n}};",
            symbols.len()
        )
    }
}
