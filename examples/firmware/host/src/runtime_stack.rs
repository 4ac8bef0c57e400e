//! The most stack that the model runtime can take with any kernel.
//!
//! It calls through pointers, but keeps none. So such a call reaches either a kernel, if the runtime
//! makes it, or a function whose address one of the callers on the stack has taken.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use shapetrie::ir::Kernel;

use crate::call_graph::{CallGraph, is_builtin, name};

/// What is allowed for one of the compiler's own routines, which are not in the assembly.
const BUILTIN_BYTES: u64 = 256;

const TABLE: &str = "shapetrie::ir::kernel::table::";

type Symbols<'a> = BTreeSet<&'a str>;

struct Search<'g, 'a> {
    graph: &'g CallGraph<'a>,
    kernels: Symbols<'a>,
    path: Vec<&'a str>,
    /// By function, and the addresses that it may have been lent.
    depths: BTreeMap<(&'a str, Symbols<'a>), u64>,
}

fn is_kernel(symbol: &str) -> bool {
    name(symbol).starts_with(TABLE)
}

/// The stack that the function called `root` takes with these kernels. It fails if any may recurse.
pub fn bound(graph: &CallGraph<'_>, root: &str, kernels: &[&Kernel]) -> Result<u64> {
    let root =
        graph.functions.keys().find(|symbol| name(symbol) == root).context("no such root")?;
    let names: BTreeSet<_> = kernels.iter().map(|it| format!("{TABLE}{}", it.name())).collect();
    let tables = graph.mentions.iter().filter(|(symbol, _)| names.contains(&name(symbol)));
    ensure!(tables.clone().count() == names.len(), "the program lacks a kernel");
    let entries = tables.flat_map(|(_, entries)| entries).map(|entry| graph.resolve(entry));
    let kernels: Symbols<'_> = entries.filter(|it| graph.functions.contains_key(it)).collect();
    let mut search = Search { graph, kernels, path: Vec::new(), depths: BTreeMap::new() };
    let depth = search.depth(root, &Symbols::new())?;
    let seen: Symbols<'_> = search.depths.keys().map(|(symbol, _)| *symbol).collect();
    ensure!(seen.is_superset(&search.kernels), "kernels were missed");
    Ok(depth)
}

impl<'a> Search<'_, 'a> {
    /// The functions whose addresses `symbol` takes, itself or by way of constants such as vtables.
    fn taken_by(&self, symbol: &'a str) -> Symbols<'a> {
        let (mut seen, mut pending) = (Symbols::new(), vec![symbol]);
        while let Some(holder) = pending.pop() {
            for mentioned in self.graph.mentions.get(holder).into_iter().flatten() {
                let mentioned = self.graph.resolve(mentioned);
                let is_constant = !self.graph.functions.contains_key(mentioned);
                if seen.insert(mentioned) && is_constant && !is_kernel(mentioned) {
                    pending.push(mentioned);
                }
            }
        }
        seen.into_iter().filter(|it| self.graph.functions.contains_key(it)).collect()
    }

    fn depth(&mut self, symbol: &'a str, lent: &Symbols<'a>) -> Result<u64> {
        let symbol = self.graph.resolve(symbol);
        if is_builtin(symbol) {
            return Ok(BUILTIN_BYTES);
        }
        ensure!(!self.path.contains(&symbol), "recursion through {}", name(symbol));
        if let Some(&depth) = self.depths.get(&(symbol, lent.clone())) {
            return Ok(depth);
        }
        let own = name(symbol);
        let function = self.graph.functions.get(symbol).context(format!("no code for {own}"))?;
        let mut known = &self.taken_by(symbol) | lent;
        known.remove(symbol);
        let mut callees = function.callees.clone();
        if function.calls_through_pointer {
            callees.extend(known.iter().filter(|callee| !self.path.contains(callee)));
            if ["shapetrie::runtime::", "ir::kernel::Kernel::"].iter().any(|it| own.contains(it)) {
                callees.extend(&self.kernels);
            }
        }
        self.path.push(symbol);
        let mut below = 0;
        for callee in callees {
            below = below.max(self.depth(callee, &known)?);
        }
        self.path.pop();
        self.depths.insert((symbol, lent.clone()), function.frame_bytes + below);
        Ok(function.frame_bytes + below)
    }
}
