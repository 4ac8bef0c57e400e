//! Choosing among the boxes that a detector proposes.

use alloc::vec::Vec;

use crate::{
    DType, NdArray,
    formats::onnx::{
        site::Site,
        step::{Rule, single},
    },
    ops::{OpError, Tensor, suppression::suppress},
};

/// Gives the image, the class and the index of each box that is kept.
pub fn suppression(site: &mut Site<'_>) -> Rule {
    let is_centred = site.flag("center_point_box", false);
    single(move |program, call| {
        let (images, classes, count) = match (call[0].dims(), call[1].dims()) {
            (&[images, count, 4], &[batch, classes, scored])
                if (batch, scored) == (images, count) =>
            {
                (images, classes, count as usize)
            }
            _ => {
                let expected = "boxes [batch, count, 4] and scores [batch, classes, count]";
                return Err(OpError::shapes(expected, [&call[0], &call[1]]));
            }
        };
        let optional = |index| call.get(index).filter(|it| !it.is_empty());
        let most = optional(2).map_or(Ok(0), Tensor::first::<i64>)?.max(0) as usize;
        let most_overlap = optional(3).map_or(Ok(0.), Tensor::first::<f32>)?;
        let least_score = optional(4).map(Tensor::first::<f32>).transpose()?;
        let [boxes, scores] =
            [0, 1].map(|index| program.dense(&call[index], DType::F32)?.to_array());
        let (mut boxes, scores) = (boxes?.to_vec::<f32>()?, scores?);
        let (boxes, _) = boxes.as_chunks_mut();
        for corners in boxes.iter_mut().filter(|_| is_centred) {
            let [x, y, width, height] = *corners;
            *corners = [x - width / 2., y - height / 2., x + width / 2., y + height / 2.];
        }
        let mut kept = Vec::new();
        let rows = (0..images).flat_map(|image| (0..classes).map(move |class| (image, class)));
        for (scores, (image, class)) in scores.as_slice::<f32>()?.chunks(count.max(1)).zip(rows) {
            let chosen = suppress(
                (&boxes[image as usize * count..][..count], scores),
                most,
                |score| least_score.is_none_or(|least| score > least),
                |overlap| overlap > most_overlap,
            )?;
            program.check_room::<[i64; 3]>((kept.len() / 3 + chosen.len()) as u64)?;
            kept.extend(chosen.into_iter().flat_map(|index| [image, class, index]));
        }
        Ok(NdArray::from_vec(&[kept.len() as i64 / 3, 3], kept)?.into())
    })
}
