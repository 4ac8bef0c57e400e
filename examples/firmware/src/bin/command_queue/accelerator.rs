//! Stands in for the accelerator. Like a real one, it knows nothing of this crate: it reads words
//! at the addresses that it is given, and believes them.

pub const QUEUE_LEN: usize = 4;
pub const MAX_ROWS: i64 = 16;
/// The size of its local memory, which takes whole rows.
pub const TILE_BYTES: i64 = 24;

/// The buffer that it shares with the peer.
pub static DATA: [u8; 256] = {
    let (mut data, mut place) = ([0; _], 0);
    while place < data.len() {
        data[place] = (place * 37) as u8;
        place += 1;
    }
    data
};

pub type Sums = heapless::Vec<u32, { MAX_ROWS as usize }>;

#[derive(Clone, Copy)]
pub struct Tiling {
    pub rows_per_tile: u32,
    pub tiles: u32,
}

pub struct Command {
    pub id: u32,
    pub input_words: u64,
    pub output_words: u64,
    pub offset: i64,
    pub tiling: Tiling,
    /// Handed back on completion.
    pub tags: [u64; 2],
}

#[expect(unsafe_code)]
fn fetch<const WORDS: usize>(address: u64) -> [i64; WORDS] {
    // SAFETY: the driver holds the shape at this address, so nothing writes its words.
    unsafe { core::ptr::with_exposed_provenance::<[i64; WORDS]>(address as usize).read_volatile() }
}

pub fn run(command: &Command) -> Sums {
    let [_, rows, columns, row_stride, column_stride, _, ews, order] = fetch(command.input_words);
    let [_, results] = fetch(command.output_words);
    assert_eq!(results, rows);

    let at = |row: i64, column: i64| match (ews, order as u8) {
        (1.., b'c') => (row * columns + column) * ews,
        _ => row * row_stride + column * column_stride,
    };
    let element = |row, column| u32::from(DATA[(command.offset + at(row, column)) as usize]);
    let [tiles, height] = [command.tiling.tiles, command.tiling.rows_per_tile].map(i64::from);
    assert!(height * columns <= TILE_BYTES);
    let tiled_rows = (0..tiles).flat_map(|tile| tile * height..rows.min((tile + 1) * height));
    tiled_rows.map(|row| (0..columns).map(|column| element(row, column)).sum()).collect()
}
