//! Models that must not load.

use shapetrie::{
    DType,
    graph::{Graph, GraphBuilder, LoadError, Logic, Model, OpRef, Var, VarId},
    ops::{Op, OpClass, Registry},
};

use crate::{Builder, REGISTRY, assert_says, model};

fn refusal(mut model: Model, edit: impl FnOnce(&mut Model)) -> LoadError {
    edit(&mut model);
    Graph::load(&model.to_bytes().unwrap().into(), &REGISTRY).unwrap_err()
}

/// The nodes `neg_2`, `abs_3` and `exp_4`.
fn chain() -> Model {
    model(DType::F32, |builder, x| {
        ["neg", "abs", "exp"].iter().fold(x, |x, op| builder.op(op, [x]))
    })
}

fn doubling(builder: &mut Builder, x: Var) -> Var {
    builder.while_loop([x], |it, [x]| it.op("isfinite", [x]), |it, [x]| [it.op("add", [x, x])])[0]
}

fn place(model: &Model, logic: Logic) -> usize {
    model.nodes.iter().position(|node| node.op == logic.into()).unwrap()
}

#[test]
fn all_unsupported_ops_are_listed_at_once() {
    let error = refusal(chain(), |model| {
        model.nodes[0].op = OpRef::new(OpClass::CUSTOM, 1, "qr");
        model.nodes[1].op = OpRef::new(OpClass::REDUCE_3, 2, "cosine\u{1b}");
        model.nodes[2].op = model.nodes[0].op.clone();
    });
    assert_eq!(error.to_string(), r#"unsupported ops: "qr", "cosine\u{1b}" (REDUCE_3 2)"#);

    let few = Registry::of(&[Op::builtin("abs").unwrap()]).unwrap();
    assert_says(Graph::new(chain(), &few).unwrap_err(), &["neg", "exp"]);
}

#[test]
fn cycles_and_dangling_links_name_their_node() {
    let rewired =
        |node: usize, input| refusal(chain(), |model| model.nodes[node].inputs = vec![input]);
    assert_says(rewired(1, VarId::new(3, 0)), &["abs_3", "cycle"]);
    assert_says(rewired(0, VarId::new(3, 0)), &["neg_2", "cycle"]);
    assert_says(rewired(1, VarId::new(99, 0)), &["abs_3", "dangling", "99:0"]);
    assert_says(rewired(1, VarId::new(2, 1)), &["abs_3", "dangling", "2:1"]);
    assert_says(refusal(chain(), |model| drop(model.nodes.remove(0))), &["abs_3", "dangling"]);
    let waiting =
        |name: &str| refusal(chain(), |model| model.nodes[0].control_deps = vec![name.into()]);
    assert_says(waiting("exp_4"), &["cycle"]);
    assert_says(waiting("nothing"), &["neg_2", "dangling", "nothing"]);
}

#[test]
fn ids_and_names_are_not_shared() {
    assert_says(refusal(chain(), |model| model.nodes[1].id = 2), &["2:0", "twice"]);
    assert_says(refusal(chain(), |model| model.nodes[1].id = 1), &["1:0", "twice"]);
    assert_says(
        refusal(chain(), |model| model.variables[1].name = "x".into()),
        &["\"x\"", "twice"],
    );
}

#[test]
fn malformed_loops_name_their_node() {
    let broken = |logic, edit: fn(&mut Model, usize)| {
        refusal(model(DType::F32, doubling), |model| edit(model, place(model, logic)))
    };
    let outside = |model: &mut Model, at: usize| model.nodes[at].inputs[0] = VarId::new(1, 0);
    assert_says(broken(Logic::Exit, outside), &["exit_", "outside any loop"]);
    assert_says(
        broken(Logic::Switch, |model, at| _ = model.nodes[at].inputs.pop()),
        &["switch_", "inputs"],
    );
    let nameless = |model: &mut Model, at: usize| {
        (model.nodes[at].properties, model.nodes[at].args) = Default::default()
    };
    assert_says(broken(Logic::Enter, nameless), &["enter_", "no frame"]);
    let unmerged =
        |model: &mut Model, at: usize| model.nodes[at].op = REGISTRY.find("add").unwrap().into();
    assert_says(broken(Logic::Merge, unmerged), &["next_iteration_", "no merge"]);
}

#[test]
fn loops_nest_64_deep_and_no_deeper() {
    fn nest(builder: &mut Builder, x: Var, depth: usize) -> Var {
        let body =
            |it: &mut Builder, [x]: [_; 1]| [if depth == 1 { x } else { nest(it, x, depth - 1) }];
        builder.while_loop([x], |it, [x]| it.op("isnan", [x]), body)[0]
    }
    let nested =
        |depth| Graph::new(model(DType::F32, |builder, x| nest(builder, x, depth)), &REGISTRY);
    assert_eq!(crate::run(&nested(64).unwrap(), 2_f32), 2.);
    assert_says(nested(65).unwrap_err(), &["more than 64 deep"]);
}

#[test]
fn the_builder_reports_its_mistakes_at_the_end() {
    let finished = |build: fn(&mut Builder, Var)| {
        let mut builder = GraphBuilder::new(&REGISTRY);
        let x = builder.placeholder("x", DType::Bool, &[]);
        build(&mut builder, x);
        builder.finish().unwrap_err()
    };
    assert_says(finished(|builder, x| _ = builder.op("matmull", [x])), &["unsupported", "matmull"]);
    assert_says(
        finished(|builder, _| _ = builder.placeholder("x", DType::I8, &[])),
        &["\"x\"", "twice"],
    );
    let leak = |builder: &mut Builder, x| {
        let mut inner = x;
        builder.if_else(
            x,
            |it| {
                inner = it.op("identity", [x]);
                [inner]
            },
            |_| [x],
        );
        builder.op("identity", [inner]);
    };
    assert_says(finished(leak), &["identity_", "outside its loop or branch"]);
}
