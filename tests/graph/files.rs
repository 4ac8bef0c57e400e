//! Reading and writing FlatGraphs.

use shapetrie::{
    DType, NdArray, Order,
    array::Buffer,
    graph::{Graph, LoadError, Model, OutputMode, Property, Request, Stored, ValueFault},
    ops::Args,
};

use crate::{REGISTRY, assert_says, model, scalar, vector, wave};

fn read(bytes: &[u8]) -> Result<Model, LoadError> {
    Model::read(&Buffer::copy_of(bytes).unwrap())
}

/// A model whose second variable is `array`, named "w".
fn holding(array: NdArray) -> Model {
    model(DType::F32, |builder, x| {
        let w = builder.weight("w", array);
        builder.op("add", [x, w])
    })
}

fn weight(model: &Model) -> &Stored {
    model.variables[1].value.as_ref().unwrap()
}

/// Replaces the only occurrence of some bytes.
fn patch(file: &mut [u8], from: &[u8], to: &[u8]) {
    let places: Vec<_> = (0..file.len()).filter(|&at| file[at..].starts_with(from)).collect();
    assert_eq!(places.len(), 1);
    file[places[0]..][..to.len()].copy_from_slice(to);
}

fn words(words: &[i64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn every_field_survives_a_file() {
    let mut model = model(DType::F32, |builder, x| {
        let message = builder.message("naïve\n");
        let check = builder.op("Assert", [x, message]);
        let args = Args::new().with_ints([i64::MIN]).with_floats([-0.5]).with_bools([true, false]);
        let args = args.with_dtypes([DType::BF16]).with_strings(["", "s"]).with_axes([-1, 2]);
        let x = builder.after(check, x);
        builder.op_with("add_scalar", [x], args.with_scalar(scalar(u64::MAX)))
    });
    let mut property = Property::new("all");
    (property.ints, property.longs, property.floats) = (vec![1], vec![2], vec![3.]);
    (property.bools, property.strings, property.dims) = (vec![true], vec!["SAME".into()], vec![1]);
    property.arrays = vec![Stored::Array(wave(&[2]))];
    model.nodes[0].properties.push(property);
    model.nodes[2].variable_control_deps.push("x".into());
    model.variables[0].dims = Some(vec![-1, 3]);
    model.variables[1].control_deps.push("anything".into());
    (model.output_mode, model.losses) = (OutputMode::Explicit, vec!["y".into()]);
    model.outputs.push(model.variables[2].id);
    assert_eq!(read(&model.to_bytes().unwrap()), Ok(model));
}

#[test]
fn arrays_of_every_dtype_and_layout_survive_a_file_and_stay_in_it() {
    let layouts = [wave(&[]), wave(&[3]), wave(&[2, 0]), wave(&[3, 5]).transpose(), wave(&[1; 32])];
    for &dtype in &DType::ALL[..13] {
        for array in layouts.iter().map(|array| array.cast(dtype).unwrap()) {
            let file = Buffer::copy_of(&holding(array.clone()).to_bytes().unwrap()).unwrap();
            let model = Model::read(&file).unwrap();
            let Stored::Array(read) = weight(&model) else { panic!() };
            assert_eq!(*read, array);
            assert!(read.is_empty() || file.as_ptr_range().contains(&read.buffer_bytes().as_ptr()));
        }
    }
}

#[test]
fn a_file_at_an_odd_address_is_copied_from() {
    let model = holding(wave(&[4]).cast(DType::F64).unwrap());
    let shifted = Buffer::copy_of(&[&[0], &model.to_bytes().unwrap()[..]].concat()).unwrap();
    assert_eq!(Model::read(&shifted.slice(1..shifted.len()).unwrap()), Ok(model));
}

#[test]
fn payloads_are_read_as_nd4j_means_them() {
    let patched = |array: NdArray, from: &[u8], to: &[u8]| {
        let mut file = holding(array).to_bytes().unwrap();
        patch(&mut file, from, to);
        weight(&read(&file).unwrap()).clone()
    };
    let matrix = NdArray::from_slice(&[2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
    let by_columns =
        patched(matrix.clone(), &words(&[3, 1, 131072, 1, 99]), &words(&[1, 2, 131072, 1, 102]));
    let expected =
        matrix.reshape(&[3, 2]).unwrap().transpose().to_contiguous(Order::RowMajor).unwrap();
    assert_eq!(by_columns, Stored::Array(expected));

    let without_dims = patched(scalar(7), &words(&[131072, 1, 99]), &words(&[131080]));
    assert_eq!(without_dims, Stored::Array(vector::<i32>(&[])));

    let bools = patched(vector(&[0_u8, 200, 1]), &words(&[32768 | 1 << 23]), &words(&[524288]));
    assert_eq!(bools, Stored::Array(vector(&[false, true, true])));
}

#[test]
fn both_layouts_of_strings_are_read() {
    let text = "12345678 and the rest";
    let mut file = model(DType::F32, |builder, _| builder.message(text)).to_bytes().unwrap();
    let counted = [1, 0, text.len() as u64 - 8].map(u64::to_be_bytes).concat();
    patch(&mut file, &words(&[0, text.len() as i64]), &counted);
    let expected = Stored::Strings { dims: Vec::new(), strings: vec![text[8..].into()] };
    assert_eq!(*weight(&read(&file).unwrap()), expected);

    patch(&mut file, &counted, &words(&[0, 1 << 40]));
    assert_eq!(
        read(&file),
        Err(LoadError::Value { owner: "y".into(), fault: ValueFault::Strings })
    );
}

#[test]
fn an_absurd_size_is_refused_by_name_before_anything_is_allocated() {
    let mut file = holding(wave(&[3, 5])).to_bytes().unwrap();
    patch(&mut file, &words(&[2, 3, 5, 5]), &words(&[2, 1 << 40]));
    assert_says(read(&file).unwrap_err(), &["\"w\"", "21990232555520 bytes", "has 60"]);
    patch(&mut file, &words(&[2, 1 << 40]), &words(&[2, -3]));
    assert_says(read(&file).unwrap_err(), &["\"w\"", "-3"]);
}

#[test]
fn other_generations_and_containers_are_refused_by_name() {
    assert_says(read(b"SDNB\0\0\0\x01").unwrap_err(), &["SDNB"]);
    assert_says(read(b"PK\x03\x04rest").unwrap_err(), &[".sdz"]);
    for junk in [&b""[..], &[0; 64], b"version https://git-lfs"] {
        assert_says(read(junk).unwrap_err(), &["not a FlatGraph"]);
    }

    assert_says(read(b"SDNB\0\0\0\x01").unwrap_err(), &["asFlatBuffers"]);

    // A variable of 2018 is an id, a name, dims, a value and a device.
    let mut out = flatbuffers::FlatBufferBuilder::new();
    let name = out.create_string("w");
    let table = out.start_table();
    out.push_slot_always(4 + 2, name);
    out.push_slot_always(4 + 2 * 4, -1_i32);
    let variable = out.end_table(table);
    let (variables, table) = (out.create_vector(&[variable]), out.start_table());
    out.push_slot_always(4 + 2, variables);
    let root = out.end_table(table);
    out.finish_minimal(root);
    assert_says(read(out.finished_data()).unwrap_err(), &["pre-2019"]);
}

#[test]
fn empty_fields_may_be_omitted() {
    // The root's vtable is cut after slot 4.
    let model = holding(wave(&[1]));
    let mut file = model.to_bytes().unwrap();
    let int = |at: usize| i32::from_le_bytes(file[at..at + 4].try_into().unwrap());
    let vtable = (int(0) - int(int(0) as usize)) as usize;
    file[vtable] = 4 + 2 * 5;
    assert_eq!(read(&file).unwrap(), model);
}

#[test]
fn no_truncation_or_changed_byte_panics() {
    let file =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/models/moons.fb")).unwrap();
    let whole = read(&file).unwrap();
    for len in 0..file.len() {
        assert!(read(&file[..len]).ok().is_none_or(|model| model == whole), "cut at {len}");
    }
    let mut ran = 0;
    for (place, flipped) in (0..file.len()).flat_map(|place| [(place, 1), (place, 0x80)]) {
        let mut damaged = file.clone();
        damaged[place] ^= flipped;
        if let Ok(graph) = Graph::load(&damaged.into(), &REGISTRY) {
            ran += usize::from(graph.run(Request::new().feed("x", wave(&[2, 2]))).is_ok());
        }
    }
    assert!(ran > 0 && ran < 2 * file.len());
}

#[test]
fn names_are_only_text_in_a_drawing() {
    let mut model = holding(wave(&[2]));
    model.variables[1].name = "a\"];\n\u{1b}[2J\\N".into();
    let dot = model.dot().to_string();
    assert!(dot.contains(r#"label="a\"];\\u{a}\\u{1b}[2J\\N\nfloat32 [2]"];"#), "{dot}");
    assert_eq!(dot.matches(" -> ").count(), 2);
}
