//! Arrays as text, laid out as NumPy's `str` lays them out.

mod float;

use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use super::{Array, Backing, Element, View};
use crate::{DType, match_dtype};
use float::{Float, FloatStyle};

const LINE_WIDTH: usize = 75;
/// Arrays with more elements show only the ends of their long axes.
const MAX_SHOWN: usize = 1000;
/// How many entries each such end has.
const EDGE: i64 = 3;
const DEFAULT_PRECISION: usize = 8;

/// Prints what NumPy's `str` does. A precision, as in `{:.3}`, limits the digits after the point.
///
/// ```
/// let ratios = shapetrie::NdArray::from_slice(&[2, 2], &[1.0, 0.5, -1.0 / 3.0, f64::NAN])?;
/// assert_eq!(format!("{ratios:.3}"), "[[ 1.     0.5  ]\n [-0.333    nan]]");
/// # Ok::<(), shapetrie::ArrayError>(())
/// ```
impl<S: Backing> fmt::Display for Array<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print(&self.view(), f)
    }
}

/// The shape, and then the elements.
impl<S: Backing> fmt::Debug for Array<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.shape())?;
        print(&self.view(), f)
    }
}

fn print(array: &View<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if array.is_empty() {
        return f.write_str("[]");
    }
    let printer = Printer { array, abridged: array.len() > MAX_SHOWN };
    let is_float = match_dtype!(array.dtype(), float _T => true, _ => false);
    let (start, precision) = (array.offset(), f.precision());
    match (is_float, array.rank()) {
        (true, 0) => f.write_str(&printer.float(start).alone(precision)),
        (false, 0) => f.write_str(&printer.exact(start)),
        (true, _) => {
            let style = FloatStyle::fitting(precision.unwrap_or(DEFAULT_PRECISION), |visit| {
                printer.visit(0, start, &mut |position| visit(printer.float(position)));
            });
            printer.write(0, start, &|position| style.format(printer.float(position)), f)
        }
        (false, _) => {
            let mut width = if array.dtype() == DType::Bool { "False".len() } else { 0 };
            printer
                .visit(0, start, &mut |position| width = width.max(printer.exact(position).len()));
            printer.write(0, start, &|at| alloc::format!("{:>width$}", printer.exact(at)), f)
        }
    }
}

struct Printer<'a> {
    array: &'a View<'a>,
    abridged: bool,
}

impl Printer<'_> {
    fn element<T: Element>(&self, position: usize) -> T {
        self.array.memory().map(|memory| memory[position]).unwrap_or_default()
    }

    fn float(&self, position: usize) -> Float {
        let dtype = self.array.dtype();
        let value = match_dtype!(dtype, float T => self.element::<T>(position).cast(), _ => 0.0);
        Float { value, dtype }
    }

    /// An integer or a bool.
    fn exact(&self, position: usize) -> String {
        match_dtype!(self.array.dtype(), integer T => self.element::<T>(position).to_string(),
            _ => if self.element(position) { "True" } else { "False" }.into())
    }

    /// The positions shown along an axis from `start`, with `None` for the gap.
    fn shown(&self, axis: usize, start: usize) -> impl Iterator<Item = Option<usize>> {
        let (dim, stride) = (self.array.dims()[axis], self.array.strides()[axis]);
        let has_gap = self.abridged && dim > 2 * EDGE;
        let (head, tail) = if has_gap { (0..EDGE, dim - EDGE..dim) } else { (0..dim, 0..0) };
        let position = move |index| Some(start.wrapping_add_signed((index * stride) as isize));
        head.map(position).chain(has_gap.then_some(None)).chain(tail.map(position))
    }

    fn visit(&self, axis: usize, start: usize, visit: &mut dyn FnMut(usize)) {
        if axis == self.array.rank() {
            return visit(start);
        }
        self.shown(axis, start).flatten().for_each(|start| self.visit(axis + 1, start, visit));
    }

    fn write(
        &self,
        axis: usize,
        start: usize,
        text: &dyn Fn(usize) -> String,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let (indent, deeper) = (axis + 1, self.array.rank() - axis - 1);
        f.write_char('[')?;
        if deeper == 0 {
            // Every line leaves room for the closing brackets.
            let (room, mut line) = (LINE_WIDTH - 2 * indent, String::new());
            for word in self.shown(axis, start).map(|at| at.map_or("...".into(), text)) {
                if line.len() + 1 + word.len() > room && !line.is_empty() {
                    write!(f, "{}\n{:indent$}", line.trim_end(), "")?;
                    line.clear();
                } else if !line.is_empty() {
                    line.push(' ');
                }
                line.push_str(&word);
            }
            f.write_str(&line)?;
        } else {
            for (nth, entry) in self.shown(axis, start).enumerate() {
                if nth > 0 {
                    write!(f, "{:\n<deeper$}{:indent$}", "", "")?;
                }
                match entry {
                    Some(start) => self.write(axis + 1, start, text, f)?,
                    None => f.write_str("...")?,
                }
            }
        }
        f.write_char(']')
    }
}
