//! Each kind of buffer, beside a copy on the host of what it should hold.

use super::unless_refused;
use picocl::{Buffer, Format, Image, Queue, Result, Status, View};

/// Elements in a part. It is a multiple of every driver's alignment for sub-buffers.
pub const PART: usize = 1024;

/// How a buffer is made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Zeroed,
    Host,
    Copied,
    OverHostMemory,
    Shared,
}

pub const KINDS: [Kind; 5] =
    [Kind::Zeroed, Kind::Host, Kind::Copied, Kind::OverHostMemory, Kind::Shared];

/// What a command is given: the buffer itself, or a sub-buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Whole,
    Front,
    Back,
    /// A sub-buffer of a sub-buffer.
    Nested,
}

pub const PARTS: [Part; 4] = [Part::Whole, Part::Front, Part::Back, Part::Nested];

impl Part {
    /// The index of its first element in the whole buffer.
    pub fn start(self) -> usize {
        match self {
            Self::Whole | Self::Front => 0,
            Self::Back => PART,
            Self::Nested => 2 * PART,
        }
    }

    pub fn with<T>(
        self,
        queue: &Queue<'static>,
        whole: &Buffer<'static, u32>,
        work: impl FnOnce(&Buffer<'static, u32>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Whole => work(whole),
            Self::Front => work(&*whole.sub_buffer(queue, 0..PART)?),
            Self::Back => work(&*whole.sub_buffer(queue, PART..2 * PART)?),
            Self::Nested => {
                work(&*whole.sub_buffer(queue, PART..3 * PART)?.sub_buffer(queue, PART..2 * PART)?)
            }
        }
    }
}

pub struct Modelled {
    pub buffer: Buffer<'static, u32>,
    pub expected: Vec<u32>,
}

impl Modelled {
    /// A buffer of three parts that counts up from `first`.
    pub fn new(queue: &Queue<'static>, kind: Kind, first: u32) -> Result<Self> {
        let expected = Vec::from_iter((first..).take(3 * PART));
        let buffer = match kind {
            Kind::Zeroed => queue.buffer(expected.len())?,
            Kind::Host => queue.host_buffer(expected.len())?,
            Kind::Copied => queue.buffer_from(&expected)?,
            Kind::OverHostMemory => queue.buffer_over(expected.clone().leak())?,
            Kind::Shared => queue.buffer_from(&expected)?.shared(queue)?,
        };
        if matches!(kind, Kind::Zeroed | Kind::Host) {
            buffer.write(queue, 0, &expected)?;
        }
        Ok(Self { buffer, expected })
    }

    pub fn verify(&self, queue: &Queue<'static>) -> Result<()> {
        let mut found = vec![0; self.expected.len()];
        self.buffer.read(queue, 0, &mut found)?;
        let wrong = (0..found.len()).find(|&index| found[index] != self.expected[index]);
        assert_eq!(wrong.map(|index| (index, found[index], self.expected[index])), None);
        Ok(())
    }
}

/// An image of four rows over the first part of `buffer`, if the driver has such images.
pub fn image_over<'a>(
    queue: &Queue<'static>,
    buffer: &'a Buffer<'static, u32>,
) -> Result<Option<View<'a, Image<'static, [u8; 4]>>>> {
    let unsupported = [
        Status::INVALID_OPERATION,
        Status::INVALID_IMAGE_DESCRIPTOR,
        Status::INVALID_IMAGE_FORMAT_DESCRIPTOR,
        Status::IMAGE_FORMAT_NOT_SUPPORTED,
    ];
    match buffer.image(queue, Format::RGBA_U8, [8, 4], PART / 4) {
        Err(picocl::Error::Missing(_)) => Ok(None),
        image => unless_refused(image, &unsupported),
    }
}
