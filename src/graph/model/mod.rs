//! A graph as plain data: what a file holds, before any op is looked up.

mod dot;
mod error;
mod logic;
mod support;
mod training;
mod typed;
mod var_ref;

use alloc::{boxed::Box, string::String, vec::Vec};
use core::fmt;

#[cfg(feature = "std")]
pub use error::FileError;
pub(super) use error::Listed;
pub use error::{Damage, LeftOut, LoadError, ValueFault};
pub use logic::Logic;
pub(super) use training::WITHOUT_RESULT;
pub(crate) use typed::{Turn, Typed};
pub use var_ref::VarRef;

use crate::{
    DType, NdArray,
    ir::{Operator, Quantization},
    ops::{Args, OpClass, Spelling},
};

/// The variables and nodes of a graph, as they were read or built. Nothing has been checked: that
/// is for [`Graph::new`](super::Graph::new).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// The kind of file that it comes from.
    pub format: ModelFormat,
    /// The weights, constants and placeholders, and the named outputs of nodes.
    pub variables: Vec<Variable>,
    /// The nodes, in any order.
    pub nodes: Vec<Node>,
    /// The results of a TFLite or ONNX model, and those of a FlatGraph under [`OutputMode::Explicit`].
    pub outputs: Vec<VarId>,
    /// What a [`GraphStore`](super::GraphStore) gives when nothing is asked for.
    pub output_mode: OutputMode,
    /// The names of the variables that training minimises.
    pub losses: Vec<String>,
    /// The values that last from one run to the next.
    pub states: Vec<State>,
    /// The files beside an ONNX model that its weights were read from.
    #[cfg(feature = "onnx")]
    pub data_files: Vec<std::path::PathBuf>,
}

/// A format of model files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelFormat {
    /// SameDiff's, which a model that is built in Rust has too.
    #[default]
    FlatGraph,
    /// TensorFlow Lite's.
    Tflite,
    /// ONNX.
    Onnx,
}

/// A value that a [`Runner`](super::Runner) or a compiled image carries from one run to the next,
/// until it is reset. Any other run starts from the reset state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The constant that holds its value after a reset.
    pub variable: VarId,
    /// The result that takes its place in the next run.
    pub next: VarId,
}

/// The address of a variable: output `index` of a node, or `(id, 0)` for one that no node makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId {
    /// The id of the node or of the variable.
    pub node: i32,
    /// Which output of the node.
    pub index: i32,
}

impl VarId {
    /// Output `index` of `node`.
    pub const fn new(node: i32, index: i32) -> Self {
        Self { node, index }
    }
}

impl fmt::Display for VarId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.node, self.index)
    }
}

/// A value in a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its address.
    pub id: VarId,
    /// Its name, or nothing.
    pub name: String,
    /// Where its value comes from.
    pub kind: VariableKind,
    /// Its dtype. What is fed to it is converted to this; for a node's output it is only a note,
    /// except that ops which make, measure or search arrays take it in place of a dtype argument.
    pub dtype: Option<DType>,
    /// The dims of a placeholder, with -1 or 0 for any, unless even its rank is open. An input that
    /// contradicts them is refused, unless the run may [resize](super::Request::resize).
    pub dims: Option<Vec<i64>>,
    /// For each of those axes, the name of its dim or nothing. Inputs that have different dims of one
    /// name are refused, unless the run may resize.
    pub dim_names: Vec<String>,
    /// What its levels stand for: nothing if it is not quantised, one for all its elements, or
    /// for weights one for each filter.
    pub quantization: Vec<Quantization>,
    /// Its value, which for a placeholder is the default.
    pub value: Option<Stored>,
    /// The names of nodes that must have run for it to be live.
    pub control_deps: Vec<String>,
}

impl Variable {
    /// A variable with no dtype, dims or value.
    pub fn new(id: VarId, name: impl Into<String>, kind: VariableKind) -> Self {
        let name = name.into();
        Self {
            id,
            name,
            kind,
            dtype: None,
            dims: None,
            dim_names: Vec::new(),
            quantization: Vec::new(),
            value: None,
            control_deps: Vec::new(),
        }
    }

    /// Whether these dims agree with the [declared](Self::dims) ones.
    pub fn admits_dims(&self, dims: &[i64]) -> bool {
        let agree = |(&declared, &dim): (&i64, &i64)| declared <= 0 || declared == dim;
        let declared = self.dims.as_ref().filter(|_| self.kind == VariableKind::Placeholder);
        declared.is_none_or(|it| it.len() == dims.len() && it.iter().zip(dims).all(agree))
    }
}

/// SameDiff's `VarType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableKind {
    /// A trained weight.
    Weight = 0,
    /// A constant.
    Constant = 1,
    /// An output of a node.
    Computed = 2,
    /// An input.
    Placeholder = 3,
}

/// A value that is stored in a graph.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stored {
    /// Numbers or bools.
    Array(NdArray),
    /// Strings, which only `Assert` can use.
    Strings {
        /// The dims that they are arranged in.
        dims: Vec<i64>,
        /// The strings, in row-major sequence.
        strings: Vec<String>,
    },
}

