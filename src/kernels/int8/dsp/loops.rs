//! The inner loops, in assembly, since most need more registers than the compiler will hand out.
//!
//! `sxtb16` widens lanes 0 and 2 of a quad to 16 bits, or with `ror #8` lanes 1 and 3, and `smlad`
//! adds two such products to a sum. Every instruction here takes one cycle on a Cortex-M4, but for
//! loads, stores and taken branches. Several words are loaded at once only where single loads
//! would take no fewer cycles.

use core::arch::{asm, naked_asm};

use super::super::{Levels, Rescale, filters::Quad};

/// What `requantize!` adds before its last shift: the zero point, and a half to round with.
pub fn offset(levels: Levels) -> i32 {
    levels.zero_point.wrapping_mul(2).wrapping_add(1)
}

/// [`Rescale::apply`] on a register, with the zero point added and saturated to 8 bits.
#[rustfmt::skip]
macro_rules! requantize {
    ($sum:literal, $fraction:literal, $shift:literal, $offset:literal) => { concat!(
        "smmlar ", $sum, ", ", $sum, ", ", $fraction, ", ", $sum, "\n",
        "add ", $sum, ", ", $sum, ", ", $sum, ", asr #31\n",
        "asr ", $sum, ", ", $sum, ", ", $shift, "\n",
        "add ", $sum, ", ", $offset, "\n",
        "ssat ", $sum, ", #8, ", $sum, ", asr #1",
    ) };
}

/// Adds the products of the inputs in r8 and r9 and the quad of weights in a register to a sum.
#[rustfmt::skip]
macro_rules! one_filter {
    ($sum:literal, $weights:literal) => { concat!(
        "sxtb16 r12, ", $weights, "\n",
        "smlad ", $sum, ", r12, r8, ", $sum, "\n",
        "sxtb16 r12, ", $weights, ", ror #8\n",
        "smlad ", $sum, ", r12, r9, ", $sum,
    ) };
}

/// One quad of a row, times four filters.
#[rustfmt::skip]
macro_rules! row_quad {
    () => { concat!(
        "ldr r9, [r0], #4\n",
        "ldm r2!, {{r10, r11}}\n",
        "sxtb16 r8, r9\n",
        "sxtb16 r9, r9, ror #8\n",
        one_filter!("r4", "r10"), "\n",
        one_filter!("r5", "r11"), "\n",
        "ldm r3!, {{r10, r11}}\n",
        one_filter!("r6", "r10"), "\n",
        one_filter!("r7", "r11"),
    ) };
}

/// The products of the row that ends at `end` and two pairs of filters.
///
/// # Safety
/// The row must not be empty, and each pair of filters must have as many quads.
#[unsafe(naked)]
pub unsafe extern "C" fn four_products(
    row: *const Quad,
    end: *const Quad,
    first: *const [i32; 2],
    second: *const [i32; 2],
    sums: &mut [[i32; 2]; 2],
) {
    naked_asm!(
        "push {{r4-r11, lr}}",
        "movs r4, #0",
        "movs r5, #0",
        "movs r6, #0",
        "movs r7, #0",
        // Single quads, until the rest is a multiple of four.
        "b 3f",
        "2:",
        row_quad!(),
        "3:",
        "sub r12, r1, r0",
        "tst r12, #12",
        "bne 2b",
        "cmp r0, r1",
        "beq 5f",
        "4:",
        row_quad!(),
        row_quad!(),
        row_quad!(),
        row_quad!(),
        "cmp r0, r1",
        "bne 4b",
        "5:",
        "ldr r0, [sp, #36]",
        "stm r0, {{r4-r7}}",
        "pop {{r4-r11, pc}}",
    )
}

/// Copies each line from its end, by words whatever their alignment, and then its first bytes.
///
/// # Safety
/// `count` must not be 0, and each line must be readable on one side and writable on the other.
#[inline(always)]
pub unsafe fn copy_lines(to: (*mut i8, usize), from: (*const i8, usize), count: usize, len: usize) {
    // SAFETY: the caller's promise. Each access is at an offset below `len` in a line.
    unsafe {
        asm!(
            "2:",
            "subs {at}, {len}, #4",
            "bcc 4f",
            "3:",
            "ldr {word}, [{from}, {at}]",
            "str {word}, [{to}, {at}]",
            "subs {at}, #4",
            "bcs 3b",
            "4:",
            "adds {at}, #3",
            "bcc 6f",
            "5:",
            "ldrb {word}, [{from}, {at}]",
            "strb {word}, [{to}, {at}]",
            "subs {at}, #1",
            "bcs 5b",
            "6:",
            "add {from}, {from_step}",
            "add {to}, {to_step}",
            "subs {count}, #1",
            "bne 2b",
            to = inout(reg) to.0 => _,
            to_step = in(reg) to.1,
            from = inout(reg) from.0 => _,
            from_step = in(reg) from.1,
            count = inout(reg) count => _,
            len = in(reg) len,
            at = out(reg) _,
            word = out(reg) _,
            options(nostack),
        );
    }
}

