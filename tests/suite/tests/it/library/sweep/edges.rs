//! Sizes at and past the limits, programs in each state, odd queries, and threads.

use super::memory::{Kind, Modelled, PART};
use super::{Cases, SOURCE, device, program, successor, unless_refused};
use picocl::*;
use picocl_tests::real;

pub fn sweep(cases: &mut Cases) {
    let context = device().context().unwrap();
    let queue = context.queue().unwrap();
    sizes(cases, &queue);
    images(cases, &context, &queue);
    launches(cases, &context, &queue);
    programs(cases, &context, &queue);
    queries(cases, &context);
    threads(cases, &context, &queue);
}

fn refused<T>(result: Result<T>) -> Result<()> {
    assert!(result.is_err(), "it was accepted");
    Ok(())
}

fn sizes(cases: &mut Cases, queue: &Queue<'static>) {
    for len in [0, 1 << 46, usize::MAX as u64 / 2 + 1, u64::MAX].map(|len| len as usize) {
        cases.run(format!("buffer of {len} bytes"), || refused(queue.buffer::<u8>(len)));
        cases.run(format!("host buffer of {len} bytes"), || refused(queue.host_buffer::<u8>(len)));
        cases.run(format!("pinned memory of {len} bytes"), || refused(queue.pinned::<u8>(len)));
    }
    cases.run("buffer from nothing", || refused(queue.buffer_from::<u8>(&[])));
    cases.run("buffer over nothing", || refused(queue.buffer_over::<u8>(&mut [])));
    cases.run("buffer of elements with no size", || refused(queue.buffer::<[u8; 0]>(4)));
    fill::<1>(cases, queue);
    fill::<2>(cases, queue);
    fill::<3>(cases, queue);
    fill::<12>(cases, queue);
    fill::<32>(cases, queue);
    fill::<128>(cases, queue);
    fill::<256>(cases, queue);
    cases.run("rectangles in the last corner of the last sub-buffer", || {
        let (mut memory, mut found) = (Modelled::new(queue, Kind::Copied, 0)?, [0; 4]);
        let (part, corner) = (memory.buffer.sub_buffer(queue, 2 * PART..3 * PART)?, [30, 30]);
        let rect = Rect::of([2, 2]).at(corner);
        part.write_rect(queue, rect, 32, &[1, 2, 3, 4], 2)?;
        part.read_rect(queue, rect, 32, &mut found, 2)?;
        assert_eq!(found, [1, 2, 3, 4]);
        part.copy_rect_from(queue, corner, 32, &queue.buffer(4)?, Rect::of([2, 2]), 2)?;
        for index in [3 * PART - 34, 3 * PART - 33, 3 * PART - 2, 3 * PART - 1] {
            memory.expected[index] = 0;
        }
        memory.verify(queue)
    });
    cases.run("rectangles whose last row ends the buffer early", || {
        let (from, to) = (queue.buffer_from(&[1u8, 2, 0, 0, 0, 3, 4])?, queue.buffer::<u8>(7)?);
        let (rect, mut found) = (Rect::of([2, 2]), [0; 7]);
        // NVIDIA's driver wants whole rows.
        let written = to.write_rect(queue, rect, 5, &[9; 7], 5);
        if unless_refused(written, &[Status::INVALID_VALUE])?.is_none() {
            return Ok(());
        }
        to.copy_rect_from(queue, [0, 0], 5, &from, rect, 5)?;
        to.read_rect(queue, rect, 5, &mut found, 5)?;
        assert_eq!(found, [1, 2, 0, 0, 0, 3, 4]);
        Ok(())
    });
}

fn fill<const N: usize>(cases: &mut Cases, queue: &Queue<'static>) {
    for is_over_host_memory in [false, true] {
        cases.run(format!("fill with {N} bytes, over host memory: {is_over_host_memory}"), || {
            let buffer = if is_over_host_memory {
                // As little aligned as `buffer_over` allows.
                let (bytes, least) =
                    (vec![0u8; 5 * N + 512].leak(), N.next_power_of_two().min(128));
                let start = bytes.as_ptr().align_offset(256) + least;
                queue.buffer_over(bytes[start..start + 5 * N].as_chunks_mut::<N>().0)?
            } else {
                queue.buffer::<[u8; N]>(5)?
            };
            let filled = buffer.fill(queue, 1..4, [7; N]);
            if !N.is_power_of_two() || N > 128 {
                return refused(filled);
            }
            let mut found = [[1; N]; 5];
            filled.and_then(|()| buffer.read(queue, 0, &mut found))?;
            assert_eq!(found, [[0; N], [7; N], [7; N], [7; N], [0; N]]);
            Ok(())
        });
    }
}

