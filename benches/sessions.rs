//! One session that many threads share: `cargo bench --bench sessions`.
//!
//! The model is tiny, so that whatever the threads contend for shows.

use std::{
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use shapetrie::{
    array::View,
    graph::{Graph, Model, Session},
    ops::Registry,
};

const TURNS: usize = 7;
const TURN: Duration = Duration::from_millis(300);

/// The runs a second of all threads together, each of which takes these batch sizes in turn.
fn throughput(session: &Session, threads: usize, batches: &[i64]) -> Result<f64> {
    let points = [0.5_f32; 4];
    let view = |&rows| View::from_slice(&[rows, 2], &points[..2 * rows as usize]).map(|it| [it]);
    let inputs = batches.iter().map(view).collect::<Result<Vec<_>, _>>()?;
    let (gate, started) = (Barrier::new(threads), Instant::now());
    let work = || {
        let (mut runner, mut runs) = (session.runner(), 0_u32);
        gate.wait();
        while started.elapsed() < TURN {
            for inputs in inputs.iter().cycle().take(64) {
                black_box(runner.run(inputs)?);
                runs += 1;
            }
        }
        anyhow::Ok(runs)
    };
    let runs: Result<u32> = thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
        workers.into_iter().map(|worker| worker.join().expect("a worker panicked")).sum()
    });
    Ok(f64::from(runs?) / started.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let model = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/models/moons.fb"))?;
    let graph = Graph::new(model, &Registry::standard())?;
    let session = graph.session().input("x").output("probabilities").build(shapetrie::global())?;
    for (name, batches) in [("the same shape", &[1][..]), ("another shape each run", &[1, 2])] {
        let mut rates = [1, 2, 64].map(|threads| (threads, Vec::new()));
        for _ in 0..TURNS {
            for (threads, rates) in &mut rates {
                rates.push(throughput(&session, *threads, batches)?);
            }
        }
        for (threads, mut rates) in rates {
            rates.sort_by(f64::total_cmp);
            println!(
                "{name}, {threads} threads: {:.2} million runs a second",
                rates[TURNS / 2] / 1e6
            );
        }
    }
    Ok(())
}
