//! The calls. Those for files and process-wide state are left out, as are some plain getters.

use std::{ffi::c_void, ptr};

use shapetrie::ffi::{
    arrays::*,
    boundary::{In, Out},
    builder::*,
    caches::*,
    contexts::*,
    controls::*,
    derived::*,
    elements::*,
    functions::*,
    graphs::*,
    inspection::*,
    interner::*,
    lifecycle::*,
    managers::*,
    maps::*,
    npy_files::*,
    phases::*,
    random::*,
    requests::*,
    scopes::*,
    sessions::*,
    shapes::*,
    status::*,
    store::*,
    traces::*,
    values::*,
    views::*,
};

use crate::caller::{Caller, Kind, Kind::*, LIMITS, given, out, result};

const MODEL: &[u8] = include_bytes!("../../examples/models/moons.fb");
const POINTS: &[u8] = include_bytes!("../../examples/models/points.npy");

/// An object of most kinds, so that a short input can reach a run.
pub fn prelude(c: &mut Caller<'_>) {
    let config = st_config { capacity: 4, max_rank: 4, reserve: 0, participants: 0 };
    c.make(Interner, |c, it| st_interner_create(c.value(config), it));
    c.make(Graph, |c, it| st_graph_load(c.lend(MODEL), it));
    c.make(File, |c, it| st_npy_open_memory(c.lend(POINTS), it));
    c.make(Array, |c, it| st_npy_read(c.handle(File), 0, it));
    c.make(Array, |c, it| st_array_copy(c.handle(Array), ST_FLOAT32, ST_ROW_MAJOR, it));
    c.make(Session, |c, it| {
        st_session_create(c.handle(Graph), c.handle(Interner), signature(c, 1, 0), it)
    });
    c.make(Runner, |c, it| st_runner_create(c.handle(Session), it));
    c.make(Lifecycle, |c, it| st_lifecycle_create(c.handle(Interner), it));
    c.make(Context, |_, it| st_context_create(0, it));
    c.make(Builder, |_, it| st_builder_create(it));
    c.make(Request, |_, it| st_request_create(it));
    c.make(State, |_, it| st_state_create(it));
}

