//! Reading, writing and mapping npy files.

use std::{fs, io::Cursor};

use shapetrie::{
    DType, NdArray, ShapeBuf,
    array::{Scalar, Slice, bf16, f16},
    npy::{self, ErrorKind, Format, Reader, Summary},
};

use crate::{encoded, files_in, fixture, image, read_all, refusal, vector};

#[test]
fn an_array_is_written_byte_for_byte_as_numpy_writes_it() {
    let path = fixture("weights.npy");
    assert_eq!(encoded(&npy::load(&path).unwrap()), fs::read(path).unwrap());
}

#[test]
fn every_dtype_and_layout_comes_back() {
    let block = NdArray::from_fn(&[2, 3, 4], |place| place as u8).unwrap();
    let numeric = |dtype: &&DType| dtype.code() < DType::BF16.code();
    for &dtype in DType::ALL.iter().filter(numeric) {
        let block = block.cast(dtype).unwrap();
        for array in [
            block.clone().transpose(),
            block.clone().slice_axis(2, Slice::ALL.step_by(-2)).unwrap(),
            block.clone().slice_axis(1, 0..0).unwrap(),
            block.clone().broadcast(&[2, 2, 3, 4]).unwrap(),
            NdArray::zeros(dtype, &[]).unwrap(),
            NdArray::zeros(dtype, &[1; 32]).unwrap(),
            block,
        ] {
            let entry = read_all(&encoded(&array)).unwrap().remove(0);
            assert_eq!(entry.array, array);
            assert_eq!(entry.offset.unwrap() % 64, 0);
        }
    }
}

#[test]
fn a_strided_array_larger_than_a_slab_is_written_in_sequence() {
    let array = NdArray::from_fn(&[1201, 3, 700, 1], |place| place as u64).unwrap().transpose();
    assert!(read_all(&encoded(&array)).unwrap()[0].array == array);
}

#[test]
fn libnd4j_s_empty_scalar_is_written_as_an_empty_vector() {
    let empty = NdArray::from_shape(&ShapeBuf::empty(DType::F32)).unwrap();
    assert_eq!(read_all(&encoded(&empty)).unwrap()[0].array.dims(), [0]);
}

#[test]
fn foreign_byte_order_and_odd_bools_are_put_right() {
    let read = |file: Vec<u8>| read_all(&file).unwrap().remove(0).array;
    assert_eq!(read(image("'>i4'", "(1,)", &[0, 0, 1, 2])), vector(&[258]));
    assert_eq!(read(image("'>f8'", "(1,)", &0.1_f64.to_be_bytes())), vector(&[0.1]));
    assert_eq!(read(image("'|b1'", "(3,)", &[0, 1, 255])), vector(&[false, true, true]));
}

#[test]
fn appended_arrays_are_all_read_and_a_cut_one_is_placed() {
    let arrays = [vector(&[1_u8, 2, 3]), vector(&[0.5_f64])];
    let file = [encoded(&arrays[0]), encoded(&arrays[1])].concat();
    assert!(read_all(&file).unwrap().iter().map(|entry| &entry.array).eq(&arrays));

    let cut = &file[..file.len() - 1];
    assert!(refusal(cut).starts_with("appended array 1, from byte 131: truncated"));
    assert_eq!(Reader::new(Cursor::new(cut)).unwrap().read(0).unwrap().array, arrays[0]);

    let mut padded = Reader::new(Cursor::new([&file[..], &[0xff; 5]].concat())).unwrap();
    assert_eq!((padded.len(), padded.trailing_bytes()), (2, 5));
    assert_eq!(padded.read(2).unwrap_err().to_string(), "there is no array 2 in a file of 2");
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_allocating() {
    // Allocating first would give another error: no machine has 2^60 bytes.
    let refused = refusal(&image("'|u1'", "(1152921504606846976,)", &[0; 10]));
    assert!(refused.starts_with("truncated") && refused.ends_with("138"), "{refused}");
}

#[test]
fn a_failed_save_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    fs::write(&path, "old").unwrap();
    let (good, bad) = (vector(&[1]), vector(&[bf16::ONE]));

    let refused = npy::save(&path, &bad).unwrap_err();
    assert!(matches!(refused.kind(), ErrorKind::NoNpyForm { dtype: DType::BF16 }));
    let refused = npy::save_npz(&path, [("good", &good), ("bad", &bad)]).unwrap_err();
    assert_eq!(refused.member(), Some("bad"));
    for unusable in [folder.path().to_owned(), folder.path().join("missing/new.npy")] {
        assert!(matches!(npy::save(unusable, &good).unwrap_err().kind(), ErrorKind::Write(_)));
    }
    assert_eq!((fs::read(&path).unwrap(), files_in(&folder)), (b"old".to_vec(), 1));
}

