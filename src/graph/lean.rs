//! What a build with `--cfg shapetrie_lean` refuses, so that it need not carry the code for it.

use super::{LoadError, Model};
use crate::ops::OpClass;

impl Model {
    /// Refuses scopes, control dependencies and calls. Logic ops are listed among the unsupported.
    pub(super) fn check_is_lean(&self) -> Result<(), LoadError> {
        let node = self.nodes.iter().find(|node| {
            let has_controls = node.control_deps.len() + node.variable_control_deps.len() != 0;
            has_controls || node.scope != 0 || node.op.class == OpClass::GRAPH
        });
        let variable = self.variables.iter().find(|variable| !variable.control_deps.is_empty());
        let Some(node) = node.map(|it| it.label()).or(variable.map(|it| it.name.clone())) else {
            return Ok(());
        };
        Err(LoadError::ControlFlow { node, fault: "needs control flow, which a lean build lacks" })
    }
}
