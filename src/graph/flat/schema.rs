//! The FlatGraph schema: the tables and slots that inference needs. Others are skipped unread.

#![expect(unsafe_code)]

use flatbuffers::{
    Follow, ForwardsUOffset, InvalidFlatbuffer, Table, TableVerifier, VOffsetT, Vector, Verifiable,
    Verifier, field_index_to_field_offset,
};

type Text<'a> = ForwardsUOffset<&'a str>;
type List<'a, T> = ForwardsUOffset<Vector<'a, T>>;
type Texts<'a> = List<'a, Text<'a>>;
type Tables<'a, T> = List<'a, ForwardsUOffset<T>>;

type Visited<'v, 'o, 'b> = Result<TableVerifier<'v, 'o, 'b>, InvalidFlatbuffer>;

/// How to verify one slot. A list of these takes far less flash than a call for each.
struct Field {
    name: &'static str,
    slot: VOffsetT,

    visit: for<'v, 'o, 'b> fn(TableVerifier<'v, 'o, 'b>, &Self) -> Visited<'v, 'o, 'b>,
}

impl Field {
    const fn of<T: Verifiable>(name: &'static str, slot: VOffsetT) -> Self {
        Self { name, slot, visit: visit::<T> }
    }
}

fn visit<'v, 'o, 'b, T: Verifiable>(
    table: TableVerifier<'v, 'o, 'b>,
    field: &Field,
) -> Visited<'v, 'o, 'b> {
    table.visit_field::<T>(field.name, field.slot, false)
}

fn verify(verifier: &mut Verifier, at: usize, fields: &[Field]) -> Result<(), InvalidFlatbuffer> {
    let table = verifier.visit_table(at)?;
    fields.iter().try_fold(table, |table, field| (field.visit)(table, field))?.finish();
    Ok(())
}

/// Not inlined, so that there is one copy for each type and not for each slot.
///
/// # Safety
/// The slot must have been verified as a `T`.
#[inline(never)]
unsafe fn field<'a, T: Follow<'a> + 'a>(table: &Table<'a>, slot: VOffsetT) -> Option<T::Inner> {
    // SAFETY: the caller's promise.
    unsafe { table.get::<T>(slot, None) }
}

/// Gives each table a verifier and accessors for the same slots and types, and a module of the
/// same name in lower case with each slot's offset, for the writer.
macro_rules! tables {
    ($($table:ident in $slots:ident { $($slot:literal $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $table<'a>(Table<'a>);

        #[allow(non_upper_case_globals, reason = "they are named as the accessors are")]
        pub mod $slots {
            $(pub const $field: flatbuffers::VOffsetT = 4 + 2 * $slot;)*
        }

        impl<'a> Follow<'a> for $table<'a> {
            type Inner = Self;

            unsafe fn follow(file: &'a [u8], at: usize) -> Self {
                // SAFETY: the caller promises that such a table has been verified there.
                Self(unsafe { Table::new(file, at) })
            }
        }

        impl<'a> Verifiable for $table<'a> {
            fn run_verifier(verifier: &mut Verifier, at: usize) -> Result<(), InvalidFlatbuffer> {
                let fields = const { &[$(Field::of::<$type>(stringify!($field), $slots::$field)),*] };
                verify(verifier, at, fields)
            }
        }

        impl<'a> $table<'a> {$(
            #[allow(dead_code, reason = "some slots are only written")]
            pub fn $field(self) -> Option<<$type as Follow<'a>>::Inner> {
                // SAFETY: the verifier above has checked this slot, as this type.
                unsafe { field::<$type>(&self.0, $slots::$field) }
            }
        )*}
    )*};
}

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

/// A table of which nothing is verified but that it is a table.
pub struct AnyTable<'a>(Table<'a>);

impl<'a> Follow<'a> for AnyTable<'a> {
    type Inner = Self;

    unsafe fn follow(file: &'a [u8], at: usize) -> Self {
        // SAFETY: the caller promises that a table has been verified there.
        Self(unsafe { Table::new(file, at) })
    }
}

impl Verifiable for AnyTable<'_> {
    fn run_verifier(verifier: &mut Verifier, at: usize) -> Result<(), InvalidFlatbuffer> {
        verify(verifier, at, &[])
    }
}

impl AnyTable<'_> {
    /// Whether any slot from this one on is filled.
    pub fn has_slot_from(&self, first: VOffsetT) -> bool {
        let vtable = self.0.vtable();
        let last = vtable.num_bytes().saturating_sub(2) as VOffsetT;
        (field_index_to_field_offset(first)..=last).step_by(2).any(|offset| vtable.get(offset) != 0)
    }
}
