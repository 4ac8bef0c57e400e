//! From the bytes of a FlatGraph to a [`Model`].

use alloc::{string::String, vec::Vec};

use flatbuffers::{Follow, ForwardsUOffset, Vector};

use super::{
    MAX_BYTES, arrays,
    schema::{AnyGraph, FlatGraph, FlatNode, FlatProperties, FlatVariable, IntPair},
};
use crate::{
    DType,
    array::Buffer,
    formats::{
        flatbuffer::{self, AnyTable},
        tflite,
    },
    graph::{
        Damage, LoadError, Logic, Model, ModelFormat, Node, OpRef, OutputMode, Property, Stored,
        ValueFault, VarId, Variable, VariableKind,
    },
    ops::{Args, OpClass},
};

/// Which of a node's properties to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Those that have an effect on a run.
    Needed,
}

impl Model {
    /// Whether a FlatGraph file has parts that [`read`](Self::read) skips, and that saving the model
    /// would therefore lose: a training configuration, an updater's state, or metadata.
    ///
    /// # Errors
    /// If the file is damaged, or is of an unsupported generation.
    pub fn skips_parts_of(file: &[u8]) -> Result<bool, LoadError> {
        /// The slot after the last one of the root table that is read.
        const FIRST_SKIPPED: u16 = 7;
        verified(file)?;
        Ok(flatbuffer::root::<AnyTable>(file).is_ok_and(|root| root.has_slot_from(FIRST_SKIPPED)))
    }

    pub(crate) fn read_keeping(file: &Buffer, keep: Keep) -> Result<Self, LoadError> {
        if tflite::is_tflite(file) {
            return Err(LoadError::TfliteInFirmware);
        }
        let graph = verified(file)?;
        let output_mode = match graph.configuration().and_then(|it| it.output_mode()) {
            Some(1) => OutputMode::Explicit,
            Some(2) => OutputMode::ExplicitAndImplicit,
            Some(3) => OutputMode::All,
            _ => OutputMode::Implicit,
        };
        let at = |owner: Option<&str>, fault| LoadError::Value { owner: text(owner), fault };
        let mut model = Self {
            variables: try_list(graph.variables(), |it| {
                variable(it, file).map_err(|fault| at(it.name(), fault))
            })?,
            nodes: try_list(graph.nodes(), |it| {
                node(it, file, keep).map_err(|fault| at(it.name(), fault))
            })?,
            outputs: list(graph.outputs(), pair),
            output_mode,
            format: ModelFormat::FlatGraph,
            states: Vec::new(),
            losses: texts(graph.loss_variables()),
            ..Self::default()
        };
        model.keep_output_types(graph);
        model.mend_loops();
        Ok(model)
    }

    /// A node's `outputTypes` mostly repeat the dtypes of its variables. Where one does not,
    /// and the op heeds it, it becomes the dtype argument.
    fn keep_output_types(&mut self, graph: FlatGraph<'_>) {
        let declared = self.declared_dtypes();
        for (node, flat) in self.nodes.iter_mut().zip(graph.nodes().into_iter().flatten()) {
            let place = node.op.asked_output();
            let own = flat.output_types().and_then(|codes| dtype(codes.iter().nth(place)?).ok());
            let is_news = |dtype: &DType| declared.get(&node.id) != Some(dtype);
            node.args.dtypes.extend(own.filter(|it| is_news(it) && node.takes_declared(*it)));
        }
    }
}

pub fn refuse_containers(start: &[u8]) -> Result<(), LoadError> {
    match start {
        [b'S', b'D', b'N', b'B', ..] => Err(LoadError::Sdnb),
        [b'P', b'K', 3, 4, ..] => Err(LoadError::Sdz),
        _ => Ok(()),
    }
}

fn verified(file: &[u8]) -> Result<FlatGraph<'_>, LoadError> {
    refuse_containers(file)?;
    if file.len() as u64 > MAX_BYTES {
        return Err(LoadError::TooLarge { bytes: file.len() as u64 });
    }
    let malformed = |invalid| LoadError::Malformed(Damage(Some(invalid)));
    let root = flatbuffer::root::<AnyTable>(file).map_err(malformed)?;
    if !root.has_slot_from(1) {
        return Err(LoadError::Malformed(Damage(None)));
    }
    let graph = flatbuffer::root::<FlatGraph>(file);
    // The root of a file from before 2019 ends at slot 4. So does that of current ND4J, which omits
    // empty fields, if there are no placeholders. Their variables tell them apart: the older ones
    // end at slot 4 too, and have their device where the value now is.
    if !root.has_slot_from(5) {
        let outline = flatbuffer::root::<AnyGraph>(file).map_err(malformed)?;
        let is_later =
            outline.variables().into_iter().flatten().any(|variable| variable.has_slot_from(5))
                || graph.as_ref().is_ok_and(|graph| {
                    graph.variables().is_none_or(|all| {
                        all.is_empty() || all.iter().any(|it| it.ndarray().is_some())
                    })
                });
        if !is_later {
            return Err(LoadError::Pre2019);
        }
    }
    graph.map_err(malformed)
}

