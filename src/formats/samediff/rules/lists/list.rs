//! One of a run's lists, and the bound on them all.

use alloc::vec::Vec;

use crate::{
    DType,
    array::room,
    formats::samediff::rules::shaping::single_int,
    ops::{OpError, Program, Tensor},
};

/// The most lists and elements, gaps included, that one run can have in all.
const MAX_PLACES: usize = 1 << 20;

/// A list that exists.
#[derive(Clone, Copy)]
pub(super) struct List(usize);

fn reserve(program: &mut Program<'_>, more: u64) -> Result<(), OpError> {
    let places = more.saturating_add(program.lists.places as u64);
    if places > MAX_PLACES as u64 {
        return Err(OpError::argument(
            "the number of lists and their elements",
            places,
            "at most 2^20",
        ));
    }
    program.check_room::<(Tensor, [u8; Tensor::WINDOW_BYTES])>(places)?;
    program.lists.places = places as usize;
    Ok(())
}

impl List {
    /// Makes an empty list.
    pub fn create(program: &mut Program<'_>) -> Result<Self, OpError> {
        reserve(program, 1)?;
        room::push(&mut program.lists.all, Vec::new())?;
        Ok(Self(program.lists.all.len() - 1))
    }

    pub fn handle(self) -> Result<Tensor, OpError> {
        Tensor::scalar(self.0 as i32)
    }

    /// Exact, as there are at most [`MAX_PLACES`] lists.
    pub fn flow(self) -> Result<Tensor, OpError> {
        Tensor::scalar(self.0 as f32)
    }

    /// The list of a handle or a flow.
    pub fn find(program: &Program<'_>, handle: &Tensor) -> Result<Self, OpError> {
        let is_flow = (handle.dtype(), handle.rank()) == (DType::F32, 0);
        let number = if is_flow { handle.first()? } else { single_int(handle)? };
        let place = usize::try_from(number).ok().filter(|&it| it < program.lists.all.len());
        place.map(Self).ok_or_else(|| OpError::argument("the handle", number, "that of a list"))
    }

    /// One more than the highest index written.
    pub fn len(self, program: &Program<'_>) -> i64 {
        program.lists.all[self.0].len() as i64
    }

    pub fn get(self, program: &Program<'_>, index: i64) -> Result<Tensor, OpError> {
        let place = usize::try_from(index).ok().and_then(|it| program.lists.all[self.0].get(it));
        let element = place.ok_or(OpError::Index { index, dim: self.len(program) })?;
        element
            .clone()
            .ok_or_else(|| OpError::argument("the index", index, "one that has been written"))
    }

    /// Stores each element at its index, or none of them.
    pub fn set(
        self,
        program: &mut Program<'_>,
        indices: &[i64],
        elements: Vec<Tensor>,
    ) -> Result<(), OpError> {
        let len = self.len(program);
        if let Some(&index) = indices.iter().find(|&&index| index < 0) {
            return Err(OpError::Index { index, dim: len });
        }
        let new_len = indices.iter().fold(len as u64, |len, &index| len.max(index as u64 + 1));
        reserve(program, new_len - len as u64)?;
        let list = &mut program.lists.all[self.0];
        room::reserve(list, new_len as usize - len as usize)?;
        list.resize(new_len as usize, None);
        for (&index, element) in indices.iter().zip(elements) {
            list[index as usize] = Some(element);
        }
        Ok(())
    }
}
