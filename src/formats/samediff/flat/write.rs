//! From a [`Model`] to the bytes of a FlatGraph.

use alloc::{string::String, vec::Vec};

use flatbuffers::{FlatBufferBuilder, Push, UnionWIPOffset, VOffsetT, WIPOffset};

use super::{MAX_BYTES, arrays, schema};
use crate::graph::{
    LoadError, Logic, Map, Model, Node, Property, Stored, ValueFault, VarId, Variable,
};

/// Anything that has been written: a table, a vector or a string.
type Written = WIPOffset<UnionWIPOffset>;

#[derive(Clone, Copy)]
enum Field {
    Byte(i8),
    Int(i32),
    Long(i64),
    Offset(Option<Written>),
}

impl From<Written> for Field {
    fn from(written: Written) -> Self {
        Self::Offset(Some(written))
    }
}

struct Writer<'a> {
    out: FlatBufferBuilder<'a>,
    /// The place of each variable in the model, and its dtype's number.
    places: Map<VarId, (i32, i8)>,
    /// For each name that is a control dependency: the nodes, and the variables, that wait on it.
    waiting: Map<&'a str, [Vec<String>; 2]>,
    /// What the file would have grown to, once that is too much. Nothing more is written then.
    overflow: Option<u64>,
}

impl Model {
    /// Writes a FlatGraph file. Arrays are little-endian and 8 bytes aligned within it, so they can
    /// be used in place.
    ///
    /// # Errors
    /// If the file would reach 2 GiB, or a value cannot be represented.
    pub fn to_bytes(&self) -> Result<Vec<u8>, LoadError> {
        let mut writer = Writer::new(self);
        let at = |owner: &str, fault| LoadError::Value { owner: owner.into(), fault };
        let variables =
            self.variables.iter().map(|it| writer.variable(it).map_err(|e| at(&it.name, e)));
        let variables = variables.collect::<Result<Vec<_>, _>>()?;
        let nodes = self.nodes.iter().map(|it| writer.node(it).map_err(|e| at(&it.name, e)));
        let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        let placeholders: Vec<String> = self.placeholders().map(|it| it.name.clone()).collect();

        use schema::{configuration, graph};
        let configuration = writer.table(&[
            (configuration::id, Field::Long(-1)),
            (configuration::output_mode, Field::Byte(self.output_mode as i8)),
        ]);
        let fields = [
            (graph::variables, writer.list(&variables)),
            (graph::nodes, writer.list(&nodes)),
            (graph::outputs, writer.pairs(&self.outputs)),
            (graph::configuration, configuration.into()),
            (graph::placeholders, writer.texts(&placeholders)),
            (graph::loss_variables, writer.texts(&self.losses)),
        ];
        let root = writer.table(&fields);
        if let Some(bytes) = writer.overflow {
            return Err(LoadError::TooLarge { bytes });
        }
        writer.out.finish_minimal(root);
        let (mut bytes, start) = writer.out.collapse();
        bytes.drain(..start);
        Ok(bytes)
    }
}

impl<'a> Writer<'a> {
    fn new(model: &'a Model) -> Self {
        let mut waiting: Map<&str, [Vec<String>; 2]> = Map::default();
        for node in &model.nodes {
            for name in node.control_deps.iter().chain(&node.variable_control_deps) {
                waiting.entry(name).or_default()[0].push(node.name.clone());
            }
        }
        for variable in &model.variables {
            for name in &variable.control_deps {
                waiting.entry(name).or_default()[1].push(variable.name.clone());
            }
        }
        let places = model.variables.iter().zip(0..).map(|(it, place)| (it.id, (place, code(it))));
        Self { out: FlatBufferBuilder::new(), places: places.collect(), waiting, overflow: None }
    }

    /// Whether so many more bytes, and some padding, keep the file within the format's limit.
    fn has_room(&mut self, bytes: usize) -> bool {
        let total = self.out.unfinished_data().len() as u64 + bytes as u64 + 512;
        self.overflow = self.overflow.or((total > MAX_BYTES).then_some(total));
        self.overflow.is_none()
    }

    fn table(&mut self, fields: &[(VOffsetT, Field)]) -> Written {
        if !self.has_room(0) {
            return WIPOffset::new(0);
        }
        let table = self.out.start_table();
        for &(slot, field) in fields {
            match field {
                Field::Byte(value) => self.out.push_slot(slot, value, 0),
                Field::Int(value) => self.out.push_slot(slot, value, 0),
                Field::Long(value) => self.out.push_slot(slot, value, 0),
                Field::Offset(Some(offset)) => self.out.push_slot_always(slot, offset),
                Field::Offset(None) => {}
            }
        }
        self.out.end_table(table).as_union_value()
    }

