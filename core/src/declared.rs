//! Kernels that are safe to launch because a rule gives the size that each argument needs.

#![allow(unsafe_code)]

use crate::shape::Grid;
use crate::signature::for_each_tuple;
use crate::{Buffer, Count, Image, Image2d, In, Kernel, Local, Out, Parameter, Plain};
use crate::{Image1dBuffer, Image3d, LaunchError, Sampler, Setting, Shape, Signature, Submit};

type Result<T> = core::result::Result<T, LaunchError>;

/// A kernel whose launches are safe and checked. [`Kernel::declare`] makes one.
#[derive(Debug)]
pub struct Declared<'cl, P: Declarable, const D: usize> {
    pub(crate) kernel: Kernel<'cl, P>,
    rule: Rule<P, D>,
}

type Rule<P, const D: usize> =
    fn([Count; D], <P as Declarable>::Scalars) -> Shape<<P as Declarable>::Needs, D>;

impl<'cl, P: Declarable> Kernel<'cl, P> {
    /// Declares the kernel's range and what it needs of each argument, after which launching it is
    /// safe. The `rule` is given the size of a launch, in one to three dimensions, and a tuple that
    /// has each scalar argument in its place and `()` for the others, a [`Setting`] among them.
    /// It cannot capture variables, so pass what it needs as a scalar argument.
    ///
    /// ```no_run
    /// use picocl::{Declared, In, Out, Shape};
    /// # fn demo(program: &picocl::Program<'static>, queue: &picocl::Queue<'static>) -> picocl::Result<()> {
    /// let kernel = program.kernel(c"crop")?;
    /// // SAFETY: the signature matches, and item (x, y) copies `in[y * pitch + x]` to
    /// // `out[y * get_global_size(0) + x]`.
    /// let mut crop: Declared<(In<u8>, Out<u8>, u32), 2> = unsafe {
    ///     kernel.declare(|[width, height], (_, _, pitch)| {
    ///         Shape::new([width, height], ((height - 1) * pitch + width, width * height, ()))
    ///     })
    /// };
    /// let (frame, part) = (queue.buffer(640 * 480)?, queue.buffer(64 * 64)?);
    /// crop.run(queue, [64, 64], (&frame, &part, 640))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Safety
    /// `P` must match the kernel's parameters. For every size and all scalars, and whatever the
    /// memory holds, the kernel must stay inside the sizes that the rule gives when it runs over
    /// the rule's range. Compute those with [`Count`], which cannot wrap, and rule out with
    /// [`Shape::only_if`] any value for which the kernel's own arithmetic would.
    pub unsafe fn declare<const D: usize>(self, rule: Rule<P, D>) -> Declared<'cl, P, D> {
        Declared { kernel: self, rule }
    }
}

impl<'cl, P: Declarable, const D: usize> Declared<'cl, P, D> {
    /// Sets the arguments and submits the kernel over the range that its rule gives for `size`,
    /// without waiting for it. An argument that is too small is [`LaunchError::Short`].
    pub fn run<S: Submit<'cl>>(
        &mut self,
        on: S,
        size: [usize; D],
        arguments: P::Arguments<'_>,
    ) -> Result<S::Output> {
        let grid = self.check(size, &P::measure(&arguments))?;
        // SAFETY: the kernel must stay inside its arguments. By the contract of `declare` it does,
        // since this is the rule's range and each has the size that the rule asks for.
        Ok(unsafe { self.kernel.submit(on, grid.range, grid.offset.as_ref(), arguments, 0) }?)
    }

    /// The kernel itself, to read its limits.
    pub fn kernel(&self) -> &Kernel<'cl, P> {
        &self.kernel
    }

    /// Applies the rule, and gives its range if every argument is large enough.
    #[inline]
    pub(crate) fn check(&self, size: [usize; D], measures: &P::Measures) -> Result<Grid<D>> {
        let shape = (self.rule)(size.map(Count::from), P::scalars(measures));
        let grid = shape.grid()?;
        P::compare(measures, &shape.needs)?;
        Ok(grid)
    }
}

/// How a rule sees one parameter.
pub trait Measured: Parameter {
    /// What the checks use of an argument: a scalar's value, or the size of memory.
    type Measure: Copy + 'static;
    /// What the rule is given.
    type Scalar;
    /// What the rule gives.
    type Need;

    /// Takes the measure of an argument.
    fn measure(argument: &Self::Argument<'_>) -> Self::Measure;

    /// The part of a measure that the rule is given.
    fn scalar(measure: &Self::Measure) -> Self::Scalar;

    /// Refuses an argument that is smaller than `need`.
    fn compare(measure: &Self::Measure, need: &Self::Need, index: usize) -> Result<()>;
}

impl<T: Plain> Measured for T {
    type Measure = T;
    type Scalar = T;
    type Need = ();

