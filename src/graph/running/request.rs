//! One run, and what it is given and asked for.

use alloc::{string::String, vec::Vec};

use super::{Controls, Defaults, Leeway, Limits, Outputs, RunError, Schedule, Unlinked};
use crate::{
    NdArray,
    array::Conversion,
    graph::{Graph, Map, VarRef},
    ops::Target,
};

/// The inputs and wanted outputs of [`Graph::run`](crate::graph::Graph::run). It can be used again.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What the run may use.
    pub limits: Limits,
    /// Its generator, cancellation and trace.
    pub controls: Controls,
    /// Whether inputs may have other dims than the graph [declares](crate::graph::Variable::dims).
    pub resize: bool,
    /// What converting an input to its declared dtype may do to it.
    pub conversion: Conversion,
    pub(crate) fed: Vec<VarRef>,
    /// The place of each of those.
    places: Map<VarRef, usize>,
    pub(crate) arrays: Vec<NdArray>,
    pub(crate) wanted: Vec<VarRef>,
}

impl Request {
    /// No inputs, and the default results.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a variable a value, which is [converted](Self::conversion) to its declared dtype. Any variable outside
    /// loops can be fed; what would have computed it is then not run.
    pub fn feed(&mut self, variable: impl Into<VarRef>, array: NdArray) -> &mut Self {
        let variable = variable.into();
        match self.places.try_insert(variable.clone(), self.fed.len()) {
            Ok(_) => {
                self.fed.push(variable);
                self.arrays.push(array);
            }
            Err(taken) => self.arrays[*taken.entry.get()] = array,
        }
        self
    }

    pub(crate) fn leeway(&self) -> Leeway {
        Leeway { resize: self.resize, conversion: self.conversion }
    }

    /// Asks for a variable. Only what the wanted ones depend on is run.
    ///
    /// If none is asked for, the run gives the results that nothing consumes and that the inputs
    /// can compute, leaving out those on branches not taken. A loss that lacks its labels does not
    /// count as a consumer.
    pub fn fetch(&mut self, variable: impl Into<VarRef>) -> &mut Self {
        self.wanted.push(variable.into());
        self
    }
}

impl Graph {
    /// Runs op by op. For repeated runs, a [`session`](Self::session) is faster.
    ///
    /// # Errors
    /// If a name is unknown, an input is missing, a node fails or a limit is reached.
    pub fn run(&self, request: &mut Request) -> Result<Outputs, RunError> {
        let schedule = Schedule::new(self, &request.fed, &request.wanted, Defaults::Unconsumed)?;
        Schedule { leeway: request.leeway(), ..schedule }.run(
            &request.arrays,
            (request.limits, Target::default()),
            &mut request.controls,
            &Unlinked,
        )
    }

    /// The names of the results that nothing consumes, once these variables are fed. See
    /// [`Request::fetch`].
    ///
    /// # Errors
    /// If a variable is unknown, or no result can be computed without more inputs.
    pub fn results(&self, fed: &[VarRef]) -> Result<Vec<String>, RunError> {
        let schedule = Schedule::new(self, fed, &[], Defaults::Unconsumed)?;
        Ok(schedule.wanted.iter().map(|&slot| self.0.name(slot)).collect())
    }
}
