//! Every command on every kind of buffer and part of one, and on every pair of them.

use super::memory::{KINDS, Kind, Modelled, PART, PARTS, image_over};
use super::{Cases, Successor, device, program, successor, unless_refused};
use picocl::{Buffer, Queue, Rect, Result, Status, Submit};

type Words = Buffer<'static, u32>;

const RECT: Rect = Rect::of([3, 2]).at([2, 1]);

#[derive(Clone, Copy, Debug)]
enum OnOne {
    Write,
    Read,
    Fill,
    WriteRect,
    ReadRect,
    StartWrite,
    StartRead,
    Image,
}

#[derive(Clone, Copy, Debug)]
enum OnTwo {
    Copy,
    CopyRect,
    CopyRectToWiderRows,
    Launch,
}

pub fn sweep(cases: &mut Cases) {
    use {OnOne::*, OnTwo::*};
    let context = device().context().unwrap();
    let queue = &context.queue().unwrap();
    let kernel = &mut successor(&program(&context).unwrap()).unwrap();
    for kind in KINDS {
        for part in PARTS {
            for command in [Write, Read, Fill, WriteRect, ReadRect, StartWrite, StartRead, Image] {
                cases.run(format!("{command:?} on {kind:?} {part:?}"), || {
                    let mut memory = Modelled::new(queue, kind, 100)?;
                    let expected = &mut memory.expected[part.start()..];
                    part.with(queue, &memory.buffer, |buffer| {
                        command.run(queue, queue, buffer, expected)?;
                        let earlier = buffer.fill(queue.tracked(), 0..1, expected[0])?;
                        command.run(queue, queue.after([&earlier])?, buffer, expected)
                    })?;
                    memory.verify(queue)
                });
            }
            if kind != Kind::Shared {
                cases.run(format!("Map {kind:?} after filling {part:?}"), || {
                    let mut memory = Modelled::new(queue, kind, 100)?;
                    let start = part.start();
                    part.with(queue, &memory.buffer, |buffer| buffer.fill(queue, 1..2, 7))?;
                    memory.buffer.map_mut(queue, start + 2..start + 3)?[0] = 8;
                    memory.expected[start + 1..start + 3].copy_from_slice(&[7, 8]);
                    assert!(*memory.buffer.map(queue, 0..3 * PART)? == memory.expected);
                    memory.verify(queue)
                });
            }
        }
    }

    let pairs_of_parts = Vec::from_iter(PARTS.iter().flat_map(|&from| PARTS.map(|to| (from, to))));
    for command in [Copy, CopyRect, CopyRectToWiderRows, Launch] {
        for (kind, &(from, to)) in
            KINDS.iter().flat_map(|&kind| pairs_of_parts.iter().map(move |pair| (kind, pair)))
        {
            for other in KINDS {
                cases.run(
                    format!("{command:?} from {kind:?} {from:?} to {other:?} {to:?}"),
                    || {
                        let source = Modelled::new(queue, kind, 100)?;
                        let mut target = Modelled::new(queue, other, 50_000)?;
                        from.with(queue, &source.buffer, |source| {
                            to.with(queue, &target.buffer, |target| {
                                command.run(queue, kernel, source, target)
                            })
                        })?;
                        command.model(
                            &source.expected[from.start()..],
                            &mut target.expected[to.start()..],
                        );
                        source.verify(queue)?;
                        target.verify(queue)
                    },
                );
            }
            cases.run(format!("{command:?} within {kind:?} from {from:?} to {to:?}"), || {
                let mut memory = Modelled::new(queue, kind, 100)?;
                from.with(queue, &memory.buffer, |source| {
                    to.with(queue, &memory.buffer, |target| {
                        command.run(queue, kernel, source, target)
                    })
                })?;
                let before = memory.expected.clone();
                command.model(&before[from.start()..], &mut memory.expected[to.start()..]);
                memory.verify(queue)
            });
        }
    }

    for (from, to) in pairs_of_parts.into_iter().filter(|(from, to)| from.start() == to.start()) {
        for is_rect in [false, true] {
            cases.run(format!("overlapping copy from {from:?} to {to:?}, rect: {is_rect}"), || {
                let memory = Modelled::new(queue, Kind::Copied, 100)?;
                let result = from.with(queue, &memory.buffer, |source| {
                    to.with(queue, &memory.buffer, |target| match is_rect {
                        true => target.copy_rect_from(queue, [3, 1], 8, source, RECT, 8),
                        false => target.copy_from(queue, 1, source, 0..100),
                    })
                });
                assert_eq!(unless_refused(result, &[Status::MEM_COPY_OVERLAP])?, None);
                memory.verify(queue)
            });
        }
    }
}

