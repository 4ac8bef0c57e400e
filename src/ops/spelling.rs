//! The ways in which an op is referred to, and applying one.

use alloc::vec::Vec;

use super::{Args, Call, Op, OpClass, OpError, Program, Tensor, name_hash};
use crate::{DType, array::room};

/// An op under its custom name or one of its legacy numbers.
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    op: Op,
    class: OpClass,
    legacy_number: i64,
    name: &'static str,
}

impl Spelling {
    /// The op itself.
    pub fn op(&self) -> &Op {
        &self.op
    }

    /// [`OpClass::CUSTOM`], or the legacy class.
    pub fn class(&self) -> OpClass {
        self.class
    }

    /// The [hash](name_hash) of a custom op's name, or the legacy number.
    pub fn number(&self) -> i64 {
        if self.is_legacy() { self.legacy_number } else { name_hash(self.name) }
    }

    /// The canonical or legacy name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The other names of a custom op.
    pub fn aliases(&self) -> &'static [&'static str] {
        self.op.names.get(1..).filter(|_| !self.is_legacy()).unwrap_or_default()
    }

    pub(crate) fn is_legacy(&self) -> bool {
        self.class != OpClass::CUSTOM
    }
}

impl Op {
    /// The custom spelling, if there is one, and then the legacy ones.
    pub fn spellings(&self) -> impl Iterator<Item = Spelling> + use<> {
        let op = *self;
        let custom = op.names.first().map(|&name| (OpClass::CUSTOM, 0, name));
        let all = custom.into_iter().chain(op.legacy.iter().copied());
        all.map(move |(class, legacy_number, name)| Spelling { op, class, legacy_number, name })
    }

    /// The first of its [`spellings`](Self::spellings).
    pub fn spelling(&self) -> Spelling {
        let nameless = Spelling { op: *self, class: OpClass::CUSTOM, legacy_number: 0, name: "" };
        self.spellings().next().unwrap_or(nameless)
    }
}

impl Program<'_> {
    /// Applies an op, as a rule may to build on others.
    ///
    /// # Errors
    /// Whatever the op's rule or kernel gives.
    pub fn apply(
        &mut self,
        spelling: &Spelling,
        inputs: &[Tensor],
        args: &Args,
    ) -> Result<Vec<Tensor>, OpError> {
        let op = spelling.op();
        if !op.takes_strings && inputs.iter().any(|input| input.text().is_some()) {
            return Err(OpError::Strings);
        }
        let within_impure = self.is_impure;
        self.is_impure |= !op.is_pure;
        let outputs = (op.rule)(&Call { inputs, args, is_legacy: spelling.is_legacy() }, self);
        self.is_impure = within_impure;

        let mut outputs = outputs.map_err(|error| error.beside(inputs))?;
        let dtypes: Vec<DType> = room::collect(inputs.iter().map(Tensor::dtype))?;
        for (index, output) in outputs.iter_mut().enumerate() {
            // A broadcast takes no memory, but reading it takes as long as if it did, so the limit
            // applies to it too.
            self.check_room_alone(output.byte_len())?;
            match op.output_dtype(&dtypes, args, index) {
                Some(dtype) if dtype != output.dtype() => *output = self.cast(output, dtype)?,
                _ => {}
            }
        }
        Ok(outputs)
    }
}
