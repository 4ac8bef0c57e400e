//! From the messages of a graph to steps over numbered values.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use super::{
    external::ExternalData,
    fusion,
    operators::{self, Operator},
    problem::{Feature, Problems, quoted},
    proto,
    site::{Site, label},
    step::{Body, Network, Step, Value, ValueId},
    tensor::{self, Declaration},
};
use crate::NdArray;

/// The most subgraphs that may lie within each other.
const MAX_NESTING: usize = 16;

pub struct Importer<'p> {
    pub values: Vec<Value>,
    pub problems: Problems,
    /// The values that the model's inputs take unless they are fed.
    pub defaults: BTreeMap<ValueId, NdArray>,
    opset: i64,
    pub external: ExternalData<'p>,
    /// The names of each graph that is being imported, outermost first.
    scopes: Vec<BTreeMap<&'p str, ValueId>>,
    /// Every name that any graph reads or gives.
    read: BTreeSet<&'p str>,
}

impl<'p> Importer<'p> {
    pub fn new(graph: &'p proto::Graph, opset: i64, external: ExternalData<'p>) -> Self {
        let (mut read, mut graphs) = (BTreeSet::new(), Vec::from([graph]));
        while let Some(graph) = graphs.pop() {
            read.extend(graph.outputs.iter().map(|output| &*output.name));
            for node in &graph.nodes {
                read.extend(node.inputs.iter().map(String::as_str));
                graphs.extend(node.attributes.iter().filter_map(|it| it.graph.as_deref()));
            }
        }
        read.remove("");
        let (values, problems, defaults, scopes) = Default::default();
        Self { values, problems, defaults, opset, external, scopes, read }
    }

    /// The network is of use only if there are no problems.
    pub fn import(&mut self, graph: &'p proto::Graph) -> Network {
        if self.scopes.len() > MAX_NESTING {
            self.problems.invalid(format!("its subgraphs nest more than {MAX_NESTING} deep"));
            return Network::default();
        }
        self.scopes.push(BTreeMap::new());
        let inputs = self.import_given(graph);
        let steps = graph.nodes.iter().filter_map(|node| Some((self.import_node(node)?, node)));
        let steps: Vec<_> = steps.collect();
        let mut outputs = Vec::new();
        for info in &graph.outputs {
            let declaration = Declaration::of(info, &mut self.problems);
            outputs.extend(self.find(&info.name, "a graph's output").map(|it| (it, declaration)));
        }
        self.scopes.pop();
        let steps = match self.problems.is_empty() {
            true => fusion::fuse(steps, &outputs, self.opset, &mut self.values),
            false => Vec::new(),
        };
        Network { inputs, steps, outputs }
    }

    /// Defines the inputs and the initializers, and gives the former.
    fn import_given(&mut self, graph: &'p proto::Graph) -> Vec<(ValueId, Declaration)> {
        for sparse in &graph.sparse_initializers {
            let name = sparse.values.as_ref().map_or("", |values| &values.name);
            self.problems.refuse(Feature::Sparse, quoted(name));
        }
        let stored: BTreeSet<&str> = graph.initializers.iter().map(|it| &*it.name).collect();
        // Old files list every initializer as an input too. A subgraph is never given those.
        let is_outermost = self.scopes.len() == 1;
        let mut inputs = Vec::new();
        for info in graph.inputs.iter().filter(|it| is_outermost || !stored.contains(&*it.name)) {
            inputs.push((self.define(&info.name, None), Declaration::of(info, &mut self.problems)));
        }
        let first_stored = self.values.len();
        for initializer in &graph.initializers {
            let array = tensor::read(initializer, &mut self.external, &mut self.problems);
            let input = self.scopes[0].get(&*initializer.name).filter(|&&it| it < first_stored);
            match input.filter(|it| is_outermost && !self.defaults.contains_key(it)) {
                Some(&input) => self.defaults.extend(array.map(|array| (input, array))),
                None => _ = self.define(&initializer.name, array),
            }
        }
        inputs
    }

    fn define(&mut self, name: &'p str, constant: Option<NdArray>) -> ValueId {
        let (value, is_outermost) = (self.values.len(), self.scopes.len() == 1);
        if self.scopes.last_mut().is_some_and(|scope| scope.insert(name, value).is_some()) {
            self.problems.invalid(format!("the value {} is defined twice", quoted(name)));
        }
        self.values.push(Value { name: if is_outermost { name } else { "" }.into(), constant });
        value
    }

    fn find(&mut self, name: &str, reader: impl core::fmt::Display) -> Option<ValueId> {
        let value = self.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        if value.is_none() {
            let name = quoted(name);
            self.problems.invalid(format!("{reader} needs {name}, which nothing before it gives"));
        }
        value
    }

    /// A node that is a constant, or is refused, makes no step.
    fn import_node(&mut self, node: &'p proto::Node) -> Option<Step> {
        let mut inputs = Vec::new();
        for name in &node.inputs {
            let reader = format_args!("node {:.200?}", label(node));
            inputs.push(if name.is_empty() { None } else { self.find(name, reader) });
        }
        let (mut bodies, mut tensors) = (Vec::new(), Vec::new());
        for proto::Attribute { name, graph, tensor, .. } in &node.attributes {
            bodies.extend(graph.as_deref().map(|graph| (&**name, Body::from(self.import(graph)))));
            if let Some(tensor) = tensor {
                let array = tensor::read(tensor, &mut self.external, &mut self.problems);
                tensors.extend(array.map(|array| (&**name, array)));
            }
        }

        let is_read: Vec<bool> = node.outputs.iter().map(|it| self.read.contains(&**it)).collect();
        let (mut made, mut constant) = (None, None);
        if let Some(operator) = self.operator_of(node) {
            let mut site = Site::new((node, self.opset), &self.values, &mut self.problems);
            (site.inputs, site.bodies, site.tensors) = (inputs, bodies, tensors);
            site.is_read.clone_from(&is_read);
            operator.check_counts(&mut site);
            match operator.import {
                Some(import) => made = Some((operator.name, import(&mut site))),
                None => constant = operators::constant(&mut site),
            }
            site.finish();
            inputs = site.inputs;
        }
        // An output that is optional is not computed unless it is read.
        let is_kept = |index: usize, name: &str| is_read[index] || index == 0 && !name.is_empty();
        let outputs = node.outputs.iter().enumerate();
        let outputs = outputs
            .map(|(index, name)| is_kept(index, name).then(|| self.define(name, constant.take())));
        let outputs = outputs.collect();
        let (operator, rule) = made?;
        Some(Step { name: label(node).into(), operator, inputs, outputs, rule })
    }

    fn operator_of(&mut self, node: &proto::Node) -> Option<&'static Operator> {
        let proto::Node { operator: name, domain, .. } = node;
        let refused = match operators::find(name) {
            _ if !proto::is_standard(domain) => quoted(&format!("{domain}.{name}")),
            None => quoted(name),
            Some(operator) if self.opset < operator.since => {
                format!("{name} as it was before opset {}", operator.since)
            }
            found => return found,
        };
        self.problems.refuse(Feature::Operator, refused);
        None
    }
}
