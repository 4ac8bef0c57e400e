//! Every board: one seed gives the very bits that it gave on a 64-bit host.

#![no_std]
#![no_main]

use firmware::{draws, println};
use semihosting::{fs::File, io::Read};

firmware::entry!(main);

fn main() {
    let mut file = File::open(c"target/draws.bin").expect("`host draws` has written the file");
    let (mut buffer, mut compared) = ([0; draws::MAX_BYTES], 0);
    draws::emit_all(&mut |generator, dtype, ours| {
        let theirs = &mut buffer[..ours.len()];
        file.read_exact(theirs).expect("the host drew as much");
        assert!(ours == theirs, "the draws differ from byte {compared}: {dtype}, {generator:?}");
        compared += ours.len();
    });
    assert_eq!(file.read(&mut buffer).ok(), Some(0), "the host drew more");
    println!("both generators agree with the host on all {compared} bytes");
}
