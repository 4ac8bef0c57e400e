//! The call graph and stack frames of a whole program, from the Thumb assembly that rustc emits
//! after link-time optimisation.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use rustc_demangle::demangle;

#[derive(Default)]
struct Function<'a> {
    /// By the unwinding directives, which describe every push and every move of the stack pointer.
    frame_bytes: u64,
    callees: BTreeSet<&'a str>,
    calls_through_pointer: bool,
}

pub struct CallGraph<'a>(BTreeMap<&'a str, Function<'a>>);

/// The compiler's own routines, such as `memcpy`, are not in the assembly. They call no Rust code.
fn is_builtin(symbol: &str) -> bool {
    symbol.starts_with("__aeabi_") || ["memcmp", "memcpy", "memmove", "memset"].contains(&symbol)
}

fn name(symbol: &str) -> String {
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
        let (mut functions, mut current) = (BTreeMap::<_, Function>::new(), None);
        for line in assembly.lines().map(str::trim) {
            match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
                (".type", operands) => current = operands.strip_suffix(",%function"),
                (".fnend", _) => current = None,
                (operation, operands) => {
                    if let Some(symbol) = current {
                        functions.entry(symbol).or_default().note(operation, operands.trim());
                    }
                }
            }
        }
        Self(functions)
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
        for symbol in self.0.keys().filter(|symbol| name(symbol).starts_with(prefix)) {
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
            self.0.get(symbol).with_context(|| format!("no code for {}", name(symbol)))?;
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
