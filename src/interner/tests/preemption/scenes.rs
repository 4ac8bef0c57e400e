//! The states in which calls are frozen.

use super::world::Call::{self, *};

#[derive(Clone, Copy, Debug)]
pub struct Scene {
    pub name: &'static str,
    pub capacity: usize,
    pub reserve: usize,
    pub lanes: usize,
    /// Shape `n` has the key `1 + n * stride`, whose low 32 bits are its hash.
    pub stride: i64,
    /// The calls that lead to the state. One phase is open before them.
    pub history: &'static [Call],
    /// Whether a guard is held throughout.
    pub stalled_reader: bool,
    /// Whether to freeze two calls at once here, too.
    pub nested: bool,
}

pub const BASE: Scene = Scene {
    name: "",
    capacity: 3,
    reserve: 2,
    lanes: 2,
    stride: 1,
    history: &[Intern(0), Value(1), Intern(2)],
    stalled_reader: false,
    nested: false,
};
const EQUAL_HASHES: i64 = 1 << 32;
const SCATTERED: i64 = 0x9e37_79b9;

pub const SCENES: [Scene; 21] = [
    Scene { name: "empty", history: &[], ..BASE },
    Scene { name: "room to spare", capacity: 8, reserve: 8, ..BASE },
    Scene { name: "at capacity", ..BASE },
    Scene { name: "a deep reserve", reserve: 6, nested: true, ..BASE },
    Scene { name: "several roots", stride: SCATTERED, ..BASE },
    Scene { name: "one chain", stride: EQUAL_HASHES, reserve: 6, nested: true, ..BASE },
    Scene { name: "table of one", lanes: 1, ..BASE },
    Scene { name: "no table", lanes: 0, ..BASE },
    Scene { name: "stalled reader", stalled_reader: true, ..BASE },
    Scene { name: "last free seat", history: &[Intern(0), Intern(1)], ..BASE },
    Scene { name: "one vacant seat", capacity: 1, reserve: 4, history: &[], nested: true, ..BASE },
    Scene {
        name: "two slots",
        capacity: 1,
        reserve: 1,
        history: &[Intern(0)],
        nested: true,
        ..BASE
    },
    Scene {
        name: "the last victim's slot is free again",
        capacity: 1,
        reserve: 1,
        history: &[Intern(1), Intern(0), Reclaim],
        ..BASE
    },
    Scene {
        name: "the reserve is retired",
        history: &[Intern(8), Intern(9), Intern(0), Evict(8), Intern(1), Intern(2), Evict(2)],
        ..BASE
    },
    Scene {
        name: "all in use",
        history: &[Intern(0), Intern(1), Intern(2), Get(0), Get(1), Get(2)],
        ..BASE
    },
    Scene {
        name: "all held by a closed phase",
        capacity: 2,
        reserve: 5,
        history: &[InternIn(0), InternIn(1), Close, Open],
        nested: true,
        ..BASE
    },
    Scene {
        name: "held twice",
        history: &[Value(0), Value(1), Hold(1), Hold(1), Intern(2)],
        ..BASE
    },
    Scene {
        name: "one held, one vacant",
        history: &[Value(0), Intern(1), Hold(1), Intern(2), Evict(2)],
        ..BASE
    },
    Scene {
        name: "one of two held",
        capacity: 2,
        history: &[Intern(0), Intern(1), Hold(0)],
        ..BASE
    },
    Scene { name: "all but one resident", history: &[Intern(0), InternIn(1), InternIn(2)], ..BASE },
    Scene { name: "all resident", history: &[InternIn(0), InternIn(1), InternIn(2)], ..BASE },
];
