//! Finding ops by name, alias, hash or legacy number.

use alloc::{string::String, vec::Vec};
use core::{fmt::Write, hash::BuildHasher};

use hashbrown::HashTable;

use super::{Op, OpClass, Spelling, name_hash};
use crate::array::hashing::FixedState;

/// The ops that a graph may use.
///
/// ```
/// use shapetrie::ops::{OpClass, Registry, name_hash};
///
/// let registry = Registry::standard();
/// assert_eq!(registry.find("mmul").unwrap().name(), "matmul");
/// assert_eq!(registry.find_hash(name_hash("matmul")).unwrap().name(), "matmul");
/// assert_eq!(registry.find_legacy(OpClass::TRANSFORM_STRICT, 29, "").unwrap().name(), "tanh");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Registry {
    spellings: Vec<Spelling>,
    /// A place in `spellings` under each of its keys.
    index: HashTable<(Key, usize)>,
}

/// A class and a number in it. Custom names and aliases are filed under their hashes.
type Key = (OpClass, i64);

/// An op was refused because another in the registry has one of its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is already an op named {name:?}")]
#[non_exhaustive]
pub struct NameTaken {
    /// The name.
    pub name: &'static str,
}

fn keys(spelling: &Spelling) -> impl Iterator<Item = (Key, &'static str)> + use<> {
    let aliases = spelling.aliases().iter().map(|&it| ((OpClass::CUSTOM, name_hash(it)), it));
    [((spelling.class(), spelling.number()), spelling.name())].into_iter().chain(aliases)
}

fn hash(key: Key) -> u64 {
    FixedState::default().hash_one(key)
}

impl Registry {
    /// No ops.
    pub fn new() -> Self {
        Self::default()
    }

    /// These ops alone.
    ///
    /// # Errors
    /// As [`add`](Self::add).
    pub fn of(ops: &[Op]) -> Result<Self, NameTaken> {
        let mut registry = Self::new();
        ops.iter().try_for_each(|op| registry.add(*op)).map(|()| registry)
    }

    /// Adds an op under all its spellings.
    ///
    /// # Errors
    /// If one of them is taken. Nothing is added then.
    pub fn add(&mut self, op: Op) -> Result<(), NameTaken> {
        for (key, name) in op.spellings().flat_map(|spelling| keys(&spelling)) {
            if self.under(key).any(|other| !other.is_legacy() || other.name() == name) {
                return Err(NameTaken { name });
            }
        }
        self.insert(&op);
        Ok(())
    }

    pub(crate) fn insert(&mut self, op: &Op) {
        for spelling in op.spellings() {
            for (key, _) in keys(&spelling) {
                self.index.insert_unique(hash(key), (key, self.spellings.len()), |it| hash(it.0));
            }
            self.spellings.push(spelling);
        }
    }

    fn places(&self, key: Key) -> impl Iterator<Item = usize> {
        self.index.iter_hash(hash(key)).filter(move |entry| entry.0 == key).map(|entry| entry.1)
    }

    fn under(&self, key: Key) -> impl Iterator<Item = Spelling> {
        self.places(key).map(|place| self.spellings[place])
    }

    /// The op with this name or alias or, failing those, this legacy name. Case matters.
    pub fn find(&self, name: &str) -> Option<Spelling> {
        self.find_hash(name_hash(name))
            .or_else(|| self.iter().find(|spelling| spelling.name() == name))
    }

    /// The custom op one of whose names has this [hash](name_hash).
    pub fn find_hash(&self, hash: i64) -> Option<Spelling> {
        self.under((OpClass::CUSTOM, hash)).next()
    }

    /// The legacy op with this class and number. Where ops share those, `name` chooses, and without
    /// a match the one that was added first.
    pub fn find_legacy(&self, class: OpClass, number: i64, name: &str) -> Option<Spelling> {
        let rank = |&place: &usize| (self.spellings[place].name() != name, place);
        self.places((class, number)).min_by_key(rank).map(|place| self.spellings[place])
    }

    /// Every spelling of every op, in the order they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Spelling> {
        self.spellings.iter().copied()
    }

    /// The text of libnd4j's `getAllOperations`: for each class its number, a space,
    /// `hash:number:name<<` for each op, and `>>`. Legacy ops have the hash -1.
    pub fn listing(&self) -> String {
        let mut sorted: Vec<_> = self.iter().collect();
        sorted.sort_by_key(Spelling::class);
        let mut text = String::new();
        // Writing to a string cannot fail.
        for class in sorted.chunk_by(|a, b| a.class() == b.class()) {
            let _ = write!(text, "{} ", class[0].class().0);
            for op in class {
                let hash = if op.is_legacy() { -1 } else { op.number() };
                let _ = write!(text, "{hash}:{}:{}<<", op.number(), op.name());
            }
            text.push_str(">>");
        }
        text
    }
}
