//! Real models' traces, against the exact LRU hit rates in `stats.json`.

use std::fs::{self, File};

use serde_json::Value;
use shapetrie::trace::Trace;

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn replay_with_the_hit_rate_of_lru() {
    let stats: Value =
        serde_json::from_reader(File::open(crate::corpus_path("traces/stats.json")).unwrap())
            .unwrap();
    let files =
        fs::read_dir(crate::corpus_path("traces")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).collect();
    assert!(!files.is_empty());
    assert_eq!(files.len(), stats.as_object().unwrap().len(), "stats.json lists other traces");

    for path in files {
        let name = path.file_name().unwrap().to_str().unwrap();
        let (trace, facts) = (Trace::read(File::open(&path).unwrap()).unwrap(), &stats[name]);
        let distinct = trace.distinct().len();
        assert_eq!(
            (&facts["lines"], &facts["distinct"]),
            (&trace.len().into(), &distinct.into()),
            "{name}"
        );

        let everything = trace.replay(trace.config(distinct), 4, |_| ()).unwrap();
        assert_eq!((everything.misses, everything.evictions), (distinct as u64, 0), "{name}");
        for capacity in [256, 1024] {
            let replay = trace.replay(trace.config(capacity), 1, |_| ()).unwrap();
            let (ours, lru) =
                (replay.hit_rate(), facts["lru"][capacity.to_string()].as_f64().unwrap());
            println!("{name} at {capacity}: {:.2}%, LRU {:.2}%", 100.0 * ours, 100.0 * lru);
            assert!(ours >= lru - 0.003, "{name} at {capacity}: {ours} against {lru}");
            assert_eq!(replay.peak_entries, capacity.min(distinct));
        }
    }
}
