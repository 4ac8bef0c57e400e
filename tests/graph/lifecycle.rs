//! Function graphs, meta graphs, phases, managers and sweeps.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use shapetrie::{
    Config,
    DType::{F32, I32},
    HeapInterner, Phase,
    graph::{
        Graph, Request, RunError, SessionBuilder,
        lifecycle::{Checker, FunctionGraph, GraphKind, Lifecycle, Manager, MetaGraph},
    },
};

use crate::{assert_says, graph, scalar, wave};

fn setup() -> (Arc<HeapInterner>, Lifecycle) {
    let shapes = Arc::new(HeapInterner::new(Config::new(64, 4)).unwrap());
    (shapes.clone(), Lifecycle::new(shapes))
}

fn signature(graph: &Graph) -> SessionBuilder {
    graph.session().input("x").output("y")
}

/// Adds a weight of this length.
fn adding(len: i64) -> SessionBuilder {
    signature(&graph(F32, |builder, x| {
        let w = builder.constant(wave(&[len]));
        builder.op("add", [x, w])
    }))
}

/// "even" and "odd", which call each other.
fn parity(lifecycle: &Lifecycle) -> [FunctionGraph; 2] {
    let [even, odd] = [("even", 1), ("odd", 0)].map(|(name, at_zero)| {
        let graph = graph(I32, |builder, x| {
            let [one, at_zero] = [1, at_zero].map(|value| builder.scalar(value));
            let ask_other = |it: &mut crate::Builder| {
                let less = it.op("subtract", [x, one]);
                [it.call("other", &[less], &[I32])[0]]
            };
            builder.if_else(x, ask_other, |_| [at_zero])[0]
        });
        lifecycle.function(name, signature(&graph)).unwrap()
    });
    even.link("other", odd.id());
    odd.link("other", even.id());
    [even, odd]
}

fn call(function: &FunctionGraph, x: i32) -> Result<i32, RunError> {
    Ok(function.run(&[scalar(x)])?[0].get(&[]).unwrap())
}

/// Generates [`adding`] for the length of its input, and counts how often.
fn generating(lifecycle: &Lifecycle, cache_bytes: usize) -> (MetaGraph, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = count.clone();
    let meta = lifecycle.meta("meta", cache_bytes, move |lifecycle, shapes| {
        counted.fetch_add(1, Relaxed);
        lifecycle.function("generated", adding(shapes[0].len()))
    });
    (meta, count)
}

#[test]
fn an_id_names_nothing_in_another_registry() {
    let [(_, ours), (_, theirs)] = [setup(), setup()];
    let ([even, _odd], [_, foreign]) = (parity(&ours), parity(&theirs));
    assert!(ours.find_function(foreign.id()).is_none());
    even.link("other", foreign.id());
    assert_eq!(call(&even, 1), Err(RunError::NoFunction("other".into())));
}

#[test]
fn a_cycle_of_graphs_runs_and_is_freed_like_any_other() {
    let (_, lifecycle) = setup();
    let [even, odd] = parity(&lifecycle);
    assert_eq!([0, 7, 100].map(|x| call(&even, x)), [Ok(1), Ok(0), Ok(1)]);
    assert!(matches!(call(&even, -1), Err(RunError::NestingLimit { limit: 128, .. })));
    let unlinked = even.graph().unwrap().run(Request::new().feed("x", scalar(1)));
    assert_eq!(unlinked, Err(RunError::NoFunction("other".into())));

    let gone = odd.id();
    drop(odd);
    let successor = lifecycle.function("successor", adding(1)).unwrap();
    assert!(
        lifecycle.find_function(gone).is_none()
            && lifecycle.find_function(successor.id()).is_some()
    );
    assert_eq!(call(&even, 1), Err(RunError::NoFunction("other".into())));
    drop((even, successor));
    assert!(lifecycle.is_empty());
}

#[test]
fn graphs_outlive_their_registry() {
    let [even, _odd] = parity(&setup().1);
    assert_eq!(call(&even, 4), Ok(1));
}

#[test]
fn a_meta_graph_generates_once_for_each_live_handle() {
    let (shapes, lifecycle) = setup();
    let (meta, count) = generating(&lifecycle, 1 << 20);
    let caller = graph(F32, |builder, x| builder.call("generic", &[x], &[F32])[0]);
    let caller = lifecycle.function("caller", signature(&caller)).unwrap();
    caller.link("generic", meta.id());
    let check = |len: i64, generated: usize| {
        let x = wave(&[len]);
        assert_eq!(caller.run(std::slice::from_ref(&x)).unwrap()[0], x.add(&x).unwrap());
        assert_eq!(meta.run(std::slice::from_ref(&x)).unwrap()[0], x.add(&x).unwrap());
        assert_eq!(count.load(Relaxed), generated);
    };
    [(2, 1), (3, 2), (2, 2)].into_iter().for_each(|(len, generated)| check(len, generated));
    shapes.clear();
    check(2, 3);
    lifecycle.clear_meta_graphs();
    assert_eq!(lifecycle.len(), 2);
    check(2, 4);

    let mut manager = Manager::new();
    manager.manage(&caller);
    lifecycle.clear_cells("");
    check(2, 5);
}

