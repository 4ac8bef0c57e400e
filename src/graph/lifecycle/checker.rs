//! Named predicates that a graph carries.

use alloc::{boxed::Box, string::String};
use core::{any::Any, fmt};

use portable_atomic_util::Arc;

use crate::{graph::Map, sync::SharedCell};

/// Gives `None` for an argument of another type than its own.
type Predicate = Box<dyn Fn(&dyn Any) -> Option<bool> + Send + Sync>;

/// A predicate on an argument of any one type: MindSpore's `FuncGraphChecker`. The default one is
/// empty, and passes everything.
///
/// ```
/// use shapetrie::graph::lifecycle::Checker;
///
/// let is_small = Checker::new(|&batch: &i64| batch <= 64);
/// assert_eq!(is_small.check(&128_i64), Ok(false));
/// assert!(is_small.check(&"text").is_err());
/// assert_eq!(Checker::default().check(&128_i64), Ok(true));
/// ```
#[derive(Clone, Default)]
pub struct Checker(Option<Arc<Predicate>>);

/// A [`Checker`] was given an argument of another type than it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the checker does not take an argument of type {found}")]
#[non_exhaustive]
pub struct WrongArgument {
    /// The argument's type.
    pub found: &'static str,
}

impl Checker {
    /// Wraps a predicate. Use a tuple for several arguments.
    pub fn new<A: Any>(predicate: impl Fn(&A) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Box::new(move |argument| argument.downcast_ref().map(&predicate)))))
    }

    /// Runs the predicate.
    ///
    /// # Errors
    /// If it takes another type.
    pub fn check<A: Any>(&self, argument: &A) -> Result<bool, WrongArgument> {
        let verdict = self.0.as_ref().map_or(Some(true), |predicate| predicate(argument));
        verdict.ok_or(WrongArgument { found: core::any::type_name::<A>() })
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Checker" } else { "Checker(empty)" })
    }
}

/// The checkers of one graph.
#[derive(Debug, Default)]
pub struct Checkers(SharedCell<Map<String, Checker>>);

impl Checkers {
    /// Adds a checker, and says whether its name was free. If not, the first one stays.
    pub fn add(&self, name: &str, checker: Checker) -> bool {
        self.0.update(|all| all.try_insert(name.into(), checker.clone()).is_ok())
    }

    /// The checker with this name, or else an empty one.
    pub fn get(&self, name: &str) -> Checker {
        self.0.read(|all| all.get(name).cloned()).unwrap_or_default()
    }

    pub(super) fn clear(&self) {
        // They are dropped after the lock is, since they may hold graphs.
        let _checkers = self.0.update(core::mem::take);
    }
}
