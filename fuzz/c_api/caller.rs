//! A C caller that keeps the header's rules for pointers, and none of those for handles or values.

use std::{
    any::Any,
    ffi::{CStr, CString, c_char, c_void},
    hint::black_box,
    mem::MaybeUninit,
    ptr, slice,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arbitrary::{Arbitrary, Unstructured};
use shapetrie::{
    DType, Order, ShapeBuf,
    ffi::{
        arrays::{st_array_info, st_array_inspect},
        boundary::{In, Out, st_memory},
        controls::st_set_limits,
        errors::*,
        handles::{st_destroy, st_live, st_live_counts},
        limits::st_limits,
        ops::st_args,
        status::*,
    },
    ops::Registry,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Interner,
    Shape,
    Phase,
    Array,
    Constants,
    Tads,
    Pack,
    File,
    Context,
    Graph,
    Builder,
    Request,
    Results,
    Store,
    Session,
    Runner,
    State,
    Flag,
    Trace,
    Lifecycle,
    Callable,
    Manager,
}

/// Keeps each run short and small.
pub const LIMITS: st_limits = st_limits { iterations: 20, nesting: 8, bytes: 1 << 14 };

static LOANS: AtomicUsize = AtomicUsize::new(0);
static OPS: LazyLock<Vec<CString>> = LazyLock::new(|| {
    Registry::standard().iter().map(|op| CString::new(op.name()).unwrap()).collect()
});

pub struct Caller<'a> {
    input: Unstructured<'a>,
    /// Destroyed ones too.
    issued: Vec<(Kind, u64)>,
    live: Vec<u64>,
    /// What the pointers of the next call point to. Each is an allocation of exactly its size.
    scratch: Vec<Box<dyn Any>>,
    has_passed_dead_handle: bool,
}

/// Frees lent memory, so that ASan sees any later use.
unsafe extern "C" fn release(context: *mut c_void) {
    // SAFETY: `lend` made it, and the library must release it only once.
    drop(unsafe { Box::from_raw(context.cast::<Vec<u64>>()) });
    LOANS.fetch_sub(1, Relaxed);
}

pub fn out<T>(pointer: *mut T) -> Out<T> {
    // SAFETY: every pointer here is null, or is good for what the header asks.
    unsafe { Out::new(pointer) }
}

pub fn given<T>(pointer: *const T) -> In<T> {
    // SAFETY: as above.
    unsafe { In::new(pointer) }
}

/// The result of a call, if it succeeds.
pub fn result<T>(call: impl FnOnce(Out<T>) -> st_status) -> Option<T> {
    let mut result = MaybeUninit::uninit();
    // SAFETY: a call that succeeds has written its result.
    (call(out(result.as_mut_ptr())) == ST_OK).then(|| unsafe { result.assume_init() })
}

