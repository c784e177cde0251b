//! Seeded properties: a size, offset or pitch is accepted exactly when wide arithmetic says that
//! it fits. The fake driver also aborts on a linear range outside its buffer.

use fastrand::Rng;
use picocl::{Error, Format, In, Local, Rect, Status};
use picocl_tests::{Fake, json};

const LEN: usize = 24;
const ROUNDS: usize = 20_000;

/// Mostly small, and often where arithmetic wraps.
fn number(random: &mut Rng, small: usize) -> usize {
    match random.u8(..12) {
        0 => usize::MAX - random.usize(..LEN),
        1 => (usize::MAX >> random.u32(1..6)) + random.usize(..3),
        _ => random.usize(..=small),
    }
}

fn rect(random: &mut Rng) -> Rect {
    Rect::of([number(random, 4), number(random, 4)]).at([number(random, 3), number(random, 3)])
}

fn fits(rect: Rect, pitch: usize, len: usize) -> bool {
    let [x, y, width, height, pitch] =
        [rect.origin[0], rect.origin[1], rect.size[0], rect.size[1], pitch].map(|n| n as u128);
    let whole_rows_fit_a_word =
        (y + height).saturating_mul(pitch).saturating_mul(4) <= usize::MAX as u128;
    width > 0
        && height > 0
        && x + width <= pitch
        && whole_rows_fit_a_word
        && (y + height - 1) * pitch + x + width <= len as u128
}

/// Counts the accepted cases, so that a property cannot hold by refusing everything.
#[derive(Default)]
struct Tally(usize);

impl Tally {
    #[track_caller]
    fn agree<T>(&mut self, result: picocl::Result<T>, fits: bool) {
        let error = result.err();
        assert_eq!(error.is_none(), fits, "{error:?}");
        assert!(matches!(error, None | Some(Error::OutOfRange | Error::Empty)), "{error:?}");
        self.0 += usize::from(fits);
    }
}

#[test]
fn linear_ranges() {
    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu().unwrap().context().unwrap().queue().unwrap();
    let (mut buffer, other) = (queue.buffer::<[u32; 32]>(LEN).unwrap(), queue.buffer(LEN).unwrap());
    let (mut random, mut tally) = (Rng::with_seed(2), Tally::default());
    for _ in 0..ROUNDS {
        let (start, end, mut host) = (
            number(&mut random, LEN + 2),
            number(&mut random, LEN + 2),
            vec![[0; 32]; random.usize(..LEN)],
        );
        let holds = |len: usize| len > 0 && start as u128 + len as u128 <= LEN as u128;
        tally.agree(buffer.write(&queue, start, &host), holds(host.len()));
        tally.agree(buffer.read(&queue, start, &mut host), holds(host.len()));
        tally.agree(buffer.copy_from(&queue, start, &other, 0..host.len()), holds(host.len()));
        let inside = start < end && end <= LEN;
        tally.agree(buffer.copy_from(&queue, 0, &other, start..end), inside);
        tally.agree(buffer.fill(&queue, start..end, [1; 32]), inside);
        tally.agree(buffer.sub_buffer(&queue, start..end), inside);
        tally.agree(buffer.map(&queue, start..end), inside);
    }
    assert!(tally.0 > ROUNDS);
}

