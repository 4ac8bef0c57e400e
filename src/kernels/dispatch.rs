//! Choosing vector instructions at run time. A build without a heap has the baseline's alone.

/// Runs `body` compiled for the best vector instructions that the processor has. Only what is
/// inlined into it gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    core::cfg_select! {
        // AVX-512 is left to `widest`: a third copy of every loop is not worth its build time.
        all(feature = "alloc", any(target_arch = "x86", target_arch = "x86_64")) => {
            match pulp::x86::V3::try_new() {
                Some(simd) => pulp::Simd::vectorize(simd, body),
                None => body(),
            }
        }
        _ => widest(body),
    }
}

/// As [`vectorized`], but with AVX-512 too, for the few loops that do much with each element.
#[inline(always)]
pub(crate) fn widest<R>(body: impl FnOnce() -> R) -> R {
    core::cfg_select! {
        all(feature = "alloc", not(target_os = "none")) => pulp::Arch::new().dispatch(body),
        _ => body(),
    }
}
