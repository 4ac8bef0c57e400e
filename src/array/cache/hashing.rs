//! The hashers of the tables in the `alloc` layers.

core::cfg_select! {
    // Firmware has small tables, no secret to seed them with, and no flash for a fast hasher.
    target_os = "none" => {
        pub(crate) type FixedState = hash32::BuildHasherDefault<hash32::FnvHasher>;
        pub(crate) type RandomState = FixedState;
    }
    _ => {
        pub(crate) use foldhash::fast::{FixedState, RandomState};
    }
}
