//! A record of the ops that ran.

use alloc::{collections::VecDeque, vec::Vec};
use core::time::Duration;

use super::{Args, Tensor};
use crate::{Shape, shape::word_count};

/// The latest ops that ran: libnd4j's `ExecTrace`. It keeps its own copy of each shape, so it
/// stays readable whatever an interner evicts.
///
/// ```
/// use shapetrie::{NdArray, ops::{ExecTrace, Op, OpContext}};
///
/// let mut context = OpContext::new();
/// context.trace = Some(ExecTrace::new(100));
/// context.set_inputs([NdArray::from_slice(&[2], &[-1_f32, 1.])?]);
/// context.run(Op::builtin("relu").unwrap().spelling())?;
///
/// let record = context.trace.as_ref().unwrap().records().next().unwrap();
/// assert_eq!((record.op(), record.outputs().next().unwrap().dims()), ("relu", &[2][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ExecTrace {
    records: VecDeque<TraceRecord>,
    capacity: usize,
    dropped: u64,
    clock: fn() -> Duration,
}

/// One op that ran.
#[derive(Clone, Debug)]
pub struct TraceRecord {
    op: &'static str,
    node: i32,
    args: Args,
    /// The words of the inputs' shapes and then of the outputs', end to end.
    words: Vec<i64>,
    input_count: usize,
    time: Duration,
}

fn default_clock() -> Duration {
    core::cfg_select! {
        feature = "std" => {
            static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
            START.get_or_init(std::time::Instant::now).elapsed()
        }
        _ => Duration::ZERO,
    }
}

impl ExecTrace {
    /// A trace that keeps the last `capacity` records.
    pub fn new(capacity: usize) -> Self {
        Self { records: VecDeque::new(), capacity, dropped: 0, clock: default_clock }
    }

    /// Times ops by this clock. Without one, and without `std`, all times are zero.
    #[must_use]
    pub fn with_clock(self, clock: fn() -> Duration) -> Self {
        Self { clock, ..self }
    }

    /// The records, oldest first.
    pub fn records(&self) -> impl ExactSizeIterator<Item = &TraceRecord> {
        self.records.iter()
    }

    /// How many older records made room for these.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Forgets every record.
    pub fn clear(&mut self) {
        self.records.clear();
        self.dropped = 0;
    }

    pub(crate) fn now(&self) -> Duration {
        (self.clock)()
    }

    /// Records an op that has just ended.
    pub(crate) fn record(
        &mut self,
        (op, node, args): (&'static str, i32, &Args),
        [inputs, outputs]: [&[Tensor]; 2],
        started: Duration,
    ) {
        let time = self.now().saturating_sub(started);
        let words = inputs.iter().chain(outputs).flat_map(|it| it.shape().words()).copied();
        let (args, input_count) = (args.clone(), inputs.len());
        let record = TraceRecord { op, node, args, words: words.collect(), input_count, time };
        self.records.push_back(record);
        if self.records.len() > self.capacity {
            self.records.pop_front();
            self.dropped += 1;
        }
    }
}

impl TraceRecord {
    /// The op's name.
    pub fn op(&self) -> &'static str {
        self.op
    }

    /// The id of the node, or of the op context.
    pub fn node(&self) -> i32 {
        self.node
    }

    /// The arguments.
    pub fn args(&self) -> &Args {
        &self.args
    }

    /// The shapes of the inputs.
    pub fn inputs(&self) -> impl Iterator<Item = &Shape> {
        self.shapes().take(self.input_count)
    }

    /// The shapes of the outputs.
    pub fn outputs(&self) -> impl Iterator<Item = &Shape> {
        self.shapes().skip(self.input_count)
    }

    /// How long the op took.
    pub fn time(&self) -> Duration {
        self.time
    }

    fn shapes(&self) -> impl Iterator<Item = &Shape> {
        let mut rest = &self.words[..];
        core::iter::from_fn(move || {
            rest.split_off(..word_count(*rest.first()? as usize)).map(Shape::from_valid_words)
        })
    }
}
