//! ND4J's own TensorFlow examples, with the results that TensorFlow recorded.

use crate::{
    corpus_path,
    graph_cases::{Case, for_each_case},
};

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn examples_give_their_results_op_by_op() {
    for_each_case(&corpus_path("samediff-suite"), Case::run_op_by_op);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn examples_give_their_results_by_plan() {
    for_each_case(&corpus_path("samediff-suite"), Case::run_by_plan);
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn examples_survive_being_written() {
    for_each_case(&corpus_path("samediff-suite"), Case::run_reread);
}
