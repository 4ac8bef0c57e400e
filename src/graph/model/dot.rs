//! Drawing a model with Graphviz.

use core::fmt::{self, Write};

use crate::graph::{Map, Model, Stored, VariableKind};

/// Text inside the quotes of a label, where it can be nothing but text.
fn label(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '"' | '\\' => write!(f, "\\{character}"),
            '&' => f.write_str("&amp;"),
            _ if character.is_control() => write!(f, "\\{}", character.escape_unicode()),
            _ => f.write_char(character),
        })
    })
}

impl Model {
    /// The graph in Graphviz's DOT language. Control dependencies are dashed.
    pub fn dot(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            writeln!(f, "digraph {{\n  node [shape=box];")?;
            let mut by_name: Map<&str, i32> = Map::default();
            let mut names = Map::default();
            for variable in &self.variables {
                by_name.insert(&variable.name, variable.id.node);
                if variable.kind == VariableKind::Computed {
                    names.insert(variable.id, &variable.name);
                    continue;
                }
                let shape =
                    if variable.kind == VariableKind::Placeholder { "ellipse" } else { "note" };
                write!(
                    f,
                    "  \"{}\" [shape={shape}, label=\"{}\\n",
                    variable.id.node,
                    label(&variable.name)
                )?;
                variable.dtype.iter().try_for_each(|dtype| write!(f, "{dtype} "))?;
                match (&variable.dims, &variable.value) {
                    (Some(dims), _) => write!(f, "{dims:?}")?,
                    (None, Some(Stored::Array(array))) => write!(f, "{:?}", array.dims())?,
                    _ => {}
                }
                writeln!(f, "\"];")?;
            }
            by_name.extend(self.nodes.iter().map(|node| (node.name.as_str(), node.id)));
            let dashed = |f: &mut fmt::Formatter<'_>, name: &str, to: i32| {
                by_name
                    .get(name)
                    .iter()
                    .try_for_each(|from| writeln!(f, "  \"{from}\" -> \"{to}\" [style=dashed];"))
            };
            for node in &self.nodes {
                let (id, op) = (node.id, label(&node.op.name));
                writeln!(f, "  \"{id}\" [label=\"{op}\\n{}\"];", label(&node.name))?;
                for input in &node.inputs {
                    let name = label(names.get(input).map_or("", |name| name));
                    writeln!(f, "  \"{}\" -> \"{id}\" [label=\"{name}\"];", input.node)?;
                }
                let mut deps = node.control_deps.iter().chain(&node.variable_control_deps);
                deps.try_for_each(|name| dashed(f, name, id))?;
            }
            for variable in &self.variables {
                variable
                    .control_deps
                    .iter()
                    .try_for_each(|name| dashed(f, name, variable.id.node))?;
            }
            writeln!(f, "}}")
        })
    }
}
