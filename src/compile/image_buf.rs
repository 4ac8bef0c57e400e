//! An image that a host owns: saving it, and trying it out.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::{RamUse, ram, source::Source};
use crate::{
    ArrayError, NdArray, Order, ShapeBuf,
    array::{Buffer, View},
    ir::{Kernel, kernel},
    runtime::{Image, ImageError, Interpreter},
};

/// An owned [`Image`], all of whose kernels this release has.
#[derive(Clone, PartialEq, Eq)]
pub struct ImageBuf {
    cells: Vec<u64>,
}

/// Why [`ImageBuf::run`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrialError {
    /// The interpreter refused, as it would on a board.
    #[error(transparent)]
    Image(#[from] ImageError),
    /// The host has no memory for the run or its results.
    #[error(transparent)]
    Array(#[from] ArrayError),
}

impl ImageBuf {
    /// Checks and copies the image at the start of `bytes`, which need not be aligned.
    ///
    /// # Errors
    /// As [`Image::new`], or if it calls a kernel of a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ImageError> {
        let mut cells = alloc::vec![0_u64; bytes.len().div_ceil(8)];
        let copy = &mut bytemuck::cast_slice_mut(&mut cells)[..bytes.len()];
        copy.copy_from_slice(bytes);
        let len = Image::new(copy)?.bytes().len();
        cells.truncate(len.div_ceil(8));
        Self::from_cells(cells)
    }

    pub(super) fn from_cells(cells: Vec<u64>) -> Result<Self, ImageError> {
        Image::new(bytemuck::cast_slice(&cells))?.check_kernels(kernel::ALL)?;
        Ok(Self { cells })
    }

    /// The image.
    pub fn image(&self) -> Image<'_> {
        Image::new(bytemuck::cast_slice(&self.cells)).expect("it was opened before")
    }

    /// The kernel of each step.
    pub fn step_kernels(&self) -> Vec<&'static Kernel> {
        let find = |id| kernel::ALL.iter().copied().find(|kernel| kernel.id() == id);
        self.image().kernel_ids().filter_map(find).collect()
    }

    /// The kernels that it calls, each once, by name.
    pub fn kernels(&self) -> Vec<&'static Kernel> {
        let mut kernels = ram::kernels_of(&self.image());
        kernels.sort_by_key(|kernel| kernel.name());

        kernels
    }

    fn source(&self, write: impl FnOnce(&Source<'_>, &mut String) -> fmt::Result) -> String {
        let (source, mut text) =
            (Source { image: self.image(), kernels: self.kernels() }, String::new());
        write(&source, &mut text).expect("a string takes any text");
        text
    }

    /// Rust source for a module or an `include!`. It defines `IMAGE`, `KERNELS`, `MEMORY_BYTES`,
    /// `WORKSPACE_BYTES`, `IMAGE_BYTES` and `INPUT_DIMS`.
    pub fn to_rust(&self) -> String {
        self.source(|source, text| source.rust(text))
    }

    /// C source that defines the `st_image` called `NAME_image`, and the same sizes as macros such
    /// as `NAME_MEMORY_BYTES`. Characters of `name` that C does not allow become `_`.
    pub fn to_c(&self, name: &str) -> String {
        self.source(|source, text| source.c(text, name))
    }

    /// The header that declares what [`to_c`](Self::to_c) defines.
    pub fn to_c_header(&self, name: &str) -> String {
        self.source(|source, text| source.c_header(text, name))
    }

    /// Runs once from the initial state, with the interpreter and the portable kernels that a board
    /// has, in exactly the memory that these inputs need there.
    ///
    /// # Errors
    /// If an input has another dtype than the image's, or as [`Interpreter::plan`] and
    /// [`Run::run`](crate::runtime::Run::run).
    pub fn run(&self, inputs: &[View<'_>]) -> Result<Vec<NdArray>, TrialError> {
        let image = self.image();
        let ram = RamUse::at(&image, inputs.iter().map(|input| input.dims().to_vec()).collect())?;
        let mut memory = Buffer::zeroed(ram.memory())?;
        let mut interpreter =
            Interpreter::new(image, kernel::ALL, memory.get_mut().unwrap_or_default())?;
        let mut run = interpreter.plan(&ram.dims)?;
        for (index, (port, input)) in image.inputs().zip(inputs).enumerate() {
            if port.dtype() != input.dtype() {
                return Err(ImageError::DType { dtype: port.dtype(), asked: input.dtype() }.into());
            }
            let dense = input.to_contiguous(Order::RowMajor)?;
            crate::kernels::runs::copy(run.input_bytes(index)?, dense.as_bytes(Order::RowMajor)?);
        }
        let finished = run.run()?;
        let outputs = (0..image.outputs().len()).map(|index| {
            let output = finished.operand(index)?;
            let shape = ShapeBuf::new(output.dtype, output.dims).map_err(ArrayError::from)?;
            Ok(NdArray::from_buffer(&shape, Buffer::copy_of(output.bytes)?, 0)?)
        });
        outputs.collect()
    }
}

#[cfg(feature = "std")]
impl ImageBuf {
    /// The format that [`save`](Self::save) writes at `path`: `rs`, `c` or `h` if that is its
    /// extension, and otherwise `stm`.
    pub fn format_of(path: &std::path::Path) -> &'static str {
        let extension = path.extension().unwrap_or_default();
        ["rs", "c", "h"].into_iter().find(|it| extension.eq_ignore_ascii_case(it)).unwrap_or("stm")
    }

    /// [Saves](crate::file) the image, or source code for it, in the [format](Self::format_of) that
    /// the path names. Names in C begin with the file's stem.
    ///
    /// # Errors
    /// As [`file::save`](crate::file::save).
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        let path = path.as_ref();
        let (format, name) = (Self::format_of(path), path.file_stem().unwrap_or_default());
        let source = match format {
            "rs" => self.to_rust(),
            "c" => self.to_c(&name.to_string_lossy()),
            "h" => self.to_c_header(&name.to_string_lossy()),
            _ => return crate::file::save(path, format, self.image().bytes()),
        };
        crate::file::save(path, format, source.as_bytes())
    }
}

impl fmt::Debug for ImageBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.image().fmt(f)
    }
}
