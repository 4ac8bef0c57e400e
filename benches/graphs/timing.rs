//! Timing subjects in turns, so that a noisy moment falls on all of them alike.

use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::subjects::Subject;

/// The least that one sample lasts.
const SAMPLE: Duration = Duration::from_millis(2);
/// How long, and how often at least, each subject is sampled.
const SAMPLING: Duration = Duration::from_millis(300);
const MIN_SAMPLES: usize = 15;

pub fn pool(threads: usize) -> Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new().num_threads(threads).build()?)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn time(subject: &mut Subject<'_>, passes: u32) -> Duration {
    let started = Instant::now();
    (0..passes).for_each(|_| (subject.pass)());
    started.elapsed()
}

/// For each subject, the median microseconds of one of the `runs` in its pass.
pub fn medians(subjects: &mut [Subject<'_>], runs: usize) -> Vec<f64> {
    let enough = |subject: &mut Subject<'_>| {
        time(subject, 1);
        (0..30).map(|power| 1 << power).find(|&passes| time(subject, passes) >= SAMPLE).unwrap_or(1)
    };
    let passes: Vec<u32> = subjects.iter_mut().map(enough).collect();
    let mut samples = vec![Vec::new(); subjects.len()];
    let end = Instant::now() + SAMPLING * subjects.len() as u32;
    while samples[0].len() < MIN_SAMPLES || Instant::now() < end {
        for ((subject, &passes), samples) in subjects.iter_mut().zip(&passes).zip(&mut samples) {
            if runs == 1 {
                // Brings the subject's weights back into the cache.
                time(subject, 1);
            }
            let seconds = time(subject, passes).as_secs_f64();
            samples.push(seconds * 1e6 / f64::from(passes) / runs as f64);
        }
    }
    samples.into_iter().map(median).collect()
}
