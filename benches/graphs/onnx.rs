//! Just enough of an ONNX writer for the transformer.

use anyhow::Result;
use prost::Message;
use shapetrie::{DType, NdArray};
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    TensorShapeProto, TypeProto, ValueInfoProto,
    attribute_proto::AttributeType,
    tensor_proto::DataType,
    tensor_shape_proto::{Dimension, dimension},
    type_proto,
};

/// The domain of onnxruntime's own ops, of which tract has some too.
pub const CONTRIB: &str = "com.microsoft";

pub enum Attribute<'a> {
    Int(i64),
    Ints(&'a [i64]),
    Float(f32),
}

/// Values are known by their names.
#[derive(Default)]
pub struct Writer(GraphProto);

impl Writer {
    /// An array of `f32` or `i64`.
    pub fn constant(&mut self, array: &NdArray) -> Result<String> {
        let name = format!("constant{}", self.0.initializer.len());
        let mut tensor =
            TensorProto { name: name.clone(), dims: array.dims().into(), ..<_>::default() };
        if array.dtype() == DType::I64 {
            (tensor.data_type, tensor.int64_data) = (DataType::Int64 as i32, array.to_vec()?);
        } else {
            (tensor.data_type, tensor.float_data) = (DataType::Float as i32, array.to_vec()?);
        }
        self.0.initializer.push(tensor);
        Ok(name)
    }

    /// `op` may have a domain and a colon before it.
    pub fn op(
        &mut self,
        op: &str,
        inputs: &[&str],
        attributes: &[(&str, Attribute<'_>)],
    ) -> String {
        let (domain, op) = op.split_once(':').unwrap_or(("", op));
        let name = format!("{op}{}", self.0.node.len());
        let attribute = |(name, value): &(&str, Attribute<'_>)| {
            let named = AttributeProto { name: name.to_string(), ..<_>::default() };
            match *value {
                Attribute::Int(i) => {
                    AttributeProto { r#type: AttributeType::Int as i32, i, ..named }
                }
                Attribute::Float(f) => {
                    AttributeProto { r#type: AttributeType::Float as i32, f, ..named }
                }
                Attribute::Ints(ints) => AttributeProto {
                    r#type: AttributeType::Ints as i32,
                    ints: ints.into(),
                    ..named
                },
            }
        };
        self.0.node.push(NodeProto {
            name: name.clone(),
            op_type: op.into(),
            domain: domain.into(),
            input: inputs.iter().map(|input| input.to_string()).collect(),
            output: vec![name.clone()],
            attribute: attributes.iter().map(attribute).collect(),
            ..<_>::default()
        });
        name
    }

    /// The file of a graph from `in` to its last node, both `[1, length, width]`.
    pub fn finish(mut self, width: i64) -> Vec<u8> {
        use dimension::Value::{DimParam, DimValue};
        let sequence = |name: &str| {
            let dims = [DimValue(1), DimParam("length".into()), DimValue(width)];
            let dim = dims.map(|it| Dimension { value: Some(it), ..<_>::default() }).into();
            let shape = Some(TensorShapeProto { dim });
            let tensor = type_proto::Tensor { elem_type: DataType::Float as i32, shape };
            let kind =
                TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..<_>::default() };
            vec![ValueInfoProto { name: name.into(), r#type: Some(kind), ..<_>::default() }]
        };
        self.0.node.last_mut().expect("a graph has a node").output = vec!["out".into()];
        let graph = GraphProto {
            name: "graph".into(),
            input: sequence("in"),
            output: sequence("out"),
            ..self.0
        };
        let opset =
            |(domain, version): (&str, i64)| OperatorSetIdProto { domain: domain.into(), version };
        let opset_import = [("", 17), (CONTRIB, 1)].map(opset).into();
        ModelProto { ir_version: 8, opset_import, graph: Some(graph), ..<_>::default() }
            .encode_to_vec()
    }
}