#[test]
fn rectangles_and_images() {
    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu().unwrap().context().unwrap().queue().unwrap();
    let (buffer, image) =
        (queue.buffer::<f32>(LEN).unwrap(), queue.image(Format::R_F32, [6, 4]).unwrap());
    let other = queue.buffer(LEN).unwrap();
    let (mut random, mut tally) = (Rng::with_seed(3), Tally::default());
    for _ in 0..ROUNDS {
        let (rect, pitch, host_pitch) =
            (rect(&mut random), number(&mut random, 8), number(&mut random, 8));
        let mut host = vec![0.0; random.usize(..LEN)];
        let host_fits = fits(Rect::of(rect.size), host_pitch, host.len());
        tally.agree(
            buffer.write_rect(&queue, rect, pitch, &host, host_pitch),
            host_fits && fits(rect, pitch, LEN),
        );
        tally.agree(
            buffer.read_rect(&queue, rect, pitch, &mut host, host_pitch),
            host_fits && fits(rect, pitch, LEN),
        );
        tally.agree(image.write(&queue, rect, &host, host_pitch), host_fits && fits(rect, 6, LEN));
        tally.agree(
            image.read(&queue, rect, &mut host, host_pitch),
            host_fits && fits(rect, 6, LEN),
        );
        let both_fit = fits(rect, pitch, LEN) && fits(rect.at([1, 0]), host_pitch, LEN);
        tally.agree(
            buffer.copy_rect_from(&queue, [1, 0], host_pitch, &other, rect, pitch),
            both_fit,
        );
        let whole_rows = fits(Rect::of(rect.size), pitch, LEN) && pitch * rect.size[1] <= LEN;
        tally.agree(buffer.image(&queue, Format::R_F32, rect.size, pitch), whole_rows);
    }
    assert!(tally.0 > ROUNDS / 5);
}

#[test]
fn a_copy_is_refused_exactly_when_its_sides_share_an_element() {
    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu().unwrap().context().unwrap().queue().unwrap();
    let whole = queue.buffer::<u32>(160).unwrap();
    let part = whole.sub_buffer(&queue, 32..160).unwrap();
    let (mut random, mut refused) = (Rng::with_seed(4), 0);
    for _ in 0..ROUNDS {
        let size = [random.usize(1..4), random.usize(1..5)];
        let [(from, from_pitch), (to, to_pitch)] = [(); 2].map(|()| {
            (Rect::of(size).at([random.usize(..4), random.usize(..7)]), random.usize(6..12))
        });
        let elements = |start: usize, Rect { origin: [x, y], .. }: Rect, pitch: usize| {
            let rows = (y..y + size[1]).map(move |row| start + row * pitch + x);
            Vec::from_iter(rows.flat_map(|first| first..first + size[0]))
        };
        let written = elements(32, to, to_pitch);
        let overlaps = elements(0, from, from_pitch).iter().any(|read| written.contains(read));
        let copied = part.copy_rect_from(&queue, to.origin, to_pitch, &whole, from, from_pitch);
        let expected = overlaps.then_some(Some(Status::MEM_COPY_OVERLAP));
        assert_eq!(copied.err().map(Error::status), expected, "{from:?} {to:?}");
        refused += usize::from(overlaps);
    }
    assert!(refused > ROUNDS / 20);
}

#[test]
fn sizes_that_overflow_and_launches_that_overrun() {
    let cl = Fake::new(json!({})).cl();
    let context = cl.gpu_or_cpu().unwrap().context().unwrap();
    let (queue, mut tally) = (context.queue().unwrap(), Tally::default());
    assert_eq!(queue.buffer::<u64>(usize::MAX / 8 + 2).err(), Some(Error::Overflow));
    assert_eq!(queue.pinned::<u64>(usize::MAX / 8 + 2).err(), Some(Error::Overflow));
    assert_eq!(queue.image(Format::R8, [usize::MAX / 2 + 2, 2]).err(), Some(Error::Overflow));
    let kernel =
        context.build("", c"").unwrap().kernel::<(In<u8>, In<u8>, Local<u32>)>(c"k").unwrap();
    // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
    let mut kernel = unsafe { kernel.elementwise() };
    let (long, short) = (queue.buffer(9).unwrap(), queue.buffer(8).unwrap());
    tally.agree(kernel.run(&queue, 8, (&long, &short, 1)), true);
    tally.agree(kernel.run(&queue, 9, (&long, &short, 1)), false);
    assert_eq!(kernel.run(&queue, 8, (&long, &short, usize::MAX / 4 + 2)), Err(Error::LocalMemory));
}
