//! Scope-based `while` and `conditional`, in files and through `GraphState`.

use shapetrie::{
    NdArray,
    graph::{
        Graph, GraphState, Logic, Model, Node, OpRef, RunError, ScopeError, Stored, VarId,
        Variable, VariableKind,
    },
    ops::{Args, Spelling},
};

use crate::{REGISTRY, assert_says, load, run, scalar, vector};

fn op(name: &str) -> Spelling {
    REGISTRY.find(name).unwrap()
}

fn at(node: i32) -> VarId {
    VarId::new(node, 0)
}

fn node(id: i32, scope: i32, op: impl Into<OpRef>, inputs: &[VarId]) -> Node {
    let mut node = Node::new(id, format!("n{id}"), op.into(), inputs.into());
    node.scope = scope;
    node
}

/// As libnd4j builds them, with negative ids and no variables for outputs: `while v < 100`, add 1
/// to `v` if it is odd and else triple it and add 1.
fn nested() -> Model {
    let mut model = Model::default();
    model.variables.push(Variable::new(at(-1), "x", VariableKind::Placeholder));
    for value in [1, 2, 3, 100] {
        let mut variable = Variable::new(at(-1 - value), "", VariableKind::Constant);
        variable.value = Some(Stored::Array(scalar(value)));
        model.variables.push(variable);
    }
    let constant = |value: i32| at(-1 - value);
    model.nodes = (1..=5).map(|id| node(id, 0, Logic::Scope, &[])).collect();
    model.nodes.extend([
        node(10, 1, op("less"), &[at(9), constant(100)]),
        node(20, 2, Logic::Conditional, &[at(9), at(3), at(4), at(5)]),
        node(30, 3, op("floormod"), &[at(20), constant(2)]),
        node(40, 4, op("multiply"), &[at(9), constant(3)]),
        node(50, 5, Logic::Return, &[at(9)]),
        node(21, 2, op("add"), &[at(20), constant(1)]),
        node(22, 2, Logic::Return, &[at(21)]),
        node(9, 0, Logic::While, &[at(-1), at(1), at(2)]),
        node(11, 0, Logic::Expose, &[at(9)]),
    ]);
    model.nodes[11].returns_to = vec![9];
    model.nodes[13].name = "y".into();
    model
}

#[test]
fn a_file_nests_a_conditional_in_a_while() {
    let graph = load(&nested());
    for x in [2, 5, 100] {
        let next = |&v: &i32| (v < 100).then_some(if v % 2 == 1 { v + 1 } else { 3 * v + 1 });
        assert_eq!(run(&graph, x), std::iter::successors(Some(x), next).last().unwrap());
    }
}

#[test]
fn malformed_scopes_are_refused_by_node() {
    let refusal = |edit: fn(&mut Vec<Node>)| {
        let mut model = nested();
        edit(&mut model.nodes);
        Graph::new(model, &REGISTRY).unwrap_err()
    };
    assert_says(refusal(|nodes| nodes[5].scope = 77), &["n10", "not declared"]);
    assert_says(refusal(|nodes| nodes[11].scope = 0), &["n22", "outside any scope"]);
    assert_says(refusal(|nodes| nodes[11].returns_to = vec![10]), &["n22", "does not run it"]);
    assert_says(refusal(|nodes| nodes[12].inputs[1] = at(10)), &["n9", "scopes as its last"]);
    assert_says(refusal(|nodes| nodes[12].inputs[1] = at(3)), &["n9", "another node uses"]);
    assert_says(refusal(|nodes| nodes[12].scope = 4), &["runs itself"]);
}

/// Scope 1 tests value 0 against 0, scope 2 negates it, and scope 3 returns its square.
fn state() -> GraphState {
    let mut state = GraphState::new();
    (1..=3).for_each(|scope| state.register_scope(scope).unwrap());
    state.set_variable(at(-1), scalar(0_f32));
    state.attach(1, 1, op("greater"), &[at(0), at(-1)], Args::new()).unwrap();
    state.attach(2, 2, op("neg"), &[at(0)], Args::new()).unwrap();
    state.attach(3, 3, op("square"), &[at(0)], Args::new()).unwrap();
    state.define_return(3, 4, &[at(3)]).unwrap();
    state
}

#[test]
fn an_if_takes_the_false_scope_before_the_true_one() {
    let choose = |values: &[f32]| state().run_if([1, 2, 3], &[vector(values)], 1).unwrap();
    assert_eq!(choose(&[3., -1.]), [vector(&[9_f32, 1.])]);
    assert_eq!(choose(&[-3., 1.]), [vector(&[3_f32, -1.])]);
}

#[test]
fn a_condition_is_cast_to_an_integer_first() {
    let mut state = state();
    state.register_scope(4).unwrap();
    state.attach(4, 9, op("identity"), &[at(0)], Args::new()).unwrap();
    let mut choose = |value: f32| state.run_if([4, 2, 3], &[scalar(value)], 1).unwrap().remove(0);
    assert_eq!([choose(0.5), choose(2.)], [scalar(-0.5_f32), scalar(4_f32)]);
}

#[test]
fn a_while_ends_at_its_condition_or_its_limit() {
    let mut state = state();
    assert_eq!(state.run_while([1, 2], &[scalar(5_f32)]), Ok(vec![scalar(-5_f32)]));
    state.limits.iterations = 50;
    let endless = state.run_while([1, 3], &[scalar(1_f32)]);
    assert!(matches!(endless, Err(ScopeError::Run(RunError::IterationLimit { limit: 50, .. }))));
    assert_eq!(state.run_while([1, 2], &[]), Err(ScopeError::NoValues));
}

#[test]
fn failures_inside_scopes_are_reported() {
    let mut state = state();
    let value: [NdArray; 1] = [scalar(1_f32)];
    (4..=6).for_each(|scope| state.register_scope(scope).unwrap());
    state.attach(4, 7, op("matmul"), &[at(0)], Args::new()).unwrap();
    assert_says(state.run_if([1, 2, 4], &value, 1).unwrap_err(), &["#7", "matmul", "inputs"]);
    assert_says(state.run_while([5, 2], &value).unwrap_err(), &["condition is empty"]);
    state.attach(6, 8, op("neg"), &[at(9)], Args::new()).unwrap();
    assert_says(state.run_if([1, 2, 6], &value, 1).unwrap_err(), &["#8", "dangling"]);
    state.attach(6, 9, op("neg"), &[at(0)], Args::new()).unwrap();
    assert_says(state.run_if([1, 2, 6], &value, 1).unwrap_err(), &["#8", "yet to compute"]);
}

#[test]
fn scopes_are_added_and_forgotten_by_id() {
    let mut state = state();
    assert_eq!(state.register_scope(2), Err(ScopeError::Repeated(2)));
    assert_eq!((state.forget_scope(2), state.has_scope(2)), (Ok(()), false));
    assert_eq!(state.forget_scope(2), Err(ScopeError::Unknown(2)));
    assert_eq!(state.define_return(2, 9, &[]), Err(ScopeError::Unknown(2)));
    assert_eq!(state.run_while([1, 2], &[scalar(1_f32)]), Err(ScopeError::Unknown(2)));
}
