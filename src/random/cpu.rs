//! Choosing vector instructions at run time.

/// Runs `work` compiled for the widest vectors that the processor has, where `std` can tell.
/// Only what is inlined into it gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub(super) fn vectorized(work: impl FnOnce()) {
    // Philox is bound by arithmetic, and so gains from AVX-512. pulp's feature for that would
    // compile a third copy of every array kernel too.
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if std::is_x86_feature_detected!("avx512f") {
        #[target_feature(enable = "avx512f")]
        fn with_avx512(work: impl FnOnce()) {
            work();
        }
        #[expect(unsafe_code)]
        // SAFETY: the processor has just been found to have the feature.
        return unsafe { with_avx512(work) };
    }
    core::cfg_select! {
        feature = "std" => pulp::Arch::new().dispatch(work),
        _ => work(),
    }
}
