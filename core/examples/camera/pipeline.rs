//! Every OpenCL object of the program, in one struct that borrows nothing.

use crate::Result;
use crate::kernels::{self, Rgba};
use crate::layout::{FEATURES, Layout};
use picocl::{Access, Addressing, Coordinates, Filter, Format, Rect};
use picocl::{Bound, Buffer, Device, Image, Info, Kernel, Pinned, Queue, View};

/// The gain that leaves a frame as bright as it is.
pub const UNIT_GAIN: u16 = 256;

/// The host's side of one frame: what the camera gives, and what the device makes of it.
pub struct Shot {
    pub nv12: Pinned<'static, u8>,
    pub gain: u16,
    pub summary: Pinned<'static, u32>,
}

/// The results that normally stay on the device.
pub struct Intermediates {
    pub rgb: Vec<Rgba>,
    pub thumbnail: Vec<Rgba>,
    pub edges: Vec<u8>,
}

type DeviceBuffer<T> = View<'static, Buffer<'static, T>>;

/// A bound kernel keeps its arguments alive, so only the memory that the host uses has a field.
pub struct Pipeline {
    layout: Layout,
    queue: Queue<'static>,
    nv12: DeviceBuffer<u8>,
    rgb: DeviceBuffer<Rgba>,
    thumbnail: View<'static, Image<'static, Rgba>>,
    edges: DeviceBuffer<u8>,
    summary: DeviceBuffer<u32>,
    /// A part of `summary`.
    bins: DeviceBuffer<u32>,
    nv12_to_rgb: Bound<'static, kernels::Nv12ToRgb, 2>,
    resize: Bound<'static, kernels::Resize, 2>,
    sobel: Bound<'static, kernels::Sobel, 2>,
    histogram: Bound<'static, kernels::Histogram, 1>,
    sum_rows: Bound<'static, kernels::SumRows, 1>,
    multiply: Bound<'static, kernels::Multiply, 2>,
}

