//! Holding a figure against its target.

use firmware::println;

#[derive(Clone, Copy)]
pub struct Budget {
    target: u32,
    limit: u32,
}

impl Budget {
    pub const fn new(target: u32) -> Self {
        Self { target, limit: target }
    }

    /// For a figure that is known to miss its target: it is reported as a miss, and may not grow
    /// past `limit`.
    pub const fn tolerating(self, limit: u32) -> Self {
        Self { limit, ..self }
    }

    /// Prints the figure, and says whether it is within the limit.
    pub fn report(self, what: &str, figure: u32) -> bool {
        let Self { target, limit } = self;
        if figure <= target {
            println!("{what}: {figure} (target {target})");
        } else {
            println!("{what}: {figure} (MISSES the target of {target}; fails above {limit})");
        }
        figure <= limit
    }
}
