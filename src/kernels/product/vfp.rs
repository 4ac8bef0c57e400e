//! The inner loops of an `f32` product for Arm cores with a floating-point unit.
//!
//! They do what the portable loop does, in the same order and so to the same bits, but load several
//! registers with one instruction. Multiplies and adds stay apart: on a Cortex-M4 the pair takes two
//! cycles, and a fused or chained multiply-add takes three.

#![expect(unsafe_code)]

use core::{arch::asm, marker::PhantomData};

use super::{Block, Level, NARROW, TILE, WIDE};

/// A block whose terms are all within their operands, for some rows and any tile of columns.
pub(super) struct Checked<'a, const R: usize> {
    rows: [*const f32; R],
    weights: *const f32,
    columns: usize,
    terms: usize,
    lines: usize,
    /// The bytes from one term's weights to the next.
    step: usize,
    /// The bytes from the end of one line to the start of the next, in each operand.
    skips: [usize; 2],
    operands: PhantomData<&'a [f32]>,
}

impl<'a, const R: usize> Checked<'a, R> {
    /// Refuses a block that goes backwards or beyond an operand.
    #[inline(always)]
    pub fn new(
        [left, right]: [&'a [f32]; 2],
        starts: &[usize; R],
        block: &Block,
        columns: usize,
    ) -> Option<Self> {
        let Block { at, terms, lines } = *block;
        if terms.steps[0] != 1 || (terms.len.wrapping_sub(1) | lines.len.wrapping_sub(1)) >> 16 != 0
        {
            return None;
        }
        // Neither count is above 2^16, so none of these sums overflows.
        let reach = |level: Level, side: usize| (level.len - 1) as u64 * level.steps[side] as u64;
        let last =
            |start: usize, side: usize| start as u64 + reach(terms, side) + reach(lines, side);
        let (mut rows, mut furthest) = ([left.as_ptr(); R], 0);
        for (row, start) in rows.iter_mut().zip(starts) {
            let start = start.wrapping_add(at[0]);
            (*row, furthest) = (row.wrapping_add(start), furthest.max(start));
        }
        let is_inside = last(furthest, 0) < left.len() as u64
            && last(at[1], 1) + columns as u64 <= right.len() as u64;
        let bytes = |elements: usize| elements.wrapping_mul(size_of::<f32>());
        let skip = |side: usize| {
            bytes(lines.steps[side].wrapping_sub(terms.len.wrapping_mul(terms.steps[side])))
        };
        is_inside.then_some(Self {
            rows,
            weights: right.as_ptr().wrapping_add(at[1]),
            columns,
            terms: terms.len,
            lines: lines.len,
            step: bytes(terms.steps[1]),
            skips: [skip(0), skip(1)],
            operands: PhantomData,
        })
    }
}

/// Where a tile's sums come from and go to, each with the bytes from one row to the next.
#[repr(C)]
struct Ends {
    from: *const f32,
    from_step: usize,
    to: *mut f32,
    to_step: usize,
}

/// As [`Strip::accumulate`](super::Strip::accumulate), and says whether there is a loop for that.
#[inline(always)]
pub(super) fn accumulate<const R: usize, const C: usize>(
    block: &Checked<'_, R>,
    firsts: &[[f32; C]],
    column: usize,
    (out, out_step): (&mut [f32], usize),
) -> bool {
    let reach = (R - 1) as u64 * out_step as u64 + C as u64;
    if firsts.is_empty() || reach > out.len() as u64 || column.saturating_add(C) > block.columns {
        return false;
    }
    let ends = Ends {
        from: firsts.as_ptr().cast(),
        from_step: if firsts.len() < R { 0 } else { size_of::<[f32; C]>() },
        to: out.as_mut_ptr(),
        to_step: out_step.wrapping_mul(size_of::<f32>()),
    };
    let row = |row: usize| block.rows.get(row).copied().unwrap_or_default();

    /// The loops around `$two`, which takes two terms, and `$one`. The sums are in `s16` and on.
    macro_rules! run {
        ([$($sums:literal),*], two: [$($two:expr),*], one: [$($one:expr),*], $($rows:ident = $index:literal),*) => {
            // SAFETY: both ends have just been found to hold a row for each list of registers. The
            // loops read each operand only at the terms of the block, which were checked when it was
            // made, and write nothing else but two words that they push and pop. All the registers
            // that they change are listed.
            unsafe {
                asm!(
                    "push {{{count}}}",
                    "push {{{lines}}}",
                    "ldrd {count}, {lines}, [{count}]",
                    $(concat!("vldmia {count}, ", $sums), "add {count}, {lines}",)*
                    "pop {{{lines}}}",
                    "2:",
                    "lsrs {count}, {len}, #2",
                    "beq 4f",
                    "3:",
                    $($two,)* $($two,)*
                    "subs {count}, #1",
                    "bne 3b",
                    "4:",
                    "tst {len}, #2",
                    "beq 5f",
                    $($two,)*
                    "5:",
                    "tst {len}, #1",
                    "beq 6f",
                    $($one,)*
                    "6:",
                    $(concat!("add {", stringify!($rows), "}, {left_skip}"),)*
                    "add {weights}, {right_skip}",
                    "subs {lines}, #1",
                    "bne 2b",
                    "pop {{{count}}}",
                    "ldrd {count}, {lines}, [{count}, #8]",
                    $(concat!("vstmia {count}, ", $sums), "add {count}, {lines}",)*
                    count = inout(reg) &raw const ends => _,
                    $($rows = inout(reg) row($index) => _,)*
                    weights = inout(reg) block.weights.wrapping_add(column) => _,
                    lines = inout(reg) block.lines => _,
                    len = in(reg) block.terms,
                    step = in(reg) block.step,
                    left_skip = in(reg) block.skips[0],
                    right_skip = in(reg) block.skips[1],
                    out("d0") _, out("d1") _, out("d2") _, out("d3") _,
                    out("d4") _, out("d5") _, out("d6") _, out("d7") _,
                    out("d8") _, out("d9") _, out("d10") _, out("d11") _,
                    out("d12") _, out("d13") _, out("d14") _, out("d15") _,
                )
            }
        };
    }

    /// Adds a factor times some weights to as many sums. No instruction waits for the one before it.
    macro_rules! terms {
        ($x:literal, [$($weight:literal $spare:literal $sum:literal),*]) => {
            concat!(
                $("vmul.f32 s", $spare, ", s", $x, ", s", $weight, "\n",)*
                $("vadd.f32 s", $sum, ", s", $sum, ", s", $spare, "\n",)*
            )
        };
    }

    /// One term of a square tile, whose rows have their factors in these registers.
    macro_rules! square {
        ($a:literal $b:literal $c:literal $d:literal) => {
            concat!(
                "vldmia {weights}, {{s8-s11}}\n add {weights}, {step}\n",
                terms!($a, [8 12 16, 9 13 17, 10 14 18, 11 15 19]),
                terms!($b, [8 12 20, 9 13 21, 10 14 22, 11 15 23]),
                terms!($c, [8 12 24, 9 13 25, 10 14 26, 11 15 27]),
                terms!($d, [8 12 28, 9 13 29, 10 14 30, 11 15 31]),
            )
        };
    }

    /// The same for two columns.
    macro_rules! narrow {
        ($a:literal $b:literal $c:literal $d:literal) => {
            concat!(
                "vldmia {weights}, {{s8-s9}}\n add {weights}, {step}\n",
                terms!($a, [8 12 16, 9 13 17]),
                terms!($b, [8 12 18, 9 13 19]),
                terms!($c, [8 12 20, 9 13 21]),
                terms!($d, [8 12 22, 9 13 23]),
            )
        };
    }

    /// The loops of a tile that is four rows high.
    macro_rules! high {
        ($sums:tt, $term:ident) => {
            run!($sums,
                two: [
                    "vldmia {a}!, {{s0-s1}}", "vldmia {b}!, {{s2-s3}}",
                    "vldmia {c}!, {{s4-s5}}", "vldmia {d}!, {{s6-s7}}",
                    $term!(0 2 4 6), $term!(1 3 5 7)
                ],
                one: [
                    "vldmia {a}!, {{s0}}", "vldmia {b}!, {{s2}}",
                    "vldmia {c}!, {{s4}}", "vldmia {d}!, {{s6}}",
                    $term!(0 2 4 6)
                ],
                a = 0, b = 1, c = 2, d = 3)
        };
    }

    /// One term of a lone row.
    macro_rules! wide {
        ($x:literal) => {
            concat!(
                "vldmia {weights}, {{s8-s15}}\n add {weights}, {step}\n",
                terms!($x, [8 8 16, 9 9 17, 10 10 18, 11 11 19]),
                terms!($x, [12 12 20, 13 13 21, 14 14 22, 15 15 23]),
            )
        };
    }

    const { assert!(TILE == 4 && NARROW == 2 && WIDE == 8) };
    match (R, C) {
        (TILE, TILE) => high!(["{{s16-s19}}", "{{s20-s23}}", "{{s24-s27}}", "{{s28-s31}}"], square),
        (TILE, NARROW) => {
            high!(["{{s16-s17}}", "{{s18-s19}}", "{{s20-s21}}", "{{s22-s23}}"], narrow)
        }
        (1, WIDE) => run!(["{{s16-s23}}"],
            two: ["vldmia {a}!, {{s0-s1}}", wide!(0), wide!(1)],
            one: ["vldmia {a}!, {{s0}}", wide!(0)],
            a = 0),
        _ => return false,
    }
    true
}
