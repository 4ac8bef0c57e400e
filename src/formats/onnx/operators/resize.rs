//! Resizing, as one resampling for each axis.

use alloc::vec::Vec;

use super::common::{channels_first, channels_last, dim, joined, places, real, vector, with};
use crate::{
    DType, NdArray,
    formats::onnx::{
        site::Site,
        step::{Call, Outcome, Rule, like_input},
    },
    ir::{Binary, Filter, Mapping, Outside, Reach, Reduce, Reduction, Resample, Unary},
    ops::{OpError, Program, Tensor, working::is_float},
};

struct Resizing {
    /// What is done along each axis.
    op: Resample,
    axes: Option<Vec<i64>>,
    /// Which of the scales that the sizes ask for is used for all the axes, if one is.
    shared_scale: Option<Reduction>,
}

pub fn resize(site: &mut Site<'_>) -> Rule {
    let nearest = site.choice(
        "nearest_mode",
        &[
            ("round_prefer_floor", Filter::NearestOrBefore),
            ("round_prefer_ceil", Filter::NearestOrAfter),
            ("floor", Filter::Before),
            ("ceil", Filter::After),
        ],
    );
    let op = Resample {
        axis: 0,
        filter: site.choice(
            "mode",
            &[("nearest", nearest), ("linear", Filter::Linear), ("cubic", Filter::Cubic)],
        ),
        mapping: site.choice(
            "coordinate_transformation_mode",
            &[
                ("half_pixel", Mapping::Edges),
                ("half_pixel_symmetric", Mapping::Centres),
                ("pytorch_half_pixel", Mapping::EdgesOrFirstCell),
                ("align_corners", Mapping::CornerCells),
                ("asymmetric", Mapping::FirstCells),
                ("tf_half_pixel_for_nn", Mapping::FirstEdges),
                ("tf_crop_and_resize", Mapping::Region),
            ],
        ),
        reach: if site.flag("antialias", false) { Reach::Widened } else { Reach::Fixed },
        outside: if site.flag("exclude_outside", false) { Outside::Ignored } else { Outside::Edge },
        sharpness: site.float("cubic_coeff_a").unwrap_or(-0.75),
        fill: site.float("extrapolation_value").unwrap_or(0.),
    };
    let policies = [
        ("stretch", None),
        ("not_larger", Some(Reduction::Min)),
        ("not_smaller", Some(Reduction::Max)),
    ];
    let shared_scale = site.choice("keep_aspect_ratio_policy", &policies);
    let resizing = Resizing { op, axes: site.ints("axes"), shared_scale };
    like_input(move |program, call| resizing.apply(program, call))
}

impl Resizing {
    fn apply(&self, program: &mut Program<'_>, call: &Call<'_>) -> Outcome {
        let x = &call[0];
        let axes =
            self.axes.as_ref().map_or(Ok((0..x.rank()).collect()), |it| places(it, x.rank()))?;
        if axes.is_empty() {
            return Ok(x.clone());
        }
        let [sizes, gained, lost] = self.targets(program, call, &axes)?;
        let count = axes.len() as i64;
        let region = match call.get(1).filter(|_| self.op.mapping == Mapping::Region) {
            Some(region) if region.dims() == [2 * count] => program.cast(region, DType::F64)?,
            Some(region) if !region.is_empty() => {
                return Err(OpError::shapes("a roi for each axis", [region]));
            }
            _ => NdArray::from_fn(&[2 * count], |place| f64::from(place as i64 >= count))?.into(),
        };

        // The last axis is the fastest to copy along, and convolutions leave the channels there.
        let is_turned = x.rank() >= 3;
        let is_blended = matches!(self.op.filter, Filter::Linear | Filter::Cubic);
        let mut y = if is_blended || self.op.mapping == Mapping::Region {
            real(program, x)?
        } else {
            x.clone()
        };
        if is_turned {
            y = channels_last(program, &y)?;
        }
        for (index, &axis) in (0..).zip(&axes) {
            let mut entry = |all: &Tensor, at: i64| program.narrow(all, 0, (at, Some(at + 1)));
            let size = entry(&sizes, index)?;
            let geometry = [
                entry(&gained, index)?,
                entry(&lost, index)?,
                entry(&region, index)?,
                entry(&region, count + index)?,
            ];
            let geometry = joined(program, &geometry, 0)?;
            let own = match axis {
                1 if is_turned => x.rank() - 1,
                2.. => axis - 1,
                _ => axis,
            };
            let next =
                program.emit(Resample { axis: own as u32, ..self.op }, &[&y, &size, &geometry])?;
            // An image would otherwise copy everything for the batch and again for the channels.
            let is_kept = is_turned
                && axis < 2
                && next.dims() == y.dims()
                && self.keeps_equal_axis(call, index);
            if !is_kept {
                y = next;
            }
        }
        if is_blended && !is_float(x.dtype()) {
            y = program.unary(Unary::RoundEven, &y)?;
        }
        if is_turned { channels_first(program, &y) } else { Ok(y) }
    }

    /// Whether an axis whose length stays is sure to stay as it is.
    fn keeps_equal_axis(&self, call: &Call<'_>, index: i64) -> bool {
        let is_one =
            |scales: &Tensor| scales.slice_axis(0, index).and_then(|it| it.first()) == Ok(1_f32);
        self.op.mapping != Mapping::Region
            && self.shared_scale.is_none()
            && call.get(2).filter(|scales| !scales.is_empty()).is_none_or(is_one)
    }

    /// For each axis its new length, and its scale as a numerator and a denominator, which keeps
    /// the positions that follow from sizes exact.
    fn targets(
        &self,
        program: &mut Program<'_>,
        call: &Call<'_>,
        axes: &[usize],
    ) -> Outcome<[Tensor; 3]> {
        let dims =
            axes.iter().map(|&axis| dim(program, &call[0], axis)).collect::<Outcome<Vec<_>>>()?;
        let dims = joined(program, &dims, 0)?;
        let ones = NdArray::full(dims.dims(), 1_f64)?.into();
        let given = [2, 3].map(|input| call.get(input).filter(|it| !it.is_empty()));
        let (scales, lengths) = match given {
            // The product is rounded to single precision first, so that 0.7 of 10 is 7.
            [Some(scales), None] if scales.dims() == dims.dims() => {
                (scales.clone(), program.binary(Binary::Multiply, scales, &dims)?)
            }
            [None, Some(sizes)] if sizes.dims() == dims.dims() => {
                let sizes = vector(program, sizes)?;
                let (gained, lost) = (real(program, &sizes)?, real(program, &dims)?);
                let Some(extreme) = self.shared_scale else { return Ok([sizes, gained, lost]) };
                let asked = program.binary(Binary::Divide, &gained, &lost)?;
                let scale = program.emit(Reduce::new(extreme, 1, true), &[&asked])?;
                let lengths = program.binary(Binary::Multiply, &scale, &lost)?;
                (program.broadcast_like(&scale, &dims)?, with(program, Binary::Add, &lengths, 0.5)?)
            }
            _ => {
                return Err(OpError::shapes(
                    "either a scale or a size for each axis",
                    call.given(),
                ));
            }
        };
        Ok([program.cast(&lengths, DType::I64)?, program.cast(&scales, DType::F64)?, ones])
    }
}
