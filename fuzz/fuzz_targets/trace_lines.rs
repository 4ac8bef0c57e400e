//! Any bytes as a trace: an error that is safe to print, or shapes that survive being written out
//! and replayed.

#![no_main]

use libfuzzer_sys::fuzz_target;
use shapetrie::{Flags, Shape, trace::Trace};

fn line(shape: &Shape) -> String {
    let (dtype, view) = (shape.dtype().name(), shape.flags().contains(Flags::VIEW));
    let object = serde_json::json!({"dtype": dtype, "shape": shape.dims(), "strides": shape.strides(), "view": view});
    format!("{object}\n")
}

fuzz_target!(|bytes: &[u8]| {
    match Trace::read(bytes) {
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        Ok(trace) => {
            let written: String = trace.iter().map(line).collect();
            assert_eq!(Trace::read(written.as_bytes()).unwrap(), trace);
            let replay = trace.replay(trace.config(2), 1, |_| ()).unwrap();
            assert!(replay.misses >= trace.distinct().len() as u64);
        }
    }
});
