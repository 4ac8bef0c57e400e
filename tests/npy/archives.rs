//! Reading and writing npz files.

use std::{fs, io::Cursor};

use shapetrie::{
    DType, NdArray,
    npy::{ErrorKind, NpzWriter, Reader},
};
use zip::CompressionMethod::{Deflated, Stored};

use crate::{encoded, fixture, image, read_all, refusal, vector, zipped};

/// Overwrites the bytes that lie `skip` after each `marker`.
fn patch(file: &mut [u8], marker: &[u8], skip: usize, bytes: &[u8]) {
    let starts = Vec::from_iter((0..file.len()).filter(|&at| file[at..].starts_with(marker)));
    assert!(!starts.is_empty());
    for start in starts {
        file[start + skip..][..bytes.len()].copy_from_slice(bytes);
    }
}

const DIRECTORY_RECORD: &[u8] = b"PK\x01\x02";

#[test]
fn one_unsupported_member_leaves_the_others_readable() {
    let mut archive = Reader::open(fixture("mixed.npz")).unwrap();
    assert!(archive.names().eq(["weights", "columns", "labels", "step"]));
    let refused = archive.read_named("labels").unwrap_err();
    assert_eq!(refused.to_string(), r#"member "labels": unicode arrays are not supported"#);

    let columns = archive.read_named("columns").unwrap().array;
    assert_eq!((columns.strides(), columns.to_vec::<i16>()), (&[1, 2][..], Ok((0..6).collect())));
    assert_eq!(archive.read_named("step").unwrap().array.get(&[]), Ok(u64::MAX));
    let unknown = archive.read_named("weight").unwrap_err().to_string();
    assert!(unknown.contains(r#"the names are ["weights", "columns""#), "{unknown}");
}

#[test]
fn any_name_comes_back_as_the_same_text_with_aligned_values() {
    let longest = "n".repeat(4096);
    let names =
        ["", "x", "x.npy", "../../up", "/abs", r"c:\d", "dir/", "{}%s", "\x1b[2J\n", "重み"];
    let mut archive = NpzWriter::new(Cursor::new(Vec::new()));
    for (name, place) in names.into_iter().chain([longest.as_str()]).zip(0..) {
        archive.add(name, &vector(&[place])).unwrap();
    }
    for name in ["nul\0", &format!("{longest}n")] {
        let refused = archive.add(name, &vector(&[0])).unwrap_err();
        assert!(matches!(refused.kind(), ErrorKind::InvalidName));
    }
    assert!(matches!(
        archive.add("x", &vector(&[0])).unwrap_err().kind(),
        ErrorKind::DuplicateName
    ));

    let entries = read_all(archive.finish().unwrap().get_ref()).unwrap();
    assert_eq!(entries.len(), names.len() + 1);
    for ((entry, name), place) in entries.iter().zip(names).zip(0..) {
        assert_eq!((entry.name.as_deref(), &entry.array), (Some(name), &vector(&[place])));
        assert_eq!(entry.offset.unwrap() % 64, 0);
    }
}

#[test]
fn two_arrays_of_one_name_are_refused() {
    let one = encoded(&vector(&[1]));
    let mut same_member = zipped(Stored, &[("dup.npy", &one), ("DUP.npy", &one)]);
    patch(&mut same_member, b"DUP", 0, b"dup");
    for file in [same_member, zipped(Stored, &[("dup.npy", &one), ("dup", &one)])] {
        assert!(refusal(&file).starts_with(r#"member "dup": duplicate name"#));
    }
}

#[test]
fn a_member_that_is_longer_than_its_header_says_is_refused() {
    let grouped = image("'|u1'", "(1,200, 3)", &[7; 3600]);
    let appended = encoded(&vector(&[1])).repeat(2);
    for (member, method) in [(&grouped, Stored), (&grouped, Deflated), (&appended, Stored)] {
        let file = zipped(method, &[("a.npy", member)]);
        let expected = format!("bytes, but it has {}", member.len());
        assert!(refusal(&file).ends_with(&expected), "{}", refusal(&file));
        let in_place = Reader::from_buffer(file.into()).unwrap().read(0).unwrap_err();
        assert!(in_place.to_string().ends_with(&expected) && in_place.member() == Some("a"));
    }
}

#[test]
fn folders_are_skipped_and_other_files_are_refused() {
    let one = encoded(&vector(&[1]));
    let finder = zipped(Stored, &[("d/", b""), ("d/a.npy", &one), ("__MACOSX/d/._a.npy", b"\0")]);
    assert!(Reader::new(Cursor::new(finder)).unwrap().names().eq(["d/a"]));
    let refused = refusal(&zipped(Deflated, &[("\x1b[31mnotes", b"hello")]));
    assert!(refused.starts_with(r#"member "\u{1b}[31mnotes": not a NumPy array"#), "{refused}");
}

#[test]
fn the_inflate_limit_counts_all_members_but_spares_stored_archives() {
    let zeros = encoded(&NdArray::zeros(DType::U8, &[10_000 - 128]).unwrap());
    let read = |method, limit| {
        let file = zipped(method, &[("a.npy", &zeros), ("b.npy", &zeros)]);
        Reader::new(Cursor::new(file)).unwrap().with_inflate_limit(limit).read(0)
    };
    let refused = read(Deflated, 19_999).unwrap_err();
    assert!(matches!(refused.kind(), ErrorKind::InflatesTooFar { bytes: 20_000, limit: 19_999 }));
    assert!(read(Deflated, 20_000).is_ok() && read(Stored, 0).is_ok());
}

#[test]
fn a_size_that_the_file_could_not_hold_is_refused_before_allocating() {
    let claim = image("'|u1'", "(3000000000,)", &[0; 100]);
    for method in [Stored, Deflated] {
        let mut file = zipped(method, &[("a.npy", &claim)]);
        // The packed and the unpacked size.
        patch(&mut file, DIRECTORY_RECORD, 20, &[0xf0; 8]);
        let refused = refusal(&file);
        assert!(refused.contains("truncated: at least 3000000128 bytes"), "{refused}");
    }
}

#[test]
fn damage_to_the_values_is_caught() {
    let mut file = zipped(Stored, &[("a.npy", &encoded(&vector(b"values")))]);
    patch(&mut file, b"values", 0, b"V");
    assert!(matches!(read_all(&file).unwrap_err().kind(), ErrorKind::Checksum));
}

#[test]
fn other_compression_and_encryption_are_refused_by_name() {
    for (field, value, cause) in [(10, 12, "compression method"), (8, 1, "Password required")] {
        let mut file = zipped(Stored, &[("a.npy", &encoded(&vector(&[1])))]);
        patch(&mut file, DIRECTORY_RECORD, field, &[value]);
        let refused = refusal(&file);
        assert!(refused.contains("unsupported archive") && refused.contains(cause), "{refused}");
    }
}

#[test]
fn no_cut_or_flipped_byte_gives_wrong_values() {
    let file = fs::read(fixture("mixed.npz")).unwrap();
    let weights = |file: &[u8]| Reader::new(Cursor::new(file))?.read_named("weights");
    let expected = weights(&file).unwrap().array;
    for at in 0..file.len() {
        assert!(weights(&file[..at]).is_err(), "cut at {at}");
        let mut flipped = file.clone();
        flipped[at] ^= 0x55;
        assert!(weights(&flipped).ok().is_none_or(|entry| entry.array == expected), "flip at {at}");
    }
}

#[test]
fn an_array_in_the_finder_s_folder_is_still_an_array() {
    let file = zipped(Stored, &[("__MACOSX/a.npy", &encoded(&vector(&[1_u8])))]);
    assert_eq!(read_all(&file).unwrap()[0].name.as_deref(), Some("__MACOSX/a"));
}

#[test]
fn an_archive_that_ran_out_of_room_is_never_finished() {
    let array = vector(&[7_u8; 100]);
    for compressed in [false, true] {
        let fits = |room| {
            let mut memory = vec![0; room];
            let mut archive = NpzWriter::new(Cursor::new(&mut memory[..]));
            if compressed {
                archive = archive.compressed();
            }
            // A caller who overlooks this error still gets the next.
            let _ = archive.add("a", &array);
            let Ok(end) = archive.finish().map(|file| file.position()) else { return false };
            assert_eq!(read_all(&memory[..end as usize]).unwrap()[0].array, array);
            true
        };
        assert!((150..500).contains(&(0..500).filter(|&room| !fits(room)).count()));
    }
}
