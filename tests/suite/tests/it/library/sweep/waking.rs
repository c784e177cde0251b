//! Awaiting commands, and being told of their end.

use super::{Cases, device};
use picocl::{Context, Error, Event, Info, Platform, Result};
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Poll, Wake, Waker};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(20);

struct Bell(mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.0.send(()).ok();
    }
}

fn bell() -> (Waker, mpsc::Receiver<()>) {
    let (sender, rings) = mpsc::channel();
    (Arc::new(Bell(sender)).into(), rings)
}

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut std::task::Context::from_waker(waker))
}

/// Polls again only when woken.
fn block_on<F: IntoFuture<IntoFuture: Send + Unpin>>(future: F) -> F::Output {
    let (mut future, (waker, rings)) = (future.into_future(), bell());
    loop {
        match poll(&mut future, &waker) {
            Poll::Ready(output) => return output,
            Poll::Pending => rings.recv_timeout(PATIENCE).expect("it was never woken"),
        }
    }
}

/// Polls a future that cannot end until it no longer wakes itself.
fn put_to_sleep<F: Future + Unpin>(future: &mut F) {
    let (waker, rings) = bell();
    loop {
        assert!(poll(future, &waker).is_pending());
        if rings.try_recv().is_err() {
            return;
        }
    }
}

pub fn is_platform(name: &str) -> bool {
    device().platform().string::<256>(Platform::NAME).unwrap().contains(name)
}

/// A user event, which holds commands back until it is dropped.
pub struct Gate {
    pub event: Event<'static>,
    status: i32,
}

impl Gate {
    /// Oclgrind has none: it runs commands inside `clFlush`, which would never return.
    pub fn are_possible() -> bool {
        !is_platform("Oclgrind")
    }

    pub fn new(context: &Context<'static>) -> Result<Self> {
        let api = picocl_tests::real::in_process().api();
        // SAFETY: the context is live, and the new event is released after it is shared.
        unsafe {
            let raw = api.clCreateUserEvent()?(context.raw(), &mut 0);
            let event = Event::from_raw(context, raw)?;
            api.clReleaseEvent()?(raw);
            Ok(Self { event, status: 0 })
        }
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        let set = picocl_tests::real::in_process().api().clSetUserEventStatus().unwrap();
        // SAFETY: it is a live user event.
        assert_eq!(unsafe { set(self.event.raw(), self.status) }, 0);
    }
}

pub fn sweep(cases: &mut Cases) {
    let context = &device().context().unwrap();
    let queue = &context.queue().unwrap();
    cases.run("await transfers and markers that nobody flushed", || {
        let (buffer, mut frame) = (queue.buffer::<u32>(1 << 16)?, queue.pinned(1 << 16)?);
        for round in 0..200 {
            buffer.fill(queue, 0..1 << 16, round)?;
            frame = block_on(buffer.start_read(queue, 0, frame)?)?;
            assert_eq!((frame[0], frame[65535]), (round, round));
        }
        let filled = buffer.fill(queue.tracked(), 0..1, 1)?;
        block_on(context.queue()?.after([&filled])?.marker()?)?;
        assert!(filled.is_complete()?);
        block_on(queue.marker()?).map(drop)
    });
    cases.run("signal a descriptor", || {
        use std::io::{Read, Write};
        let (mut reader, writer) = std::os::unix::net::UnixStream::pair().unwrap();
        reader.set_read_timeout(Some(PATIENCE)).unwrap();
        let signal = Box::leak(Box::new(move || (&writer).write_all(&[7]).unwrap()));
        let filled = queue.buffer::<u32>(1 << 20)?.fill(queue.tracked(), 0..1 << 20, 1)?;
        // The second time, the command has already ended.
        for _ in 0..2 {
            filled.notify(signal)?;
            reader.read_exact(&mut [0]).unwrap();
            assert!(filled.is_complete()?);
        }
        Ok(())
    });
    if !Gate::are_possible() {
        return;
    }
    cases.run("only the latest waker of a live future is woken", || {
        let gate = Gate::new(context)?;
        let held = || Ok::<_, Error>(queue.after([&gate.event])?.marker()?.into_future());
        let (mut dropped, mut forgotten, mut kept) = (held()?, held()?, held()?);
        [&mut dropped, &mut forgotten, &mut kept].into_iter().for_each(put_to_sleep);
        let ((stale, stale_rings), (latest, rings)) = (bell(), bell());
        assert!(poll(&mut dropped, &stale).is_pending());
        drop(dropped);
        assert!(poll(&mut kept, &stale).is_pending() && poll(&mut kept, &latest).is_pending());
        assert!(poll(&mut forgotten, Waker::noop()).is_pending());
        std::mem::forget(forgotten);
        assert!(rings.try_recv().is_err());
        drop((gate, stale));
        rings.recv_timeout(PATIENCE).unwrap();
        assert!(matches!(poll(&mut kept, &latest), Poll::Ready(Ok(_))));
        assert_eq!(stale_rings.try_recv(), Err(mpsc::TryRecvError::Disconnected));
        Ok(())
    });
    cases.run("more futures than can sleep", || {
        let (gate, mut futures) = (Gate::new(context)?, Vec::new());
        for _ in 0..100 {
            let (waker, rings) = bell();
            let mut future = queue.after([&gate.event])?.marker()?.into_future();
            assert!(poll(&mut future, &waker).is_pending());
            futures.push((future, rings));
        }
        drop(gate);
        for (future, rings) in futures {
            rings.recv_timeout(PATIENCE).unwrap();
            block_on(future)?;
        }
        Ok(())
    });
    cases.run("await an event that fails", || {
        let (mut gate, (waker, rings)) = (Gate::new(context)?, bell());
        // SAFETY: the event is live, and of this context.
        let mut future = unsafe { Event::from_raw(context, gate.event.raw()) }?.into_future();
        put_to_sleep(&mut future);
        assert!(poll(&mut future, &waker).is_pending());
        gate.status = -5;
        drop(gate);
        // These two never call back for a failed event, so there the loop's own timer must poll.
        let version = device().platform().string::<256>(Platform::VERSION)?;
        if !version.contains("PoCL 3.") && !is_platform("rusticl") {
            rings.recv_timeout(PATIENCE).unwrap();
        }
        assert!(matches!(block_on(future), Err(Error::Aborted(_))));
        Ok(())
    });
}
