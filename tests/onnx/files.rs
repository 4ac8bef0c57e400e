//! Reading files: what is refused, damage, limits and external data.

use std::{fs, path::Path};

use shapetrie::{
    NdArray,
    graph::{FileError, LoadError, Model, ModelFormat, Stored},
};

use crate::{assert_says, counting, fixtures, messages::*};

fn stored(model: &Model, name: &str) -> NdArray {
    match &model.variables.iter().find(|it| it.name == name).unwrap().value {
        Some(Stored::Array(array)) => array.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn all_that_is_unsupported_is_named_at_once() {
    let branch = || graph(&[], &[node("Det", &["x"], &["inner"])], &["inner"]);
    let nodes = [
        node("Einsum", &["x"], &["a"]),
        node("Gelu", &["a"], &["b"]).part(7, "com.microsoft"),
        node("Pad", &["b", "x"], &["c"]).with_text("mode", "mirror"),
        node("Relu", &["c"], &["d"]).with_int("slope\x1b", 1),
        node("Cast", &["d"], &["e"]).with_int("to", 17),
        node("LSTM", &["e", "x", "x"], &["f"]).with_int("input_forget", 1),
        node("If", &["f"], &["y"])
            .with_graph("then_branch", branch())
            .with_graph("else_branch", branch()),
    ];
    let error =
        graph(&[("x", 8)], &nodes, &["y"]).storing(tensor("w", 22, &[2])).read(30).unwrap_err();
    assert!(matches!(error, LoadError::UnsupportedOnnx(_)));
    assert_eq!(
        error.to_string(),
        "the ONNX model has unsupported opsets (30, as 29 is the latest); \
         operators (\"Det\", \"Einsum\", \"com.microsoft.Gelu\"); \
         attributes (\"slope\\u{1b}\" of Relu, LSTM with input_forget = 1, Pad with mode = \"mirror\"); \
         types (float8e4m3fn, int4, string)"
    );
}

#[test]
fn an_older_opset_is_read_only_where_it_means_the_same() {
    let of = |operator| graph(&[("x", FLOAT)], &[node(operator, &["x"], &["y"])], &["y"]).read(9);
    assert_eq!(of("Relu").unwrap().format, ModelFormat::Onnx);
    assert_says(of("Clip").unwrap_err(), &["Clip as it was before opset 11"]);
}

#[test]
fn what_makes_no_sense_is_named_with_its_place() {
    for (node, fault) in [
        (node("Add", &["x", ""], &["y"]), r#"node "y" (Add): it lacks its input 1"#),
        (node("Relu", &["x", "x"], &["y"]), "it has 2 inputs, but takes at most 1"),
        (node("Relu", &["x"], &["y", "z"]), "it cannot have 2 outputs"),
        (node("Relu", &["y"], &["y"]), r#"node "y" needs "y", which nothing before it gives"#),
        (node("Relu", &["x"], &["x"]), r#"the value "x" is defined twice"#),
        (node("Concat", &["x"], &["y"]), "it lacks the attribute axis"),
        (node("Flatten", &["x"], &["y"]).with_text("axis", "1"), "axis has the wrong type"),
    ] {
        assert_says(graph(&[("x", FLOAT)], &[node], &["y"]).read(21).unwrap_err(), &[fault]);
    }
    let huge = graph(&[], &[], &["w"]).storing(floats("w", &[1 << 40], &[1.]));
    assert_says(huge.read(21).unwrap_err(), &[r#"tensor "w""#, "but it has 4"]);
}

#[test]
fn elements_are_read_from_whichever_field_holds_them() {
    let minus_two = [0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 1];
    let model = graph(&[], &[], &["floats"])
        .storing(
            tensor("floats", FLOAT, &[2]).part(4, 1_f32.to_le_bytes()).part(4, 2_f32.to_le_bytes()),
        )
        .storing(tensor("bytes", 3, &[2]).part(5, [&minus_two[..], &[5]].concat()))
        .storing(tensor("longs", INT64, &[]).part(7, minus_two))
        .storing(tensor("bools", BOOL, &[2]).part(9, [7, 0]));
    let model = model.read(21).unwrap();
    assert_eq!(stored(&model, "floats").to_vec::<f32>().unwrap(), [1., 2.]);
    assert_eq!(stored(&model, "bytes").to_vec::<i8>().unwrap(), [-2, 5]);
    assert_eq!(stored(&model, "longs").to_vec::<i64>().unwrap(), [-2]);
    assert_eq!(stored(&model, "bools").to_vec::<bool>().unwrap(), [true, false]);
}

#[test]
fn every_truncation_is_an_error() {
    let file = fs::read(fixtures("exports/causal/torchscript.onnx")).unwrap();
    for len in (3..file.len()).step_by(53).chain([file.len() - 1]) {
        let error = Model::read(&file[..len].to_vec().into()).unwrap_err();
        assert!(matches!(error, LoadError::InvalidOnnx(_)), "{len}: {error}");
    }
}

#[test]
fn subgraphs_nest_only_so_deep() {
    let nested = |depth: usize| {
        let leaf = || graph(&[], &[], &["x"]);
        let branch = |inner| {
            node("If", &["x"], &["y"])
                .with_graph("then_branch", inner)
                .with_graph("else_branch", leaf())
        };
        let inner = (1..depth).fold(leaf(), |inner, _| graph(&[], &[branch(inner)], &["y"]));
        graph(&[("x", BOOL)], &[branch(inner)], &["y"]).read(21)
    };
    nested(16).unwrap();
    assert_says(nested(17).unwrap_err(), &["nest more than 16 deep"]);
    assert_says(nested(1000).unwrap_err(), &["recursion limit"]);
}

#[test]
fn weights_are_read_once_whatever_the_file_is_called() {
    let (folder, weights) = (tempfile::tempdir().unwrap(), vec![0.5; 1 << 20]);
    // Names of each length put the elements at each alignment.
    for name in ["w", "ww", "www", "wwww"] {
        let path = folder.path().join("model.bin");
        fs::write(
            &path,
            graph(&[], &[], &[name]).storing(floats(name, &[1 << 20], &weights)).file(21),
        )
        .unwrap();
        let allocated = counting::allocated_by(|| Model::open(&path).unwrap());
        assert!((4 << 20..(4 << 20) + (64 << 10)).contains(&allocated), "{allocated}");
    }
}

/// A model whose two floats are at an offset of a location.
fn external(location: &str, offset: &str) -> Message {
    let entries = [("location", location), ("offset", offset), ("length", "8")];
    let entries = entries.map(|(key, value)| Message::default().part(1, key).part(2, value));
    graph(&[], &[], &["w"]).storing(tensor("w", FLOAT, &[2]).parts(13, &entries).int(14, 1))
}

fn open_in(folder: &Path, model: Message) -> Result<Vec<f32>, FileError> {
    fs::write(folder.join("model.onnx"), model.file(21)).unwrap();
    Model::open(folder.join("model.onnx")).map(|model| stored(&model, "w").to_vec().unwrap())
}

fn write_data(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, [&[9][..], &1_f32.to_le_bytes(), &2_f32.to_le_bytes()].concat()).unwrap();
}

#[test]
#[cfg(feature = "cli")]
fn no_command_writes_over_external_data() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("weights");
    write_data(&data);
    let (before, _) = (fs::read(&data).unwrap(), open_in(folder.path(), external("weights", "1")));
    for arguments in [&["run", "model.onnx", "--out"][..], &["compile", "model.onnx"]] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shapetrie"));
        let output = command.current_dir(&folder).args(arguments).arg("weights").output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains("is also an input"), "{message}");
        assert_eq!(fs::read(&data).unwrap(), before);
    }
}

#[test]
fn external_data_is_read_from_the_models_folder_alone() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("model"), root.path().join("outside"));
    [&folder.join("beside"), &folder.join("below/data"), &outside]
        .into_iter()
        .for_each(|it| write_data(it));
    for location in ["beside", "./below/data"] {
        assert_eq!(open_in(&folder, external(location, "1")).unwrap(), [1., 2.]);
    }
    for (location, offset, fault) in [
        ("../outside", "1", "outside the model's folder"),
        ("below/../../outside", "1", "outside the model's folder"),
        (outside.to_str().unwrap(), "1", "outside the model's folder"),
        ("below", "1", "not a regular file"),
        ("absent", "1", r#"its data file "absent""#),
        ("beside", "2", "it has 9 bytes, but the tensor ends at byte 10"),
        ("beside", "-1", r#"its offset is "-1""#),
    ] {
        assert_says(
            open_in(&folder, external(location, offset)).unwrap_err(),
            &[r#"tensor "w""#, fault],
        );
    }
    assert_says(external("beside", "1").read(21).unwrap_err(), &["opened by its path"]);
}

#[cfg(unix)]
#[test]
fn a_link_leaves_the_folder_only_for_that_of_the_model_itself() {
    use std::os::unix::fs::symlink;
    let root = tempfile::tempdir().unwrap();
    let [folder, cached, blobs] = ["model", "cached", "blobs"].map(|name| root.path().join(name));
    write_data(&blobs.join("data"));
    for folder in [&folder, &cached] {
        fs::create_dir(folder).unwrap();
        symlink("../blobs/data", folder.join("link")).unwrap();
    }
    assert_says(
        open_in(&folder, external("link", "1")).unwrap_err(),
        &["outside the model's folder"],
    );
    symlink("../blobs/graph", cached.join("model.onnx")).unwrap();
    assert_eq!(open_in(&cached, external("link", "1")).unwrap(), [1., 2.]);
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_know_a_model_by_its_contents() {
    let (folder, source) = (tempfile::tempdir().unwrap(), fixtures("exports/causal"));
    fs::copy(source.join("dynamo.onnx"), folder.path().join("model")).unwrap();
    let sound = crate::graph_cases::arrays(&source.join("inputs-1.npz")).swap_remove(0).1;
    shapetrie::npy::save(folder.path().join("sound.npy"), &sound).unwrap();
    for (arguments, said) in [
        ("inspect model", "ConvTranspose"),
        ("run model --input sound=sound.npy", "clean"),
        ("size model --input sound=1x1x6..100", "workspace"),
        ("compile model out.stm --input sound=1x1x6..100", ""),
        ("run out.stm --input sound=sound.npy", "clean"),
    ] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_shapetrie"));
        let output =
            command.args(arguments.split(' ')).current_dir(folder.path()).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        assert_says(String::from_utf8_lossy(&output.stdout), &[said]);
    }
}
