//! What PyTorch's two exporters make of the networks in `oracle/networks.py`, and what
//! onnxruntime's quantiser makes of those.

use std::path::Path;

use shapetrie::{
    NdArray,
    compile::{CompileError, Compiler, ImageBuf},
    graph::{Graph, Model, Request, RunError},
};

use crate::{
    cases_in, counting, fixtures,
    graph_cases::{Case, for_each_folder},
    imported_cases::{Runs, graph},
};

const EXPORTERS: [&str; 2] = ["torchscript.onnx", "dynamo.onnx"];

fn for_each_export(check: impl Fn(&Runs)) {
    for_each_folder(&fixtures("exports"), |folder| {
        for exporter in EXPORTERS {
            check(&Runs { model: folder.join(exporter), cases: cases_in(folder, [1e-4, 2e-5]) });
        }
    });
}

#[test]
fn they_give_pytorchs_results_op_by_op() {
    for_each_export(Runs::op_by_op);
}

#[test]
fn they_give_pytorchs_results_by_plan() {
    for_each_export(Runs::by_plan);
}

#[test]
fn they_run_planned_and_allocate_nothing_at_every_shape() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for_each_export(|Runs { model, cases }| {
        let builder =
            cases[0].inputs.iter().fold(graph(model).session(), |it, (name, _)| it.input(name));
        let mut runner = builder.build(shapetrie::global()).unwrap().runner();
        let mut run_all = || {
            let allocated = cases.iter().map(|case| {
                let inputs: Vec<_> = case.inputs.iter().map(|(_, array)| array.view()).collect();
                counting::allocated_by(|| assert!(runner.run(&inputs).unwrap().is_planned()))
            });
            allocated.sum::<usize>()
        };
        pool.install(|| assert!(run_all() > 0 && run_all() == 0, "{model:?}"));
    });
}

/// An image for every shape from the least to the greatest of the cases.
pub fn try_compile(graph: &Graph, cases: &[Case]) -> Result<ImageBuf, CompileError> {
    let mut compiler = Compiler::new(graph);
    for (index, (name, first)) in cases[0].inputs.iter().enumerate() {
        let range = |axis: usize| {
            let dims = cases.iter().map(|case| case.inputs[index].1.dims()[axis]);
            format!("{}..{}", dims.clone().min().unwrap(), dims.max().unwrap())
        };
        let ranges: Vec<String> = (0..first.rank()).map(range).collect();
        compiler = compiler.input(name, ranges.join("x").parse().unwrap());
    }
    compiler.compile()
}

fn compile(graph: &Graph, cases: &[Case]) -> ImageBuf {
    try_compile(graph, cases).unwrap_or_else(|error| panic!("{:?}: {error}", cases[0].folder))
}

pub fn check_image(compiled: &ImageBuf, case: &Case, check: fn(&Case, &str, &NdArray)) {
    let image = compiled.image();
    let fed = image.inputs().map(|port| {
        let (_, array) = case.inputs.iter().find(|(name, _)| name == port.name()).unwrap();
        array.cast(port.dtype()).unwrap()
    });
    let fed: Vec<NdArray> = fed.collect();
    let results = compiled.run(&fed.iter().map(NdArray::view).collect::<Vec<_>>());
    let results = results.unwrap_or_else(|error| panic!("{:?}: {error}", case.folder));
    assert_eq!(results.len(), case.expected.len());
    image.outputs().zip(&results).for_each(|(port, found)| check(case, port.name(), found));
}

#[test]
fn they_compile_to_one_image_for_all_their_shapes() {
    for_each_export(|Runs { model, cases }| {
        let compiled = compile(&graph(model), cases);
        cases.iter().for_each(|case| check_image(&compiled, case, Case::check));
    });
}

fn operators(model: &Path) -> Vec<String> {
    Model::open(model).unwrap().nodes.into_iter().map(|node| node.op.name).collect()
}

#[test]
fn what_exporters_spell_out_is_fused() {
    for exporter in EXPORTERS {
        for (network, norm) in [("encoder", "LayerNormalization"), ("decoder", "RMSNormalization")]
        {
            let found = operators(&fixtures("exports").join(network).join(exporter));
            let has = |name: &&str| found.iter().any(|it| it == name);
            assert!([norm, "Gelu", "Attention"].iter().all(has), "{network} {exporter}: {found:?}");
            assert!(!["ReduceMean", "Erf", "Tanh", "Softmax"].iter().any(has), "{found:?}");
        }
    }
}

#[test]
fn inputs_must_agree_on_a_named_dim() {
    for exporter in EXPORTERS {
        let graph = graph(&fixtures("exports").join("encoder").join(exporter));
        // These would broadcast, and so nothing else would notice.
        let mut request = Request::new();
        request.feed("tokens", NdArray::full(&[2, 5], 1_i64).unwrap());
        request.feed("mask", NdArray::full(&[1, 5], 1_i64).unwrap());
        let error = graph.run(&mut request).unwrap_err();
        assert!(matches!(error, RunError::NamedDim { .. }), "{error}");
        assert_eq!(
            error.to_string(),
            r#"the dim "batch" is 2 in input "tokens", but 1 in input "mask""#
        );
    }
}

/// The int8 kernels may be a level off, and later layers carry that on.
fn quantized(folder: &Path) -> Runs {
    let is_exact = folder.ends_with("encoder_dynamic");
    Runs {
        model: folder.join("model.onnx"),
        cases: cases_in(folder, [0., if is_exact { 1e-4 } else { 0.05 }]),
    }
}

#[test]
fn quantised_models_give_onnxruntimes_results() {
    for_each_folder(&fixtures("quantized"), |folder| {
        let runs = quantized(folder);
        runs.op_by_op();
        runs.by_plan();
        let compiled = compile(&graph(&runs.model), &runs.cases);
        runs.cases.iter().for_each(|case| check_image(&compiled, case, Case::check));
    });
}

#[test]
fn quantised_layers_run_on_the_int8_kernels() {
    for name in ["mobile_pairs", "encoder_pairs"] {
        let runs = quantized(&fixtures("quantized").join(name));
        let compiled = compile(&graph(&runs.model), &runs.cases);
        let kernels: Vec<&str> =
            compiled.step_kernels().iter().map(|kernel| kernel.name()).collect();
        let is_float_layer = |name: &&str| name.ends_with("CONV_F32") || *name == "PRODUCT_F32";
        assert!(!kernels.iter().any(is_float_layer), "{name}: {kernels:?}");
        assert!(kernels.contains(&"QUANTIZED_DENSE"), "{name}: {kernels:?}");
    }
}
