//! Tensor arrays, which an `OpContext` keeps from one run to the next.

use shapetrie::{
    DType, NdArray,
    ops::{Op, OpContext, OpError},
};

struct List {
    context: OpContext,
    handle: NdArray,
}

impl List {
    fn new() -> Self {
        let mut list = Self { context: OpContext::new(), handle: int(0) };
        list.handle = list.create().unwrap();
        list
    }

    /// The handle of another list in the same context.
    fn create(&mut self) -> Result<NdArray, OpError> {
        self.context.set_inputs([int(2)]);
        let outputs = self.context.run(Op::builtin("tensorarrayv3").unwrap().spelling())?;
        assert_eq!(outputs[1..], [outputs[0].cast(DType::F32).unwrap()]);
        Ok(outputs[0].clone())
    }

    fn call<const N: usize>(&mut self, op: &str, inputs: [NdArray; N]) -> Result<NdArray, OpError> {
        self.context.set_inputs([self.handle.clone()].into_iter().chain(inputs).chain([flow()]));
        let outputs = self.context.run(Op::builtin(op).unwrap().spelling())?;
        assert_eq!(outputs.len(), 1);
        Ok(outputs[0].clone())
    }

    fn refusal<const N: usize>(&mut self, op: &str, inputs: [NdArray; N]) -> String {
        self.call(op, inputs).unwrap_err().to_string()
    }
}

fn flow() -> NdArray {
    NdArray::scalar(0_f32).unwrap()
}

fn int(value: i32) -> NdArray {
    NdArray::scalar(value).unwrap()
}

fn ints(values: &[i64]) -> NdArray {
    NdArray::from_slice(&[values.len() as i64], values).unwrap()
}

fn pairs(values: &[i64]) -> NdArray {
    ints(values).reshape(&[values.len() as i64 / 2, 2]).unwrap()
}

#[test]
fn a_list_grows_and_gives_back_what_was_written() {
    let mut list = List::new();
    assert_eq!(list.call("size_list", []), Ok(int(0)));
    assert_eq!(list.call("write_list", [int(3), ints(&[1, 2])]), Ok(flow()));
    list.call("tensorarraywritev3", [int(0), int(5)]).unwrap();
    list.call("write_list", [int(0), int(6)]).unwrap();
    assert_eq!(list.call("tensorarraysizev3", []), Ok(int(4)));
    assert_eq!(list.call("read_list", [int(3)]), Ok(ints(&[1, 2])));
    assert_eq!(list.call("tensorarrayreadv3", [int(0)]), Ok(int(6)));

    list.handle = list.create().unwrap();
    assert_eq!(list.call("size_list", []), Ok(int(0)));
}

#[test]
fn a_flow_stands_for_its_list() {
    let mut list = List::new();
    list.handle = list.create().unwrap();
    list.handle = list.call("write_list", [int(2), int(5)]).unwrap();
    assert_eq!(list.call("size_list", []), Ok(int(3)));
    list.handle = flow();
    assert_eq!(list.call("size_list", []), Ok(int(0)));
}

#[test]
fn gaps_and_bad_indices_are_refused() {
    let mut list = List::new();
    list.call("write_list", [int(1), int(5)]).unwrap();
    let gap = "the index is 0, but must be one that has been written";
    assert_eq!(list.refusal("read_list", [int(0)]), gap);
    assert_eq!(list.refusal("gather_list", [int(-1)]), gap);
    assert_eq!(list.refusal("stack_list", []), gap);
    assert_eq!(list.call("read_list", [int(2)]), Err(OpError::Index { index: 2, dim: 2 }));
    assert_eq!(list.call("read_list", [int(-1)]), Err(OpError::Index { index: -1, dim: 2 }));

    let half_wrong = list.call("scatter_list", [ints(&[1, -2]), ints(&[8, 9])]);
    assert_eq!(half_wrong, Err(OpError::Index { index: -2, dim: 2 }));
    assert_eq!(list.call("read_list", [int(1)]), Ok(int(5)));

    list.handle = int(1);
    assert_eq!(list.refusal("size_list", []), "the handle is 1, but must be that of a list");
}

#[test]
fn rows_are_scattered_and_gathered() {
    let mut list = List::new();
    assert_eq!(list.call("gather_list", [int(-1)]), Ok(NdArray::zeros(DType::F32, &[0]).unwrap()));
    assert_eq!(list.call("scatter_list", [int(-1), pairs(&[1, 2, 3, 4])]), Ok(flow()));
    list.call("tensorarrayscatterv3", [ints(&[2, 0]), pairs(&[5, 6, 7, 8])]).unwrap();
    assert_eq!(list.call("gather_list", [ints(&[2, 1, 2])]), Ok(pairs(&[5, 6, 3, 4, 5, 6])));
    assert_eq!(list.call("tensorarraygatherv3", [ints(&[-1])]), Ok(pairs(&[7, 8, 3, 4, 5, 6])));
    assert_eq!(list.call("gather_list", [ints(&[])]), Ok(pairs(&[])));
    assert_eq!(list.call("stack_list", []), Ok(ints(&[7, 8, 3, 4, 5, 6])));

    assert!(list.refusal("scatter_list", [ints(&[0, 1]), pairs(&[1, 2])]).contains("for each row"));
    list.call("write_list", [int(1), ints(&[1])]).unwrap();
    assert_eq!(list.refusal("gather_list", [int(-1)]), "expected equal dims, found [2] and [1]");
}

#[test]
fn joining_undoes_splitting() {
    let (mut list, value) = (List::new(), pairs(&[1, 2, 3, 4, 5, 6]));
    assert_eq!(list.call("stack_list", []), Ok(NdArray::zeros(DType::F32, &[0]).unwrap()));
    assert!(list.refusal("split_list", [value.clone(), ints(&[1, 1])]).contains("a dim of 3"));
    assert_eq!(list.call("tensorarraysplitv3", [value.clone(), ints(&[1, 0, 2])]), Ok(flow()));
    assert_eq!(list.call("read_list", [int(0)]), Ok(pairs(&[1, 2])));
    assert_eq!(list.call("read_list", [int(1)]), Ok(pairs(&[])));
    assert_eq!(list.call("tensorarrayconcatv3", []), Ok(value));
}

#[test]
fn lists_are_bounded_in_length_and_number() {
    let mut list = List::new();
    for index in [1 << 20, i64::MAX] {
        assert!(list.refusal("write_list", [ints(&[index]), int(0)]).contains("at most 2^20"));
    }
    list.context.byte_limit = 1 << 14;
    let long = list.call("write_list", [int(1000), int(0)]);
    assert!(matches!(long, Err(OpError::ByteLimit { .. })));
    let many = (0..1000).find_map(|_| list.create().err());
    assert!(matches!(many, Some(OpError::ByteLimit { .. })));
}