fn images(cases: &mut Cases, context: &Context<'static>, queue: &Queue<'static>) {
    for size in [[0, 1], [1, 0], [1 << 24, 1 << 24]] {
        cases.run(format!("image of {size:?}"), || refused(queue.image(Format::RGBA8, size)));
    }
    for size in [[1 << 20, 1], [1, 1 << 20]] {
        cases.run(format!("image of {size:?}, beyond most devices"), || {
            let (last, mut found) = (Rect::of([1, 1]).at(size.map(|side| side - 1)), [[0; 4]]);
            if let Ok(image) = queue.image(Format::RGBA8, size) {
                image.write(queue, last, &[[3; 4]], 1)?;
                image.read(queue, last, &mut found, 1)?;
                assert_eq!(found, [[3; 4]]);
            }
            Ok(())
        });
    }
    round_trip(cases, queue, Format::R8, 1);
    round_trip(cases, queue, Format::RG8, [1, 2]);
    round_trip(cases, queue, Format::RGBA8, [1, 2, 3, 4]);
    round_trip(cases, queue, Format::BGRA8, [1, 2, 3, 4]);
    round_trip(cases, queue, Format::R16, 1);
    round_trip(cases, queue, Format::RGBA_U8, [1, 2, 3, 4]);
    round_trip(cases, queue, Format::RGBA_U32, [1, 2, 3, 4]);
    round_trip(cases, queue, Format::RGBA_F16, [0x3C00; 4]);
    round_trip(cases, queue, Format::R_F32, 1.0);
    round_trip(cases, queue, Format::RGBA_F32, [1.0; 4]);
    cases.run("image over rows of an odd pitch", || {
        let (memory, mut found) = (Modelled::new(queue, Kind::Copied, 0)?, [[0; 4]]);
        if let Ok(image) = memory.buffer.image(queue, Format::RGBA_U8, [3, 2], 7) {
            image.read(queue, Rect::of([1, 1]).at([2, 1]), &mut found, 1)?;
            assert_eq!(u32::from_ne_bytes(found[0]), 9);
        }
        memory.verify(queue)
    });
    for is_view in [false, true] {
        cases.run(format!("launch on an image that is then dropped, view: {is_view}"), || {
            let source = "kernel void k(read_only image2d_t in, global uint *out) {
                const sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP_TO_EDGE;
                out[get_global_id(0)] = read_imageui(in, nearest, (int2)(1, 1)).x;
            }";
            let kernel =
                context.build(source, c"")?.kernel::<(Image2d<[u8; 4]>, Out<u32>)>(c"k")?;
            // SAFETY: the signature matches, the sampler clamps, and item `i` writes element `i`.
            let mut kernel = unsafe { kernel.elementwise() };
            let (out, mut found) = (queue.buffer(1)?, [0]);
            if is_view {
                let buffer = queue.buffer_from(&[0x0505_0505; PART])?;
                let Some(image) = super::memory::image_over(queue, &buffer)? else { return Ok(()) };
                kernel.run(queue, 1, (&image, &out))?;
            } else {
                let image = queue.image(Format::RGBA_U8, [2, 2])?.shared(queue)?;
                image.write(queue, Rect::of([2, 2]), &[[5; 4]; 4], 2)?;
                kernel.run(queue, 1, (&image, &out))?;
            }
            out.read(queue, 0, &mut found)?;
            assert_eq!(found, [5]);
            Ok(())
        });
    }
}