impl<'a> Caller<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let (issued, live, scratch) = Default::default();
        Self {
            input: Unstructured::new(input),
            issued,
            live,
            scratch,
            has_passed_dead_handle: false,
        }
    }

    pub fn follow(&mut self, input: &'a [u8]) {
        self.input = Unstructured::new(input);
    }

    pub fn is_done(&self) -> bool {
        self.input.is_empty()
    }

    pub fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.input.arbitrary().unwrap_or_default()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.input.choose_index(end).unwrap_or(0)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Small, or so large that no memory could be had for it.
    pub fn int(&mut self) -> i64 {
        self.one_of(&[2, 1, 0, 3, 2, 1, 0, 4, -1, -2, 6, 33, i64::MAX, i64::MIN, 1 << 62])
    }

    pub fn size(&mut self) -> usize {
        self.int() as usize
    }

    pub fn dtype(&mut self) -> i32 {
        self.one_of(&[5, 5, 5, 9, 10, 1, 3, 6, 7, 8, 11, 12, 13, 14, 17, 50, 0, -1])
    }

    pub fn order(&mut self) -> i32 {
        self.one_of(&[99, 102, 99, 0])
    }

    pub fn name(&mut self) -> In<c_char> {
        let names = [c"x", c"y", c"z", c"logits", c"probabilities", c"hidden/bias", c"", c"\xff"];
        given(self.one_of(&names).as_ptr())
    }

    pub fn op(&mut self) -> In<c_char> {
        given(OPS[self.below(OPS.len())].as_ptr())
    }

    pub fn keep<T: 'static>(&mut self, items: Vec<T>) -> *mut T {
        let mut items = items.into_boxed_slice().into_vec();
        let start = items.as_mut_ptr();
        self.scratch.push(Box::new(items));
        start
    }

    pub fn value<T: 'static>(&mut self, value: T) -> In<T> {
        given(self.keep(vec![value]))
    }

    pub fn list<T: 'static>(&mut self, count: usize, item: impl Fn(&mut Self) -> T) -> In<T> {
        let items = (0..count).map(|_| item(self)).collect();
        given(self.keep(items))
    }

    /// Room for `count` results, and now and then a null pointer.
    pub fn room<T: 'static>(&mut self, count: usize) -> Out<T> {
        let room = self.keep((0..count).map(|_| MaybeUninit::<T>::zeroed()).collect());
        out(if self.below(32) == 31 { ptr::null_mut() } else { room.cast() })
    }

    /// The words of a small shape, of which one may be damaged.
    pub fn words(&mut self) -> In<i64> {
        let dims: Vec<i64> = (0..self.below(5)).map(|_| self.one_of(&[2, 1, 3, 4, 0])).collect();
        let dtype = DType::from_code(self.dtype()).unwrap_or(DType::F32);
        let order = self.one_of(&[Order::RowMajor, Order::ColumnMajor]);
        let mut words = ShapeBuf::dense(dtype, order, &dims).unwrap().words().to_vec();
        if self.below(4) == 3 {
            // The rank says how many words there are, so it is left alone.
            let place = 1 + self.below(words.len() - 1);
            words[place] = if self.any() { self.int() } else { words[place] ^ 1 << self.below(4) };
        }
        given(self.keep(words))
    }

    pub fn args(&mut self) -> In<st_args> {
        let [float_count, int_count, bool_count, dtype_count, string_count, axis_count] =
            [4, 12, 3, 2, 2, 3].map(|end| self.below(end));
        let args = st_args {
            floats: self.list(float_count, |it| it.one_of(&[1., 0.5, 0., -3., f64::NAN, 1e300])),
            float_count,
            ints: self.list(int_count, Self::int),
            int_count,
            bools: self.list(bool_count, Self::any),
            bool_count,
            dtypes: self.list(dtype_count, Self::dtype),
            dtype_count,
            strings: self.list(string_count, Self::name),
            string_count,
            axes: self.list(axis_count, Self::int),
            axis_count,
            scalar: if self.any() { self.handle(Kind::Array) } else { 0 },
        };
        self.value(args)
    }

    /// Lends a copy of `bytes`.
    pub fn lend(&mut self, bytes: &[u8]) -> In<st_memory> {
        let mut block = Box::new(vec![0_u64; bytes.len().div_ceil(8)]);
        let data = block.as_mut_ptr().cast::<c_void>();
        // SAFETY: the block is large enough, and new.
        unsafe { data.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
        LOANS.fetch_add(1, Relaxed);
        let context = out(Box::into_raw(block).cast());
        self.value(st_memory {
            data: out(data),
            size: bytes.len(),
            release: Some(release),
            context,
        })
    }

    /// Mostly the latest live ones of that kind; otherwise any that was issued, or a forgery.
    pub fn handle(&mut self, kind: Kind) -> u64 {
        let is_object = !matches!(kind, Kind::Shape | Kind::Phase);
        let suits =
            |&&(own, it): &&(Kind, u64)| own == kind && (!is_object || self.live.contains(&it));
        let suitable: Vec<u64> = self.issued.iter().rev().filter(suits).map(|it| it.1).collect();
        let handle = match usize::from(self.any::<u8>()) {
            back @ ..232 if !suitable.is_empty() => suitable[back % suitable.len()],
            place if !self.issued.is_empty() => {
                let flipped = if place < 250 { 0 } else { 1 << self.below(64) };
                self.issued[place % self.issued.len()].1 ^ flipped
            }
            _ => u64::MAX,
        };
        // Where 0 is allowed it means none.
        self.has_passed_dead_handle |= is_object && handle != 0 && !self.live.contains(&handle);
        handle
    }

    /// Checks what holds for every call.
    pub fn returned(&mut self, status: st_status) -> st_status {
        // SAFETY: both texts end with a NUL, and last long enough.
        let [name, message] =
            [st_status_name(status), st_error_message()].map(|it| unsafe { CStr::from_ptr(it) });
        assert!(status != ST_PANIC && name != c"unknown status", "{status}: {message:?}");
        assert!(status != ST_OK || !self.has_passed_dead_handle, "a dead handle was accepted");
        if status != ST_OK {
            assert_eq!(st_error_status(), status);
            assert!(!message.to_str().unwrap().is_empty());
        }
        st_error_clear();
        self.scratch.clear();
        self.has_passed_dead_handle = false;
        status
    }

    pub fn make(&mut self, kind: Kind, call: impl FnOnce(&mut Self, Out<u64>) -> st_status) {
        let made = result(|handle| {
            let status = call(self, handle);
            self.returned(status)
        });
        made.into_iter().for_each(|handle| self.adopt(kind, handle));
    }

    pub fn adopt(&mut self, kind: Kind, handle: u64) {
        if !matches!(kind, Kind::Shape | Kind::Phase) {
            let is_object = |kind| !matches!(kind, Kind::Shape | Kind::Phase);
            assert!(!self.issued.iter().any(|&(kind, it)| is_object(kind) && it == handle));
            self.live.push(handle);
        }
        self.issued.push((kind, handle));
        if matches!(kind, Kind::Context | Kind::Request | Kind::State) {
            assert_eq!(st_set_limits(handle, given(&LIMITS)), ST_OK);
        }
        // What follows would take too long over a broadcast to billions of elements.
        if kind == Kind::Array && inspect(handle).is_some_and(|array| array.length > 1 << 14) {
            self.destroy(handle);
        }
    }

    pub fn destroy(&mut self, handle: u64) {
        let place = self.live.iter().position(|&it| it == handle);
        assert_eq!(self.returned(st_destroy(handle)) == ST_OK, place.is_some());
        place.map(|place| self.live.remove(place));
    }

    pub fn tear_down(mut self) {
        while !self.live.is_empty() {
            // The input has run out, so the order comes from the handles.
            let place = self.live.iter().fold(0, |sum, it| sum + (it >> 24 & 0xff) as usize);
            let handle = self.live[place % self.live.len()];
            inspect(handle);
            self.destroy(handle);
            self.destroy(handle);
        }
        let st_live_counts {
            interners,
            objects,
            arrays,
            array_bytes,
            buffers,
            buffer_bytes,
            graphs,
        } = result(|counts| st_live(counts)).unwrap();
        assert_eq!(
            [interners, objects, arrays, array_bytes, buffers, buffer_bytes, graphs],
            [0; 7]
        );
        assert_eq!(LOANS.load(Relaxed), 0);
    }
}

/// Reads all the memory that an array shows to C, and checks that its elements are inside it.
fn inspect(array: u64) -> Option<st_array_info> {
    let info = result(|info| st_array_inspect(array, info))?;
    let size = DType::from_code(info.dtype).unwrap().size();
    // SAFETY: the header says that they last as long as the handle.
    let (words, bytes) = unsafe {
        let bytes = slice::from_raw_parts(info.buffer.cast::<u8>(), info.buffer_length * size);
        (slice::from_raw_parts(info.words, info.word_count), bytes)
    };
    black_box(bytes.to_vec());
    let shape = ShapeBuf::from_words(words).unwrap();
    if info.length != 0 {
        let reaches =
            || shape.dims().iter().zip(shape.strides()).map(|(dim, step)| (dim - 1) * step);
        let lowest = info.offset as i64 + reaches().map(|it| it.min(0)).sum::<i64>();
        let highest = info.offset as i64 + reaches().map(|it| it.max(0)).sum::<i64>();
        assert!(0 <= lowest && highest < info.buffer_length as i64);
    }
    Some(info)
}