/// Widens three rows. For each quad it writes the even lanes of all three, and then the odd lanes.
///
/// # Safety
/// `wide..end` must be writable and not empty, and each row must have a quad for each of its items.
#[unsafe(naked)]
pub unsafe extern "C" fn widen(
    first: *const Quad,
    second: *const Quad,
    third: *const Quad,
    wide: *mut [i32; 6],
    end: *mut [i32; 6],
) {
    naked_asm!(
        "push {{r4-r8, lr}}",
        "ldr r12, [sp, #24]",
        "2:",
        "ldr r7, [r0], #4",
        "ldr r8, [r1], #4",
        "ldr lr, [r2], #4",
        "sxtb16 r4, r7",
        "sxtb16 r5, r8",
        "sxtb16 r6, lr",
        "sxtb16 r7, r7, ror #8",
        "sxtb16 r8, r8, ror #8",
        "sxtb16 lr, lr, ror #8",
        "stm r3!, {{r4-r8, lr}}",
        "cmp r3, r12",
        "bne 2b",
        "pop {{r4-r8, pc}}",
    )
}

/// The arguments of [`tile`], which copies the first ten to its stack. The comments give offsets.
#[repr(C)]
pub struct Tile {
    /// 0: the factors of the next pair of channels.
    pub rescales: *const Rescale,
    /// 4: the next result of the first row.
    pub out: *mut i8,
    /// 8: the bytes from one pair's factors to the next's.
    pub rescale_step: usize,
    /// 12: from one row's results to the next's.
    pub stride: usize,
    /// 16: see [`offset`].
    pub offset: i32,
    /// 20: the end of the first row's results.
    pub out_end: *mut i8,
    /// 24: the next bias.
    pub bias: *const i32,
    /// 28: the rows, from [`widen`].
    pub wide: *const [i32; 6],
    /// 32: 1 if they have an odd number of quads, and otherwise 0.
    pub odd_quads: usize,
    /// 36: their end.
    pub wide_end: *const [i32; 6],
    /// The packed filters.
    pub weights: *const i32,
}

/// Two lanes of three rows, in r6 to r8, times the same lanes of two filters, in r9 and r10.
#[rustfmt::skip]
macro_rules! tile_lanes {
    ($rotation:literal) => { concat!(
        "ldm r12!, {{r6-r8}}\n",
        "sxtb16 r11, r9", $rotation, "\n",
        "smlad r0, r6, r11, r0\n",
        "smlad r2, r7, r11, r2\n",
        "smlad r4, r8, r11, r4\n",
        "sxtb16 r11, r10", $rotation, "\n",
        "smlad r1, r6, r11, r1\n",
        "smlad r3, r7, r11, r3\n",
        "smlad r5, r8, r11, r5",
    ) };
}

/// Multiplies three widened rows by pairs of filters, and writes the results.
///
/// # Safety
/// `wide..wide_end` must not be empty. `out..out_end` must hold a positive, even number of results,
/// and be writable, also one and two strides on. For each there must be a filter, a bias and a factor.
#[unsafe(naked)]
pub unsafe extern "C" fn tile(arguments: &Tile) {
    naked_asm!(
        "push {{r4-r11, lr}}",
        "ldm r0, {{r0-r9, lr}}",
        "push {{r0-r9}}",
        // The sums are in r0 to r5: two channels of the first row, then of the second and third.
        "2:",
        "ldr r6, [sp, #24]",
        "ldm r6!, {{r0, r1}}",
        "str r6, [sp, #24]",
        "ldrd r12, r6, [sp, #28]",
        "mov r2, r0",
        "mov r3, r1",
        "mov r4, r0",
        "mov r5, r1",
        "cbnz r6, 4f",
        "3:",
        "ldm lr!, {{r9, r10}}",
        tile_lanes!(""),
        tile_lanes!(", ror #8"),
        "4:",
        "ldm lr!, {{r9, r10}}",
        tile_lanes!(""),
        tile_lanes!(", ror #8"),
        "ldr r6, [sp, #36]",
        "cmp r12, r6",
        "bne 3b",
        "ldm sp, {{r6-r10}}",
        "ldm r6, {{r11, r12}}",
        requantize!("r0", "r11", "r12", "r10"),
        requantize!("r2", "r11", "r12", "r10"),
        requantize!("r4", "r11", "r12", "r10"),
        "strb r2, [r7, r9]",
        "strb r4, [r7, r9, lsl #1]",
        "strb r0, [r7], #1",
        "ldrd r11, r12, [r6, #8]",
        requantize!("r1", "r11", "r12", "r10"),
        requantize!("r3", "r11", "r12", "r10"),
        requantize!("r5", "r11", "r12", "r10"),
        "strb r3, [r7, r9]",
        "strb r5, [r7, r9, lsl #1]",
        "strb r1, [r7], #1",
        "add r6, r8",
        "stm sp, {{r6, r7}}",
        "ldr r6, [sp, #20]",
        "cmp r7, r6",
        "bne 2b",
        "add sp, #40",
        "pop {{r4-r11, pc}}",
    )
}

