//! The control-flow ops, which the executor carries out itself.

use crate::{graph::OpRef, ops::OpClass};

/// An op of class [`OpClass::LOGIC`], with libnd4j's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Logic {
    /// Takes values, a condition scope and a body scope, and repeats the body.
    While = 0,
    /// Declares a scope.
    Scope = 10,
    /// Takes values, a condition scope, a false scope and a true scope, and runs one.
    Conditional = 20,
    /// Sends input 0 to output 0 if input 1 is false, and to output 1 if it is true.
    Switch = 30,
    /// Ends a scope by handing its inputs to the node that runs the scope.
    Return = 40,
    /// Does nothing.
    Expose = 50,
    /// Gives its first live input.
    Merge = 60,
    /// Marks a loop's condition.
    LoopCond = 70,
    /// Hands a value to the next iteration.
    NextIteration = 80,
    /// Hands a value out of a loop, and ends it.
    Exit = 90,
    /// Hands a value into a loop.
    Enter = 100,
}

impl Logic {
    /// Each of them.
    pub const ALL: &'static [Self] = {
        use Logic::*;
        &[
            While,
            Scope,
            Conditional,
            Switch,
            Return,
            Expose,
            Merge,
            LoopCond,
            NextIteration,
            Exit,
            Enter,
        ]
    };

    /// Its name in graph files.
    pub const fn name(self) -> &'static str {
        match self {
            Self::While => "while",
            Self::Scope => "scope",
            Self::Conditional => "conditional",
            Self::Switch => "switch",
            Self::Return => "return",
            Self::Expose => "expose",
            Self::Merge => "merge",
            Self::LoopCond => "loop_cond",
            Self::NextIteration => "next_iteration",
            Self::Exit => "exit",
            Self::Enter => "enter",
        }
    }

    pub(crate) fn of(op: &OpRef) -> Option<Self> {
        let is_it = |&logic: &Self| op.class == OpClass::LOGIC && op.number == logic as i64;
        Self::ALL.iter().copied().find(is_it)
    }
}

impl From<Logic> for OpRef {
    fn from(logic: Logic) -> Self {
        Self::new(OpClass::LOGIC, logic as i64, logic.name())
    }
}
