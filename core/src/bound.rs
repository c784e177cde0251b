//! Kernels that keep their arguments between launches.

#![allow(unsafe_code)]

use crate::binding::{At, Bindable, Binding};
use crate::declared::Measured;
use crate::shape::Grid;
use crate::{Declared, Error, Kernel, LaunchError, Parameter, Queue, Result, Submit};
use core::fmt;

/// A declared kernel with its size and arguments set and checked, so that a launch is only the
/// driver's call. [`Declared::bind`] makes one.
///
/// It takes each buffer or image as a [`View`](crate::View), which cannot be mapped or given to
/// another queue, and holds a reference of its own until that argument is replaced.
///
/// ```no_run
/// use picocl::{Bound, Declared, In, Out, Queue, Setting};
/// type Gain = (In<u8>, Out<u8>, Setting<f32>);
/// # fn demo(gain: Declared<'static, Gain, 1>, queue: &Queue<'static>) -> picocl::Result<()> {
/// let (input, output) = (queue.buffer(4096)?.into_view(), queue.buffer(4096)?.into_view());
/// let mut gain: Bound<Gain, 1> = gain.bind(queue, [4096], (&input, &output, 1.0))?;
/// for frame in 0..100 {
///     gain.set::<2>(queue, frame as f32 / 100.0)?;
///     gain.run(queue)?;
/// }
/// # Ok(()) }
/// ```
pub struct Bound<'cl, P: Bindable, const D: usize> {
    declared: Declared<'cl, P, D>,
    holds: P::Holds<'cl>,
    measures: P::Measures,
    size: [usize; D],
    grid: Grid<D>,
    /// The id of the queue that the arguments were checked for. It is 0, which no queue has, once
    /// the driver has refused an argument, because what the kernel then holds is unknown.
    queue: usize,
    /// What any other queue is told.
    refusal: Error,
}

/// The parameter with index `I` in the signature `P`.
type Nth<P, const I: usize> = <<P as Bindable>::List as At<I>>::Parameter;

impl<'cl, P: Bindable, const D: usize> Declared<'cl, P, D> {
    /// Checks and sets the size and arguments once, for any number of launches on `queue`.
    pub fn bind<'a>(
        mut self,
        queue: &Queue<'cl>,
        size: [usize; D],
        bindings: P::Bindings<'a, 'cl>,
    ) -> Result<Bound<'cl, P, D>, LaunchError>
    where
        'cl: 'a,
    {
        self.kernel.check_queue(queue)?;
        let arguments = P::arguments(&bindings);
        let measures = P::measure(&arguments);
        let grid = self.check(size, &measures)?;
        P::bind(&arguments, queue, 0, self.kernel.local_room, self.kernel.binder())?;
        let holds = P::hold(&bindings, queue)?;
        let (queue, refusal) = (queue.id, Error::NotShared);
        Ok(Bound { declared: self, holds, measures, size, grid, queue, refusal })
    }
}

impl<'cl, P: Bindable, const D: usize> Bound<'cl, P, D> {
    /// Submits the kernel, without waiting for it. Any queue but the one that it was bound for is
    /// [`Error::NotShared`].
    #[inline]
    pub fn run<S: Submit<'cl>>(&mut self, on: S) -> Result<S::Output> {
        self.check_queue(on.queue())?;
        // SAFETY: the arguments must be live, free for this queue and large enough. They are held,
        // they were checked for this queue and by the rule, and a view's bytes cannot be mapped.
        unsafe { self.declared.kernel.enqueue(on, &self.grid.range, self.grid.offset.as_ref()) }
    }

    /// Replaces the argument with index `I`, from 0, and applies the rule again. If a check refuses
    /// it, nothing changes. If the driver does, every later use gives that error.
    ///
    /// On PoCL, replacing a sub-buffer, its parent or a sampler waits for the queue, as dropping
    /// one does.
    #[inline]
    pub fn set<'a, const I: usize>(
        &mut self,
        queue: &Queue<'cl>,
        binding: <Nth<P, I> as Binding>::Given<'a, 'cl>,
    ) -> Result<(), LaunchError>
    where
        'cl: 'a,
        P::List: At<I>,
    {
        self.check_queue(queue)?;
        let argument = Nth::<P, I>::argument(&binding);
        Nth::<P, I>::check(&argument, queue, 0)?;
        // An argument with nothing to measure cannot change what the rule says.
        let mut checked = None;
        if size_of::<<Nth<P, I> as Measured>::Measure>() != 0 {
            let mut measures = self.measures;
            let place = P::measure_at(&mut measures, I).and_then(|place| place.downcast_mut());
            *place.ok_or(Error::OutOfRange)? = Nth::<P, I>::measure(&argument);
            let grid = self.declared.check(self.size, &measures)?;
            if Nth::<P, I>::IS_LOCAL {
                P::check_local(&measures, self.declared.kernel.local_room)?;
            }
            checked = Some((measures, grid));
        }
        let hold = Nth::<P, I>::hold(&binding, queue)?;
        if let Err(error) = Nth::<P, I>::bind(&argument, self.declared.kernel.binder(), I as u32) {
            (self.queue, self.refusal) = (0, error);
            return Err(error.into());
        }
        if hold.is_some()
            && let Some(place) = self.holds.as_mut().get_mut(I)
        {
            *place = hold;
        }
        if let Some(checked) = checked {
            (self.measures, self.grid) = checked;
        }
        Ok(())
    }

    /// Replaces the size, and applies the rule again. If that refuses it, nothing changes.
    pub fn resize(&mut self, size: [usize; D]) -> Result<(), LaunchError> {
        self.grid = self.declared.check(size, &self.measures)?;
        self.size = size;
        Ok(())
    }

    /// Gives the arguments up.
    pub fn unbind(self) -> Declared<'cl, P, D> {
        self.declared
    }

    /// The kernel itself, to read its limits.
    pub fn kernel(&self) -> &Kernel<'cl, P> {
        self.declared.kernel()
    }

    #[inline]
    fn check_queue(&self, queue: &Queue<'_>) -> Result<()> {
        if queue.id == self.queue { Ok(()) } else { Err(self.refusal) }
    }
}

impl<P: Bindable, const D: usize> fmt::Debug for Bound<'_, P, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = self.kernel().object.raw();
        f.debug_struct("Bound").field("kernel", &kernel).field("size", &self.size).finish()
    }
}
