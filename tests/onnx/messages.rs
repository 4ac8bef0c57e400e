//! Writing small models field by field, damaged ones too.

use prost::encoding::encode_varint;
use shapetrie::{
    graph::{Graph, LoadError, Model},
    ops::Registry,
};

pub const FLOAT: i64 = 1;
pub const INT64: i64 = 7;
pub const BOOL: i64 = 9;

#[derive(Clone, Default)]
pub struct Message(pub Vec<u8>);

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    pub fn int(mut self, field: u64, value: i64) -> Self {
        [field << 3, value as u64].into_iter().for_each(|it| encode_varint(it, &mut self.0));
        self
    }

    pub fn part(mut self, field: u64, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        [field << 3 | 2, part.len() as u64]
            .into_iter()
            .for_each(|it| encode_varint(it, &mut self.0));
        self.0.extend(part);
        self
    }

    pub fn parts(self, field: u64, parts: &[impl AsRef<[u8]>]) -> Self {
        parts.iter().fold(self, |message, part| message.part(field, part))
    }

    /// Gives a node an attribute of some kind, whose value `fill` writes.
    fn attribute(self, name: &str, kind: i64, fill: impl FnOnce(Self) -> Self) -> Self {
        self.part(5, fill(Self::default().part(1, name).int(20, kind)))
    }

    pub fn with_int(self, name: &str, value: i64) -> Self {
        self.attribute(name, 2, |it| it.int(3, value))
    }

    pub fn with_text(self, name: &str, value: &str) -> Self {
        self.attribute(name, 3, |it| it.part(4, value))
    }

    pub fn with_graph(self, name: &str, value: Self) -> Self {
        self.attribute(name, 5, |it| it.part(6, value))
    }

    /// Gives a graph an initializer.
    pub fn storing(self, tensor: Self) -> Self {
        self.part(5, tensor)
    }

    /// Makes a graph a model.
    pub fn file(self, opset: i64) -> Vec<u8> {
        Self::default().int(1, 10).part(7, self).part(8, Self::default().int(2, opset)).0
    }

    pub fn read(self, opset: i64) -> Result<Model, LoadError> {
        Model::read(&self.file(opset).into())
    }

    pub fn load(self) -> Graph {
        Graph::load(&self.file(21).into(), &Registry::standard()).unwrap()
    }
}

pub fn node(operator: &str, inputs: &[&str], outputs: &[&str]) -> Message {
    Message::default().parts(1, inputs).parts(2, outputs).part(4, operator)
}

/// A tensor that has yet to be given its elements.
pub fn tensor(name: &str, dtype: i64, dims: &[i64]) -> Message {
    dims.iter().fold(Message::default(), |it, &dim| it.int(1, dim)).int(2, dtype).part(8, name)
}

pub fn floats(name: &str, dims: &[i64], values: &[f32]) -> Message {
    tensor(name, FLOAT, dims).part(9, bytemuck::cast_slice::<f32, u8>(values))
}

/// A graph whose inputs have these dtypes and any dims.
pub fn graph(inputs: &[(&str, i64)], nodes: &[Message], outputs: &[&str]) -> Message {
    let new = Message::default;
    let input = |&(name, dtype): &(&str, i64)| {
        new().part(1, name).part(2, new().part(1, new().int(1, dtype)))
    };
    let outputs: Vec<Message> = outputs.iter().map(|name| new().part(1, name)).collect();
    new()
        .parts(1, nodes)
        .parts(11, &inputs.iter().map(input).collect::<Vec<_>>())
        .parts(12, &outputs)
}
