//! The op of a node that needs no registry.

use alloc::{boxed::Box, vec::Vec};
use core::{fmt, panic::RefUnwindSafe};

use portable_atomic_util::Arc;

use crate::{
    ir::Operator,
    ops::{OpError, Program, Tensor},
};

type Results = Result<Vec<Tensor>, OpError>;

/// A rule that loops calls this before each turn, and gives up if it fails. That holds the loop to
/// the run's limits, and lets it be cancelled.
pub(crate) type Turn<'a> = &'a dyn Fn(&Program<'_>) -> Result<(), OpError>;

type Rule = dyn Fn(&mut Program<'_>, &[Tensor], Turn<'_>) -> Results + Send + Sync + RefUnwindSafe;

/// One typed op, or an importer's rule that emits such ops once it knows its inputs' dims.
#[derive(Clone)]
pub(crate) struct Typed {
    name: &'static str,
    pub(super) operator: Option<Operator>,
    /// Called through a pointer, so that only a program that makes such nodes links every op.
    rule: Arc<Box<Rule>>,
}

impl Typed {
    pub fn new(
        name: &'static str,
        rule: impl Fn(&mut Program<'_>, &[Tensor], Turn<'_>) -> Results
        + Send
        + Sync
        + RefUnwindSafe
        + 'static,
    ) -> Self {
        Self { name, operator: None, rule: Arc::new(Box::new(rule)) }
    }

    pub fn of(operator: Operator) -> Self {
        let emit = Self::new(operator.name(), move |program, inputs, _| {
            program.emit_any(operator, &inputs.iter().collect::<Vec<_>>())
        });
        Self { operator: Some(operator), ..emit }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn apply(&self, program: &mut Program<'_>, inputs: &[Tensor], turn: Turn<'_>) -> Results {
        if inputs.iter().any(|input| input.text().is_some()) {
            return Err(OpError::Strings);
        }
        (self.rule)(program, inputs, turn)
    }
}

/// Rules cannot be compared, so one is equal only to its clones.
impl PartialEq for Typed {
    fn eq(&self, other: &Self) -> bool {
        self.operator.is_some() && self.operator == other.operator
            || Arc::ptr_eq(&self.rule, &other.rule)
    }
}

impl fmt::Debug for Typed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.operator {
            Some(operator) => operator.fmt(f),
            None => f.write_str(self.name),
        }
    }
}
