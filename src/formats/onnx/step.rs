//! Imported nodes, and running a list of them as the body of a branch, a loop or a fusion.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    sync::Arc,
    vec,
    vec::Vec,
};
use core::{ops::Index, panic::RefUnwindSafe};

use super::{problem::quoted, tensor::Declaration};
use crate::{
    NdArray,
    graph::Turn,
    ops::{OpError, Program, Tensor},
};

pub type Outcome<T = Tensor> = Result<T, OpError>;

/// The place of a value among those of a model and all its subgraphs.
pub type ValueId = usize;

pub struct Value {
    /// Nothing if it cannot be fed or asked for.
    pub name: String,
    pub constant: Option<NdArray>,
}

/// The inputs of a rule. Indexing gives one that the operator requires, as the import has checked.
pub struct Call<'a> {
    pub inputs: &'a [Option<Tensor>],
    pub turn: Turn<'a>,
}

impl Call<'_> {
    pub fn get(&self, index: usize) -> Option<&Tensor> {
        self.inputs.get(index)?.as_ref()
    }

    /// The inputs that are not left out.
    pub fn given(&self) -> impl Iterator<Item = &Tensor> {
        self.inputs.iter().flatten()
    }
}

impl Index<usize> for Call<'_> {
    type Output = Tensor;

    fn index(&self, index: usize) -> &Tensor {
        self.get(index).expect("the import checks for required inputs")
    }
}

/// What a rule can capture.
pub trait Shared: Send + Sync + RefUnwindSafe + 'static {}

impl<T: Send + Sync + RefUnwindSafe + 'static> Shared for T {}

/// An operator with its attributes. It gives at least the outputs up to the last that is read.
pub type Rule =
    Arc<dyn Fn(&mut Program<'_>, &Call<'_>) -> Outcome<Vec<Tensor>> + Send + Sync + RefUnwindSafe>;

/// The rule of an operator with several outputs.
pub fn several(
    rule: impl Fn(&mut Program<'_>, &Call<'_>) -> Outcome<Vec<Tensor>> + Shared,
) -> Rule {
    Arc::new(rule)
}

/// The rule of an operator with one output.
pub fn single(rule: impl Fn(&mut Program<'_>, &Call<'_>) -> Outcome + Shared) -> Rule {
    several(move |program, call| Ok(vec![rule(program, call)?]))
}

/// The same, for an output that is converted to the dtype of the first input.
pub fn like_input(rule: impl Fn(&mut Program<'_>, &Call<'_>) -> Outcome + Shared) -> Rule {
    single(move |program, call| {
        let result = rule(program, call)?;
        program.cast(&result, call[0].dtype())
    })
}

#[derive(Clone)]
pub struct Step {
    pub name: String,
    pub operator: &'static str,
    pub inputs: Vec<Option<ValueId>>,
    pub outputs: Vec<Option<ValueId>>,
    pub rule: Rule,
}

impl Step {
    pub fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().flatten().copied()
    }

    pub fn writes(&self) -> impl Iterator<Item = ValueId> {
        self.outputs.iter().flatten().copied()
    }
}

/// The steps of a graph, in an order in which they can run.
#[derive(Default)]
pub struct Network {
    pub inputs: Vec<(ValueId, Declaration)>,
    pub steps: Vec<Step>,
    pub outputs: Vec<(ValueId, Declaration)>,
}

/// A network that a rule runs. Its steps refer to places in a table of its own: first its inputs,
/// then what it captures, and then what it computes.
pub struct Body {
    pub input_count: usize,
    /// What it reads from the graphs around it, constants included.
    pub captures: Vec<ValueId>,
    pub outputs: Vec<(usize, Declaration)>,
    /// Each with the places that nothing needs after it.
    steps: Vec<(Step, Vec<usize>)>,
    places: usize,
}

impl From<Network> for Body {
    fn from(Network { inputs, mut steps, mut outputs }: Network) -> Self {
        let given = || inputs.iter().map(|&(value, _)| value);
        let computed = || steps.iter().flat_map(Step::writes);
        let mut seen: BTreeSet<ValueId> = given().chain(computed()).collect();
        let read = steps.iter().flat_map(Step::reads).chain(outputs.iter().map(|it| it.0));
        let captures: Vec<ValueId> = read.filter(|&value| seen.insert(value)).collect();
        let all = given().chain(captures.iter().copied()).chain(computed());
        let places: BTreeMap<ValueId, usize> = all.zip(0..).collect();

        outputs.iter_mut().for_each(|(value, _)| *value = places[value]);
        let mut needed: BTreeSet<usize> = outputs.iter().map(|it| it.0).collect();
        let mut freed = Vec::new();
        for step in steps.iter_mut().rev() {
            let values = step.inputs.iter_mut().chain(&mut step.outputs).flatten();
            values.for_each(|value| *value = places[value]);
            freed.push(step.reads().filter(|&place| needed.insert(place)).collect());
        }
        let steps = steps.into_iter().zip(freed.into_iter().rev()).collect();
        Self { input_count: inputs.len(), captures, outputs, steps, places: places.len() }
    }
}

impl Body {
    /// Gives the outputs for these inputs and captures.
    pub fn run(
        &self,
        program: &mut Program<'_>,
        [inputs, captures]: [&[Option<Tensor>]; 2],
        turn: Turn<'_>,
    ) -> Outcome<Vec<Tensor>> {
        let mut values = [inputs, captures].concat();
        values.resize(self.places, None);
        for (step, freed) in &self.steps {
            let inputs = step.inputs.iter().map(|&place| values[place?].clone());
            let results = (step.rule)(program, &Call { inputs: &inputs.collect::<Vec<_>>(), turn });
            for (place, result) in step.outputs.iter().zip(results.map_err(|it| within(step, it))?)
            {
                if let &Some(place) = place {
                    values[place] = Some(result);
                }
            }
            freed.iter().for_each(|&place| values[place] = None);
        }
        let output = |&(place, _): &(usize, _)| values[place].clone();
        Ok(self.outputs.iter().map(|it| output(it).expect("every value has been set")).collect())
    }
}

/// Names the inner node that failed, unless the error is one that a session acts on.
#[cold]
fn within(step: &Step, error: OpError) -> OpError {
    match error {
        OpError::DataDependent | OpError::ByteLimit { .. } => error,
        _ => OpError::Other(
            format!("in node {} ({}): {error}", quoted(&step.name), step.operator).into(),
        ),
    }
}
