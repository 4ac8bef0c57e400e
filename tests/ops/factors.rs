//! Singular vectors, whose signs are free, are checked by what they multiply to.

use std::slice;

use shapetrie::{
    NdArray,
    ops::{Args, OpContext, Registry},
};

fn run(name: &str, inputs: &[&NdArray], ints: &[i64]) -> Vec<NdArray> {
    let mut context = OpContext::new();
    context.args = Args::new().with_ints(ints);
    context.set_inputs(inputs.iter().copied().cloned());
    context.run(Registry::standard().find(name).unwrap()).unwrap().to_vec()
}

fn assert_near(found: &NdArray, expected: &NdArray) {
    crate::compare::outputs(slice::from_ref(found), slice::from_ref(expected), None).unwrap();
}

#[test]
fn singular_vectors_are_orthonormal_and_give_the_matrix_back() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut random = |dims: [i64; 2]| {
        NdArray::from_vec(&dims, (0..dims[0] * dims[1]).map(|_| rng.f64() - 0.5).collect()).unwrap()
    };
    for [height, width, rank] in [[4, 4, 4], [6, 3, 3], [3, 7, 3], [5, 4, 2], [3, 4, 0], [1, 1, 1]]
    {
        let x = run("matmul", &[&random([height, rank]), &random([rank, width])], &[]).remove(0);
        let count = height.min(width);
        for is_full in [false, true] {
            let [values, left, right] = &run("svd", &[&x], &[is_full.into(), 1])[..] else {
                panic!("there are three results");
            };
            for (vectors, len) in [(left, height), (right, width)] {
                let kept = if is_full { len } else { count };
                assert_eq!(vectors.dims(), [len, kept]);
                let identity = run("matrix_diag", &[&NdArray::full(&[kept], 1_f64).unwrap()], &[]);
                assert_near(&run("matmul", &[vectors, vectors], &[1])[0], &identity[0]);
            }
            let [left, right] = [left, right].map(|it| run("slice", &[it], &[0, 0, -1, count]));
            let scaled = run("multiply", &[&left[0], values], &[]);
            assert_near(&run("matmul", &[&scaled[0], &right[0]], &[0, 1])[0], &x);
        }
    }
}
