//! The interpreter: its memory, its plans and its refusals.

use shapetrie::{
    DType,
    compile::{Compiler, ImageBuf, RamUse},
    graph::{Graph, GraphBuilder},
    ir::kernel,
    runtime::{Aligned, DimRange, Image, ImageError, Interpreter},
};

use crate::{REGISTRY, assert_says, compile, moons, wave};

fn dirty() -> Box<Aligned<[u8; 1 << 16]>> {
    Box::new(Aligned([0xa5; _]))
}

/// Checks one run against that of a fresh interpreter.
fn run_rows(interpreter: &mut Interpreter<'_>, compiled: &ImageBuf, rows: i64) {
    let (x, mut run) = (wave(&[rows, 2]), interpreter.plan(&[[rows, 2]]).unwrap());
    run.input::<f32>(0).unwrap().copy_from_slice(x.as_slice().unwrap());
    let (finished, fresh) = (run.run().unwrap(), compiled.run(&[x.view()]).unwrap());
    assert_eq!(finished.output::<f32>(0).unwrap(), fresh[0].as_slice::<f32>().unwrap());
    assert_eq!(finished.operand(0).unwrap().dims, [rows, 2]);
}

#[test]
fn shapes_change_for_ever_in_the_stated_memory() {
    for plans in [1, 4] {
        let compiler = Compiler::new(&moons()).input("x", "1..50x2".parse().unwrap());
        let (compiled, mut memory) = (compiler.plans(plans).compile().unwrap(), dirty());
        let (memory, beyond) = memory.0.split_at_mut(compiled.image().memory_bytes());
        let mut interpreter = Interpreter::new(compiled.image(), kernel::ALL, memory).unwrap();
        for rows in (1..=50).cycle().take(1000) {
            run_rows(&mut interpreter, &compiled, rows);
        }
        assert_eq!(interpreter.plan_stats().evictions, 1000 - u64::from(plans));
        assert!(beyond.iter().all(|&byte| byte == 0xa5));
    }
}

#[test]
fn a_shape_is_planned_once() {
    let (compiled, mut memory) = (compile(&moons(), "1..8x2"), dirty());
    let mut interpreter = Interpreter::new(compiled.image(), kernel::ALL, &mut memory.0).unwrap();
    (1..=4).cycle().take(40).for_each(|rows| run_rows(&mut interpreter, &compiled, rows));
    assert_eq!(interpreter.plan_stats().misses, 4);
}

#[test]
fn inputs_whose_dims_differ_in_any_axis_have_their_own_plans() {
    let mut builder = GraphBuilder::new(&REGISTRY);
    let names: Vec<String> = (0..15).map(|index| format!("x{index}")).collect();
    names.iter().for_each(|name| _ = builder.placeholder(name, DType::U8, &[-1, -1]));
    let graph = Graph::new(builder.finish().unwrap(), &REGISTRY).unwrap();
    let compiled = names.iter().fold(Compiler::new(&graph), Compiler::output).compile().unwrap();
    let mut memory = dirty();
    let mut interpreter = Interpreter::new(compiled.image(), kernel::ALL, &mut memory.0).unwrap();
    // Together these have more elements than one shape could.
    for axis in 0..30 {
        let mut dims = [[20, 20]; 15];
        dims[axis / 2][axis % 2] = 21;
        let finished = interpreter.plan(&dims).unwrap().run().unwrap();
        assert!((0..15).all(|index| finished.operand(index).unwrap().dims == dims[index]));
    }
}

#[test]
fn too_little_memory_says_how_much_is_needed() {
    let (compiled, mut memory) = (compile(&moons(), "1..8x2"), dirty());
    let image = compiled.image();
    for rows in 1..=8 {
        let needed = RamUse::at(&image, vec![vec![rows, 2]]).unwrap().memory();
        let mut exact = Interpreter::new(image, kernel::ALL, &mut memory.0[..needed]).unwrap();
        run_rows(&mut exact, &compiled, rows);
        drop(exact);
        let mut short = Interpreter::new(image, kernel::ALL, &mut memory.0[..needed - 1]).unwrap();
        let refusal = short.plan(&[[rows, 2]]).unwrap_err();
        assert_eq!(refusal, ImageError::Memory { needed, available: needed - 1 });
        assert_eq!(needed == image.memory_bytes(), rows == 8);
    }
    let refusal = Interpreter::new(image, kernel::ALL, &mut memory.0[..16]).unwrap_err();
    assert_eq!(refusal, ImageError::Memory { needed: image.memory_bytes(), available: 16 });
}

#[test]
fn a_refusal_leaves_the_interpreter_usable() {
    let (compiled, mut memory) = (compile(&moons(), "2..8x2"), dirty());
    let mut interpreter = Interpreter::new(compiled.image(), kernel::ALL, &mut memory.0).unwrap();
    let available = DimRange { least: 2, greatest: 8 };
    for needed in [i64::MIN, -1, 0, 1, 9, (1 << 32) + 2, i64::MAX] {
        let refusal = interpreter.plan(&[[needed, 2]]).unwrap_err();
        assert_eq!(refusal, ImageError::OutOfRange { input: 0, axis: 0, needed, available });
    }
    assert_says(interpreter.plan(&[[2, 3]]).unwrap_err(), &["axis 1", "3", "2"]);
    assert_says(interpreter.plan(&[[2]]).unwrap_err(), &["rank 2", "rank 1"]);
    assert_says(interpreter.plan(&[[2, 2]; 2]).unwrap_err(), &["1 input", "2"]);

    let mut run = interpreter.plan(&[[2, 2]]).unwrap();
    assert_says(run.input::<i32>(0).unwrap_err(), &["float32", "int32"]);
    assert_eq!(run.input::<f32>(1), Err(ImageError::NoSuchPort { index: 1, count: 1 }));
    assert_says(run.run().unwrap().output::<u8>(0).unwrap_err(), &["float32", "uint8"]);
    run_rows(&mut interpreter, &compiled, 8);
}

#[test]
fn an_open_axis_ends_where_sizes_would_overflow() {
    let (compiled, mut memory) = (Compiler::new(&moons()).compile().unwrap(), dirty());
    let mut interpreter = Interpreter::new(compiled.image(), kernel::ALL, &mut memory.0).unwrap();
    assert!(matches!(interpreter.plan(&[[1 << 20, 2]]), Err(ImageError::Memory { .. })));
    for rows in [(1 << 25) - 1, 1 << 26, i32::MAX.into()] {
        assert_eq!(interpreter.plan(&[[rows, 2]]).unwrap_err(), ImageError::TooLarge);
    }
    run_rows(&mut interpreter, &compiled, 3);
}

#[test]
fn what_is_missing_or_misaligned_is_refused_at_the_start() {
    let (compiled, mut memory) = (compile(&moons(), "1x2"), dirty());
    let image = compiled.image();
    let refusal =
        Interpreter::new(image, &[&kernel::SMALL_PRODUCT_F32], &mut memory.0).unwrap_err();
    assert_eq!(refusal, ImageError::MissingKernel { step: 2, id: kernel::SOFTMAX_F32.id() });
    let refusal = Interpreter::new(image, kernel::ALL, &mut memory.0[4..]).unwrap_err();
    assert_eq!(refusal, ImageError::Misaligned);

    memory.0[4..][..image.bytes().len()].copy_from_slice(image.bytes());
    assert_eq!(Image::new(&memory.0[4..]).unwrap_err(), ImageError::Misaligned);
    assert_eq!(ImageBuf::from_bytes(&memory.0[4..]).unwrap(), compiled);
}
