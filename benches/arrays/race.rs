//! Timing subjects in turns, and printing their medians.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use clap::Parser;

#[derive(Parser)]
pub struct Options {
    /// Run only the cases whose name contains one of these.
    filters: Vec<String>,
    /// Print a JSON object for each case and subject.
    #[arg(long)]
    json: bool,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

const ROUNDS: usize = 15;
const SAMPLE: Duration = Duration::from_millis(3);

/// Times so many calls.
pub type Subject<'a> = Box<dyn FnMut(u32) -> Duration + 'a>;

pub fn subject<'a, R>(mut call: impl FnMut() -> R + 'a) -> Subject<'a> {
    Box::new(move |calls| {
        let started = Instant::now();
        for _ in 0..calls {
            black_box(&call());
        }
        started.elapsed()
    })
}

impl Options {
    /// Whether the filters let a case run.
    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    /// Races us, `ndarray` and, if there is a third subject, a plain copy.
    pub fn race<'a>(&self, case: &str, subjects: impl IntoIterator<Item = Subject<'a>>) {
        if !self.wants(case) {
            return;
        }
        let mut runners = Vec::new();
        for mut run in subjects {
            run(1);
            let calls = (0..24).map(|power| 1 << power).find(|&calls| run(calls) >= SAMPLE);
            runners.push((run, calls.unwrap_or(1 << 24), Vec::new()));
        }
        for _ in 0..ROUNDS {
            for (run, calls, samples) in &mut runners {
                samples.push(run(*calls).as_secs_f64() * 1e9 / f64::from(*calls));
            }
        }
        let medians = runners.into_iter().map(|(_, _, mut samples)| {
            samples.sort_by(f64::total_cmp);
            samples[ROUNDS / 2]
        });
        let named: Vec<_> = ["shapetrie", "ndarray", "copy"].into_iter().zip(medians).collect();
        self.report(case, "ns", &named);
    }

    /// Prints our figure, which comes first, and its ratio to each of the others.
    pub fn report(&self, case: &str, unit: &str, figures: &[(&str, f64)]) {
        if self.json {
            for (name, figure) in figures {
                println!(r#"{{"case":"{case}","subject":"{name}","{unit}":{figure:.2}}}"#);
            }
            return;
        }
        let ours = figures[0].1;
        print!("{case:<36}{ours:>13.2} {unit}");
        for (name, figure) in &figures[1..] {
            print!("  {:>5.2} of {name} ({figure:.2} {unit})", ours / figure);
        }
        println!();
    }
}