#[test]
fn a_save_refuses_a_read_only_file_and_another_format_s_extension() {
    let folder = tempfile::tempdir().unwrap();
    let (path, one) = (|name: &str| folder.path().join(name), vector(&[1]));
    npy::save(path("kept.npy"), &one).unwrap();
    let mut permissions = fs::metadata(path("kept.npy")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(path("kept.npy"), permissions).unwrap();
    for (error, cause) in [
        (npy::save(path("kept.npy"), &vector(&[2])), "read-only"),
        (npy::save(path("a.NPZ"), &one), "ends in .npz, but the contents would be .npy"),
        (npy::save(path("a.fb"), &one), "ends in .fb"),
        (npy::save_npz(path("a.npy"), [("a", &one)]), "ends in .npy"),
    ] {
        assert!(error.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!((npy::load(path("kept.npy")).unwrap(), files_in(&folder)), (one, 1));
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_owner_and_group() {
    use std::os::unix::fs::{MetadataExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("theirs.npy");
    let owner = || fs::metadata(&path).map(|it| (it.uid(), it.gid())).unwrap();
    npy::save(&path, &vector(&[1])).unwrap();
    // Only root can give a file away. For anyone else it stays their own.
    let _ = chown(&path, Some(1234), Some(5678));
    let before = owner();
    npy::save(&path, &vector(&[2])).unwrap();
    assert_eq!((npy::load(&path).unwrap(), owner()), (vector(&[2]), before));
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_links_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, new, link] = ["plain", "new.npy", "link.npy"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    npy::save(&new, &vector(&[1])).unwrap();
    assert_eq!(mode(&new), mode(&plain));

    fs::set_permissions(&new, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&new, &link).unwrap();
    npy::save(&link, &vector(&[2])).unwrap();
    assert_eq!((npy::load(&new).unwrap(), mode(&new)), (vector(&[2]), 0o640));
    assert!(link.is_symlink());

    // A relative link, to a file that is yet to be made.
    let [dangling, looping] = ["dangling", "looping"].map(|name| folder.path().join(name));
    symlink("later.npy", &dangling).unwrap();
    npy::save(&dangling, &vector(&[3])).unwrap();
    assert_eq!(npy::load(folder.path().join("later.npy")).unwrap(), vector(&[3]));
    symlink("looping", &looping).unwrap();
    assert!(matches!(npy::save(&looping, &vector(&[4])).unwrap_err().kind(), ErrorKind::Write(_)));
    assert!(dangling.is_symlink() && looping.is_symlink());
}

#[cfg(unix)]
#[test]
#[expect(unsafe_code)]
fn mapped_arrays_share_the_file_and_outlive_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mapped");
    let array = vector(&[1.5_f64, 2.5]);
    for format in [Format::Npy, Format::Npz] {
        npy::save(&path, &array).unwrap();
        npy::convert(Reader::open(&path).unwrap(), &path, format, None).unwrap();
        // SAFETY: the file is only ever replaced.
        let mut reader = unsafe { Reader::map(&path) }.unwrap();
        let [first, mut second] = [(); 2].map(|()| reader.read(0).unwrap().array);
        assert_eq!(first.buffer().as_ptr(), second.buffer().as_ptr());

        drop(reader);
        npy::save(&path, &vector(&[0_u8])).unwrap();
        second.set(&[0], 9.0).unwrap();
        assert_eq!((first, second), (array.clone(), vector(&[9.0, 2.5])));
    }
}

#[test]
fn conversion_counts_exactly_the_values_that_do_not_fit() {
    let folder = tempfile::tempdir().unwrap();
    for (array, dtype, lost) in [
        (vector(&[0.1, f64::NAN, f64::INFINITY, 1e-300]), DType::F32, 0),
        (vector(&[65504.0, 65520.0, -1e9]), DType::F16, 2),
        (vector(&[1.0, -0.0, 1.5, f32::NAN, 2_147_483_648.0]), DType::I32, 3),
        (vector(&[-1, 0, i64::MAX]), DType::U64, 1),
        (vector(&[u64::MAX, 1 << 40, (1 << 24) + 1]), DType::F32, 2),
        (vector(&[0_u8, 1, 2]), DType::Bool, 1),
    ] {
        let input = || Reader::new(Cursor::new(encoded(&array))).unwrap();
        let out = folder.path().join("out");
        assert_eq!(npy::convert(input(), &out, Format::Npy, Some(dtype)).is_ok(), lost == 0);
        let losses = npy::convert_lossy(input(), &out, Format::Npy, dtype);
        let counted: usize = losses.unwrap().iter().map(|loss| loss.count).sum();
        assert_eq!(counted, lost, "{} to {dtype}", array.dtype());
    }
}

#[test]
fn summaries_are_right_at_the_extremes() {
    let huge = Summary::of(&vector(&[f64::MAX; 4]));
    assert_eq!(huge.mean, Some(f64::MAX));
    let exact = Summary::of(&vector(&[i64::MAX - 1, i64::MAX]));
    assert_eq!(exact.min, Some(Scalar::Signed(i64::MAX - 1)));
    let nans = Summary::of(&vector(&[f16::NAN; 3]));
    assert_eq!((nans.min, nans.mean, nans.nans), (None, None, 3));
    assert_eq!(Summary::of(&vector::<bool>(&[])), Summary::default());

    let columns = NdArray::from_fn(&[5, 2], |place| place as u8).unwrap().transpose();
    assert_eq!(Summary::of(&columns).first, [0, 2, 4, 6, 8, 1, 3, 5].map(Scalar::Unsigned));
}

#[test]
fn a_file_that_was_copied_as_text_is_refused() {
    let mut file = encoded(&vector(&[1.5_f32, 2.5]));
    file.insert(127, b'\r');
    assert!(refusal(&file).contains("text-mode copy leaves, at byte 127"), "{}", refusal(&file));
}
