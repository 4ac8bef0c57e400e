//! Checking and writing shape-info words in slices, which takes next to no stack.

use super::{DType, Flags, MAX_RANK, Order, ShapeError, strides, word_count};

/// Valid words, as this crate writes them.
pub(crate) struct CheckedWords<'a> {
    /// The rank, the dims and the strides.
    pub head: &'a [i64],
    /// The options, the ews and the order, which may have been mended.
    pub tail: [i64; 3],
}

impl<'a> CheckedWords<'a> {
    /// Does the work of [`InlineShape::from_words`](super::InlineShape::from_words).
    pub fn new(words: &'a [i64], max_rank: usize) -> Result<Self, ShapeError> {
        let found = words.len();
        let word = words.first().copied().unwrap_or(0);
        let rank = usize::try_from(word).ok().filter(|&rank| rank <= MAX_RANK);
        let rank = rank.ok_or(ShapeError::BadRankWord { word })?;
        let (head, mut options, ews, order) = match *words {
            [0, 0, 0 | 1, options, ews, order] => (&[0][..], options, ews, order),
            [0, 0, word, _, _, _] => return Err(ShapeError::BadScalarWord { index: 2, word }),
            [0, word, _, _, _, _] => return Err(ShapeError::BadScalarWord { index: 1, word }),
            [ref head @ .., options, ews, order] if found == word_count(rank) => {
                (head, options, ews, order)
            }
            _ => return Err(ShapeError::WordCount { expected: word_count(rank), found }),
        };
        DType::from_options(options)?;
        let order = Order::from_word(order)?;
        if rank > max_rank {
            return Err(ShapeError::RankTooLarge { rank, max: max_rank });
        }
        let axes = head.get(1..).unwrap_or_default();
        let (dims, strides) = axes.split_at(axes.len() / 2);
        strides::check_dims(dims)?;
        strides::check_span(dims, strides)?;
        if dims.contains(&0) {
            options |= Flags::EMPTY.bits();
        }
        let order = if rank == 0 { Order::RowMajor } else { order };
        Ok(Self { head, tail: [options & !1, ews, order.word()] })
    }

    pub fn count(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// `words` has room for exactly these.
    pub fn copy_to(&self, words: &mut [i64]) {
        words.iter_mut().zip(self.head.iter().chain(&self.tail)).for_each(|(to, from)| *to = *from);
    }
}

/// Writes the words of a dense shape with checked `dims`. `words` has room for exactly those.
pub(crate) fn write_dense(dtype: DType, order: Order, dims: &[i64], words: &mut [i64]) {
    let [rank, axes @ .., options, ews, order_word] = words else { return };
    let (own_dims, strides) = axes.split_at_mut(axes.len() / 2);
    let is_empty = dims.contains(&0);
    let mut step = i64::from(!is_empty);
    *ews = step;
    for ((&dim, own), stride) in order.innermost_first(dims.iter().zip(own_dims).zip(strides)) {
        (*own, *stride) = (dim, step);
        step *= dim;
    }
    *rank = dims.len() as i64;
    *options = dtype.option_bits() | if is_empty { Flags::EMPTY.bits() } else { 0 };
    *order_word = if dims.is_empty() { Order::RowMajor } else { order }.word();
}
