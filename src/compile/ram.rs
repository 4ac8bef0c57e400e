//! The RAM that an image needs.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use super::DimRanges;
use crate::{
    ir::{Kernel, kernel},
    runtime::{
        DimRange, Image, ImageError, image::ChangingDims, plan::Plan, planning, plans, stack_bytes,
    },
};

/// How many steps may be planned in the search for the shapes that need most.
const SEARCH_STEPS: usize = 1 << 15;

/// All the RAM that an image needs, in bytes. But for the stack, it is the same on every target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RamUse {
    /// The dims of the inputs that need this much.
    pub dims: Vec<Vec<i64>>,
    /// The inputs, the outputs, and all values and scratch between them.
    pub workspace: usize,
    /// The values that last from run to run.
    pub state: usize,
    /// The plans that are kept, and spare room in which to make one.
    pub plans: usize,
    /// The rest of the interner that keeps them.
    pub interner: usize,
    /// A bound: [`stack_bytes`].
    pub stack: usize,
}

fn changing_dims(image: &Image<'_>, dims: &[Vec<i64>]) -> Result<ChangingDims, ImageError> {
    let mut changing = ChangingDims::new();
    image.check_dims(dims, &mut changing).map(|()| changing)
}

/// Those of the image's kernels that this release has, each once.
pub(super) fn kernels_of(image: &Image<'_>) -> Vec<&'static Kernel> {
    let ids: BTreeSet<u32> = image.kernel_ids().collect();
    kernel::ALL.iter().copied().filter(|kernel| ids.contains(&kernel.id())).collect()
}

/// The cells of the plan for these dims.
pub(super) fn plan(
    image: &Image<'_>,
    kernels: &[&Kernel],
    dims: &[Vec<i64>],
) -> Result<Vec<u64>, ImageError> {
    let changing = changing_dims(image, dims)?;
    let mut cells = vec![0; image.header.plan_cells as usize];
    image.check_kernels(kernels)?;
    planning::plan(image, kernels, &changing, &mut cells).map(|()| cells)
}

impl RamUse {
    /// What inputs of these dims need.
    ///
    /// # Errors
    /// If they are outside the image's ranges, or do not suit its ops.
    pub fn at(image: &Image<'_>, dims: Vec<Vec<i64>>) -> Result<Self, ImageError> {
        Self::with(image, &kernels_of(image), dims)
    }

    fn with(
        image: &Image<'_>,
        kernels: &[&Kernel],
        dims: Vec<Vec<i64>>,
    ) -> Result<Self, ImageError> {
        let (header, cells) = (image.header, plan(image, kernels, &dims)?);
        let state = header.state_bytes as usize;
        let plans = plans::slots(header).saturating_mul(size_of_val(&cells[..]));
        Ok(Self {
            dims,
            workspace: Plan::needed_bytes(&cells) - state,
            state,
            plans,
            interner: plans::arena_bytes(header).saturating_sub(plans),
            stack: stack_bytes(kernels),
        })
    }

    /// The most that inputs in these ranges need. An open axis counts with its least dim.
    ///
    /// A smaller input can need more, as when it has to be padded. So every choice of dims is
    /// planned if they are few enough, and otherwise the corners and a spread along each axis.
    /// Choices that the ops refuse, such as two inputs with different batches, are passed over.
    ///
    /// # Errors
    /// If a range is not within the image's, or the ops refuse every choice.
    pub fn within(image: &Image<'_>, ranges: &[DimRanges]) -> Result<Self, ImageError> {
        let greatest: Vec<_> = ranges.iter().map(DimRanges::greatest).collect();
        changing_dims(image, &ranges.iter().map(DimRanges::least).collect::<Vec<_>>())?;
        changing_dims(image, &greatest)?;
        let kernels = kernels_of(image);
        let mut most = Self::with(image, &kernels, greatest);
        let axes: Vec<DimRange> = ranges.iter().flat_map(|it| it.iter().map(closed)).collect();
        for choice in choices(&axes, (SEARCH_STEPS / (image.steps.len() + 1)).max(64)) {
            let mut flat = choice.into_iter().map(i64::from);
            let dims = ranges.iter().map(|it| flat.by_ref().take(it.len()).collect()).collect();
            match (Self::with(image, &kernels, dims), &most) {
                (Ok(found), Ok(known)) if found.workspace <= known.workspace => {}
                (_, Err(ImageError::TooLarge)) => break,
                (found @ (Ok(_) | Err(ImageError::TooLarge)), _) => most = found,
                (Err(_), _) => {}
            }
        }
        most
    }

    /// The memory that an [`Interpreter`](crate::runtime::Interpreter) must be given: exactly all
    /// but the stack.
    pub fn memory(&self) -> usize {
        [self.workspace, self.state, self.plans, self.interner]
            .into_iter()
            .fold(0, usize::saturating_add)
    }

    /// The memory and the stack.
    pub fn total(&self) -> usize {
        self.memory().saturating_add(self.stack)
    }
}

fn closed(&range: &DimRange) -> DimRange {
    if range.is_open() { DimRange::fixed(range.least) } else { range }
}

/// How many choices of dims these axes have.
pub(super) fn count(axes: &[DimRange]) -> usize {
    let lens = axes.iter().map(|axis| (axis.greatest - axis.least) as usize + 1);
    lens.fold(1, usize::saturating_mul)
}

/// About `limit` choices of a dim for each axis, which are all of them if there are no more.
fn choices(axes: &[DimRange], limit: usize) -> Vec<Vec<u32>> {
    let nth = |mut index: usize| {
        let dim = |axis: &DimRange| {
            let len = count(&[*axis]);
            let dim = axis.greatest - (index % len) as u32;
            index /= len;
            dim
        };
        axes.iter().map(dim).collect()
    };
    if count(axes) <= limit {
        return (1..count(axes)).map(nth).collect();
    }

    // Axes with equal ranges often have to be equal, so they are moved together as well as alone.
    let changing = || (0..axes.len()).filter(|&axis| !axes[axis].is_fixed());
    let alike = |axis: usize| changing().filter(|&other| axes[other] == axes[axis]).collect();
    let mut groups: Vec<Vec<usize>> =
        changing().flat_map(|axis| [vec![axis], alike(axis)]).collect();
    groups.sort();
    groups.dedup();
    let per_sweep = (limit / (4 * groups.len())).max(4) as u64;
    let mut choices = Vec::new();
    for group in &groups {
        let DimRange { least, greatest } = axes[group[0]];
        let span = u64::from(greatest - least);
        // The last dims catch what repeats with a stride, and the rest are spread evenly.
        let spread = (1..=per_sweep).map(|part| span * part / per_sweep);
        for below in (0..per_sweep.min(span)).chain(spread) {
            for others in [|it: &DimRange| it.greatest, |it: &DimRange| it.least] {
                let mut choice: Vec<u32> = axes.iter().map(others).collect();
                group.iter().for_each(|&axis| choice[axis] = greatest - below as u32);
                choices.push(choice);
            }
        }
    }
    choices
}
