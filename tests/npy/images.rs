//! Headers and borrowed images.

use shapetrie::{
    DType, ShapeError,
    array::Buffer,
    include_npy,
    npy::{ByteOrder, Fault, Header, Image, MAX_HEADER_LEN, Unsupported},
};

use crate::{image, raw_image};

static WEIGHTS: &[u8] = include_npy!("../fixtures/npy/weights.npy");

fn fault(descr: &str, shape: &str) -> Fault {
    Image::parse(&image(descr, shape, &[])).unwrap_err()
}

#[test]
fn an_image_is_used_where_it_lies() {
    let image = Image::parse(WEIGHTS).unwrap();
    let values = image.as_slice::<f32>().unwrap();
    assert_eq!(values, [-1.0, -0.5, 0.0, 0.5, 1.0, 1.5]);
    assert_eq!(values.as_ptr().addr(), WEIGHTS.as_ptr().addr() + 128);
    assert_eq!(image.view().unwrap().into_slice::<f32>().unwrap().as_ptr(), values.as_ptr());
    let wrong = Fault::WrongDType { stored: DType::F32, requested: DType::I32 };
    assert_eq!(image.as_slice::<i32>(), Err(wrong));
}

#[test]
fn values_that_cannot_be_used_in_place_are_refused() {
    let shifted = Buffer::copy_of(&[&[0], WEIGHTS].concat()).unwrap();
    let misaligned = Image::parse(&shifted[1..]).unwrap();
    assert_eq!(misaligned.as_slice::<f32>(), Err(Fault::Misaligned));
    assert_eq!(misaligned.view().unwrap_err(), Fault::Misaligned);

    let big = image("'>i2'", "(1,)", &[0, 1]);
    assert_eq!(Image::parse(&big).unwrap().as_slice::<i16>(), Err(Fault::ForeignByteOrder));
    let bools = image("'|b1'", "(2,)", &[1, 2]);
    assert_eq!(Image::parse(&bools).unwrap().as_slice::<bool>(), Err(Fault::InvalidBool));
    assert_eq!(Image::parse(&bools).unwrap().view().unwrap_err(), Fault::InvalidBool);
}

#[test]
fn any_writer_s_spelling_of_a_header_is_read() {
    for text in [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 30), }\n",
        "{'shape':(2,30,),'fortran_order':False,'descr':'<h'}",
        "{\"descr\": \"<i2\", \"fortran_order\": False, \"shape\": (2, 30)}\r\n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L, 30L)}",
        " {\n\t'descr' : 'int16' ,\n 'fortran_order' : False , 'shape' : ( 2 , 30 , ) , } ",
    ] {
        let header = Header::parse(&raw_image(text, &[])).unwrap();
        assert_eq!(header.shape().words(), [2, 2, 30, 30, 1, 1 << 16, 1, 99], "{text}");
        assert_eq!((header.byte_order(), header.data_len()), (ByteOrder::Little, 120));
    }
}

#[test]
fn a_malformed_header_is_refused_at_the_byte_at_fault() {
    // The fault is where the bar is.
    for marked in [
        "|['descr']",
        "{'descr': '<f4', 'fortran_order': |false, 'shape': ()}",
        "{'descr': |'<f3', 'fortran_order': False, 'shape': ()}",
        "{'descr': |'<l', 'fortran_order': False, 'shape': ()}",
        "{'descr': '<f4', |'descr': '<f8', 'fortran_order': False, 'shape': ()}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2 |3)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2|.5,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (|(((2,),),),)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (|9223372036854775808,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (), |'extra': 1}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': ()} |{}",
        "{'descr': '<f4', 'shape': ()}|",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1,|024, 3)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (1,|000)}",
        "{'descr|",
    ] {
        match Header::parse(&raw_image(&marked.replace('|', ""), &[])) {
            Err(Fault::Syntax { offset, .. }) => assert_eq!(Some(offset - 12), marked.find('|')),
            other => panic!("{marked}: {other:?}"),
        }
    }
}

#[test]
fn unsupported_types_are_refused_by_name() {
    for (descr, family) in [
        ("'|O'", Unsupported::Object),
        ("[('x', '<f4')]", Unsupported::Structured),
        (&"[".repeat(100_000), Unsupported::Structured),
        ("'<M8[ns]'", Unsupported::Datetime64),
        ("'<m8[s]'", Unsupported::Timedelta64),
        ("'<U3'", Unsupported::Unicode),
        ("'|S3'", Unsupported::Bytes),
        ("'>c16'", Unsupported::Complex),
        ("'<f16'", Unsupported::LongDouble),
        ("'<V2'", Unsupported::Void),
    ] {
        assert_eq!(fault(descr, "(1,)"), Fault::Unsupported(family));
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let needed = 128 + (8 << 50);
    assert_eq!(fault("'<f8'", "(1125899906842624,)"), Fault::Truncated { needed, found: 128 });
    assert_eq!(fault("'<f8'", "(4611686018427387904,)"), Fault::TooLarge);
    for (shape, error) in [
        ("(4294967296, 4294967296)", ShapeError::TooManyElements { axis: 1 }),
        ("(2, -1)", ShapeError::NegativeDim { axis: 1, dim: -1 }),
        (&format!("({})", "1,".repeat(40)), ShapeError::RankTooLarge { rank: 40, max: 32 }),
    ] {
        assert_eq!(fault("'|u1'", shape), Fault::Shape(error));
    }
    let len = MAX_HEADER_LEN + 1;
    let start = [&b"\x93NUMPY\x03\x00"[..], &len.to_le_bytes()].concat();
    assert_eq!(Header::parse(&start), Err(Fault::HeaderTooLong { len }));
    assert_eq!(Header::parse(b"\x93NUMPY\x04\x00"), Err(Fault::Version { major: 4, minor: 0 }));
}

#[test]
fn every_prefix_of_an_image_is_truncated() {
    for len in 0..WEIGHTS.len() {
        let Err(Fault::Truncated { needed, found }) = Image::parse(&WEIGHTS[..len]) else {
            panic!("{len} bytes are not reported as truncated");
        };
        assert!(found == len as u64 && found < needed && needed <= WEIGHTS.len() as u64);
    }
}
