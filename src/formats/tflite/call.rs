//! One use of an op in a file, and the model that it adds its nodes to.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use flatbuffers::{Follow, Verifiable};

use super::{
    problem::{Feature, Problem, Result, invalid},
    schema,
    tensor::Tensor,
};
use crate::{
    DType, NdArray,
    formats::packing::Layout,
    graph::{Model, Node, Stored, VarId, Variable, VariableKind},
    ir::{Cast, Element, Operator},
};

/// A model that is being put together.
pub struct Assembly {
    pub model: Model,
    /// Where each tensor of the file is, once it has been made or used.
    pub values: Vec<Option<VarId>>,
    /// What each tensor is to be called.
    pub names: Vec<String>,
    /// The weights that have been packed, by tensor and way, with the sum of each filter.
    pub packed: BTreeMap<(usize, Layout), (VarId, Vec<i32>)>,
    /// The bytes that may still be made. Ops that share a tensor could make a small file huge.
    pub budget: usize,
    pub next_id: i32,
}

impl Assembly {
    pub fn fresh_id(&mut self) -> VarId {
        self.next_id += 1;
        VarId::new(self.next_id, 0)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        let left = self.budget.checked_sub(bytes);
        self.budget = left.ok_or_else(|| invalid("it would take far more memory than its file"))?;
        Ok(())
    }

    /// Gives a tensor of the file its variable.
    pub fn declare(
        &mut self,
        tensor: &Tensor,
        id: VarId,
        kind: VariableKind,
    ) -> Result<&mut Variable> {
        if self.values[tensor.index].replace(id).is_some() {
            return Err(invalid(format!("tensor {} is set twice", tensor.index)));
        }
        let mut variable = Variable::new(id, core::mem::take(&mut self.names[tensor.index]), kind);
        variable.dtype = Some(tensor.dtype);
        variable.dims = Some(tensor.signature.clone());
        variable.quantization = tensor.quantization.clone();
        Ok(self.model.variables.push_mut(variable))
    }

    /// Gives the constant that was added last the name and scales of the weights that it holds.
    pub fn stands_for(&mut self, weights: &Tensor) {
        if let Some(variable) = self.model.variables.last_mut() {
            variable.name = core::mem::take(&mut self.names[weights.index]);
            variable.quantization = weights.quantization.clone();
        }
    }

    /// Where a tensor is. A constant is added when it is first used.
    pub fn value(&mut self, tensor: &Tensor) -> Result<VarId> {
        if let Some(id) = self.values[tensor.index] {
            return Ok(id);
        }
        let unset = || invalid(format!("tensor {} is read before it is set", tensor.index));
        let (data, id) = (tensor.data.clone().ok_or_else(unset)?, self.fresh_id());
        self.declare(tensor, id, VariableKind::Constant)?.value = Some(Stored::Array(data));
        Ok(id)
    }
}

pub struct Call<'a, 'f> {
    /// The op's name in the schema.
    pub name: &'static str,
    /// Its place in the subgraph.
    pub index: usize,
    pub table: schema::Operator<'f>,
    /// An optional input that is left out is `None`.
    pub inputs: Vec<Option<&'f Tensor>>,
    pub outputs: Vec<&'f Tensor>,
    pub assembly: &'a mut Assembly,
}

