//! Caches that are bounded in bytes.

mod bounded;
mod constant;
pub(crate) mod hashing;
mod tad;

pub(crate) use bounded::Bounded;
pub use bounded::CacheStats;
pub use constant::ConstantCache;
pub use tad::TadCache;