/// The arguments of [`cell`] that are the same for each cell.
#[repr(C)]
pub struct Cell {
    /// The factors.
    pub rescales: *const Rescale,
    /// See [`offset`].
    pub offset: i32,
    /// The biases.
    pub bias: *const i32,
    /// Where each tap is, from the origin.
    pub starts: *const u32,
    /// The number of taps, divided by three.
    pub threes: usize,
    /// The remainder of that.
    pub ones: usize,
    /// The packed filters.
    pub weights: *const i32,
}

/// Adds one tap of four channels to the sums in r0 to r3. The register holds the tap's start.
#[rustfmt::skip]
macro_rules! tap {
    ($x:literal) => { concat!(
        "ldr ", $x, ", [r12, ", $x, "]\n",
        "ldr r9, [lr], #4\n",
        "sxtb16 r10, ", $x, "\n",
        "sxtb16 r11, r9\n",
        "smlabb r0, r10, r11, r0\n",
        "smlatt r2, r10, r11, r2\n",
        "sxtb16 r10, ", $x, ", ror #8\n",
        "sxtb16 r11, r9, ror #8\n",
        "smlabb r1, r10, r11, r1\n",
        "smlatt r3, r10, r11, r3",
    ) };
}

/// The results of one window of a depthwise convolution, four channels at a time.
///
/// # Safety
/// `out..end` must be writable, and hold a positive multiple of four results. For each there must
/// be a filter, a bias and a factor, and an input at each start, in memory whose address is exposed.
#[unsafe(naked)]
pub unsafe extern "C" fn cell(origin: usize, out: *mut i8, end: *mut i8, arguments: &Cell) {
    naked_asm!(
        "push {{r4-r11, lr}}",
        "mov r12, r0",
        // The stack holds out, end, rescales, offset, bias, starts, threes and ones.
        "ldm r3, {{r3-r8, lr}}",
        "push {{r1-r8}}",
        "2:",
        "ldrd r6, r4, [sp, #16]",
        "ldm r6!, {{r0-r3}}",
        "str r6, [sp, #16]",
        "ldr r5, [sp, #24]",
        "cmp r5, #0",
        "beq 4f",
        "3:",
        "ldm r4!, {{r6-r8}}",
        tap!("r6"),
        tap!("r7"),
        tap!("r8"),
        "subs r5, #1",
        "bne 3b",
        "4:",
        "ldr r5, [sp, #28]",
        "cbz r5, 6f",
        "5:",
        "ldr r6, [r4], #4",
        tap!("r6"),
        "subs r5, #1",
        "bne 5b",
        "6:",
        "ldm sp, {{r4-r7}}",
        "ldm r6!, {{r8-r11}}",
        requantize!("r0", "r8", "r9", "r7"),
        requantize!("r1", "r10", "r11", "r7"),
        "ldm r6!, {{r8-r11}}",
        requantize!("r2", "r8", "r9", "r7"),
        requantize!("r3", "r10", "r11", "r7"),
        "strb r1, [r4, #1]",
        "strb r2, [r4, #2]",
        "strb r3, [r4, #3]",
        "strb r0, [r4], #4",
        "str r4, [sp]",
        "str r6, [sp, #8]",
        "add r12, #4",
        "cmp r4, r5",
        "bne 2b",
        "add sp, #32",
        "pop {{r4-r11, pc}}",
    )
}
