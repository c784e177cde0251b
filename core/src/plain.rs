//! Types that can be copied to and from a device as bytes.

#![allow(unsafe_code)]

use crate::expected::Number;

/// Plain data: a number, an array of numbers (an OpenCL vector), or a struct of them.
///
/// OpenCL's three-element vectors take the room of four, so pass `float3` as `[f32; 4]`. A `half` is
/// a `half::f16` with feature `half`, or its bits in a `u16`.
///
/// # Safety
/// The type must have no padding, and every bit pattern must be a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a device as bytes",
    note = "use a number or an array of numbers: `u8` or `i32` for a `bool`, `[f32; 4]` for a `float4`",
    note = "`half::f16` needs picocl's feature `half`",
    note = "for a `#[repr(C)]` struct with no padding, write `unsafe impl Plain`"
)]
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// The value whose bytes are all zero.
    // SAFETY: all-zero bytes must be a valid value, as every bit pattern is.
    const ZERO: Self = unsafe { core::mem::zeroed() };

    /// The number that it is made of. A struct has none, and is not compared with the source.
    #[doc(hidden)]
    const NUMBER: Option<Number> = None;
}

macro_rules! numbers {
    ($kind:ident: $($ty:ty),*) => {$(
        // SAFETY: a number has no padding and no invalid bit pattern.
        unsafe impl Plain for $ty {
            const NUMBER: Option<Number> = Some(Number::$kind(size_of::<$ty>()));
        }
    )*};
}
numbers!(Integer: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
numbers!(Float: f32, f64);
#[cfg(feature = "half")]
numbers!(Float: half::f16);

// SAFETY: an array adds no padding to its elements, and each of them takes any bit pattern.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const NUMBER: Option<Number> = T::NUMBER;
}
