//! One set of names for pulp's vectors of `f32` and of `f64`.

use pulp::{Arch, Simd, WithSimd};

use crate::kernels::Number;

/// A float that comes in vectors.
pub(super) trait Lane: Number {
    type Vector<S: Simd>: bytemuck::Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn sum<S: Simd>(simd: S, terms: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    fn product<S: Simd>(simd: S, factors: [Self::Vector<S>; 2]) -> Self::Vector<S>;
    /// `a * b + c`, fused where the processor can.
    fn multiply_add<S: Simd>(simd: S, operands: [Self::Vector<S>; 3]) -> Self::Vector<S>;
    /// The first operand, kept between the other two unless it is NaN.
    fn confine<S: Simd>(simd: S, operands: [Self::Vector<S>; 3]) -> Self::Vector<S>;
    /// As many elements as there are or as fit, and then zeros.
    fn load_some<S: Simd>(simd: S, from: &[Self]) -> Self::Vector<S>;

    #[inline(always)]
    fn lanes<S: Simd>() -> usize {
        size_of::<Self::Vector<S>>() / size_of::<Self>()
    }
}

macro_rules! lanes {
    ($type:ty, $vector:ident: $splat:ident $add:ident $mul:ident $fma:ident $less:ident
        $select:ident $max:ident $min:ident $load:ident) => {
        impl Lane for $type {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn sum<S: Simd>(simd: S, [a, b]: [S::$vector; 2]) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn product<S: Simd>(simd: S, [a, b]: [S::$vector; 2]) -> S::$vector {
                simd.$mul(a, b)
            }

            #[inline(always)]
            fn multiply_add<S: Simd>(simd: S, [a, b, c]: [S::$vector; 3]) -> S::$vector {
                simd.$fma(a, b, c)
            }

            #[inline(always)]
            fn confine<S: Simd>(simd: S, [x, low, high]: [S::$vector; 3]) -> S::$vector {
                if cfg!(target_arch = "x86_64") && Self::lanes::<S>() > 1 {
                    // These give their second operand if the two are equal or one is NaN.
                    return simd.$min(high, simd.$max(low, x));
                }
                let raised = simd.$select(simd.$less(x, low), low, x);
                simd.$select(simd.$less(high, raised), high, raised)
            }

            #[inline(always)]
            fn load_some<S: Simd>(simd: S, from: &[Self]) -> S::$vector {
                match from.get(..Self::lanes::<S>()) {
                    Some(whole) => bytemuck::pod_read_unaligned(bytemuck::cast_slice(whole)),
                    None => simd.$load(from),
                }
            }
        }
    };
}

lanes!(f32, f32s: splat_f32s add_f32s mul_f32s mul_add_e_f32s less_than_f32s select_f32s
    max_f32s min_f32s partial_load_f32s);
lanes!(f64, f64s: splat_f64s add_f64s mul_f64s mul_add_e_f64s less_than_f64s select_f64s
    max_f64s min_f64s partial_load_f64s);

/// How many vectors wide a tile can be with all its sums in registers.
pub(super) const fn tile_vectors<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 { 4 } else { 2 }
}

/// The widths, in elements, that an instruction set wants a right operand cut to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Widths {
    pub vector: usize,
    pub panel: usize,
}

impl Widths {
    pub fn of<T: Lane>(arch: Arch) -> Self {
        struct Ask<T>(core::marker::PhantomData<T>);

        impl<T: Lane> WithSimd for Ask<T> {
            type Output = Widths;

            fn with_simd<S: Simd>(self, _: S) -> Widths {
                Widths { vector: T::lanes::<S>(), panel: T::lanes::<S>() * tile_vectors::<S>() }
            }
        }

        arch.dispatch(Ask::<T>(core::marker::PhantomData))
    }
}
