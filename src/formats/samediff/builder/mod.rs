//! Making a model in Rust.

mod control_flow;
mod java;

use alloc::{format, string::String, vec, vec::Vec};

use self::control_flow::Region;
use crate::{
    DType, NdArray,
    array::Element,
    graph::{LoadError, Map, Model, Node, OpRef, Stored, VarId, Variable, VariableKind},
    ops::{Args, OpClass, Registry, Spelling, name_hash},
};

/// Builds a [`Model`] node by node. Mistakes are reported once, by [`finish`](Self::finish).
///
/// ```
/// use shapetrie::graph::{Graph, GraphBuilder, Request};
/// use shapetrie::{DType, NdArray, ops::Registry};
///
/// let registry = Registry::standard();
/// let mut builder = GraphBuilder::new(&registry);
/// let x = builder.placeholder("x", DType::I32, &[]);
/// let limit = builder.scalar(100);
/// let [doubled] = builder.while_loop(
///     [x],
///     |builder, [x]| builder.op("less", [x, limit]),
///     |builder, [x]| [builder.op("add", [x, x])],
/// );
/// builder.name(doubled, "doubled");
///
/// let graph = Graph::new(builder.finish()?, &registry)?;
/// let outputs = graph.run(Request::new().feed("x", NdArray::scalar(3)?))?;
/// assert_eq!(outputs["doubled"].get::<i32>(&[])?, 192);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct GraphBuilder<'r> {
    registry: &'r Registry,
    model: Model,
    /// For each variable, the node that makes it and the region that it belongs to.
    origins: Vec<(Option<usize>, usize)>,
    /// The loops and branches that are open, outermost first.
    regions: Vec<Region>,
    last_id: i32,
    error: Option<LoadError>,
}

/// A variable of the [`GraphBuilder`] that gave it. Another builder may panic on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var(usize);

fn identity() -> OpRef {
    OpRef::new(OpClass::CUSTOM, name_hash("identity"), "identity")
}

impl<'r> GraphBuilder<'r> {
    /// An empty model, whose ops are named as in `registry`.
    pub fn new(registry: &'r Registry) -> Self {
        let (model, origins, regions, last_id, error) = Default::default();
        Self { registry, model, origins, regions, last_id, error }
    }

    fn fresh_id(&mut self) -> i32 {
        self.last_id += 1;
        self.last_id
    }

    fn declare(&mut self, variable: Variable, node: Option<usize>, region: usize) -> Var {
        self.model.variables.push(variable);
        self.origins.push((node, region));
        Var(self.origins.len() - 1)
    }

    fn given(
        &mut self,
        name: &str,
        kind: VariableKind,
        dtype: DType,
        value: Option<Stored>,
    ) -> Var {
        let id = VarId::new(self.fresh_id(), 0);
        let name = if name.is_empty() { format!("constant_{}", id.node) } else { name.into() };
        self.declare(
            Variable { dtype: Some(dtype), value, ..Variable::new(id, name, kind) },
            None,
            0,
        )
    }

    /// An input that may have any rank and dims.
    pub fn open_placeholder(&mut self, name: &str, dtype: DType) -> Var {
        self.given(name, VariableKind::Placeholder, dtype, None)
    }

    /// An input, with -1 for each dim that may change. With no dims it is a scalar.
    pub fn placeholder(&mut self, name: &str, dtype: DType, dims: &[i64]) -> Var {
        let var = self.open_placeholder(name, dtype);
        self.model.variables[var.0].dims = Some(dims.into());
        var
    }

    /// An array that ND4J could train.
    pub fn weight(&mut self, name: &str, array: NdArray) -> Var {
        self.given(name, VariableKind::Weight, array.dtype(), Some(Stored::Array(array)))
    }

    /// A constant array.
    pub fn constant(&mut self, array: NdArray) -> Var {
        self.given("", VariableKind::Constant, array.dtype(), Some(Stored::Array(array)))
    }

    /// A constant of rank 0.
    pub fn scalar<T: Element>(&mut self, value: T) -> Var {
        self.elements(&[], &[value])
    }

    /// A constant of rank 1.
    pub fn vector<T: Element>(&mut self, values: &[T]) -> Var {
        self.elements(&[values.len() as i64], values)
    }

    fn elements<T: Element>(&mut self, dims: &[i64], values: &[T]) -> Var {
        let array = NdArray::from_slice(dims, values).map_err(|error| {
            self.fail(LoadError::Value { owner: "a constant".into(), fault: error.into() });
        });
        self.given("", VariableKind::Constant, T::DTYPE, array.ok().map(Stored::Array))
    }

    /// A message for `Assert`.
    pub fn message(&mut self, text: &str) -> Var {
        let value = Stored::Strings { dims: Vec::new(), strings: vec![text.into()] };
        self.given("", VariableKind::Constant, DType::Utf8, Some(value))
    }

    /// The first output of an op without arguments.
    pub fn op(&mut self, name: &str, inputs: impl IntoIterator<Item = Var>) -> Var {
        self.op_with(name, inputs, Args::new())
    }

    /// The first output of an op.
    pub fn op_with(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = Var>,
        args: Args,
    ) -> Var {
        self.op_with_outputs(name, inputs, args, 1)[0]
    }

