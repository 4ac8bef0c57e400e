//! The numbers under which graph files know ops.

use core::fmt;

/// SameDiff's `OpType`: the numbering that an op's number belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpClass(pub i8);

macro_rules! classes {
    ($($name:ident = $number:literal),* $(,)?) => {
        impl OpClass {
            $(#[doc = concat!("Class ", $number, ".")] pub const $name: Self = Self($number);)*
        }

        impl fmt::Display for OpClass {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    $($number => f.pad(stringify!($name)),)*
                    number => write!(f, "class {number}"),
                }
            }
        }
    };
}

classes! {
    TRANSFORM_FLOAT = 0, TRANSFORM_SAME = 1, TRANSFORM_BOOL = 2, TRANSFORM_STRICT = 3,
    TRANSFORM_ANY = 4, REDUCE_FLOAT = 5, REDUCE_SAME = 6, REDUCE_LONG = 7, REDUCE_BOOL = 8,
    INDEX_REDUCE = 9, SCALAR = 10, SCALAR_BOOL = 11, BROADCAST = 12, BROADCAST_BOOL = 13,
    PAIRWISE = 14, PAIRWISE_BOOL = 15, REDUCE_3 = 16, SUMMARY_STATS = 17, RANDOM = 20, CUSTOM = 21,
    GRAPH = 22, BOOLEAN = 60, LOGIC = 119,
}

impl fmt::Debug for OpClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

static HASH_TABLE: [u64; 256] = {
    let (mut table, mut state, mut round) = ([0; 256], 0x544B_2FBA_CAAF_1684_u64, 0);
    while round < 256 * 31 {
        state ^= state >> 7;
        state ^= state << 11;
        state ^= state >> 10;
        table[round / 31] = state;
        round += 1;
    }
    table
};

/// The number under which libnd4j knows the custom op with this canonical name.
///
/// ```
/// assert_eq!(shapetrie::ops::name_hash("add"), -5176033361941572836);
/// assert_eq!(shapetrie::ops::name_hash("lstmLayer"), 4755755275599605151);
/// ```
pub const fn name_hash(name: &str) -> i64 {
    const fn absorb(hash: u64, byte: u8) -> u64 {
        hash.wrapping_mul(7_664_345_821_815_920_749) ^ HASH_TABLE[byte as usize]
    }
    let (mut hash, mut rest) = (0xBB40_E64D_A205_B064, name.as_bytes());
    while let [byte, later @ ..] = rest {
        (hash, rest) = (absorb(absorb(hash, *byte), 0), later);
    }
    hash as i64
}
