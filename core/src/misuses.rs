//! Misuses that do not compile. Each is a test. Those that depend on values, such as a slice
//! that is too short for a rectangle, are an [`Error`](crate::Error) instead.
//!
//! The examples start from a `queue`, a `program`, an element-wise `kernel` that takes one
//! `In<f32>`, and a `buffer` of `f32`, with which this is right:
//! ```
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! kernel.run(queue, 4, (&buffer,))?;
//! # Ok(()) }
//! ```
//!
//! # Freeing or touching memory during a non-blocking transfer
//! The transfer owns its frame.
//! ```compile_fail,E0382
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let frame = queue.pinned(4)?;
//! let reading = buffer.start_read(queue, 0, frame)?;
//! drop(frame);
//! # Ok(()) }
//! ```
//! ```compile_fail,E0597
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let mut local = [0.0; 4];
//! let reading = buffer.start_read(queue, 0, &mut local[..])?;
//! # Ok(()) }
//! ```
//!
//! # A buffer of the wrong type, or a scalar where a buffer belongs
//! The kernel's signature is a type.
//! ```compile_fail,E0308
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let integers = queue.buffer::<u32>(4)?;
//! kernel.run(queue, 4, (&integers,))?;
//! # Ok(()) }
//! ```
//! ```compile_fail,E0308
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! kernel.run(queue, 4, (8usize,))?;
//! # Ok(()) }
//! ```
//!
//! # Launching a kernel that nobody has vouched for
//! Only [`Elementwise`](crate::Elementwise) and [`Declared`](crate::Declared) kernels launch safely,
//! and they refuse an argument that is too short.
//! ```compile_fail,E0133
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! program.kernel::<(In<f32>,)>(c"k")?.launch(queue, 1 << 30, (&buffer,))?;
//! # Ok(()) }
//! ```
//! ```compile_fail,E0133
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! program.kernel::<(In<f32>,)>(c"k")?.declare(|[n], _| Shape::new([n], (n,)));
//! # Ok(()) }
//! ```
//!
//! # A declaration that leaves out a buffer's size
//! ```compile_fail,E0308
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let kernel = program.kernel::<(In<f32>, Out<f32>)>(c"k")?;
//! unsafe { kernel.declare(|[n], _| Shape::new([n], (n, ()))) };
//! # Ok(()) }
//! ```
//!
//! # Releasing a bound buffer, then launching
//! A launch takes all its arguments, unless a [`Bound`](crate::Bound) kernel keeps them alive.
//! ```compile_fail,E0382
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! drop(buffer);
//! kernel.run(queue, 4, (&buffer,))?;
//! # Ok(()) }
//! ```
//!
//! # Using a buffer while it is mapped
//! ```compile_fail,E0502
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let mapped = buffer.map(queue, 0..4)?;
//! kernel.run(queue, 4, (&buffer,))?;
//! let first = mapped[0];
//! # Ok(()) }
//! ```
//! ```compile_fail,E0596
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let mut part = buffer.sub_buffer(queue, 0..4)?;
//! part.map(queue, 0..4)?;
//! # Ok(()) }
//! ```
//!
//! A buffer whose parts do not borrow it cannot be mapped either.
//! ```compile_fail,E0596
//! # use picocl::*; fn f(queue: &Queue<'static>, buffer: Buffer<'static, f32>) -> Result<()> {
//! let mut whole = buffer.into_view();
//! let part = whole.sub_buffer(queue, 0..4)?;
//! whole.map(queue, 0..4)?;
//! # Ok(()) }
//! ```
//! A part of a part still borrows the buffer.
//! ```compile_fail,E0502
//! # use picocl::*; fn f(queue: &Queue<'static>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let inner = buffer.sub_buffer(queue, 0..4)?.sub_buffer(queue, 0..2)?;
//! let mapped = buffer.map(queue, 0..4)?;
//! inner.fill(queue, 0..2, 1.0)?;
//! # Ok(()) }
//! ```
//!
//! # Binding memory that could be mapped later
//! Only a [`View`](crate::View) can be bound, and one that borrows its buffer goes on doing so.
//! ```compile_fail,E0308
//! # use picocl::*; fn f<'cl>(queue: &Queue<'cl>, declared: Declared<'cl, (In<f32>,), 1>,
//! # mut buffer: Buffer<'cl, f32>) -> Result<()> {
//! declared.bind(queue, [4], (&buffer,))?;
//! # Ok(()) }
//! ```
//! ```compile_fail,E0502
//! # use picocl::*; fn f<'cl>(queue: &Queue<'cl>, declared: Declared<'cl, (In<f32>,), 1>,
//! # mut buffer: Buffer<'cl, f32>) -> Result<()> {
//! let part = buffer.sub_buffer(queue, 0..4)?;
//! let mut bound = declared.bind(queue, [4], (&part,))?;
//! drop(part);
//! let mapped = buffer.map(queue, 0..4)?;
//! bound.run(queue)?;
//! # Ok(()) }
//! ```
//!
//! # Making an object from a raw handle
//! That is `unsafe`, and takes its own reference. A kernel cannot be made from one at all.
//! ```compile_fail,E0133
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! let alias = Buffer::<f32>::from_raw(queue, buffer.raw())?;
//! # Ok(()) }
//! ```
//!
//! # One kernel in two threads
//! ```compile_fail,E0277
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! fn shared_between_threads(_: &impl Sync) {}
//! shared_between_threads(&kernel);
//! # Ok(()) }
//! ```
//!
//! # Reading times before the command has finished
//! ```compile_fail,E0599
//! # use picocl::*; fn f(queue: &Queue<'static>, program: &Program<'static>,
//! # mut kernel: Elementwise<'static, (In<f32>,)>, mut buffer: Buffer<'static, f32>) -> Result<()> {
//! kernel.run(queue.tracked(), 4, (&buffer,))?.nanos()?;
//! # Ok(()) }
//! ```
//!
//! # A signal that dies before the driver calls it
//! ```compile_fail,E0597
//! # fn f(queue: &picocl::Queue) -> picocl::Result<()> {
//! let ended = core::sync::atomic::AtomicBool::new(false);
//! let signal = || ended.store(true, core::sync::atomic::Ordering::Release);
//! queue.marker()?.notify(&signal)?;
//! # Ok(()) }
//! ```
//!
//! # Using an image while it is mapped, or as another shape
//! ```compile_fail,E0502
//! # use picocl::*; fn f(queue: &Queue) -> Result<()> {
//! let mut image = queue.image(Format::R8, [2, 2])?;
//! let mapped = image.map(queue, Rect::of([2, 2]))?;
//! image.fill(queue, Rect::of([2, 2]), [0.0; 4])?;
//! # Ok(()) }
//! ```
//! ```compile_fail,E0277
//! # use picocl::*; fn f(queue: &Queue) -> Result<()> {
//! queue.image_3d(Format::R8, [2, 2, 2])?.fill(queue, Rect::of([2, 2]), [0.0; 4])?;
//! # Ok(()) }
//! ```