impl Pipeline {
    /// Builds the kernels, makes the memory, and checks and sets every argument. Nothing here waits
    /// for the device.
    pub fn new(device: Device<'static>, frame_size: [u16; 2]) -> Result<Self> {
        let layout = Layout::new(frame_size, device.get(Device::MEM_BASE_ADDR_ALIGN)?);
        let context = device.context()?;
        let queue = context.queue()?;
        // With this option, the driver can tell picocl the types of each kernel's parameters.
        let program = context.build_with_log::<8192>(kernels::SOURCE, c"-cl-kernel-arg-info")?;

        let nv12 = queue.buffer_with(Access::ReadOnly, layout.nv12_bytes())?.into_view();
        let rgb = queue.buffer(layout.frame_pixels())?.into_view();
        let thumbnail = queue.image(Format::RGBA_U8, layout.thumbnail)?.into_view();
        let sampler =
            context.sampler(Coordinates::Pixels, Addressing::ClampToEdge, Filter::Nearest)?;
        let edges = queue.buffer(layout.thumbnail_pixels())?.into_view();
        let weights = queue.buffer_from_with(Access::ReadOnly, &layout.weights())?.into_view();
        let summary = queue.buffer(layout.summary_len())?.into_view();
        let bins = summary.sub_buffer(&queue, layout.histogram.clone())?;
        let row_sums = summary.sub_buffer(&queue, layout.row_sums.clone())?;
        let features = summary.sub_buffer(&queue, layout.features.clone())?;

        let [width, height] = frame_size.map(u32::from);
        let arguments = (&nv12, &rgb, width, height, UNIT_GAIN);
        let nv12_to_rgb = kernels::nv12_to_rgb(&program)?.bind(&queue, layout.frame, arguments)?;

        let arguments = (&rgb, &thumbnail, width, height);
        let resize = kernels::resize(&program)?.bind(&queue, layout.thumbnail, arguments)?;

        let [columns, rows] = layout.thumbnail.map(|side| side as u32);
        let arguments = (&thumbnail, &sampler, &edges, columns, rows);
        let sobel = kernels::sobel(&program)?.bind(&queue, layout.thumbnail, arguments)?;

        let arguments = (&edges, &bins, columns * rows);
        let histogram = kernels::histogram(&program)?.bind(&queue, [edges.len()], arguments)?;

        let sum_rows = kernels::sum_rows(&program)?;
        let group = group_side(device, sum_rows.kernel(), 1)?;
        let arguments = (&edges, &row_sums, group, columns, group as u32);
        let sum_rows = sum_rows.bind(&queue, [row_sums.len()], arguments)?;

        let multiply = kernels::multiply(&program)?;
        let tile = group_side(device, multiply.kernel(), 2)?;
        let (local, count) = (tile * tile, FEATURES as u32);
        let arguments =
            (&weights, &edges, &features, local, local, count, rows, columns, tile as u32);
        let multiply = multiply.bind(&queue, [layout.thumbnail[0], FEATURES], arguments)?;

        Ok(Self {
            layout,
            queue,
            nv12,
            rgb,
            thumbnail,
            edges,
            summary,
            bins,
            nv12_to_rgb,
            resize,
            sobel,
            histogram,
            sum_rows,
            multiply,
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Makes the host memory for one frame.
    pub fn shot(&self) -> Result<Shot> {
        Ok(Shot {
            nv12: self.queue.pinned(self.layout.nv12_bytes())?,
            gain: UNIT_GAIN,
            summary: self.queue.pinned(self.layout.summary_len())?,
        })
    }

    /// Runs every stage, and gives the shot back with its summary. The thread is free meanwhile.
    pub async fn process(&mut self, Shot { nv12, gain, summary }: Shot) -> Result<Shot> {
        let queue = &self.queue;
        let upload = self.nv12.start_write(queue, 0, nv12)?;
        // Only this argument changes from frame to frame.
        self.nv12_to_rgb.set::<4>(queue, gain)?;
        self.nv12_to_rgb.run(queue)?;
        self.resize.run(queue)?;
        self.sobel.run(queue)?;
        self.bins.fill(queue, 0..self.bins.len(), 0)?;
        self.histogram.run(queue)?;
        self.sum_rows.run(queue)?;
        self.multiply.run(queue)?;
        let download = self.summary.start_read(queue, 0, summary)?;
        let nv12 = upload.await?;
        let summary = download.await?;
        Ok(Shot { nv12, gain, summary })
    }

    /// Reads what the first three stages made of the latest frame.
    pub async fn intermediates(&self) -> Result<Intermediates> {
        let (queue, size) = (&self.queue, self.layout.thumbnail);
        let rgb = vec![[0; 4]; self.rgb.len()];
        let thumbnail = vec![[0; 4]; self.layout.thumbnail_pixels()];
        let edges = vec![0; self.edges.len()];
        Ok(Intermediates {
            rgb: self.rgb.start_read(queue, 0, rgb)?.await?,
            thumbnail: self
                .thumbnail
                .start_read(queue, Rect::of(size), thumbnail, size[0])?
                .await?,
            edges: self.edges.start_read(queue, 0, edges)?.await?,
        })
    }
}

/// The side of the largest group, of up to 256 items, in which the device can run this kernel. It
/// is a power of two, and the same in each of the `dimensions`.
fn group_side<P>(device: Device<'_>, kernel: &Kernel<'_, P>, dimensions: u32) -> Result<usize> {
    let most_items = kernel.get(Kernel::WORK_GROUP_SIZE)?.min(256);
    let mut storage = [0; 8];
    let longest_sides = device.list(Device::MAX_WORK_ITEM_SIZES, &mut storage)?;
    let fits = |side: usize| {
        side.pow(dimensions) <= most_items
            && longest_sides.iter().take(dimensions as usize).all(|longest| side <= *longest)
    };
    let mut side = 1;
    while fits(side * 2) {
        side *= 2;
    }
    Ok(side)
}
