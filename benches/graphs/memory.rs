//! The heap during 100,000 runs over more shapes than the interner or the plan cache can hold.

#![expect(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    hint::black_box,
    sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Result, ensure};
use fastrand::Rng;
use shapetrie::{
    DType, StaticInterner,
    array::View,
    graph::{Graph, GraphBuilder, Session},
    ops::Registry,
};

use crate::{report::Report, timing::median, workload::drawn};

pub const NAME: &str = "changing_shapes";
const RUNS: usize = 100_000;
/// Batches and lengths each go up to this, which makes 4,096 shapes.
const LONGEST: i64 = 64;
const WIDTH: i64 = 16;
const PLAN_CACHE_BYTES: usize = 4 << 20;
/// For the spare room of the cache's tables, the plan in use, and the making of the next.
const ALLOWANCE_BYTES: usize = PLAN_CACHE_BYTES / 16;

static SHAPES: StaticInterner<2048, 4> = StaticInterner::new();

// Relaxed throughout: only one thread is at work while these count.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// Counts only when asked, so that it does not slow a peer that allocates.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline]
fn count(bytes: isize) {
    if IS_COUNTING.load(Relaxed) {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

// SAFETY: every call is passed on to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Two dense layers and a softmax, over `[batch, length, WIDTH]`.
fn session(rng: &mut Rng) -> Result<Session> {
    let registry = Registry::standard();
    let mut builder = GraphBuilder::new(&registry);
    let mut x = builder.placeholder("in", DType::F32, &[-1, -1, WIDTH]);
    for activation in ["relu", "softmax"] {
        let weights = builder.constant(drawn(rng, &[WIDTH, WIDTH], 0.5)?);
        let bias = builder.constant(drawn(rng, &[WIDTH], 0.5)?);
        x = builder.op("matmul", [x, weights]);
        x = builder.op("add", [x, bias]);
        x = builder.op(activation, [x]);
    }
    builder.name(x, "out");
    let session = Graph::new(builder.finish()?, &registry)?.session().input("in").output("out");
    Ok(session.plan_cache_bytes(PLAN_CACHE_BYTES).build(&SHAPES)?)
}

pub fn watch(report: Report) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let (session, largest) = (session(rng)?, drawn(rng, &[LONGEST, LONGEST, WIDTH], 1.)?);
    let workspace = session.footprint(&[largest.shape()])?.workspace_bytes;
    let bound = PLAN_CACHE_BYTES + workspace + ALLOWANCE_BYTES;
    let (values, mut times) = (largest.as_slice::<f32>()?, Vec::with_capacity(RUNS));

    IS_COUNTING.store(true, Relaxed);
    let (mut runner, mut early_peak) = (session.runner(), 0);
    for run in 1..=RUNS {
        let dims = [rng.i64(1..=LONGEST), rng.i64(1..=LONGEST), WIDTH];
        let inputs = [View::from_slice(&dims, &values[..dims.iter().product::<i64>() as usize])?];
        let started = Instant::now();
        black_box(runner.run(&inputs)?.get(0));
        times.push(started.elapsed().as_secs_f64() * 1e6);
        if run == RUNS / 10 {
            early_peak = PEAK.load(Relaxed);
        }
    }
    IS_COUNTING.store(false, Relaxed);

    let (peak, evictions) = (PEAK.load(Relaxed), session.plan_stats().evictions);
    let figures = [
        ("early_peak_bytes", early_peak as f64),
        ("peak_bytes", peak as f64),
        ("bound_bytes", bound as f64),
        ("evicted_plans", evictions as f64),
    ];
    report.row((NAME, LONGEST), "shapetrie", median(times), &figures, "");
    ensure!(evictions > 0, "the plan cache never filled");
    ensure!(peak <= bound as isize, "the heap went above its bound");
    Ok(())
}