/// It goes by index, since a range of known length compiles to less code than the vector's own
/// iterator.
fn list<'a, T: Follow<'a> + 'a, U>(vector: Option<Vector<'a, T>>, f: fn(T::Inner) -> U) -> Vec<U> {
    let vector = vector.unwrap_or_default();
    (0..vector.len()).map(|index| f(vector.get(index))).collect()
}

fn try_list<'a, T: Follow<'a> + 'a, U, E>(
    vector: Option<Vector<'a, T>>,
    f: impl Fn(T::Inner) -> Result<U, E>,
) -> Result<Vec<U>, E> {
    let mut items = Vec::with_capacity(vector.as_ref().map_or(0, Vector::len));
    for item in vector.into_iter().flatten() {
        items.push(f(item)?);
    }
    Ok(items)
}

fn text(text: Option<&str>) -> String {
    text.unwrap_or_default().into()
}

fn texts<'a>(vector: Option<Vector<'a, ForwardsUOffset<&'a str>>>) -> Vec<String> {
    list(vector, String::from)
}

fn pair(pair: IntPair<'_>) -> VarId {
    VarId::new(pair.first().unwrap_or(0), pair.second().unwrap_or(0))
}

fn dtype(code: i8) -> Result<DType, ValueFault> {
    DType::from_code(code.into()).or(Err(ValueFault::DType(code)))
}

fn variable(flat: FlatVariable<'_>, file: &Buffer) -> Result<Variable, ValueFault> {
    let kind = match flat.variable_type().unwrap_or(0) {
        0 => VariableKind::Weight,
        1 => VariableKind::Constant,
        2 => VariableKind::Computed,
        3 => VariableKind::Placeholder,
        other => return Err(ValueFault::Kind(other)),
    };
    let mut value = flat.ndarray().map(|array| arrays::read(array, file)).transpose()?;
    let dtype = flat.dtype().filter(|&code| code != 0).map(dtype).transpose()?;
    // An empty array's own dtype can be wrong.
    if let (Some(Stored::Array(array)), Some(dtype)) = (&mut value, dtype)
        && array.is_empty()
    {
        *array = crate::NdArray::zeros(dtype, array.dims()).unwrap_or_else(|_| array.clone());
    }
    Ok(Variable {
        dim_names: Vec::new(),
        quantization: Vec::new(),
        id: flat.id().map(pair).unwrap_or_default(),
        name: text(flat.name()),
        kind,
        dtype,
        dims: flat.shape().map(|dims| list(Some(dims), i64::from)),
        value,
        control_deps: texts(flat.control_deps()),
    })
}

fn node(flat: FlatNode<'_>, file: &Buffer, keep: Keep) -> Result<Node, ValueFault> {
    let class = OpClass(flat.op_type().unwrap_or(0));
    let op = OpRef::new(class, flat.op_num().unwrap_or(0), text(flat.op_name()));
    let logic = Logic::of(&op);
    let mut inputs = list(flat.input_paired(), pair);
    if inputs.is_empty() {
        inputs = list(flat.input(), |id| VarId::new(id, 0));
    }
    let scalar = match flat.scalar().map(|array| arrays::read(array, file)).transpose()? {
        Some(Stored::Array(array)) => Some(array),
        Some(Stored::Strings { .. }) => return Err(ValueFault::STRINGS),
        None => None,
    };
    let args = Args {
        floats: list(flat.extra_params(), f64::from),
        ints: list(flat.extra_integer(), i64::from),
        bools: list(flat.extra_bools(), |byte| byte != 0),
        dtypes: try_list(flat.extra_types(), dtype)?,
        strings: texts(flat.extra_strings()),
        axes: list(flat.dimensions(), i64::from),
        scalar,
    };
    let has_effect = logic == Some(Logic::Enter) || op.has_arguments_in_properties();
    let properties = flat.properties().filter(|_| keep == Keep::All || has_effect);
    Ok(Node {
        typed: None,
        id: flat.id().unwrap_or(0),
        name: text(flat.name()),
        op,
        inputs,
        output_names: texts(flat.output_names()),
        args,
        control_deps: texts(flat.control_deps()),
        variable_control_deps: texts(flat.var_control_deps()),
        scope: flat.scope_id().unwrap_or(0),
        returns_to: list(flat.output().filter(|_| logic == Some(Logic::Return)), i32::from),
        properties: try_list(properties, |it| property(it, file))?,
    })
}

fn property(flat: FlatProperties<'_>, file: &Buffer) -> Result<Property, ValueFault> {
    Ok(Property {
        name: text(flat.name()),
        ints: list(flat.ints(), i32::from),
        longs: list(flat.longs(), i64::from),
        floats: list(flat.doubles(), f64::from),
        arrays: try_list(flat.arrays(), |array| arrays::read(array, file))?,
        bools: list(flat.bools(), |byte| byte != 0),
        strings: texts(flat.strings()),
        dims: list(flat.shape(), i32::from),
    })
}