/// Defines `any`, which makes one of the calls. In each, `n` and `m` are small counts and `room` is
/// a capacity. A call with a kind before it is also given a place for a new handle.
macro_rules! calls {
    (|$c:ident, $n:ident, $m:ident, $room:ident| $($([$kind:ident])? $call:ident($($arg:expr),*);)*) => {
        #[allow(unused_variables)]
        pub fn any(caller: &mut Caller<'_>) {
            let calls: &[fn(&mut Caller<'_>, [usize; 3])] =
                &[$(|$c, [$n, $m, $room]| calls!(@one $c $([$kind])? $call($($arg),*))),*];
            let (call, sizes) = (caller.one_of(calls), usize::from(caller.any::<u8>()));
            call(caller, [sizes % 5, sizes / 5 % 4, [4096, 68, 8, 1, 0][sizes / 20 % 5]]);
        }
    };
    (@one $c:ident [$kind:ident] $call:ident($($arg:expr),*)) => {
        $c.make($kind, |$c, handle| $call($($arg,)* handle))
    };
    (@one $c:ident $call:ident($($arg:expr),*)) => {{
        let status = $call($($arg),*);
        $c.returned(status);
    }};
}

fn ints(c: &mut Caller<'_>, count: usize) -> In<i64> {
    c.list(count, Caller::int)
}

fn arrays(c: &mut Caller<'_>, count: usize) -> In<u64> {
    c.list(count, |c| c.handle(Array))
}

fn bytes(c: &mut Caller<'_>, count: usize) -> Out<c_void> {
    out(c.keep(vec![0_u8; count]).cast())
}

fn one_kind(c: &mut Caller<'_>, kinds: &[Kind]) -> u64 {
    let kind = c.one_of(kinds);
    c.handle(kind)
}

fn runnable(c: &mut Caller<'_>) -> u64 {
    one_kind(c, &[Context, Request, Runner, State])
}

fn address(c: &mut Caller<'_>) -> st_address {
    st_address { node: c.int() as i32, index: c.one_of(&[0, 1, 0, -1, i32::MAX]) }
}

fn id(c: &mut Caller<'_>) -> i32 {
    c.one_of(&[1, 2, 3, 4, 0, -1, i32::MIN, i32::MIN + 1, i32::MAX])
}

fn config(c: &mut Caller<'_>) -> In<st_config> {
    let [capacity, max_rank, reserve, participants] = [(); 4].map(|()| c.size());
    c.value(st_config { capacity, max_rank, reserve, participants })
}

fn generator(c: &mut Caller<'_>) -> *mut st_generator {
    let generator = st_generator { root: c.int(), node: c.int(), algorithm: c.below(3) as i32 };
    c.keep(vec![generator])
}

fn distribution(c: &mut Caller<'_>) -> In<st_distribution> {
    let p = [(); 4].map(|()| c.one_of(&[0., 1., 0.5, -7., 1e300, f64::NAN, f64::NEG_INFINITY]));
    let kind = c.below(9) as i32;
    c.value(st_distribution { kind, p })
}

fn signature(c: &mut Caller<'_>, input_count: usize, output_count: usize) -> In<st_signature> {
    let signature = st_signature {
        inputs: c.list(input_count, Caller::name),
        input_count,
        outputs: c.list(output_count, Caller::name),
        output_count,
        limits: LIMITS,
        plan_cache_bytes: c.one_of(&[0, 1, 4096]),
        is_for_firmware: c.any(),
        may_resize: c.any(),
        is_lossy: c.any(),
    };
    c.value(signature)
}

fn destroy(c: &mut Caller<'_>) -> st_status {
    let kinds = [Array, Interner, Graph, Session, Callable, Lifecycle, Manager, Results, File];
    let handle = one_kind(c, &kinds);
    c.destroy(handle);
    ST_OK
}

fn run_state(c: &mut Caller<'_>, input_count: usize, output_count: usize) -> st_status {
    let (logic, count) = c.one_of(&[(ST_WHILE, 2), (ST_CONDITIONAL, 3), (ST_WHILE, 3), (1, 0)]);
    let (state, scopes, inputs) = (c.handle(State), c.list(count, id), arrays(c, input_count));
    let mut made = vec![0; output_count];
    let outputs = out(made.as_mut_ptr());
    let status =
        st_state_run(state, logic, scopes, count, inputs, input_count, outputs, output_count);
    if c.returned(status) == ST_OK {
        made.into_iter().for_each(|array| c.adopt(Array, array));
    }
    ST_OK
}

/// Calls back into the library, to clear the interner under the visit.
unsafe extern "C" fn visit(interner: *mut c_void, _: u64, words: *const i64, _: bool) -> bool {
    // SAFETY: `visit_all` passes its handle.
    assert_eq!(st_interner_clear(unsafe { *interner.cast() }, out(ptr::null_mut())), ST_OK);
    result(|info| st_shape_inspect(given(words), info)).unwrap().rank < 3
}

fn visit_all(mut interner: u64) -> st_status {
    st_interner_visit(interner, Some(visit), out((&raw mut interner).cast()))
}

/// A value that owns a block, so that ASan sees one that is dropped twice, early or never.
type Owner = Box<i64>;

const OWNER_BYTES: usize = size_of::<Owner>();

fn owners(c: &mut Caller<'_>) -> In<st_value_type> {
    unsafe extern "C" fn disown(_: *mut c_void, value: *mut c_void) {
        // SAFETY: `own` made it, and the library must drop it only once.
        unsafe { value.cast::<Owner>().drop_in_place() }
    }

    let (size, align, context) = (OWNER_BYTES, align_of::<Owner>(), out(ptr::null_mut()));
    c.value(st_value_type { size, align, drop: Some(disown), context })
}

unsafe extern "C" fn own(_: *mut c_void, words: *const i64, value: *mut c_void) -> st_status {
    // SAFETY: the library passes a shape, and room for a value.
    unsafe {
        if *words == 3 {
            return ST_BAD_RANK;
        }
        value.cast::<Owner>().write(Box::new(*words));
    }
    ST_OK
}

/// Evicts the shape, and then reads what its value owns.
unsafe extern "C" fn read(interner: *mut c_void, shape: u64, value: *const c_void) {
    st_evict(interner.addr() as u64, shape);
    // SAFETY: `own` made it, and it must stay whole while it is shown.
    assert_ne!(unsafe { **value.cast::<Owner>() }, 3);
}

fn read_in_place(c: &mut Caller<'_>) -> st_status {
    let map = c.handle(Interner);
    let context = out(ptr::without_provenance_mut(map as usize));
    st_get_or_insert_in_place(map, c.words(), Some(own), Some(read), context)
}

/// Makes a function of the life cycle and the graph in `context`, which may be dead by now.
unsafe extern "C" fn generate(
    context: *mut c_void,
    _: *const *const i64,
    _: usize,
    function: *mut u64,
) -> st_status {
    // SAFETY: `meta` passes them, and they last until `free`.
    let [lifecycle, graph] = unsafe { *context.cast::<[u64; 2]>() };
    let (inputs, outputs) = ([given(c"x".as_ptr())], given(ptr::null()));
    let signature = st_signature {
        inputs: given(inputs.as_ptr()),
        input_count: 1,
        outputs,
        output_count: 0,
        limits: LIMITS,
        plan_cache_bytes: 0,
        is_for_firmware: false,
        may_resize: false,
        is_lossy: false,
    };
    let name = given(c"generated".as_ptr());
    st_function_create(lifecycle, name, graph, given(&signature), false, out(function))
}

unsafe extern "C" fn free(context: *mut c_void) {
    // SAFETY: `pair` made it, and the library must release it only once.
    drop(unsafe { Box::from_raw(context.cast::<[u64; 2]>()) });
}

unsafe extern "C" fn judge(context: *mut c_void, _: *const c_void) -> bool {
    // SAFETY: as in `generate`.
    unsafe { *context.cast::<u64>() % 2 == 0 }
}

fn pair(handles: [u64; 2]) -> Out<c_void> {
    out(Box::into_raw(Box::new(handles)).cast())
}

fn meta(c: &mut Caller<'_>, room: usize) -> st_status {
    // The graph is not checked until it is used.
    let graph = c.handle(Graph);
    c.returned(st_graph_inspect(graph, out(ptr::null_mut())));
    c.make(Callable, |c, meta| {
        let lifecycle = c.handle(Lifecycle);
        let context = pair([lifecycle, graph]);
        st_meta_create(lifecycle, c.name(), room * 4, Some(generate), context, Some(free), meta)
    });
    ST_OK
}

calls! { |c, n, m, room|
    destroy(c);
    destroy(c);
    destroy(c);

    st_shape_dense(c.dtype(), c.order(), ints(c, n), n, c.room(room), room);
    st_shape_strided(c.dtype(), ints(c, n), ints(c, n), n, c.room(room), room);
    st_shape_described(c.dtype(), c.order(), ints(c, n), ints(c, n), n, c.int(), c.room(room), room);
    st_shape_padded(c.dtype(), c.order(), ints(c, n), ints(c, n), n, c.room(room), room, c.room(1));
    st_shape_from_words(ints(c, n + m), n + m, c.room(room), room);
    st_shape_from_strict_words(ints(c, n + m), n + m, c.room(room), room);
    st_shape_byte_range(c.words(), c.int(), c.size(), c.room(1));
    st_shape_six_word_form(c.words(), c.room(room), room);
    st_shape_inspect(c.words(), c.room(1));
    st_shape_compare(c.words(), c.words(), c.room(1));
    st_shape_format(c.words(), c.room(room), room, c.room(1));
    st_shape_cast(c.words(), c.dtype(), c.room(room), room);
    st_shape_with_flags(c.words(), c.any(), c.any(), c.room(room), room);
    st_shape_to_dense(c.words(), c.dtype(), c.order(), c.room(room), room);
    st_shape_broadcast(c.words(), c.size(), ints(c, n), n, c.room(room), room);
    st_shape_remove_unit_axes(c.words(), ints(c, n), n, c.room(room), room);
    st_shape_sub_array(c.words(), ints(c, n), n, c.room(room), room);
    st_shape_tad(c.words(), ints(c, n), n, c.room(room), room);
    st_shape_tad_offsets(c.words(), ints(c, n), n, c.room(room), room, c.room(1));
    st_random_fill(out(generator(c)), distribution(c), c.room(room), room);

    [Interner] st_interner_create(config(c));
    [Interner] st_interner_create_in(c.lend(&vec![0xa5; 3 * room]), config(c));
    [Interner] st_map_create(config(c), owners(c));
    [Interner] st_map_create_in(c.lend(&vec![0xa5; 3 * room]), config(c), owners(c));
    [Shape] st_get_or_insert(c.handle(Interner), c.words(), Some(own), bytes(c, 0), bytes(c, OWNER_BYTES), OWNER_BYTES);
    [Shape] st_get_or_insert_dims(c.handle(Interner), c.dtype(), ints(c, n), n, Some(own), bytes(c, 0), bytes(c, room), room);
    read_in_place(c);
    st_value_copy(c.handle(Interner), c.handle(Shape), bytes(c, room), room);
    st_shape_hold(c.handle(Interner), c.handle(Shape), c.size() as u64, c.room(1));
    st_shape_release(c.handle(Interner), c.handle(Shape));
    st_shape_slot(c.handle(Interner), c.handle(Shape), c.room(1));
    st_interner_set_key(c.handle(Interner), c.any());
    st_interner_repair(c.handle(Interner));
    [Shape] st_try_intern_dims(c.handle(Interner), c.dtype(), ints(c, n), n);
    [Shape] st_try_intern(c.handle(Interner), c.words());
    [Shape] st_intern(c.handle(Interner), c.words());
    [Shape] st_lookup(c.handle(Interner), c.words());
    [Shape] st_try_intern_in(c.handle(Interner), c.handle(Phase), c.words());
    [Shape] st_intern_in(c.handle(Interner), c.handle(Phase), c.words());
    [Phase] st_phase_open(c.handle(Interner), c.name());
    st_phase_close(c.handle(Interner), c.handle(Phase));
    st_phase_claim(c.handle(Interner), c.handle(Phase), c.handle(Shape));
    st_phase_name(c.handle(Interner), c.handle(Phase), c.room(room), room, c.room(1));
    st_interner_phases(c.handle(Interner), c.room(room), room, c.room(1));
    st_resolve(c.handle(Interner), c.handle(Shape), c.room(room), room);
    st_resident_words(c.handle(Interner), c.handle(Shape), c.room(1));
    st_resident_device_address(c.handle(Interner), c.handle(Shape), c.size() as u64, c.room(1));
    st_touch(c.handle(Interner), c.handle(Shape));
    st_evict(c.handle(Interner), c.handle(Shape));
    st_interner_clear(c.handle(Interner), c.room(1));
    st_interner_reclaim(c.handle(Interner), c.room(1));
    st_interner_stats(c.handle(Interner), c.room(1));
    st_interner_dump(c.handle(Interner), c.size(), c.size(), c.room(room), room, c.room(1));
    visit_all(c.handle(Interner));

    [Array] st_array_create(c.words());
    [Array] st_array_create(c.words());
    [Array] st_array_from_data(c.dtype(), ints(c, m), m, given(POINTS[n..].as_ptr().cast()), 4 * n);
    [Array] st_array_wrap(c.lend(&vec![1; room]), c.words(), c.size(), c.any());
    [Array] st_array_create_over(c.handle(Array), c.words(), c.size());
    [Array] st_array_copy(c.handle(Array), c.dtype(), c.order());
    [Array] st_array_slice(c.handle(Array), c.int(), c.int(), c.int(), c.int());
    [Array] st_array_index(c.handle(Array), c.int(), c.int());
    [Array] st_array_permute(c.handle(Array), ints(c, n), n);
    [Array] st_array_reshape(c.handle(Array), ints(c, n), n);
    [Array] st_array_broadcast(c.handle(Array), ints(c, n), n);
    [Array] st_array_with_device_base(c.handle(Array), c.size() as u64);
    [Shape] st_array_intern(c.handle(Array), c.handle(Interner));
    st_array_device_base(c.handle(Array), c.room(1));
    st_array_format(c.handle(Array), c.room(room), room, c.room(1));
    st_array_read(c.handle(Array), bytes(c, room), room, c.room(1));
    st_array_assign(c.handle(Array), c.handle(Array));
    st_array_fill(c.handle(Array), c.int() as f64);
    st_array_fill_random(c.handle(Array), out(generator(c)), distribution(c));
    st_array_copy_buffer(c.handle(Array), c.size(), c.handle(Array), c.size(), c.size());
    st_array_estimate_threshold(c.handle(Array), c.size(), c.any(), c.room(1));

    [Constants] st_constant_cache_create(room);
    [Array] st_constant_from_int64(c.handle(Constants), ints(c, n), n, c.dtype());
    [Array] st_constant_from_double(c.handle(Constants), c.list(n, Caller::any), n, c.dtype());
    [Tads] st_tad_cache_create(c.handle(Interner), room);
    [Pack] st_tad_cache_pack(c.handle(Tads), c.handle(Array), ints(c, m), m, c.any());
    [Array] st_array_tad(c.handle(Array), c.handle(Pack), c.size());
    st_tad_pack_inspect(c.handle(Pack), c.room(1));
    st_cache_stats(one_kind(c, &[Constants, Tads, Session, Callable]), c.room(1));
    st_cache_clear(one_kind(c, &[Constants, Tads, Session, Callable]));

    [File] st_npy_open_memory(c.lend(&POINTS[..POINTS.len() - n / 4]));
    [Array] st_npy_read(c.handle(File), m);
    [Array] st_npy_read_named(c.handle(File), c.name());
    st_npy_name(c.handle(File), m, c.room(room), room, c.room(1));
    st_npy_encode(c.handle(Array), bytes(c, room), room, c.room(1));

    [Context] st_context_create(id(c));
    st_context_set_inputs(c.handle(Context), arrays(c, n), n);
    st_context_set_output(c.handle(Context), c.size(), c.handle(Array));
    st_context_set_args(c.handle(Context), c.args());
    st_context_set_in_place(c.handle(Context), c.any());
    st_context_run(c.handle(Context), c.op());
    st_context_run(c.handle(Context), c.op());
    st_context_run_numbered(c.handle(Context), c.any::<i8>().into(), c.any::<i8>().into());
    [Array] st_context_output(c.handle(Context), m);
    st_context_infer(c.handle(Context), c.op(), c.list(n, Caller::words), n, m, c.room(room), room);

    [Graph] st_graph_load(c.lend(&MODEL[..MODEL.len() - n / 4]));
    st_graph_placeholder(c.handle(Graph), m, c.room(1));
    st_graph_left_out(c.handle(Graph), m, c.room(room), room, c.room(1));
    st_set_resize(c.handle(Request), c.any());
    st_set_lossy(c.handle(Request), c.any());
    st_graph_placeholder_name(c.handle(Graph), m, c.room(room), room, c.room(1));
    [Builder] st_builder_create();
    st_builder_placeholder(c.handle(Builder), c.name(), c.dtype(), ints(c, m), m);
    st_builder_weight(c.handle(Builder), c.name(), c.handle(Array));
    st_builder_op(c.handle(Builder), c.op(), c.args(), c.list(n, Caller::name), n, c.list(m, Caller::name), m);
    st_builder_call(c.handle(Builder), c.name(), c.list(n, Caller::name), n, c.list(m, Caller::name), c.list(m, Caller::dtype), m);
    [Graph] st_builder_finish(c.handle(Builder));

    [Request] st_request_create();
    st_request_feed(c.handle(Request), c.name(), c.handle(Array));
    st_request_feed_at(c.handle(Request), address(c), c.handle(Array));
    st_request_fetch(c.handle(Request), c.name());
    st_request_fetch_at(c.handle(Request), address(c));
    [Results] st_graph_run(c.handle(Graph), c.handle(Request));
    [Array] st_results_array(c.handle(Results), m);
    st_results_name(c.handle(Results), m, c.room(room), room, c.room(1));
    [Store] st_store_create(c.handle(Interner));
    st_store_register(c.handle(Store), c.int(), c.handle(Graph));
    st_store_replace(c.handle(Store), c.int(), c.handle(Graph));
    st_store_unregister(c.handle(Store), c.int());
    st_store_ids(c.handle(Store), c.room(room), room, c.room(1));
    [Results] st_store_execute(c.handle(Store), c.int(), c.handle(Request));

    [Session] st_session_create(c.handle(Graph), c.handle(Interner), signature(c, n, m));
    st_session_footprint(c.handle(Session), c.list(n, Caller::words), n, c.room(1));
    [Runner] st_runner_create(c.handle(Session));
    [Runner] st_runner_create_in(c.lend(&vec![0xa5; room]), c.handle(Session));
    [Results] st_runner_run(c.handle(Runner), arrays(c, n), n);
    st_runner_run_into(c.handle(Runner), arrays(c, n), n, arrays(c, m), m);

    [State] st_state_create();
    st_state_register_scope(c.handle(State), id(c));
    st_state_forget_scope(c.handle(State), id(c));
    st_state_set_variable(c.handle(State), address(c), c.handle(Array));
    st_state_attach(c.handle(State), id(c), id(c), c.op(), c.args(), c.list(n, address), n);
    st_state_define_return(c.handle(State), id(c), id(c), c.list(n, address), n);
    run_state(c, n, m);

    st_set_generator(runnable(c), given(generator(c)));
    [Flag] st_flag_create();
    st_flag_set(c.handle(Flag), c.any());
    st_watch_flag(runnable(c), c.handle(Flag));
    st_trace_start(runnable(c), c.size());
    [Trace] st_trace_snapshot(runnable(c));
    st_trace_inspect(c.handle(Trace), n, c.room(1));
    st_trace_input(c.handle(Trace), n, m, c.room(1));
    st_trace_output(c.handle(Trace), n, m, c.room(1));
    st_trace_string(c.handle(Trace), n, m, c.room(room), room, c.room(1));

    [Lifecycle] st_lifecycle_create(c.handle(Interner));
    st_lifecycle_set_phase(c.handle(Lifecycle), c.name());
    st_lifecycle_dump(c.handle(Lifecycle), c.room(room), room, c.room(1));
    st_lifecycle_break_loops(c.handle(Lifecycle), c.room(1));
    st_lifecycle_clear_meta_graphs(c.handle(Lifecycle));
    st_lifecycle_drop_unused(c.handle(Lifecycle), c.name(), c.room(1));
    st_lifecycle_clear_cells(c.handle(Lifecycle), c.name(), c.room(1));
    [Callable] st_function_create(c.handle(Lifecycle), c.name(), c.handle(Graph), signature(c, n, m), c.any());
    meta(c, room);
    st_function_link(c.handle(Callable), c.name(), c.handle(Callable));
    [Results] st_function_run(c.handle(Callable), arrays(c, n), n);
    st_checker_add(c.handle(Callable), c.name(), Some(judge), pair([0; 2]), Some(free), c.room(1));
    st_check(c.handle(Callable), c.name(), given(ptr::null()), c.room(1));
    [Manager] st_manager_create();
    st_manager_manage(c.handle(Manager), c.handle(Callable));
}
