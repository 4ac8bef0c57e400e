//! The FlatGraph schema: the tables and slots that inference needs. Others are skipped unread.

#![expect(unsafe_code)]

use flatbuffers::ForwardsUOffset;

use crate::formats::flatbuffer::{AnyTable, List, Tables, tables};

type Text<'a> = ForwardsUOffset<&'a str>;
type Texts<'a> = List<'a, Text<'a>>;

tables! {
    FlatGraph in graph {
        1 variables: Tables<'a, FlatVariable<'a>>,
        2 nodes: Tables<'a, FlatNode<'a>>,
        3 outputs: Tables<'a, IntPair<'a>>,
        4 configuration: ForwardsUOffset<FlatConfiguration<'a>>,
        5 placeholders: Texts<'a>,
        6 loss_variables: Texts<'a>,
    }
    AnyGraph in any_graph {
        1 variables: Tables<'a, AnyTable<'a>>,
    }
    FlatVariable in variable {
        0 id: ForwardsUOffset<IntPair<'a>>,
        1 name: Text<'a>,
        2 dtype: i8,
        3 shape: List<'a, i64>,
        4 ndarray: ForwardsUOffset<FlatArray<'a>>,
        5 device: i32,
        6 variable_type: i8,
        7 control_deps: Texts<'a>,
        8 control_dep_for_op: Texts<'a>,
        9 control_deps_for_var: Texts<'a>,
    }
    FlatNode in node {
        0 id: i32,
        1 name: Text<'a>,
        2 op_type: i8,
        3 op_num: i64,
        4 properties: Tables<'a, FlatProperties<'a>>,
        5 input: List<'a, i32>,
        6 input_paired: Tables<'a, IntPair<'a>>,
        7 output: List<'a, i32>,
        8 extra_params: List<'a, f64>,
        9 extra_integer: List<'a, i64>,
        10 extra_bools: List<'a, u8>,
        11 dimensions: List<'a, i32>,
        12 device: i32,
        13 scope_id: i32,
        14 scope_name: Text<'a>,
        15 output_names: Texts<'a>,
        16 op_name: Text<'a>,
        17 output_types: List<'a, i8>,
        18 scalar: ForwardsUOffset<FlatArray<'a>>,
        19 control_deps: Texts<'a>,
        20 var_control_deps: Texts<'a>,
        21 control_dep_for: Texts<'a>,
        22 extra_types: List<'a, i8>,
        23 extra_strings: Texts<'a>,
    }
    IntPair in pair {
        0 first: i32,
        1 second: i32,
    }
    FlatArray in array {
        0 shape: List<'a, i64>,
        1 buffer: List<'a, u8>,
        2 dtype: i8,
        3 byte_order: i8,
    }
    FlatProperties in property {
        0 name: Text<'a>,
        1 ints: List<'a, i32>,
        2 longs: List<'a, i64>,
        3 doubles: List<'a, f64>,
        4 arrays: Tables<'a, FlatArray<'a>>,
        5 bools: List<'a, u8>,
        6 strings: Texts<'a>,
        7 shape: List<'a, i32>,
    }
    FlatConfiguration in configuration {
        0 id: i64,
        3 output_mode: i8,
    }
}