impl OnOne {
    /// Runs the command, checks what it reads, and applies what it writes to `expected`.
    fn run(
        self,
        queue: &Queue<'static>,
        on: impl Submit<'static>,
        buffer: &Words,
        expected: &mut [u32],
    ) -> Result<()> {
        let mut found = [0; 6];
        match self {
            Self::Write => {
                buffer.write(on, 5, &[1, 2, 3])?;
                expected[5..8].copy_from_slice(&[1, 2, 3]);
            }
            Self::Read => {
                buffer.read(on, PART - 6, &mut found)?;
                assert_eq!(found, expected[PART - 6..PART]);
            }
            Self::Fill => {
                buffer.fill(on, 3..PART, 9)?;
                expected[3..PART].fill(9);
            }
            Self::WriteRect => {
                buffer.write_rect(on, RECT, 8, &[1, 2, 3, 0, 4, 5, 6], 4)?;
                expected[10..13].copy_from_slice(&[1, 2, 3]);
                expected[18..21].copy_from_slice(&[4, 5, 6]);
            }
            Self::ReadRect => {
                buffer.read_rect(on, RECT, 8, &mut found, 3)?;
                assert_eq!(found[..], [&expected[10..13], &expected[18..21]].concat());
            }
            Self::StartWrite => {
                buffer.start_write(on, 5, queue.pinned(3)?)?.wait()?;
                expected[5..8].fill(0);
            }
            Self::StartRead => {
                assert_eq!(*buffer.start_read(on, 5, vec![0; 3].leak())?.wait()?, expected[5..8]);
            }
            Self::Image => {
                if let Some(image) = image_over(queue, buffer)? {
                    let (pixel, mut found) = (Rect::of([1, 1]), [[0; 4]]);
                    image.read(on, pixel.at([2, 1]), &mut found, 1)?;
                    assert_eq!(u32::from_ne_bytes(found[0]), expected[PART / 4 + 2]);
                    image.write(queue, pixel.at([1, 3]), &[77u32.to_ne_bytes()], 1)?;
                    expected[3 * PART / 4 + 1] = 77;
                }
            }
        }
        Ok(())
    }
}

impl OnTwo {
    fn run(
        self,
        queue: &Queue<'static>,
        kernel: &mut Successor,
        from: &Words,
        to: &Words,
    ) -> Result<()> {
        match self {
            Self::Copy => to.copy_from(queue, 40, from, 3..9),
            Self::CopyRect => to.copy_rect_from(queue, [1, 5], 8, from, RECT, 8),
            Self::CopyRectToWiderRows => to.copy_rect_from(queue, [1, 5], 11, from, RECT, 8),
            Self::Launch => kernel.run(queue, 16, (from, to)),
        }
    }

    fn model(self, from: &[u32], to: &mut [u32]) {
        let mut copy_rows = |pitch: usize| {
            to[5 * pitch + 1..][..3].copy_from_slice(&from[10..13]);
            to[6 * pitch + 1..][..3].copy_from_slice(&from[18..21]);
        };
        match self {
            Self::CopyRect => copy_rows(8),
            Self::CopyRectToWiderRows => copy_rows(11),
            Self::Copy => to[40..46].copy_from_slice(&from[3..9]),
            Self::Launch => (0..16).for_each(|index| to[index] = from[index] + 1),
        }
    }
}
