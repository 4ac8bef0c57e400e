//! Random fills and dropouts of arrays.

use super::{Array, ArrayError, BackingMut, Element, ViewMut};
use crate::{
    Order, match_dtype,
    random::{Algorithm, Distribution, Draw, Generator},
};

impl<S: BackingMut> Array<S> {
    /// As [`Generator::fill_uniform`], with the same values for any number of threads.
    ///
    /// Elements are counted in row-major sequence, so that strides do not matter either. Only
    /// [`Algorithm::Libnd4j`] counts a contiguous column-major array column by column.
    ///
    /// ```
    /// use shapetrie::{DType, NdArray, random::Generator};
    ///
    /// let mut dice = NdArray::zeros(DType::U8, &[10, 10])?;
    /// dice.fill_uniform(&mut Generator::seeded(119), 1_u8, 7)?;
    /// assert!(dice.iter::<u8>()?.all(|face| (1..=6).contains(&face)));
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If `T` is not the array's type, or as [`view_mut`](Self::view_mut). The generator is then
    /// left as it was.
    pub fn fill_uniform<T: Element + Draw>(
        &mut self,
        generator: &mut Generator,
        from: T,
        to: T,
    ) -> Result<(), ArrayError> {
        self.in_draw_sequence(generator, false)?
            .fill_indexed(|first, run| generator.uniform_part(run, first, from, to))?;
        generator.rewind(self.len() as u64);
        Ok(())
    }

    /// As [`Generator::fill`], with the parameters rounded to the array's float type and the
    /// elements counted as by [`fill_uniform`](Self::fill_uniform).
    ///
    /// ```
    /// use shapetrie::{DType, NdArray, random::{Distribution, Generator}};
    ///
    /// let mut activations = NdArray::full(&[8, 8], 1_f32)?;
    /// let dropout = Distribution::InvertedDropout { keep: 0.5 };
    /// activations.fill_random(&mut Generator::seeded(119), dropout)?;
    /// assert!(activations.iter::<f32>()?.all(|x| x == 0.0 || x == 2.0));
    /// # Ok::<(), shapetrie::ArrayError>(())
    /// ```
    ///
    /// # Errors
    /// If the array is not of floats, or as [`view_mut`](Self::view_mut). The generator is then
    /// left as it was.
    pub fn fill_random(
        &mut self,
        generator: &mut Generator,
        distribution: Distribution<f64>,
    ) -> Result<(), ArrayError> {
        let gaussian = matches!(
            distribution,
            Distribution::Gaussian { .. } | Distribution::GaussianAroundEach { .. }
        );
        sample(self.in_draw_sequence(generator, gaussian)?, generator, distribution)?;
        generator.rewind(self.len() as u64);
        Ok(())
    }

    /// A view whose row-major sequence is the one in which `generator` counts the elements.
    /// Released libnd4j counts in memory order if the ews is 1. Its Gaussian fill does so for any
    /// ews but 0, which `any_ews` asks for.
    fn in_draw_sequence(
        &mut self,
        generator: &Generator,
        any_ews: bool,
    ) -> Result<ViewMut<'_>, ArrayError> {
        let shape = self.shape();
        let by_columns = generator.algorithm() == Algorithm::Libnd4j
            && shape.order() == Order::ColumnMajor
            && (shape.ews() == 1 || any_ews && shape.ews() > 1);
        self.view_mut().map(|view| if by_columns { view.transpose() } else { view })
    }
}

fn sample(
    mut array: ViewMut<'_>,
    generator: &Generator,
    distribution: Distribution<f64>,
) -> Result<(), ArrayError> {
    let (dtype, len) = (array.dtype(), array.len() as u64);
    match_dtype!(dtype, float T => {
        let distribution = distribution.map(Element::cast::<T>);
        array.fill_indexed(|first, run| distribution.fill_part(generator, run, first, len))
    }, _ => Err(ArrayError::UnsupportedDType { dtype }))
}
