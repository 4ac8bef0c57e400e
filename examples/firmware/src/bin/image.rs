//! Every board: attaches to an arena that a 64-bit host wrote, uses the host's handles, and ends
//! with the very bytes that the host got from the same work.

#![no_std]
#![no_main]

use firmware::{
    memory::Region,
    println,
    script::{self, CONFIG, Note},
};
use semihosting::{fs::File, io::Read};
use shapetrie::BufferInterner;

firmware::entry!(main);

fn main() {
    let mut image = File::open(c"target/arena.img").expect("`host image` has written the file");
    let mut memory = Region::<{ CONFIG.arena_bytes() }>::zeroed();
    let mut note = Note::default();
    image.read_exact(memory.bytes()).expect("the host's arena");
    image.read_exact(note.as_flattened_mut()).expect("the host's handles");

    // SAFETY: the region holds a copy of an arena at rest, which nothing else uses meanwhile.
    #[expect(unsafe_code)]
    let shapes = unsafe { BufferInterner::attach(memory.as_ptr()) }.expect("the formats agree");
    assert_eq!(shapes.config(), CONFIG);
    script::carry_on(&shapes, &note);

    for (line, ours) in memory.bytes().chunks(64).enumerate() {
        let mut theirs = [0; 64];
        image.read_exact(&mut theirs).expect("the host's result");
        assert!(ours == theirs, "the arenas differ in the 64 bytes from {}", 64 * line);
    }
    println!("the host's handles resolve, and all {} bytes agree", CONFIG.arena_bytes());
}
