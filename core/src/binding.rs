//! What a [`Bound`](crate::Bound) kernel takes and keeps for each parameter.

use crate::declared::Measured;
use crate::memory::Memory;
use crate::object::{MemoryKind, Object};
use crate::signature::for_each_tuple;
use crate::users::Users;
use crate::{Buffer, Declarable, Image, Image2d, In, Local, Out, Plain, Queue, Result, View};
use crate::{Image1dBuffer, Image3d, Sampler, Setting};
use core::any::Any;

/// References that keep a bound argument alive.
#[derive(Debug)]
pub struct Hold<'cl> {
    _held: Held<'cl>,
}

#[derive(Debug)]
enum Held<'cl> {
    // Fields drop in this order: the wait, the object, and then its parent.
    Memory {
        _users: Users<'cl>,
        _object: Object<'cl, MemoryKind>,
        _parent: Option<Object<'cl, MemoryKind>>,
    },
    Sampler {
        _sampler: Sampler<'cl>,
    },
}

impl<'cl> Hold<'cl> {
    fn new(memory: &Memory<'cl>, queue: &Queue<'cl>) -> Result<Self> {
        let users = Users::new(memory.object.api);
        if memory.users.waits_on_drop() {
            users.wait_on_drop(queue)?;
        }
        let (_object, _parent) = (memory.object.clone(), memory.parent.clone());
        Ok(Self { _held: Held::Memory { _users: users, _object, _parent } })
    }
}

/// How one parameter is bound.
pub trait Binding: Measured {
    /// What is given for it.
    type Given<'a, 'cl: 'a>;

    /// The same as a launch's argument.
    fn argument<'a, 'cl: 'a>(given: &Self::Given<'a, 'cl>) -> Self::Argument<'a>;

    /// Keeps an argument that was checked for `queue` alive. A value needs nothing.
    fn hold<'a, 'cl: 'a>(
        _given: &Self::Given<'a, 'cl>,
        _queue: &Queue<'cl>,
    ) -> Result<Option<Hold<'cl>>> {
        Ok(None)
    }

    /// What is left of `room` bytes of local memory after an argument of this measure.
    fn local_room_after(_measure: &Self::Measure, room: usize) -> Result<usize> {
        Ok(room)
    }
}

impl<T: Plain> Binding for T {
    type Given<'a, 'cl: 'a> = T;

    fn argument<'a, 'cl: 'a>(value: &T) -> T {
        *value
    }
}

impl<T: Plain> Binding for Setting<T> {
    type Given<'a, 'cl: 'a> = T;

    fn argument<'a, 'cl: 'a>(value: &T) -> T {
        *value
    }
}

impl<T: Plain> Binding for Local<T> {
    type Given<'a, 'cl: 'a> = usize;

    fn argument<'a, 'cl: 'a>(len: &usize) -> usize {
        *len
    }

    fn local_room_after([len]: &[usize; 1], room: usize) -> Result<usize> {
        <Self as crate::Parameter>::reserve(len, room)
    }
}

macro_rules! views {
    ($($parameter:ident takes $memory:ident $($dimensions:literal)?),*) => {$(
        impl<T: Plain> Binding for $parameter<T> {
            // A view that borrows its buffer does so for `'cl`, and so for as long as it is bound.
            type Given<'a, 'cl: 'a> = &'a View<'cl, $memory<'cl, T $(, $dimensions)?>>;

            fn argument<'a, 'cl: 'a>(view: &Self::Given<'a, 'cl>) -> Self::Argument<'a> {
                view
            }

            fn hold<'a, 'cl: 'a>(view: &Self::Given<'a, 'cl>, queue: &Queue<'cl>) -> Result<Option<Hold<'cl>>> {
                Hold::new(&view.memory, queue).map(Some)
            }
        }
    )*};
}
views!(In takes Buffer, Out takes Buffer, Image2d takes Image);
views!(Image1dBuffer takes Image 1, Image3d takes Image 3);