/// One use of an op.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Its id, which its outputs share.
    pub id: i32,
    /// Its name, which often differs from those of its outputs.
    pub name: String,
    /// The op.
    pub op: OpRef,
    /// Its inputs.
    pub inputs: Vec<VarId>,
    /// The names of its outputs.
    pub output_names: Vec<String>,
    /// Its arguments.
    pub args: Args,
    /// The names of nodes that must have run first. If one was skipped, so is this.
    pub control_deps: Vec<String>,
    /// The same for variables.
    pub variable_control_deps: Vec<String>,
    /// The id of the scope node that it belongs to, or 0.
    pub scope: i32,
    /// For a `return`, the node that each input is handed to.
    pub returns_to: Vec<i32>,
    /// The fields of ND4J's op object. Only `frameName` and `isConstant` of `enter`, `keepDims` and
    /// `biasCorrected` of `var` and `std`, `length` of `linspace` and `shape` of a legacy random op
    /// have an effect here.
    pub properties: Vec<Property>,
    pub(crate) typed: Option<Box<Typed>>,
}

impl Node {
    /// A node with no arguments, and no names for its outputs.
    pub fn new(id: i32, name: impl Into<String>, op: OpRef, inputs: Vec<VarId>) -> Self {
        Self {
            id,
            name: name.into(),
            op,
            inputs,
            output_names: Vec::new(),
            args: Args::new(),
            control_deps: Vec::new(),
            variable_control_deps: Vec::new(),
            scope: 0,
            returns_to: Vec::new(),
            properties: Vec::new(),
            typed: None,
        }
    }

    /// A node that is a typed op, whatever the registry holds. Its [`op`](Self::op) is only a label.
    /// A FlatGraph file cannot hold one.
    pub fn typed(
        id: i32,
        name: impl Into<String>,
        operator: impl Into<Operator>,
        inputs: Vec<VarId>,
    ) -> Self {
        Self::without_registry(id, name, Typed::of(operator.into()), inputs)
    }

    /// A node whose op needs no registry.
    pub(crate) fn without_registry(
        id: i32,
        name: impl Into<String>,
        typed: Typed,
        inputs: Vec<VarId>,
    ) -> Self {
        let op = OpRef::new(OpClass::CUSTOM, 0, typed.name());
        Self { typed: Some(Box::new(typed)), ..Self::new(id, name, op, inputs) }
    }

    /// The op of a [typed](Self::typed) node.
    pub fn operator(&self) -> Option<&Operator> {
        self.typed.as_ref()?.operator.as_ref()
    }

    pub(crate) fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.property(name)?.bools.first().copied()
    }

    /// Its name, or failing that its id.
    pub(crate) fn label(&self) -> String {
        if self.name.is_empty() { alloc::format!("#{}", self.id) } else { self.name.clone() }
    }
}

/// How a node names its op.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct OpRef {
    /// The class.
    pub class: OpClass,
    /// The number in that class, or for a custom op the hash of its name.
    pub number: i64,
    /// The name, which may be an alias or empty.
    pub name: String,
}

impl OpRef {
    /// A reference to any op, known or not.
    pub fn new(class: OpClass, number: i64, name: impl Into<String>) -> Self {
        Self { class, number, name: name.into() }
    }
}

impl From<Spelling> for OpRef {
    fn from(spelling: Spelling) -> Self {
        Self::new(spelling.class(), spelling.number(), spelling.name())
    }
}

impl fmt::Display for OpRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            OpClass::CUSTOM if !self.name.is_empty() => write!(f, "{:?}", self.name),
            class => write!(f, "{:?} ({class} {})", self.name, self.number),
        }
    }
}

/// A field of ND4J's op object. At most one of its lists is filled.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Property {
    /// The field's name.
    pub name: String,
    /// 32-bit integers.
    pub ints: Vec<i32>,
    /// 64-bit integers.
    pub longs: Vec<i64>,
    /// Floats.
    pub floats: Vec<f64>,
    /// Arrays.
    pub arrays: Vec<Stored>,
    /// Bools.
    pub bools: Vec<bool>,
    /// Strings, and the names of enum values.
    pub strings: Vec<String>,
    /// The dims of the value; empty for a single one.
    pub dims: Vec<i32>,
}

impl Property {
    /// A field with no value.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// Which variables libnd4j returns from a stored graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputMode {
    /// What nothing consumes.
    #[default]
    Implicit = 0,
    /// All outputs of the nodes in [`Model::outputs`].
    Explicit = 1,
    /// Both of those.
    ExplicitAndImplicit = 2,
    /// Every variable. ND4J writes this.
    All = 3,
}

impl Model {
    /// The scale and zero point of the variable with this name, if it has one for all its elements.
    pub fn quantization(&self, name: &str) -> Option<Quantization> {
        match self.variables.iter().find(|variable| variable.name == name)?.quantization[..] {
            [only] if only.scale > 0. => Some(only),
            _ => None,
        }
    }

    /// The inputs.
    pub fn placeholders(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| variable.kind == VariableKind::Placeholder)
    }

    /// The bytes of all the stored arrays.
    pub fn weight_bytes(&self) -> usize {
        let bytes = |variable: &Variable| match &variable.value {
            Some(Stored::Array(array)) => array.len().saturating_mul(array.dtype().size()),
            _ => 0,
        };
        self.variables.iter().map(bytes).fold(0, usize::saturating_add)
    }
}