#[test]
fn a_meta_graphs_cache_is_bounded() {
    let (_, lifecycle) = setup();
    let (meta, _) = generating(&lifecycle, 10_000);
    for len in 1..60 {
        meta.run(&[wave(&[len])]).unwrap();
    }
    let stats = meta.cache_stats();
    assert!(stats.bytes <= 10_000 && stats.evictions > 40);
    assert_eq!(lifecycle.len(), 1 + stats.entries);
}

#[test]
fn a_phase_keeps_its_shapes_resident_until_its_last_graph_goes() {
    let (shapes, lifecycle) = setup();
    let is_resident =
        |len| shapes.get(wave(&[len]).shape()).is_some_and(|it| shapes.is_resident(it));
    let _outside = lifecycle.function("outside", adding(2)).unwrap();
    lifecycle.set_phase("a name that is longer thän an interner's may be");
    let [first, second] = [3, 4].map(|len| lifecycle.function("inside", adding(len)).unwrap());
    assert_eq!((first.phase(), shapes.phases().count()), (&*lifecycle.phase(), 1));
    shapes.clear();
    drop(first);
    assert_eq!([2, 3, 4].map(is_resident), [false, true, true]);

    lifecycle.clear_cells(second.phase());
    assert_eq!(([3, 4].map(is_resident), shapes.phases().count()), ([false; 2], 0));
}

#[test]
fn running_out_of_phases_costs_only_residency() {
    let (shapes, lifecycle) = setup();
    let in_own_phase = |index: i64| {
        lifecycle.set_phase(&index.to_string());
        lifecycle.function("f", adding(index)).unwrap()
    };
    let functions: Vec<_> = (1..=20).map(in_own_phase).collect();
    assert_eq!(shapes.phases().count(), Phase::MAX_OPEN);
    assert_eq!(functions[19].run(&[scalar(0_f32)]).unwrap()[0], wave(&[20]));
}

