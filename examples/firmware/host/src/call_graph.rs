//! The call graph and stack frames of a whole program, from the Thumb assembly that rustc emits
//! after link-time optimisation.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use rustc_demangle::demangle;

#[derive(Default)]
pub struct Function<'a> {
    /// By the unwinding directives, which describe every push and every move of the stack pointer.
    pub frame_bytes: u64,
    pub callees: BTreeSet<&'a str>,
    pub calls_through_pointer: bool,
}

#[derive(Default)]
pub struct CallGraph<'a> {
    pub functions: BTreeMap<&'a str, Function<'a>>,
    /// The symbols whose addresses each function takes, or each constant holds.
    pub mentions: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// Functions with the same code are merged, and all but one are left as other names.
    aliases: BTreeMap<&'a str, &'a str>,
}

/// The compiler's own routines, such as `memcpy`, are not in the assembly. They call no Rust code.
pub fn is_builtin(symbol: &str) -> bool {
    ["__aeabi_", "__fix"].iter().any(|prefix| symbol.starts_with(prefix))
        || [
            "fmax", "fmaxf", "fmin", "fminf", "fmod", "fmodf", "memcmp", "memcpy", "memmove",
            "memset",
        ]
        .contains(&symbol)
}

pub fn name(symbol: &str) -> String {
    format!("{:#}", demangle(symbol))
}

impl<'a> Function<'a> {
    fn note(&mut self, operation: &str, operands: &'a str) {
        const CONDITIONS: [&str; 15] = [
            "", "eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le",
        ];
        let operation = operation.trim_end_matches(".w");
        let is = |base| operation.strip_prefix(base).is_some_and(|rest| CONDITIONS.contains(&rest));
        let registers = operands.split(',').count() as u64;
        match operation {
            ".save" => self.frame_bytes += 4 * registers,
            ".vsave" => self.frame_bytes += 8 * registers,
            // A size that cannot be read must not pass for a small one.
            ".pad" => self.frame_bytes += operands[1..].parse().unwrap_or(u64::from(u32::MAX)),
            _ if (is("b") || is("bl")) && !operands.starts_with(".L") => {
                self.callees.insert(operands);
            }
            _ if is("blx") || (is("bx") && operands != "lr") => self.calls_through_pointer = true,
            _ => {}
        }
    }
}

impl<'a> CallGraph<'a> {
    pub fn parse(assembly: &'a str) -> Self {
        let (mut graph, mut current, mut holder) = (Self::default(), None, "");
        for line in assembly.lines().map(str::trim) {
            match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
                (".type", operands) => {
                    current = operands.strip_suffix(",%function");
                    holder = operands.split(',').next().unwrap_or_default();
                }
                (alias, target) if target.starts_with("= ") => {
                    graph.aliases.insert(alias, &target[2..]);
                }
                (".fnend", _) => current = None,
                (operation, operands) => {
                    let address = operands.split_once(":lower16:").map(|(_, symbol)| symbol);
                    if let Some(symbol) = address.or((operation == ".long").then_some(operands)) {
                        graph.mentions.entry(holder).or_default().insert(symbol);
                    }
                    if let Some(symbol) = current {
                        graph.functions.entry(symbol).or_default().note(operation, operands.trim());
                    }
                }
            }
        }
        graph
    }

    /// The symbol under which the code of `symbol` stands.
    pub fn resolve(&self, symbol: &'a str) -> &'a str {
        self.aliases.get(symbol).map_or(symbol, |target| self.resolve(target))
    }

    /// Checks that nothing that `main` reaches can recurse, and counts those functions.
    pub fn check(&self) -> Result<usize> {
        let mut depths = BTreeMap::new();
        self.depth("main", &mut Vec::new(), &mut depths)?;
        Ok(depths.len())
    }

    /// The most stack that a call of any function whose name has this prefix can take.
    pub fn stack_bound(&self, prefix: &str) -> Result<u64> {
        let mut depths = BTreeMap::new();
        for symbol in self.functions.keys().filter(|symbol| name(symbol).starts_with(prefix)) {
            self.depth(symbol, &mut Vec::new(), &mut depths)?;
        }
        if let Some(builtin) = depths.keys().find(|symbol| is_builtin(symbol)) {
            bail!("{builtin} is called, and its frame is unknown");
        }
        depths.into_values().max().with_context(|| format!("no function starts with {prefix}"))
    }

    /// The stack that `symbol` and its callees take. `path` holds its callers.
    fn depth(
        &self,
        symbol: &'a str,
        path: &mut Vec<&'a str>,
        depths: &mut BTreeMap<&'a str, u64>,
    ) -> Result<u64> {
        ensure!(!path.contains(&symbol), "recursion through {}", name(symbol));
        if is_builtin(symbol) {
            depths.insert(symbol, 0);
        }
        if let Some(&depth) = depths.get(symbol) {
            return Ok(depth);
        }
        let function =
            self.functions.get(symbol).with_context(|| format!("no code for {}", name(symbol)))?;
        ensure!(!function.calls_through_pointer, "{} calls through a pointer", name(symbol));
        path.push(symbol);
        let mut below = 0;
        for callee in &function.callees {
            below = below.max(self.depth(callee, path, depths)?);
        }
        path.pop();
        depths.insert(symbol, function.frame_bytes + below);
        Ok(function.frame_bytes + below)
    }
}
