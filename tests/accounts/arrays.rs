//! Arrays, caches and NumPy files.

use std::io::Cursor;

use shapetrie::{
    ArrayError, DType, NdArray, ShapeBuf, StaticInterner,
    array::{Buffer, ConstantCache, Live, Slice, TadCache, Thresholds, View},
    npy,
    random::Generator,
};

use crate::{counting::allocated_by, take_turn};

#[test]
fn views_allocate_only_above_rank_4() {
    let _turn = take_turn();
    let array = NdArray::zeros(DType::F32, &[4, 6, 1, 8]).unwrap();
    let views = || -> Result<usize, ArrayError> {
        array.view().slice(&[Slice::from(1), Slice::NewAxis, Slice::ALL.step_by(-2)])?;
        array.view().index_axis(1, 2)?.transpose().permute(&[2, 0, 1])?;
        array.clone().reshape(&[24, 1, 8])?.broadcast(&[3, 24, 5, 8])?;
        View::from_slice(&[2, 2], &[0_u8; 4])?;
        Ok(array.tads(&[1, 3])?.map(|tad| tad.len()).sum())
    };
    assert_eq!(allocated_by(|| assert_eq!(views(), Ok(192))), 0);
    assert_ne!(allocated_by(|| array.view().reshape(&[2, 2, 6, 1, 8])), 0);
}

#[test]
fn operations_into_existing_arrays_do_not_allocate() {
    let _turn = take_turn();
    let source = NdArray::full(&[40, 50], 1_f32).unwrap().transpose();
    let mut target = NdArray::zeros(DType::F32, &[50, 40]).unwrap();
    let mut sums = NdArray::zeros(DType::F32, &[40]).unwrap();
    let mut work = || -> Result<usize, ArrayError> {
        target.fill_uniform(&mut Generator::seeded(1), 0_f32, 1.0)?;
        target.fill(3_u8)?;
        source.sum_axes_into(&[0], &mut sums)?;
        source.add_into(&sums, &mut target)?;
        target.count_at_least(51.0)
    };
    assert_eq!(allocated_by(|| assert_eq!(work(), Ok(2000))), 0);
}

#[test]
fn cache_hits_do_not_allocate() {
    static SHAPES: StaticInterner<16, 4> = StaticInterner::new();
    let _turn = take_turn();
    let (packs, constants) = (TadCache::new(&SHAPES, 4096), ConstantCache::new(4096));
    let array = NdArray::zeros(DType::I8, &[5, 7]).unwrap();
    let ask = || (packs.pack(&array, &[1]).unwrap(), constants.get(&[1, 2], DType::F16).unwrap());
    assert_ne!(allocated_by(ask), 0);
    assert_eq!(allocated_by(ask), 0);
}

#[test]
fn reading_a_file_takes_one_copy_and_a_false_claim_none() {
    const BYTES: usize = 1 << 20;
    let _turn = take_turn();
    let mut file = Vec::new();
    npy::write(&mut file, &NdArray::full(&[BYTES as i64], 1_u8).unwrap()).unwrap();
    let read = |file: &[u8]| npy::Reader::new(Cursor::new(file))?.read(0);
    assert!((BYTES..BYTES + 4096).contains(&allocated_by(|| read(&file).unwrap())));
    assert!(allocated_by(|| read(&file[..BYTES]).unwrap_err()) < 4096);
    assert_eq!(allocated_by(|| npy::Image::parse(&file).unwrap().view().unwrap()), 0);
}

#[test]
fn live_counts_follow_sharing_copying_and_failure() {
    let _turn = take_turn();
    let live = || {
        let Live { arrays, array_bytes, buffers, buffer_bytes, .. } = Live::now();
        [arrays, array_bytes, buffers, buffer_bytes]
    };
    let matrix = NdArray::zeros(DType::I16, &[10, 10]).unwrap();
    let mut row = matrix.clone().index_axis(0, 3).unwrap();
    assert_eq!(live(), [2, 220, 1, 200]);
    row.fill(1).unwrap();
    assert_eq!(live(), [2, 220, 2, 220]);

    assert!(row.clone().reshape(&[3]).is_err() && matrix.map(|x: f32| x).is_err());
    assert!(std::panic::catch_unwind(|| matrix.map(|_: i16| -> i16 { panic!() })).is_err());
    assert_eq!(live(), [2, 220, 2, 220]);

    let pair = ShapeBuf::vector(DType::U8, 2).unwrap();
    let flash = NdArray::from_buffer(&pair, Buffer::from_static(&[1, 2, 3]), 0).unwrap();
    std::thread::spawn(move || drop((matrix, row))).join().unwrap();
    assert_eq!(live(), [1, 2, 0, 0]);
    drop(flash);
    assert_eq!(live(), [0; 4]);
}

#[test]
fn work_is_split_only_when_each_thread_gets_its_threshold() {
    let _turn = take_turn();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let pieces = |len| {
        let mut array = NdArray::zeros(DType::U8, &[len]).unwrap();
        pool.install(|| array.fill_indexed(|_, run: &mut [u8]| run[0] = 1)).unwrap();
        array.iter::<u8>().unwrap().sum::<u8>()
    };
    Thresholds::set_elements(100);
    Thresholds::set_elements(0);
    assert_eq!([199, 200, 399, 400, 4000].map(pieces), [1, 2, 3, 4, 4]);

    Thresholds::set_tads(7);
    Thresholds::set_tads(0);
    assert_eq!((Thresholds::elements(), Thresholds::tads()), (100, 7));
}