    fn list<T: Push<Output: 'static>>(&mut self, items: &[T]) -> Field {
        let has_room = self.has_room(size_of_val(items));
        Field::Offset(has_room.then(|| self.out.create_vector(items).as_union_value()))
    }

    fn string(&mut self, text: &str) -> Option<Written> {
        self.has_room(text.len()).then(|| self.out.create_string(text).as_union_value())
    }

    fn text(&mut self, text: &str) -> Field {
        Field::Offset(self.string(text))
    }

    fn texts(&mut self, texts: &[String]) -> Field {
        let written: Vec<_> = texts.iter().filter_map(|text| self.string(text)).collect();
        self.list(&written)
    }

    /// As [`texts`](Self::texts), but absent if there are none.
    fn names(&mut self, names: &[String]) -> Field {
        if names.is_empty() { Field::Offset(None) } else { self.texts(names) }
    }

    fn pair(&mut self, id: VarId) -> Written {
        use schema::pair::*;
        self.table(&[(first, Field::Int(id.node)), (second, Field::Int(id.index))])
    }

    fn pairs(&mut self, ids: &[VarId]) -> Field {
        let written: Vec<_> = ids.iter().map(|&id| self.pair(id)).collect();
        self.list(&written)
    }

    fn array(&mut self, stored: &Stored) -> Result<Written, ValueFault> {
        use schema::array;
        let (shape, payload) = arrays::encode(stored)?;
        let mut buffer = Field::Offset(None);
        if !shape.is_empty() && self.has_room(payload.len()) {
            // The file is written from its end, and its length is made a multiple of 8.
            self.out.push(0_u64);
            (0..payload.len().wrapping_neg() % 8).for_each(|_| _ = self.out.push(0_u8));
            buffer = self.list(&payload);
        }
        let fields = [
            (array::shape, self.list(shape.words())),
            (array::buffer, buffer),
            (array::dtype, Field::Byte(shape.dtype().code() as i8)),
        ];
        Ok(self.table(&fields))
    }

    fn optional_array(&mut self, stored: Option<&Stored>) -> Result<Field, ValueFault> {
        stored.map(|stored| self.array(stored)).transpose().map(Field::Offset)
    }

    fn waiting_on(&self, name: &str) -> [Vec<String>; 2] {
        self.waiting.get(name).cloned().unwrap_or_default()
    }

    fn variable(&mut self, it: &Variable) -> Result<Written, ValueFault> {
        use schema::variable::*;
        let [nodes, variables] = self.waiting_on(&it.name);
        let fields = [
            (id, self.pair(it.id).into()),
            (name, self.text(&it.name)),
            (dtype, Field::Byte(code(it))),
            (shape, it.dims.as_ref().map_or(Field::Offset(None), |dims| self.list(dims))),
            (ndarray, self.optional_array(it.value.as_ref())?),
            (device, Field::Int(-1)),
            (variable_type, Field::Byte(it.kind as i8)),
            (control_deps, self.names(&it.control_deps)),
            (control_dep_for_op, self.names(&nodes)),
            (control_deps_for_var, self.names(&variables)),
        ];
        Ok(self.table(&fields))
    }

    fn node(&mut self, it: &Node) -> Result<Written, ValueFault> {
        use schema::node::*;
        if it.typed.is_some() {
            return Err(ValueFault::TypedOp);
        }
        let args = &it.args;
        let outputs = (0..it.output_names.len() as i32).map(|index| VarId::new(it.id, index));
        let (mut places, dtypes): (Vec<i32>, Vec<i8>) =
            outputs.map(|output_id| self.places.get(&output_id).copied().unwrap_or((0, 0))).unzip();
        if Logic::of(&it.op) == Some(Logic::Return) {
            places.clone_from(&it.returns_to);
        }
        let axes =
            args.axes.iter().map(|&axis| i32::try_from(axis).or(Err(ValueFault::Axis(axis))));
        let axes = axes.collect::<Result<Vec<_>, _>>()?;
        let dtype_args: Vec<i8> = args.dtypes.iter().map(|dtype| dtype.code() as i8).collect();
        let written = it.properties.iter().map(|property| self.property(property));
        let written = written.collect::<Result<Vec<_>, _>>()?;
        let waiting = self.waiting_on(&it.name).concat();
        let fields = [
            (id, Field::Int(it.id)),
            (name, self.text(&it.name)),
            (op_type, Field::Byte(it.op.class.0)),
            (op_num, Field::Long(it.op.number)),
            (properties, self.list(&written)),
            (input_paired, self.pairs(&it.inputs)),
            (output, self.list(&places)),
            (extra_params, self.list(&args.floats)),
            (extra_integer, self.list(&args.ints)),
            (extra_bools, self.list(&args.bools)),
            (dimensions, self.list(&axes)),
            (device, Field::Int(-1)),
            (scope_id, Field::Int(it.scope)),
            (output_names, self.texts(&it.output_names)),
            (op_name, self.text(&it.op.name)),
            (output_types, self.list(&dtypes)),
            (scalar, self.optional_array(args.scalar.clone().map(Stored::Array).as_ref())?),
            (control_deps, self.names(&it.control_deps)),
            (var_control_deps, self.names(&it.variable_control_deps)),
            (control_dep_for, self.names(&waiting)),
            (extra_types, self.list(&dtype_args)),
            (extra_strings, self.names(&args.strings)),
        ];
        Ok(self.table(&fields))
    }

    fn property(&mut self, it: &Property) -> Result<Written, ValueFault> {
        use schema::property;
        let arrays =
            it.arrays.iter().map(|array| self.array(array)).collect::<Result<Vec<_>, _>>()?;
        let fields = [
            (property::name, self.text(&it.name)),
            (property::ints, self.list(&it.ints)),
            (property::longs, self.list(&it.longs)),
            (property::doubles, self.list(&it.floats)),
            (property::arrays, self.list(&arrays)),
            (property::bools, self.list(&it.bools)),
            (property::strings, self.texts(&it.strings)),
            (property::shape, self.list(&it.dims)),
        ];
        Ok(self.table(&fields))
    }
}

fn code(variable: &Variable) -> i8 {
    variable.dtype.map_or(0, |dtype| dtype.code() as i8)
}