    /// The first `count` outputs of an op. Of an op's spellings, this takes one that ND4J loads.
    pub fn op_with_outputs(
        &mut self,
        name: &str,
        inputs: impl IntoIterator<Item = Var>,
        mut args: Args,
        count: usize,
    ) -> Vec<Var> {
        let mut inputs: Vec<Var> = inputs.into_iter().collect();
        match self.registry.find(name) {
            Some(spelling) => {
                let dtypes: Vec<DType> = inputs.iter().map(|&input| self.dtype(input)).collect();
                let spelling = java::respell(spelling, &dtypes, &mut args);
                let axes = java::take_axes_for_input(spelling, inputs.len(), &mut args);
                inputs.extend(axes.map(|axes| self.vector(&axes)));
                self.apply(spelling, &inputs, args, count)
            }
            None => {
                let op = OpRef::new(OpClass::CUSTOM, name_hash(name), name);
                self.node(op, &inputs, args, &vec![DType::F32; count])
            }
        }
    }

    /// As [`op_with_outputs`](Self::op_with_outputs), under one exact spelling.
    pub fn apply(&mut self, op: Spelling, inputs: &[Var], args: Args, count: usize) -> Vec<Var> {
        let dtypes: Vec<DType> = inputs.iter().map(|&input| self.dtype(input)).collect();
        let dtype = |output| op.op().output_dtype(&dtypes, &args, output).unwrap_or(DType::F32);
        let outputs: Vec<DType> = (0..count).map(dtype).collect();
        self.node(java::reference(op), inputs, args, &outputs)
    }

    /// Calls the function graph that is [linked](crate::graph::lifecycle::FunctionGraph::link)
    /// under `name`, and gives an output for each of `dtypes`. ND4J cannot run such a node.
    pub fn call(&mut self, name: &str, inputs: &[Var], dtypes: &[DType]) -> Vec<Var> {
        self.node(OpRef::new(OpClass::GRAPH, 0, name), inputs, Args::new(), dtypes)
    }

    /// A node in the innermost region, into which its inputs are brought.
    fn node(&mut self, op: OpRef, inputs: &[Var], args: Args, dtypes: &[DType]) -> Vec<Var> {
        let inputs: Vec<Var> = inputs.iter().map(|&input| self.capture(input)).collect();
        // Nothing ties a node without inputs to the region.
        let region = self.regions.last().filter(|_| !inputs.is_empty()).map_or(0, |it| it.id);
        self.raw_node(op, &inputs, args, dtypes, region)
    }

    fn raw_node(
        &mut self,
        op: OpRef,
        inputs: &[Var],
        args: Args,
        dtypes: &[DType],
        region: usize,
    ) -> Vec<Var> {
        let (id, place) = (self.fresh_id(), self.model.nodes.len());
        let name = format!("{}_{id}", op.name);
        let mut node = Node {
            properties: java::properties(&op, &args),
            args,
            ..Node::new(id, &name, op, inputs.iter().map(|&it| self.id(it)).collect())
        };
        let mut outputs = Vec::new();
        for (index, &dtype) in (0..).zip(dtypes) {
            let name = if index == 0 { name.clone() } else { format!("{name}:{index}") };
            node.output_names.push(name.clone());
            let variable = Variable::new(VarId::new(id, index), name, VariableKind::Computed);
            outputs.push(self.declare(
                Variable { dtype: Some(dtype), ..variable },
                Some(place),
                region,
            ));
        }
        self.model.nodes.push(node);
        outputs
    }

    /// Names a variable, so that it can be fed or asked for.
    pub fn name(&mut self, var: Var, name: &str) -> Var {
        let variable = &mut self.model.variables[var.0];
        variable.name = name.into();
        if let (Some(node), _) = self.origins[var.0] {
            self.model.nodes[node].output_names[variable.id.index as usize] = name.into();
        }
        var
    }

    /// The same value, but only once the node that makes `first` has run, such as an `Assert`.
    pub fn after(&mut self, first: Var, value: Var) -> Var {
        let (value, dtype) = (self.capture(value), self.dtype(value));
        let copy = self.node(identity(), &[value], Args::new(), &[dtype])[0];
        let names = self.origins[first.0].0.map(|node| self.model.nodes[node].name.clone());
        self.last_node().control_deps.extend(names);
        copy
    }

    fn last_node(&mut self) -> &mut Node {
        self.model.nodes.last_mut().expect("a node has just been added")
    }

    /// A variable's id.
    pub fn id(&self, var: Var) -> VarId {
        self.model.variables[var.0].id
    }

    /// The dtype that the file declares for a variable.
    pub fn dtype(&self, var: Var) -> DType {
        self.model.variables[var.0].dtype.unwrap_or(DType::F32)
    }

    /// Sets [the dtype that the file declares](Variable::dtype) for a result. ND4J needs it for what
    /// is read from a tensor array, which is otherwise declared as `f32`.
    pub fn declare_dtype(&mut self, var: Var, dtype: DType) -> Var {
        self.model.variables[var.0].dtype = Some(dtype);
        var
    }

    fn fail(&mut self, error: LoadError) {
        self.error.get_or_insert(error);
    }

    /// The model, for [`Graph::new`](crate::graph::Graph::new) or [`Model::to_bytes`].
    ///
    /// # Errors
    /// If an op is not in the registry, a name is used twice, or a variable was used outside the
    /// loop or branch that made it.
    pub fn finish(self) -> Result<Model, LoadError> {
        let unsupported = self.model.unsupported_ops(self.registry);
        let mut names: Map<&String, ()> = Map::default();
        let repeated = self.model.variables.iter().find(|it| names.insert(&it.name, ()).is_some());
        match (self.error, repeated) {
            _ if !unsupported.is_empty() => Err(LoadError::Unsupported(unsupported)),
            (Some(error), _) => Err(error),
            (None, Some(variable)) => Err(LoadError::RepeatedName(variable.name.clone())),
            (None, None) => {
                drop(names);
                Ok(self.model)
            }
        }
    }
}
