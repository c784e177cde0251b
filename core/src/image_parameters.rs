//! Samplers, and images of one and three dimensions, as kernel parameters.

use crate::argument::{Binder, Parameter, Sealed};
use crate::error::Result;
use crate::{Image, Plain, Queue, Sampler};
use core::marker::PhantomData;
use picocl_ffi::cl_sampler;

/// An `image1d_buffer_t` parameter. It takes a `&Image<P, 1>`.
#[derive(Debug)]
pub struct Image1dBuffer<P>(PhantomData<P>);

/// An `image3d_t` parameter. It takes a `&Image<P, 3>`.
#[derive(Debug)]
pub struct Image3d<P>(PhantomData<P>);

macro_rules! image_parameters {
    ($($parameter:ident: $dimensions:literal),*) => {$(
        impl<P: Plain> Sealed for $parameter<P> {}
        impl<P: Plain> Parameter for $parameter<P> {
            type Argument<'a> = &'a Image<'a, P, $dimensions>;

            fn check(image: &Self::Argument<'_>, queue: &Queue<'_>, _: usize) -> Result<()> {
                image.memory.check(queue)
            }

            fn bind(image: &Self::Argument<'_>, binder: Binder, index: u32) -> Result<()> {
                binder.memory(index, &image.memory)
            }
        }
    )*};
}
image_parameters!(Image1dBuffer: 1, Image3d: 3);

impl Sealed for Sampler<'_> {}
impl Parameter for Sampler<'_> {
    type Argument<'a> = &'a Sampler<'a>;

    fn check(sampler: &Self::Argument<'_>, queue: &Queue<'_>, _: usize) -> Result<()> {
        sampler.check(queue)
    }

    fn bind(sampler: &Self::Argument<'_>, binder: Binder, index: u32) -> Result<()> {
        binder.bind(index, size_of::<cl_sampler>(), &sampler.handle)
    }
}
