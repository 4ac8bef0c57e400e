//! A picture of a workspace: its tensors against the steps.

use alloc::{format, string::String, vec, vec::Vec};
use core::{
    fmt::{self, Write},
    ops::Range,
};

use super::{RamUse, ram};
use crate::{
    ir::kernel,
    runtime::{
        Image, ImageError,
        format::{Step, Value},
        image::StepParts,
        plan::Plan,
    },
};

const LEFT: f64 = 80.;
const TOP: f64 = 56.;
const HEIGHT: f64 = 400.;
/// The room for the names of the steps.
const BOTTOM: f64 = 150.;

const STYLE: &str = "text{font:12px sans-serif;fill:#222}rect{stroke:#fff}\
    .input{fill:#8fd19e}.value{fill:#9ec5fe}.output{fill:#ffc078}.scratch{fill:#ced4da}\
    .peak{fill:none;stroke:#c92a2a;stroke-width:2;stroke-dasharray:6 3}";

/// A buffer, as a box.
struct Tensor {
    class: &'static str,
    label: String,
    bytes: Range<usize>,
    /// The columns from the step that writes it to the last that reads it.
    first: usize,
    last: usize,
}

struct Picture {
    /// The kernel of each step that runs.
    columns: Vec<&'static str>,
    tensors: Vec<Tensor>,
    workspace: usize,
}

impl RamUse {
    /// An SVG picture of the workspace at these dims: a box for each tensor, as wide as its life in
    /// steps and as high as its bytes. The step at which most is alive is marked.
    ///
    /// # Errors
    /// If this is the use of another image than `image`.
    pub fn to_svg(&self, image: &Image<'_>) -> Result<String, ImageError> {
        let cells = ram::plan(image, &ram::kernels_of(image), &self.dims)?;
        let picture = Picture::of(&Plan::new(image, &cells), self).ok_or(ImageError::Damaged)?;
        let mut svg = String::new();
        picture.draw(&mut svg).expect("a string takes any text");
        Ok(svg)
    }
}

