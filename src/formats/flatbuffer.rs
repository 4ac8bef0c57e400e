//! Verified access to FlatBuffers tables, from a list of their slots.

#![expect(unsafe_code)]

use flatbuffers::{
    Follow, ForwardsUOffset, InvalidFlatbuffer, Table, TableVerifier, VOffsetT, Vector, Verifiable,
    Verifier, VerifierOptions, field_index_to_field_offset,
};

pub type List<'a, T> = ForwardsUOffset<Vector<'a, T>>;
pub type Tables<'a, T> = List<'a, ForwardsUOffset<T>>;

/// Parts that refer to the same bytes could make a small file read as a huge one.
fn limits(file: &[u8]) -> VerifierOptions {
    VerifierOptions {
        max_tables: file.len(),
        max_apparent_size: file.len().saturating_mul(16).min(isize::MAX as usize / 2) + file.len(),
        ..VerifierOptions::default()
    }
}

/// Verifies a file whose root is a `T`.
pub fn root<'a, T: Follow<'a> + Verifiable + 'a>(
    file: &'a [u8],
) -> Result<T::Inner, InvalidFlatbuffer> {
    flatbuffers::root_with_opts::<T>(&limits(file), file)
}

type Visited<'v, 'o, 'b> = Result<TableVerifier<'v, 'o, 'b>, InvalidFlatbuffer>;

/// How to verify one slot. A list of these takes far less flash than a call for each.
pub struct Field {
    name: &'static str,
    slot: VOffsetT,

    visit: for<'v, 'o, 'b> fn(TableVerifier<'v, 'o, 'b>, &Self) -> Visited<'v, 'o, 'b>,
}

impl Field {
    pub const fn of<T: Verifiable>(name: &'static str, slot: VOffsetT) -> Self {
        Self { name, slot, visit: visit::<T> }
    }
}

fn visit<'v, 'o, 'b, T: Verifiable>(
    table: TableVerifier<'v, 'o, 'b>,
    field: &Field,
) -> Visited<'v, 'o, 'b> {
    table.visit_field::<T>(field.name, field.slot, false)
}

pub fn verify(
    verifier: &mut Verifier,
    at: usize,
    fields: &[Field],
) -> Result<(), InvalidFlatbuffer> {
    let table = verifier.visit_table(at)?;
    fields.iter().try_fold(table, |table, field| (field.visit)(table, field))?.finish();
    Ok(())
}

/// Not inlined, so that there is one copy for each type and not for each slot.
///
/// # Safety
/// The slot must have been verified as a `T`.
#[inline(never)]
pub unsafe fn field<'a, T: Follow<'a> + 'a>(table: &Table<'a>, slot: VOffsetT) -> Option<T::Inner> {
    // SAFETY: the caller's promise.
    unsafe { table.get::<T>(slot, None) }
}

/// Gives each table a verifier and accessors for the same slots and types, and a module of the
/// same name in lower case with each slot's offset, for the writer.
macro_rules! tables {
    ($($table:ident in $slots:ident { $($slot:literal $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $table<'a>(flatbuffers::Table<'a>);

        #[allow(non_upper_case_globals, reason = "they are named as the accessors are")]
        pub mod $slots {
            $(pub const $field: flatbuffers::VOffsetT = 4 + 2 * $slot;)*
        }

        impl<'a> flatbuffers::Follow<'a> for $table<'a> {
            type Inner = Self;

            unsafe fn follow(file: &'a [u8], at: usize) -> Self {
                // SAFETY: the caller promises that such a table has been verified there.
                Self(unsafe { flatbuffers::Table::new(file, at) })
            }
        }

        impl<'a> flatbuffers::Verifiable for $table<'a> {
            fn run_verifier(verifier: &mut flatbuffers::Verifier, at: usize) -> Result<(), flatbuffers::InvalidFlatbuffer> {
                let fields = const { &[$($crate::formats::flatbuffer::Field::of::<$type>(stringify!($field), $slots::$field)),*] };
                $crate::formats::flatbuffer::verify(verifier, at, fields)
            }
        }

        impl<'a> $table<'a> {$(
            #[allow(dead_code, reason = "some slots are only written")]
            pub fn $field(self) -> Option<<$type as flatbuffers::Follow<'a>>::Inner> {
                // SAFETY: the verifier above has checked this slot, as this type.
                unsafe { $crate::formats::flatbuffer::field::<$type>(&self.0, $slots::$field) }
            }
        )*}
    )*};
}

pub(crate) use tables;

/// A table of which nothing is verified but that it is one.
#[derive(Clone, Copy)]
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
        verifier.visit_table(at)?.finish();
        Ok(())
    }
}

impl<'a> AnyTable<'a> {
    /// Verifies it as a `T`, as a member of a union must be once its type is known.
    pub fn verify_as<T: Follow<'a> + Verifiable>(self) -> Result<T::Inner, InvalidFlatbuffer> {
        let (file, at) = (self.0.buf(), self.0.loc());
        T::run_verifier(&mut Verifier::new(&limits(file), file), at)?;
        // SAFETY: it has just been verified.
        Ok(unsafe { T::follow(file, at) })
    }

    /// Whether any slot from this one on is filled.
    pub fn has_slot_from(&self, first: VOffsetT) -> bool {
        let vtable = self.0.vtable();
        let last = vtable.num_bytes().saturating_sub(2) as VOffsetT;
        (field_index_to_field_offset(first)..=last).step_by(2).any(|offset| vtable.get(offset) != 0)
    }
}
