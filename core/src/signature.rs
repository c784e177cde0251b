//! A kernel's parameter list as a tuple.

use crate::argument::Binder;
use crate::expected::Expected;
use crate::{Parameter, Queue, Result};

/// Keeps other crates from skipping a signature's checks.
pub trait Tuple {}

/// A kernel's parameter list: a tuple of up to 64 [`Parameter`]s.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's parameter list",
    note = "write one flat tuple of up to 64 parameters, such as `(In<f32>, Out<f32>, u32)`",
    note = "a tuple of one needs its comma: `(Out<f32>,)`"
)]
pub trait Signature: Tuple {
    /// The tuple that a launch passes.
    type Arguments<'a>;

    #[doc(hidden)]
    const EXPECTED: &'static [Expected];

    #[doc(hidden)]
    const HAS_LOCAL: bool;

    #[doc(hidden)]
    fn bind(
        arguments: &Self::Arguments<'_>,
        queue: &Queue<'_>,
        least_len: usize,
        local_room: usize,
        binder: Binder,
    ) -> Result<()>;
}

/// Calls `$implement` with the indices and type names of each tuple, from the empty one up.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        for_each_tuple!($implement []
            0 P0 1 P1 2 P2 3 P3 4 P4 5 P5 6 P6 7 P7
            8 P8 9 P9 10 P10 11 P11 12 P12 13 P13 14 P14 15 P15
            16 P16 17 P17 18 P18 19 P19 20 P20 21 P21 22 P22 23 P23
            24 P24 25 P25 26 P26 27 P27 28 P28 29 P29 30 P30 31 P31
            32 P32 33 P33 34 P34 35 P35 36 P36 37 P37 38 P38 39 P39
            40 P40 41 P41 42 P42 43 P43 44 P44 45 P45 46 P46 47 P47
            48 P48 49 P49 50 P50 51 P51 52 P52 53 P53 54 P54 55 P55
            56 P56 57 P57 58 P58 59 P59 60 P60 61 P61 62 P62 63 P63
        );
    };
    ($implement:ident [$($done:tt)*] $($index:tt $next:ident $($rest:tt)*)?) => {
        $implement!($($done)*);
        for_each_tuple!(@next $implement [$($done)*] $($index $next $($rest)*)?);
    };
    (@next $implement:ident [$($done:tt)*]) => {};
    (@next $implement:ident [$($done:tt)*] $index:tt $next:ident $($rest:tt)*) => {
        for_each_tuple!($implement [$($done)* $index $next] $($rest)*);
    };
}
pub(crate) use for_each_tuple;

macro_rules! signature {
    ($($index:tt $parameter:ident)*) => {
        impl<$($parameter),*> Tuple for ($($parameter,)*) {}
        impl<$($parameter: Parameter),*> Signature for ($($parameter,)*) {
            type Arguments<'a> = ($($parameter::Argument<'a>,)*);

            const EXPECTED: &'static [Expected] = &[$($parameter::EXPECTED),*];
            const HAS_LOCAL: bool = false $(| $parameter::IS_LOCAL)*;

            #[inline(always)]
            #[allow(unused_variables, reason = "the empty tuple binds nothing")]
            fn bind(
                arguments: &Self::Arguments<'_>,
                queue: &Queue<'_>,
                least_len: usize,
                local_room: usize,
                binder: Binder,
            ) -> Result<()> {
                $(let local_room = admit::<$parameter>(&arguments.$index, queue, least_len, local_room)?;)*
                $($parameter::bind(&arguments.$index, binder, $index)?;)*
                Ok(())
            }
        }
    };
}
for_each_tuple!(signature);

/// Checks one argument, and gives the bytes of local memory that are left after it.
#[inline(always)]
fn admit<P: Parameter>(
    argument: &P::Argument<'_>,
    queue: &Queue<'_>,
    least_len: usize,
    local_room: usize,
) -> Result<usize> {
    P::check(argument, queue, least_len)?;
    P::reserve(argument, local_room)
}