/// Text for an XML element. Debug formatting spells out the characters that XML forbids.
fn escaped(text: &str) -> String {
    let shown: String = text.chars().take(120).flat_map(char::escape_debug).collect();
    shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Picture {
    fn of(plan: &Plan<'_>, ram: &RamUse) -> Option<Self> {
        let image = plan.image;
        let mut tensors: Vec<Option<Tensor>> = plan.extents.iter().map(|_| None).collect();
        let mut note = |buffer: u32, column: usize, role: Option<(&'static str, String)>| {
            let bytes = plan.buffer(buffer);
            let bytes = bytes.start.saturating_sub(ram.state)..bytes.end.saturating_sub(ram.state);
            let new =
                Tensor { class: "value", label: String::new(), bytes, first: column, last: column };
            let tensor = tensors.get_mut(buffer as usize)?.get_or_insert(new);
            tensor.last = column;
            role.into_iter().for_each(|role| (tensor.class, tensor.label) = role);
            Some(())
        };
        let role = |class, name: &str, value: &Value| {
            Some(Some((class, format!("{name} {} {:?}", value.dtype()?, plan.dims(value)?))))
        };

        for port in image.inputs() {
            let value = image.value(port.value())?;
            note(value.start, 0, role("input", port.name(), value)?)?;
        }
        let mut columns = Vec::new();
        let runs = |(_, step): &(usize, &Step)| !matches!(step.mode, Step::VIEW | Step::PLAN);
        for (index, step) in image.steps.iter().enumerate().filter(runs) {
            let (column, name) = (columns.len(), image.step_name(index).unwrap_or_default());
            let StepParts { kernel, read, written, .. } = image.parts_of(step, kernel::ALL)?;
            columns.push(kernel.name());
            for &input in read {
                if let &Value { home: Value::IN_WORKSPACE, start, .. } = image.value(input)? {
                    note(start, column, None)?;
                }
            }
            for value in written {
                note(value.start, column, role("value", name, value)?)?;
            }
            if step.scratch != Step::NO_SCRATCH {
                note(step.scratch, column, Some(("scratch", format!("scratch of {name}"))))?;
            }
        }
        for port in image.outputs() {
            if let value @ Value { home: Value::IN_WORKSPACE, .. } = image.value(port.value())? {
                note(value.start, columns.len().max(1) - 1, role("output", port.name(), value)?)?;
            }
        }
        let tensors = tensors.into_iter().flatten().filter(|it| !it.bytes.is_empty()).collect();
        Some(Self { columns, tensors, workspace: ram.workspace })
    }

    /// The first column at which most is alive, and how much. Shared bytes count once.
    fn peak(&self) -> (usize, usize) {
        let mut by_start: Vec<&Tensor> = self.tensors.iter().collect();
        by_start.sort_by_key(|tensor| tensor.bytes.start);
        let mut piles = vec![(0, 0); self.columns.len().max(1)];
        for Tensor { bytes, first, last, .. } in by_start {
            for (load, top) in &mut piles[*first..=*last] {
                *load += bytes.end.saturating_sub(bytes.start.max(*top));
                *top = bytes.end.max(*top);
            }
        }
        let loads = piles.into_iter().map(|(load, _)| load).enumerate();
        loads.rev().max_by_key(|&(_, load)| load).unwrap_or_default()
    }

    fn draw(&self, out: &mut String) -> fmt::Result {
        let count = self.columns.len().max(1) as f64;
        let column = (840. / count).clamp(16., 210.);
        let (width, height) = (LEFT + (column * count).max(640.) + 40., TOP + HEIGHT + BOTTOM);
        let x = |step: usize| LEFT + column * step as f64;
        let y = |bytes: usize| TOP + HEIGHT * (1. - bytes as f64 / self.workspace.max(1) as f64);
        let (peak, alive) = self.peak();
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" width="{width:.0}" height="{height:.0}">"#
        )?;
        writeln!(out, r##"<style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>"##)?;
        writeln!(
            out,
            r#"<text x="{LEFT}" y="22">Workspace: {} bytes. Inputs are green, outputs orange and scratch grey.</text>"#,
            self.workspace
        )?;
        for bytes in (0..=4).map(|quarter| self.workspace / 4 * quarter) {
            writeln!(
                out,
                r#"<text x="{}" y="{:.1}" text-anchor="end">{bytes}</text>"#,
                LEFT - 8.,
                y(bytes) + 4.
            )?;
        }
        for Tensor { class, label, bytes, first, last } in &self.tensors {
            let (left, top) = (x(*first), y(bytes.end));
            let (width, height) = (x(last + 1) - left, (y(bytes.start) - top).max(2.));
            write!(
                out,
                r#"<rect class="{class}" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}">"#
            )?;
            writeln!(
                out,
                "<title>{}: {} bytes at {}</title></rect>",
                escaped(label),
                bytes.len(),
                bytes.start
            )?;
            if height >= 16. && width >= 48. {
                let fitting: String = label.chars().take((width / 7.) as usize).collect();
                writeln!(
                    out,
                    r#"<text x="{:.1}" y="{:.1}">{}</text>"#,
                    left + 4.,
                    top + 13.,
                    escaped(&fitting)
                )?;
            }
        }
        for (step, name) in self.columns.iter().enumerate() {
            let at = format!("{:.1} {}", x(step) + column / 2., TOP + HEIGHT + 14.);
            writeln!(
                out,
                r#"<text transform="translate({at}) rotate(-60)" text-anchor="end">{name}</text>"#
            )?;
        }
        writeln!(
            out,
            r#"<rect class="peak" x="{:.1}" y="{TOP}" width="{column:.1}" height="{HEIGHT}"/>"#,
            x(peak)
        )?;
        writeln!(
            out,
            r#"<text x="{:.1}" y="{}">peak: {alive} bytes alive</text>"#,
            x(peak).min(width - 190.),
            TOP - 8.
        )?;
        writeln!(out, "</svg>")
    }
}
