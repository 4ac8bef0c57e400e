//! Traces: the stream of shapes that a model asks for, to replay and to size an arena by.
//!
//! ```
//! use shapetrie::trace::Trace;
//!
//! let trace = Trace::read(&br#"
//!     {"dtype":"float32","shape":[2,3]}
//!     {"dtype":"float32","shape":[3,2],"strides":[1,3],"view":true}
//!     {"dtype":"float32","shape":[2,3],"strides":[3,1]}
//! "#[..])?;
//! let replay = trace.replay(trace.config(64), 1, |_| ())?;
//! assert_eq!((replay.hits, replay.misses), (1, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decoding;
mod read;
mod replay;
mod sizing;

use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;
use std::collections::HashMap;

pub use read::{LineError, TraceError};
pub use replay::{Replay, ReplayError};
pub use sizing::Sizing;

use crate::{Config, Shape};

/// A sequence of shapes, stored at 4 bytes a request plus the words of each distinct shape.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    words: Vec<i64>,
    /// Where each distinct shape lies in `words`.
    shapes: Vec<Range<usize>>,
    /// An index into `shapes` for each request.
    requests: Vec<u32>,
}

impl Trace {
    /// The number of requests.
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    /// Whether there are no requests.
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    /// The shape of each request in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Shape> + Clone {
        self.requests.iter().map(|&index| self.shape(&self.shapes[index as usize]))
    }

    /// Each shape once, in the order first seen.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &Shape> + Clone {
        self.shapes.iter().map(|range| self.shape(range))
    }

    /// The configuration of this capacity whose slots are just large enough for the trace.
    pub fn config(&self, capacity: usize) -> Config {
        Config::new(capacity, self.distinct().map(Shape::rank).max().unwrap_or(0))
    }

    fn shape(&self, range: &Range<usize>) -> &Shape {
        Shape::from_valid_words(&self.words[range.clone()])
    }
}

#[derive(Default)]
struct Builder {
    trace: Trace,
    seen: HashMap<Box<[i64]>, u32>,
}

impl Builder {
    fn push(&mut self, shape: &Shape) {
        let Trace { words, shapes, requests } = &mut self.trace;
        requests.push(self.seen.get(shape.words()).copied().unwrap_or_else(|| {
            let index = u32::try_from(shapes.len()).expect("fewer than 2^32 distinct shapes");
            shapes.push(words.len()..words.len() + shape.words().len());
            words.extend(shape.words());
            self.seen.insert(shape.words().into(), index);
            index
        }));
    }
}

impl<T: AsRef<Shape>> FromIterator<T> for Trace {
    fn from_iter<I: IntoIterator<Item = T>>(shapes: I) -> Self {
        let mut builder = Builder::default();
        shapes.into_iter().for_each(|shape| builder.push(shape.as_ref()));
        builder.trace
    }
}
