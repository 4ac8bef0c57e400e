//! Dims in a few bytes, so that an error can carry them without a heap.

use core::fmt;

/// The dims of an array, as an error shows them. Those that do not fit are shown as `..`: there is
/// room for 18 dims below 128, or 9 below 16,384.
///
/// ```
/// use shapetrie::array::BriefDims;
///
/// assert_eq!(BriefDims::new(&[1, 784, 1 << 40]).to_string(), "[1, 784, 1099511627776]");
/// assert!(BriefDims::new(&[1; 32]).to_string().ends_with("1, 1, ..]"));
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BriefDims {
    rank: u8,
    /// Seven bits of a dim in each byte, the lowest first. All but a dim's last byte have [`MORE`].
    bytes: [u8; 18],
}

const MORE: u8 = 0x80;

impl BriefDims {
    /// As many of these dims as fit.
    #[cold]
    pub fn new(dims: &[i64]) -> Self {
        let mut brief = Self { rank: dims.len().min(u8::MAX.into()) as u8, bytes: [MORE; _] };
        let mut bytes = brief.bytes.iter_mut();
        for mut rest in dims.iter().map(|&dim| dim as u64) {
            for byte in &mut bytes {
                (*byte, rest) = (rest as u8 | MORE, rest >> 7);
                if rest == 0 {
                    *byte &= !MORE;
                    break;
                }
            }
        }
        brief
    }

    /// The dims that it has room for.
    pub fn iter(&self) -> impl Iterator<Item = i64> {
        let groups = self.bytes.split_inclusive(|byte| byte & MORE == 0);
        let whole = groups.filter(|group| group.iter().any(|byte| byte & MORE == 0));
        whole.map(|group| group.iter().rfold(0, |dim, byte| dim << 7 | i64::from(byte & !MORE)))
    }
}

impl fmt::Display for BriefDims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (axis, dim) in self.iter().enumerate() {
            write!(f, "{}{dim}", if axis == 0 { "" } else { ", " })?;
        }
        f.write_str(if self.iter().count() < self.rank.into() { ", ..]" } else { "]" })
    }
}

impl fmt::Debug for BriefDims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