    fn measure(value: &T) -> T {
        *value
    }

    fn scalar(value: &T) -> T {
        *value
    }

    fn compare(_: &T, (): &(), _: usize) -> Result<()> {
        Ok(())
    }
}

/// Implements [`Measured`] for a parameter that has a size in each of some directions.
macro_rules! sized {
    ($parameter:ident needs $need:ty, |$argument:ident: $type:ty| $size:expr; $directions:literal) => {
        impl<T: Plain> Measured for $parameter<T> {
            type Measure = [usize; $directions];
            type Scalar = ();
            type Need = $need;

            fn measure($argument: &$type) -> Self::Measure {
                $size
            }

            fn scalar(_: &Self::Measure) {}

            fn compare(size: &Self::Measure, need: &$need, index: usize) -> Result<()> {
                compare(size, &need.in_each_direction(), index)
            }
        }
    };
}
sized!(In needs Count, |buffer: &Buffer<'_, T>| [buffer.len()]; 1);
sized!(Out needs Count, |buffer: &Buffer<'_, T>| [buffer.len()]; 1);
sized!(Local needs Count, |len: usize| [*len]; 1);
sized!(Image2d needs [Count; 2], |image: &Image<'_, T>| image.size(); 2);
sized!(Image1dBuffer needs Count, |image: &Image<'_, T, 1>| image.size(); 1);
sized!(Image3d needs [Count; 3], |image: &Image<'_, T, 3>| image.size(); 3);

/// Implements [`Measured`] for a parameter that the rule has no say in.
macro_rules! unmeasured {
    ($parameter:ty $(where $element:ident)?) => {
        impl$(<$element: Plain>)? Measured for $parameter {
            type Measure = ();
            type Scalar = ();
            type Need = ();

            fn measure(_: &Self::Argument<'_>) {}

            fn scalar((): &()) {}

            fn compare((): &(), (): &(), _: usize) -> Result<()> {
                Ok(())
            }
        }
    };
}
unmeasured!(Sampler<'_>);
unmeasured!(Setting<T> where T);

/// Lets a rule give one direction's need without brackets.
trait Need<const D: usize> {
    fn in_each_direction(self) -> [Count; D];
}

impl Need<1> for Count {
    #[inline]
    fn in_each_direction(self) -> [Count; 1] {
        [self]
    }
}

impl<const D: usize> Need<D> for [Count; D] {
    fn in_each_direction(self) -> [Count; D] {
        self
    }
}

fn compare<const D: usize>(size: &[usize; D], need: &[Count; D], index: usize) -> Result<()> {
    for ((&found, need), side) in size.iter().zip(need).zip(0..3) {
        if need.get().is_none_or(|needed| found < needed) {
            let side = (D > 1).then_some(side);
            return Err(LaunchError::Short { argument: index, side, needed: need.get(), found });
        }
    }
    Ok(())
}

/// A [`Signature`] as the rule of a [`Declared`] kernel sees it. Every signature is one.
pub trait Declarable: Signature {
    /// A tuple of each scalar's value, with `()` for the other parameters.
    type Scalars;
    /// A tuple of the least size of each argument. See [`Shape::new`].
    type Needs;

    #[doc(hidden)]
    type Measures: Copy;

    #[doc(hidden)]
    fn measure(arguments: &Self::Arguments<'_>) -> Self::Measures;

    #[doc(hidden)]
    fn scalars(measures: &Self::Measures) -> Self::Scalars;

    #[doc(hidden)]
    fn compare(measures: &Self::Measures, needs: &Self::Needs) -> Result<()>;
}

macro_rules! declarable {
    ($($index:tt $parameter:ident)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "one of the tuples is empty")]
        impl<$($parameter: Measured),*> Declarable for ($($parameter,)*) {
            type Scalars = ($($parameter::Scalar,)*);
            type Needs = ($($parameter::Need,)*);
            type Measures = ($($parameter::Measure,)*);

            fn measure(arguments: &Self::Arguments<'_>) -> Self::Measures {
                ($($parameter::measure(&arguments.$index),)*)
            }

            fn scalars(measures: &Self::Measures) -> Self::Scalars {
                ($($parameter::scalar(&measures.$index),)*)
            }

            #[inline]
            fn compare(measures: &Self::Measures, needs: &Self::Needs) -> Result<()> {
                $($parameter::compare(&measures.$index, &needs.$index, $index)?;)*
                Ok(())
            }
        }
    };
}
for_each_tuple!(declarable);
