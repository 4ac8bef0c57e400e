//! Caches that are bounded in bytes.

mod bounded;
mod constant;
mod tad;

pub(crate) use bounded::Bounded;
pub use bounded::CacheStats;
pub use constant::ConstantCache;
pub use tad::TadCache;