fn round_trip<P>(cases: &mut Cases, queue: &Queue<'static>, format: Format<P>, pixel: P)
where
    P: Plain + PartialEq + std::fmt::Debug,
{
    cases.run(format!("image of {format:?}"), || {
        let image = queue.image(format, [5, 3]);
        let unsupported = [Status::IMAGE_FORMAT_NOT_SUPPORTED, Status::INVALID_OPERATION];
        let Some(image) = unless_refused(image, &unsupported)? else {
            return Ok(());
        };
        image.write(queue, Rect::of([2, 2]).at([3, 1]), &[pixel; 5], 3)?;
        let (zero, mut found) = (P::ZERO, [P::ZERO; 7]);
        image.read(queue, Rect::of([3, 2]).at([2, 1]), &mut found, 4)?;
        assert_eq!(found, [zero, pixel, pixel, zero, zero, pixel, pixel]);
        Ok(())
    });
}

fn launches(cases: &mut Cases, context: &Context<'static>, queue: &Queue<'static>) {
    for (items, group) in [(16, 32), (17, 4), (1 << 16, 1 << 16), (16, usize::MAX)] {
        cases.run(format!("launch of {items} items in groups of {group}"), || {
            let (buffer, mut found) = (queue.buffer(1 << 17)?, vec![0; 1 << 17]);
            let range = Range::from(items).in_groups([group]);
            let launched = successor(&program(context)?)?.run(queue, range, (&buffer, &buffer));
            buffer.read(queue, 0, &mut found)?;
            // A driver may take groups that do not divide the range, but must not round it up.
            let written = if launched.is_ok() { items } else { 0 };
            assert!(found[..written].iter().all(|&element| element == 1));
            assert!(found[written..].iter().all(|&element| element == 0));
            Ok(())
        });
    }
    let room = device().get(Device::LOCAL_MEM_SIZE).unwrap() as usize;
    for lengths in [(0, 1), (1, 1), (1, room - 1), (room / 2 - 1, room / 2 + 1), (room, 1)] {
        cases.run(format!("launch with local arrays of {lengths:?}"), || {
            let source = "kernel void k(local uchar *a, local uchar *b, global uint *out) {
                out[get_global_id(0)] = 3;
            }";
            let kernel =
                context.build(source, c"")?.kernel::<(Local<u8>, Local<u8>, Out<u32>)>(c"k")?;
            // SAFETY: the signature matches, and work item `i` touches only element `i`.
            let mut kernel = unsafe { kernel.elementwise() };
            let (out, mut found) = (queue.buffer(1)?, [0]);
            let launched = kernel.run(queue, 1, (lengths.0, lengths.1, &out));
            out.read(queue, 0, &mut found)?;
            assert_eq!(found, [if launched.is_ok() { 3 } else { 0 }]);
            assert!(launched.is_ok() || lengths != (1, 1));
            Ok(())
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    New,
    Failed,
    FailedAfterBuilt,
    Built,
    Loaded,
    Empty,
}

impl State {
    fn program(self, context: &Context<'static>) -> Result<Program<'static>> {
        let breaking = c"-D out=1";
        let mut made = match self {
            Self::New | Self::Failed => context.program(SOURCE)?,
            Self::Built | Self::FailedAfterBuilt => context.build(SOURCE, c"")?,
            Self::Loaded => program(context)?,
            Self::Empty => context.build("\n", c"")?,
        };
        if matches!(self, Self::Failed | Self::FailedAfterBuilt) {
            refused(made.build(breaking))?;
        }
        Ok(made)
    }
}

fn adds_one(queue: &Queue<'static>, kernel: &mut super::Successor) -> Result<()> {
    let (buffer, mut found) = (queue.buffer_from(&[4; 16])?, [0; 16]);
    kernel.run(queue, 16, (&buffer, &buffer))?;
    buffer.read(queue, 0, &mut found)?;
    assert_eq!(found, [5; 16]);
    Ok(())
}

fn programs(cases: &mut Cases, context: &Context<'static>, queue: &Queue<'static>) {
    use State::*;
    for state in [New, Failed, FailedAfterBuilt, Built, Loaded, Empty] {
        let has_kernel = matches!(state, Built | Loaded);
        cases.run(format!("log of a program that is {state:?}"), || {
            let log = state.program(context)?.log(&mut [0; 1 << 16]).map(drop);
            // PoCL 3.1 has no log before the first build.
            if state == New { Ok(()) } else { log }
        });
        cases.run(format!("kernels of a program that is {state:?}"), || {
            let (program, mut storage) = (state.program(context)?, [0; 64]);
            let names = program.kernel_names(&mut storage).map(Vec::from_iter).unwrap_or_default();
            // Rusticl keeps the earlier build after a failure.
            assert!(state == FailedAfterBuilt || (names == ["successor"]) == has_kernel);
            match successor(&program) {
                Ok(mut kernel) => adds_one(queue, &mut kernel)?,
                Err(_) => assert!(!has_kernel),
            }
            refused(program.kernel::<()>(c""))
        });
        cases.run(format!("export of a program that is {state:?}"), || {
            let mut storage = vec![0; 1 << 22];
            let exported = state.program(context)?.export(&mut storage);
            match state {
                New | Failed => refused(exported),
                FailedAfterBuilt | Empty => Ok(()),
                Built | Loaded => {
                    // SAFETY: the binary must be trusted, and is our own export.
                    let loaded = unsafe { context.program_from_binary(exported?) }?;
                    adds_one(queue, &mut successor(&loaded)?)
                }
            }
        });
        if state != Empty {
            cases.run(format!("build of a program that is {state:?}"), || {
                let mut program = state.program(context)?;
                program.build(c"-D AGAIN")?;
                adds_one(queue, &mut successor(&program)?)
            });
        }
    }
    for state in [Built, Loaded] {
        cases.run(format!("build under a live kernel of a program that is {state:?}"), || {
            let mut program = state.program(context)?;
            let mut kernel = successor(&program)?;
            let rebuilt = program.build(c"-D AGAIN");
            adds_one(queue, &mut kernel)?;
            let refusal = (state == Built).then_some(Status::INVALID_OPERATION);
            assert_eq!(rebuilt.err().and_then(Error::status), refusal);
            Ok(())
        });
        cases.run(format!("build under a launch of a program that is {state:?}"), || {
            let (mut program, mut found) = (state.program(context)?, [0; 16]);
            let buffer = queue.buffer(16)?;
            successor(&program)?.run(queue, 16, (&buffer, &buffer))?;
            unless_refused(program.build(c"-D AGAIN"), &[Status::INVALID_OPERATION])?;
            buffer.read(queue, 0, &mut found)?;
            assert_eq!(found, [1; 16]);
            Ok(())
        });
        cases.run(format!("build after a dropped kernel of a program that is {state:?}"), || {
            let mut program = state.program(context)?;
            drop(successor(&program)?);
            program.build(c"-D AGAIN")?;
            adds_one(queue, &mut successor(&program)?)
        });
    }
}

/// Asks for each key with too little room, and with plenty. Nothing past the room may change.
fn ask_for<O: Info>(object: &O, keys: std::ops::Range<u32>) {
    for (key, room) in keys.flat_map(|key| [0, 1, 4, 4096].map(|room| (key, room))) {
        let mut storage = [0xA5u8; 8192];
        let _ = object.list(Key::new(key), &mut storage[..room]);
        assert!(storage[room..].iter().all(|&byte| byte == 0xA5), "{key:#x} overran {room} bytes");
    }
}

fn queries(cases: &mut Cases, context: &Context<'static>) {
    cases.run("queries of the platform and the device", || {
        ask_for(&device().platform(), 0x08FF..0x0930);
        ask_for(&device(), 0x0FFF..0x1080);
        for kind in [0, 1 << 20, u64::MAX] {
            let listed = device().platform().devices(DeviceType(kind));
            unless_refused(listed, &[Status::INVALID_DEVICE_TYPE])?;
        }
        Ok(())
    });
    for state in [State::Built, State::Loaded] {
        cases.run(format!("queries of a kernel of a program that is {state:?}"), || {
            let kernel = successor(&state.program(context)?)?;
            ask_for(kernel.kernel(), 0x11AF..0x11BB);
            assert_eq!(kernel.kernel().parameters()?.len(), 2);
            kernel.kernel().parameters()?.for_each(|parameter| ask_for(&parameter, 0x1195..0x119C));
            Ok(())
        });
    }
}

fn threads(cases: &mut Cases, context: &Context<'static>, queue: &Queue<'static>) {
    let on_four_threads = |work: &(dyn Fn() -> Result<()> + Sync)| {
        std::thread::scope(|scope| {
            [(); 4]
                .map(|()| scope.spawn(work))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    };
    cases.run("threads on one queue", || {
        let program = program(context)?;
        on_four_threads(&|| {
            let mut kernel = successor(&program)?;
            (0..200).try_for_each(|_| adds_one(queue, &mut kernel))
        })
    });
    cases.run("threads that each build and check", || {
        on_four_threads(&|| {
            reference::check(real::in_process().gpu_or_cpu()?).unwrap();
            adds_one(&context.queue()?, &mut successor(&context.build(SOURCE, c"")?)?)
        })
    });
}
