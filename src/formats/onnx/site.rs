//! One node, as the importer of its operator sees it.
//!
//! An attribute that is wrong is noted as a problem, and the importer goes on with its default. One
//! that the importer never asks for is refused, so that nothing is ignored.

use alloc::{format, string::String, vec, vec::Vec};
use core::fmt::Display;

use super::{
    problem::{Feature, Problems, quoted},
    proto::{self, Kind},
    step::{Body, Value, ValueId},
    tensor,
};
use crate::{DType, NdArray};

pub struct Site<'a> {
    pub opset: i64,
    /// The node's inputs. Its importer may add what the node's bodies capture.
    pub inputs: Vec<Option<ValueId>>,
    /// For each output, whether anything reads it.
    pub is_read: Vec<bool>,
    /// The graphs and tensors among the attributes, which have been imported already.
    pub bodies: Vec<(&'a str, Body)>,
    pub tensors: Vec<(&'a str, NdArray)>,
    node: &'a proto::Node,
    values: &'a [Value],
    problems: &'a mut Problems,
    is_taken: Vec<bool>,
}

impl<'a> Site<'a> {
    pub fn new(
        (node, opset): (&'a proto::Node, i64),
        values: &'a [Value],
        problems: &'a mut Problems,
    ) -> Self {
        let (inputs, is_read, bodies, tensors) = Default::default();
        let is_taken = vec![false; node.attributes.len()];
        Self { opset, inputs, is_read, bodies, tensors, node, values, problems, is_taken }
    }

    /// Refuses the attributes that were not asked for.
    pub fn finish(&mut self) {
        for (attribute, _) in self.node.attributes.iter().zip(&self.is_taken).filter(|it| !it.1) {
            let name = format!("{} of {}", quoted(&attribute.name), self.node.operator);
            self.problems.refuse(Feature::Attribute, name);
        }
    }

    pub fn invalid(&mut self, fault: impl Display) {
        let name = quoted(label(self.node));
        self.problems.invalid(format!("node {name} ({}): {fault}", self.node.operator));
    }

    /// Refuses the operator in the form that this describes.
    pub fn refuse(&mut self, form: impl Display) {
        self.problems.refuse(Feature::Attribute, format!("{} with {form}", self.node.operator));
    }

    /// Whether anything reads an output.
    pub fn wants(&self, output: usize) -> bool {
        self.is_read.get(output) == Some(&true)
    }

    /// The elements of an input, if it is a constant.
    pub fn constant(&self, input: usize) -> Option<&'a NdArray> {
        self.values[(*self.inputs.get(input)?)?].constant.as_ref()
    }

    fn take(&mut self, name: &str, kind: Kind) -> Option<&'a proto::Attribute> {
        let place = self.node.attributes.iter().position(|attribute| attribute.name == name)?;
        self.is_taken[place] = true;
        let attribute = &self.node.attributes[place];
        if attribute.kind != kind as i32 {
            self.invalid(format_args!("its attribute {name} has the wrong type"));
            return None;
        }
        Some(attribute)
    }

    /// Notes an attribute that must be there and is not.
    pub fn require(&mut self, name: &str) {
        if !self.node.attributes.iter().any(|attribute| attribute.name == name) {
            self.invalid(format_args!("it lacks the attribute {name}"));
        }
    }

    pub fn int(&mut self, name: &str) -> Option<i64> {
        self.take(name, Kind::Int).map(|attribute| attribute.int)
    }

    pub fn float(&mut self, name: &str) -> Option<f32> {
        self.take(name, Kind::Float).map(|attribute| attribute.float)
    }

    pub fn ints(&mut self, name: &str) -> Option<Vec<i64>> {
        self.take(name, Kind::Ints).map(|attribute| attribute.ints.clone())
    }

    pub fn floats(&mut self, name: &str) -> Option<Vec<f32>> {
        self.take(name, Kind::Floats).map(|attribute| attribute.floats.clone())
    }

    pub fn texts(&mut self, name: &str) -> Option<Vec<String>> {
        let texts = &self.take(name, Kind::Texts)?.texts;
        Some(texts.iter().map(|text| String::from_utf8_lossy(text).into()).collect())
    }

    pub fn flag(&mut self, name: &str, default: bool) -> bool {
        let value = self.int(name).unwrap_or(default.into());
        if !matches!(value, 0 | 1) {
            self.refuse(format_args!("{name} = {value}"));
        }
        value != 0
    }

    /// A size from `least` up to 2^31.
    pub fn size(&mut self, name: &str, least: u32) -> Option<u32> {
        let value = self.int(name)?;
        Some(self.as_size(name, value, least))
    }

    /// A list of such sizes, which is empty if the attribute is absent.
    pub fn sizes(&mut self, name: &str, least: u32) -> Vec<u32> {
        self.ints(name).into_iter().flatten().map(|it| self.as_size(name, it, least)).collect()
    }

    fn as_size(&mut self, name: &str, value: i64, least: u32) -> u32 {
        if (least.into()..=i32::MAX.into()).contains(&value) {
            return value as u32;
        }
        self.refuse(format_args!("{name} = {value}"));
        least
    }

    /// What the attribute's text stands for. The first of the choices is the default.
    pub fn choice<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> T {
        let Some(attribute) = self.take(name, Kind::Text) else { return choices[0].1 };
        let chosen = choices.iter().find(|(text, _)| text.as_bytes() == attribute.text);
        if chosen.is_none() {
            let text = quoted(&String::from_utf8_lossy(&attribute.text));
            self.refuse(format_args!("{name} = {text}"));
        }
        chosen.unwrap_or(&choices[0]).1
    }

    /// The dtype that an attribute numbers, unless that is 0.
    pub fn dtype(&mut self, name: &str) -> Option<DType> {
        tensor::dtype(self.int(name).filter(|&number| number != 0)?, self.problems)
    }

    pub fn tensor(&mut self, name: &str) -> Option<NdArray> {
        self.take(name, Kind::Tensor)?;
        let array = self.tensors.iter().find(|(own, _)| *own == name).map(|it| it.1.clone());
        if array.is_none() {
            self.invalid(format_args!("its attribute {name} has no tensor"));
        }
        array
    }

    pub fn body(&mut self, name: &str) -> Option<Body> {
        let place = self.bodies.iter().position(|(own, _)| *own == name);
        let Some((_, place)) = self.take(name, Kind::Graph).zip(place) else {
            self.invalid(format_args!("it lacks the graph {name}"));
            return None;
        };
        Some(self.bodies.swap_remove(place).1)
    }
}

/// A node's name or, if it has none, that of its first output.
pub fn label(node: &proto::Node) -> &str {
    let mut names = [&node.name].into_iter().chain(&node.outputs);
    names.find(|name| !name.is_empty()).map_or("", |name| name)
}