impl<'f> Call<'_, 'f> {
    pub fn optional(&self, place: usize) -> Option<&'f Tensor> {
        self.inputs.get(place).copied().flatten()
    }

    pub fn input(&self, place: usize) -> Result<&'f Tensor> {
        self.optional(place).ok_or_else(|| invalid(format!("input {place} is missing")))
    }

    /// The only output.
    pub fn output(&self) -> Result<&'f Tensor> {
        match self.outputs[..] {
            [only] => Ok(only),
            _ => Err(invalid(format!("it has {} outputs, not one", self.outputs.len()))),
        }
    }

    /// The options, if there are any of this member of the union.
    pub fn options<T: Follow<'f, Inner = T> + Verifiable>(&self, member: u8) -> Result<Option<T>> {
        let table = self.table.options().filter(|_| self.table.options_type() == Some(member));
        table
            .map(|table| table.verify_as::<T>().map_err(|_| invalid("its options are damaged")))
            .transpose()
    }

    pub fn required_options<T: Follow<'f, Inner = T> + Verifiable>(&self, member: u8) -> Result<T> {
        self.options(member)?.ok_or_else(|| invalid("it has no options"))
    }

    /// The refusal of a setting of this op.
    pub fn with(&self, setting: &str) -> Problem {
        Feature::Option.named(format!("{} with {setting}", self.name))
    }

    /// The refusal of this op for the types that it has.
    pub fn other_types(&self) -> Problem {
        let all = || self.inputs.iter().flatten().chain(&self.outputs);
        let has = |dtype: DType| all().any(|tensor| tensor.dtype == dtype);
        let has_int8_weights = all().any(|it| it.dtype == DType::I8 && it.data.is_some());
        match () {
            _ if has(DType::U8) => Feature::Uint8.named(format!("in {}", self.name)),
            _ if has(DType::I16) => Feature::Int16.named(format!("in {}", self.name)),
            _ if has(DType::F32) && has_int8_weights => Feature::Hybrid.named(self.name),
            _ => {
                let mut dtypes: Vec<&str> = all().map(|tensor| tensor.dtype.name()).collect();
                dtypes.sort_unstable();
                dtypes.dedup();
                Feature::Type.named(format!("{} of {}", self.name, dtypes.join(" and ")))
            }
        }
    }

    /// The dtype of the outputs and of the inputs at these places, which must be one of `allowed`.
    pub fn dtype(
        &self,
        places: impl IntoIterator<Item = usize>,
        allowed: &[DType],
    ) -> Result<DType> {
        let dtype = self.outputs.first().ok_or_else(|| invalid("it has no outputs"))?.dtype;
        let mut agree = allowed.contains(&dtype) && self.outputs.iter().all(|it| it.dtype == dtype);
        for place in places {
            agree &= self.input(place)?.dtype == dtype;
        }
        if agree { Ok(dtype) } else { Err(self.other_types()) }
    }

    /// Whether those tensors are all int8. Otherwise they are all float32.
    pub fn is_int8(&self, places: impl IntoIterator<Item = usize>) -> Result<bool> {
        Ok(self.dtype(places, &[DType::F32, DType::I8])? == DType::I8)
    }

    pub fn value(&mut self, place: usize) -> Result<VarId> {
        self.assembly.value(self.input(place)?)
    }

    /// The elements of an input that must be a constant.
    pub fn elements<T: Element>(&mut self, place: usize) -> Result<Vec<T>> {
        let tensor = self.input(place)?;
        let computed = || self.with(&format!("an input {place} that is not a constant"));
        let data = tensor.data.as_ref().ok_or_else(computed)?;
        let is_index = T::DTYPE == DType::I64 && tensor.dtype == DType::I32;
        if tensor.dtype != T::DTYPE && !is_index {
            return Err(self.other_types());
        }
        self.assembly.spend(data.len().saturating_mul(size_of::<T>()))?;
        Ok(data.cast(T::DTYPE)?.to_vec()?)
    }

    /// An axis of `tensor` that a constant input gives.
    pub fn axis(&mut self, place: usize, tensor: &Tensor, added: usize) -> Result<u32> {
        match self.elements(place)?[..] {
            [axis] => tensor.axis(axis, added),
            _ => Err(invalid(format!("input {place} must be one axis"))),
        }
    }

    /// An input of integers as the `i64` list that a shape rule reads.
    pub fn list(&mut self, place: usize) -> Result<VarId> {
        let tensor = self.input(place)?;
        if !matches!(tensor.dtype, DType::I32 | DType::I64) {
            return Err(self.other_types());
        } else if tensor.data.is_some() {
            let elements = self.elements::<i64>(place)?;
            return self.constant(&tensor.dims, &elements);
        }
        let value = self.value(place)?;
        Ok(self.node(Cast { to: DType::I64 }, &[value]))
    }

    /// Adds a constant that the file does not have.
    pub fn constant<T: Element>(&mut self, dims: &[i64], elements: &[T]) -> Result<VarId> {
        self.assembly.spend(size_of_val(elements))?;
        let id = self.assembly.fresh_id();
        let mut variable = Variable::new(id, "", VariableKind::Constant);
        variable.dtype = Some(T::DTYPE);
        variable.value = Some(Stored::Array(NdArray::from_slice(dims, elements)?));
        self.assembly.model.variables.push(variable);
        Ok(id)
    }

    pub fn constant_list(&mut self, elements: &[i64]) -> Result<VarId> {
        self.constant(&[elements.len() as i64], elements)
    }

    /// Adds a node, and gives its first result.
    pub fn node(&mut self, operator: impl Into<Operator>, inputs: &[VarId]) -> VarId {
        let id = self.assembly.fresh_id();
        let name = format!("{} {}", self.name, self.index);
        self.assembly.model.nodes.push(Node::typed(
            id.node,
            name,
            operator.into(),
            inputs.to_vec(),
        ));
        id
    }

    /// Makes a node's result one of the op's outputs.
    pub fn set(&mut self, output: &Tensor, value: VarId) -> Result<()> {
        self.assembly.declare(output, value, VariableKind::Computed).map(|_| ())
    }

    /// Adds the node whose result is the op's only output.
    pub fn finish(&mut self, operator: impl Into<Operator>, inputs: &[VarId]) -> Result<()> {
        let value = self.node(operator, inputs);
        self.set(self.output()?, value)
    }
}
