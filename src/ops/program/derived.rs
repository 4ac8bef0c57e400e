//! What is made from a graph's weights once, and shared by all its plans and runs.

use alloc::vec::Vec;
use core::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;

use super::{Program, Tensor};
use crate::{array::hashing::FixedState, ops::OpError, sync::SharedCell};

/// What kind of thing was made, and a number that tells its variants apart.
type Recipe = (&'static str, u64);

/// Folded constants and packed weights. Nothing is evicted. Once the limit is reached, any further
/// one belongs to the plan or the run that made it.
#[derive(Debug)]
pub(crate) struct Derived {
    limit: usize,
    state: SharedCell<State>,
}

#[derive(Clone, Debug, Default)]
struct State {
    entries: HashTable<Entry>,
    bytes: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    hash: u64,
    recipe: Recipe,
    /// The tensors that it was made from. They are found by address, so they are held to keep those
    /// addresses from being reused.
    sources: Vec<Tensor>,
    made: Vec<Tensor>,
}

fn identity(tensor: &Tensor) -> (Option<usize>, usize, &[i64]) {
    let address = tensor.held().map(|held| core::ptr::from_ref(held).addr());
    (address, tensor.window.offset(), tensor.shape().words())
}

impl Derived {
    pub fn new(limit: usize) -> Self {
        Self { limit, state: SharedCell::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn bytes(&self) -> usize {
        self.state.read(|state| state.bytes)
    }

    fn find(state: &State, hash: u64, recipe: Recipe, sources: &[Tensor]) -> Option<Vec<Tensor>> {
        let is_wanted = |entry: &Entry| {
            entry.recipe == recipe
                && entry.sources.iter().map(identity).eq(sources.iter().map(identity))
        };
        state.entries.find(hash, is_wanted).map(|entry| entry.made.clone())
    }

    /// Keeps `made` if there is room, and gives what to use in its place.
    fn keep(
        &self,
        hash: u64,
        recipe: Recipe,
        sources: &[Tensor],
        made: Vec<Tensor>,
    ) -> Vec<Tensor> {
        let own = made.iter().filter_map(Tensor::held).filter(|held| !held.is_weight);
        let bytes = own.map(|held| held.array.buffer_bytes().len()).sum::<usize>()
            + (sources.len() + made.len()) * (size_of::<Tensor>() + Tensor::WINDOW_BYTES);
        let as_weight = |tensor: &Tensor| match tensor.held() {
            Some(held) if !held.is_weight => {
                Tensor { window: tensor.window.clone(), ..Tensor::weight(held.array.clone()) }
            }
            _ => tensor.clone(),
        };
        let kept = self.state.update(|state| {
            if let Some(winner) = Self::find(state, hash, recipe, sources) {
                return Some(winner);
            } else if bytes > self.limit - state.bytes {
                return None;
            }
            let made: Vec<Tensor> = made.iter().map(as_weight).collect();
            state.bytes += bytes;
            let entry = Entry { hash, recipe, sources: sources.to_vec(), made: made.clone() };
            state.entries.insert_unique(hash, entry, |entry| entry.hash);
            Some(made)
        });
        kept.unwrap_or(made)
    }
}

impl Program<'_> {
    /// What `make` gives, which must depend on `recipe` and `sources` alone. If those are weights,
    /// it is made once for the graph, and otherwise every time.
    pub(crate) fn derive(
        &mut self,
        recipe: Recipe,
        sources: &[Tensor],
        make: &mut dyn FnMut(&mut Self) -> Result<Vec<Tensor>, OpError>,
    ) -> Result<Vec<Tensor>, OpError> {
        let shared = self.setting.derived.filter(|_| self.target().is_host());
        let Some(derived) = shared.filter(|_| sources.iter().all(Tensor::is_weight)) else {
            return make(self);
        };
        let mut hasher = FixedState::default().build_hasher();
        recipe.hash(&mut hasher);
        sources.iter().for_each(|source| identity(source).hash(&mut hasher));
        let hash = hasher.finish();
        if let Some(made) = derived.state.read(|state| Derived::find(state, hash, recipe, sources))
        {
            return Ok(made);
        }
        let was_shared = core::mem::replace(&mut self.folding.is_shared, true);
        let made = make(self);
        self.folding.is_shared = was_shared;
        let made = made?;
        if made.iter().any(|it| it.held().is_none()) || made.iter().all(Tensor::is_weight) {
            return Ok(made);
        }
        let made = derived.keep(hash, recipe, sources, made);
        // If the graph has no room for the result, the plan keeps it, and it counts against the
        // plan's allowance.
        let own = made.iter().filter(|it| !it.is_weight());
        if self.may_fold(own.map(|it| it.window().layout().byte_len()).max()) {
            return Ok(made);
        }
        drop(made);
        make(self)
    }
}