impl Binding for Sampler<'_> {
    type Given<'a, 'cl: 'a> = &'a Sampler<'cl>;

    fn argument<'a, 'cl: 'a>(sampler: &Self::Given<'a, 'cl>) -> Self::Argument<'a> {
        sampler
    }

    fn hold<'a, 'cl: 'a>(
        sampler: &Self::Given<'a, 'cl>,
        queue: &Queue<'cl>,
    ) -> Result<Option<Hold<'cl>>> {
        Ok(Some(Hold { _held: Held::Sampler { _sampler: sampler.retain_for(queue)? } }))
    }
}

/// A [`Signature`](crate::Signature) as a [`Bound`](crate::Bound) kernel sees it. Every signature
/// is one.
pub trait Bindable: Declarable {
    /// The tuple that [`Declared::bind`](crate::Declared::bind) takes: a launch's arguments, with
    /// a [`View`] for each buffer and image.
    type Bindings<'a, 'cl: 'a>;

    /// The parameters as nested pairs, which [`At`] can index.
    #[doc(hidden)]
    type List;

    #[doc(hidden)]
    type Holds<'cl>: AsMut<[Option<Hold<'cl>>]>;

    #[doc(hidden)]
    fn arguments<'a, 'cl: 'a>(bindings: &Self::Bindings<'a, 'cl>) -> Self::Arguments<'a>;

    #[doc(hidden)]
    fn hold<'a, 'cl: 'a>(
        bindings: &Self::Bindings<'a, 'cl>,
        queue: &Queue<'cl>,
    ) -> Result<Self::Holds<'cl>>;

    #[doc(hidden)]
    fn measure_at(measures: &mut Self::Measures, index: usize) -> Option<&mut dyn Any>;

    #[doc(hidden)]
    fn check_local(measures: &Self::Measures, room: usize) -> Result<()>;
}

macro_rules! nested {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, nested!($($rest)*)) };
}

macro_rules! bindable {
    ($($index:tt $parameter:ident)*) => {
        #[allow(unused_variables, clippy::unused_unit, reason = "one of the tuples is empty")]
        impl<$($parameter: Binding),*> Bindable for ($($parameter,)*) {
            type Bindings<'a, 'cl: 'a> = ($($parameter::Given<'a, 'cl>,)*);
            type List = nested!($($parameter)*);
            type Holds<'cl> = [Option<Hold<'cl>>; <[usize]>::len(&[$($index),*])];

            fn arguments<'a, 'cl: 'a>(bindings: &Self::Bindings<'a, 'cl>) -> Self::Arguments<'a> {
                ($($parameter::argument(&bindings.$index),)*)
            }

            fn hold<'a, 'cl: 'a>(bindings: &Self::Bindings<'a, 'cl>, queue: &Queue<'cl>) -> Result<Self::Holds<'cl>> {
                #[allow(unused_mut, reason = "one of the tuples is empty")]
                let mut holds = [const { None }; <[usize]>::len(&[$($index),*])];
                $(holds[$index] = $parameter::hold(&bindings.$index, queue)?;)*
                Ok(holds)
            }

            #[inline]
            fn measure_at(measures: &mut Self::Measures, index: usize) -> Option<&mut dyn Any> {
                match index {
                    $($index => Some(&mut measures.$index),)*
                    _ => None,
                }
            }

            fn check_local(measures: &Self::Measures, room: usize) -> Result<()> {
                $(let room = $parameter::local_room_after(&measures.$index, room)?;)*
                Ok(())
            }
        }
    };
}
for_each_tuple!(bindable);

/// Finds the parameter with index `I` in nested pairs. Indexing each tuple itself would take two
/// thousand implementations.
#[diagnostic::on_unimplemented(message = "the kernel has no parameter with this index")]
pub trait At<const I: usize> {
    /// The parameter.
    type Parameter: Binding;
}

impl<First: Binding, Rest> At<0> for (First, Rest) {
    type Parameter = First;
}

macro_rules! later_indices {
    ($($index:literal)*) => {$(
        impl<First, Rest: At<{ $index - 1 }>> At<$index> for (First, Rest) {
            type Parameter = Rest::Parameter;
        }
    )*};
}
later_indices! {
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
    33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
}