#[test]
fn each_sweep_drops_what_mindspores_does() {
    let dropped = |sweep: fn(&Lifecycle)| {
        let ((_, lifecycle), mut manager, mut graphs) = (setup(), Manager::new(), Vec::new());
        for phase in ["", "a"] {
            lifecycle.set_phase(phase);
            graphs.push(lifecycle.function(&format!("plain {phase}"), adding(1)).unwrap());
            graphs.push(lifecycle.cell(&format!("cell {phase}"), adding(1)).unwrap());
        }
        graphs.push(lifecycle.function("managed a", adding(1)).unwrap());
        manager.manage(&graphs[4]);
        sweep(&lifecycle);
        for graph in &graphs {
            assert_eq!(graph.run(&[scalar(0_f32)]).is_err(), graph.is_dropped());
        }
        graphs
            .iter()
            .filter(|it| it.is_dropped())
            .map(|it| it.name().trim())
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(dropped(|it| _ = it.break_loops()), "plain, cell, plain a, cell a");
    assert_eq!(dropped(Lifecycle::clear_meta_graphs), "");
    assert_eq!(dropped(|it| assert_eq!(it.drop_unused("a"), 2)), "plain a, managed a");
    assert_eq!(dropped(|it| _ = it.drop_unused("")), "plain, plain a, managed a");
    assert_eq!(dropped(|it| assert_eq!(it.clear_cells("a"), 2)), "plain a, cell a");
    assert_eq!(dropped(|it| _ = it.clear_cells("")), "plain, cell");
    assert_eq!(dropped(|it| _ = it.clear_cells("b") + it.drop_unused("b")), "");
}

#[test]
fn a_manager_keeps_and_protects_what_its_graph_calls() {
    let (_, lifecycle) = setup();
    let ([even, odd], mut manager) = (parity(&lifecycle), Manager::new());
    manager.manage(&even);
    manager.manage(&odd);
    drop(odd);
    let report = lifecycle.break_loops();
    let held: Vec<_> =
        report.graphs.iter().map(|it| (it.references, it.managers, it.is_dropped)).collect();
    assert_eq!((held, call(&even, 3)), (vec![(2, 1, false), (1, 1, false)], Ok(0)));

    drop(manager);
    let leaks = lifecycle.break_loops();
    assert_eq!(
        leaks.to_string(),
        "live graphs: 1\n  0.0 \"even\": Function, references 1, managers 0, phase \"\", dropped\n"
    );
}

#[test]
fn managing_a_graph_again_takes_on_what_has_been_linked_since() {
    let (_, lifecycle) = setup();
    let ([even, odd], mut manager) = (parity(&lifecycle), Manager::new());
    manager.manage(&even);
    let late = lifecycle.function("late", adding(1)).unwrap();
    odd.link("late", late.id());
    manager.manage(&even);
    let managers: Vec<_> = lifecycle.break_loops().graphs.iter().map(|it| it.managers).collect();
    assert_eq!((managers, late.is_dropped()), (vec![1; 3], false));
}

#[test]
fn a_run_goes_on_calling_after_its_own_graph_is_swept() {
    let (_, lifecycle) = setup();
    let sweeping = lifecycle.meta("sweeping", 0, |lifecycle, _| {
        lifecycle.drop_unused("");
        lifecycle.cell("generated", signature(&graph(I32, |builder, x| builder.op("neg", [x]))))
    });
    let twice = graph(I32, |builder, x| {
        let once = builder.call("callee", &[x], &[I32])[0];
        builder.call("callee", &[once], &[I32])[0]
    });
    let caller = lifecycle.function("caller", signature(&twice)).unwrap();
    caller.link("callee", sweeping.id());
    assert_eq!(call(&caller, 3), Ok(3));
    assert_eq!(call(&caller, 3), Err(RunError::NoFunction("caller".into())));
}

#[test]
fn the_leak_report_leaves_out_meta_graphs_and_what_they_cached() {
    let (_, lifecycle) = setup();
    let (meta, _) = generating(&lifecycle, 1 << 20);
    meta.run(&[wave(&[1])]).unwrap();
    let kinds: Vec<_> = lifecycle.dump().graphs.iter().map(|graph| graph.kind).collect();
    assert_eq!(kinds, [GraphKind::Meta, GraphKind::Function]);
    assert_eq!(lifecycle.break_loops().graphs, []);
}

#[test]
fn the_first_checker_of_a_name_stays_and_a_sweep_frees_what_it_holds() {
    let (_, lifecycle) = setup();
    let function = lifecycle.function("f", adding(1)).unwrap();
    let itself = function.clone();
    assert!(
        function.checkers().add("named", Checker::new(move |name: &&str| itself.name() == *name))
    );
    assert!(!function.checkers().add("named", Checker::new(|_: &&str| true)));
    assert_eq!(
        ["f", "g"].map(|name| function.checkers().get("named").check(&name)),
        [Ok(true), Ok(false)]
    );
    assert_says(function.checkers().get("named").check(&1_u8).unwrap_err(), &["u8"]);
    assert_eq!(function.checkers().get("unknown").check(&()), Ok(true));

    drop(function);
    assert_eq!((lifecycle.len(), lifecycle.break_loops().graphs.len(), lifecycle.len()), (1, 0, 0));
}

#[test]
fn a_sweep_frees_a_checker_that_was_added_after_an_earlier_one() {
    let (_, lifecycle) = setup();
    let function = lifecycle.function("f", adding(1)).unwrap();
    lifecycle.break_loops();
    let itself = function.clone();
    function.checkers().add("late", Checker::new(move |(): &()| itself.is_dropped()));
    drop(function);
    assert_eq!((lifecycle.clear_cells(""), lifecycle.len()), (0, 0));
}

#[test]
fn sweeps_race_with_graphs_that_are_made_run_and_dropped() {
    let (shapes, lifecycle) = setup();
    let work = || {
        for round in 0..100 {
            lifecycle.set_phase(["a", "b"][round % 2]);
            let [even, _odd] = parity(&lifecycle);
            assert!(matches!(call(&even, 6), Ok(1) | Err(RunError::NoFunction(_))));
        }
    };
    thread::scope(|scope| {
        let workers = [(); 3].map(|()| scope.spawn(work));
        while !workers.iter().all(|worker| worker.is_finished()) {
            lifecycle.drop_unused("a");
            lifecycle.break_loops();
            thread::yield_now();
        }
    });
    assert_eq!((lifecycle.len(), shapes.phases().count()), (0, 0));
}

#[test]
fn what_an_evicted_specialisation_holds_may_use_the_cache_as_it_is_freed() {
    struct ReadsStats(Option<MetaGraph>, Arc<AtomicUsize>);
    impl Drop for ReadsStats {
        fn drop(&mut self) {
            let stats = self.0.take().unwrap().cache_stats();
            self.1.store(stats.evictions as usize, Relaxed);
        }
    }

    let (_, lifecycle) = setup();
    let (meta, _) = generating(&lifecycle, 60_000);
    let evictions = Arc::new(AtomicUsize::new(0));
    let held = ReadsStats(Some(meta.clone()), evictions.clone());
    let first = meta.specialize(&[wave(&[10_000]).shape()]).unwrap();
    first.checkers().add("holds", Checker::new(move |_: &()| size_of_val(&held) > 0));
    drop(first);
    meta.specialize(&[wave(&[10_001]).shape()]).unwrap();
    assert_eq!(evictions.load(Relaxed), 1);
}
