//! The camera example's pipeline in `opencl3`, with each launch written as that crate's examples do.

use opencl3::command_queue::CommandQueue;
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::event::CL_COMPLETE;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::*;
use opencl3::types::{CL_BLOCKING, CL_FALSE, CL_NON_BLOCKING, cl_event};
use opencl3::types::{cl_image_desc, cl_image_format};
use opencl3::{Result, context::Context, error_codes::ClError, program::Program};
use peers::camera::layout::{BINS, FEATURES, Layout};
use peers::camera::{self, Run};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{ffi::c_void, ops::Range, ptr::null_mut};

const SOURCE: &str = include_str!("../../../../core/examples/camera/kernels.cl");

static END_STATUS: AtomicI32 = AtomicI32::new(0);

extern "C" fn on_end(_: cl_event, status: i32, _: *mut c_void) {
    END_STATUS.store(status, Relaxed);
    camera::wake();
}

struct Pipeline {
    layout: Layout,
    /// NVIDIA's callbacks come up to 20 ms late.
    calls_back_late: bool,
    nv12_to_rgb: Kernel,
    resize: Kernel,
    sobel: Kernel,
    histogram: Kernel,
    sum_rows: Kernel,
    multiply: Kernel,
    group: usize,
    tile: usize,
    nv12: Buffer<u8>,
    rgb: Buffer<u8>,
    thumbnail: Image,
    sampler: Sampler,
    edges: Buffer<u8>,
    weights: Buffer<u8>,
    bins: Buffer<u32>,
    row_sums: Buffer<u32>,
    features: Buffer<u32>,
    summary: Buffer<u32>,
}

impl Pipeline {
    fn new(device: Device, context: &Context, size: [u16; 2]) -> Result<Self> {
        let layout = Layout::new(size, device.mem_base_addr_align()?);
        let program =
            Program::create_and_build_from_source(context, SOURCE, "-cl-kernel-arg-info").unwrap();
        let kernel = |name| Kernel::create(&program, name);
        let (sum_rows, multiply) = (kernel("sum_rows")?, kernel("multiply")?);
        let longest = device.max_work_item_sizes()?;
        let format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_UNSIGNED_INT8,
        };
        let mut weights = layout.weights();
        // SAFETY: zeros are a valid description, and the one host pointer is to as many bytes as its
        // buffer has.
        unsafe {
            let shape = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE2D,
                image_width: layout.thumbnail[0],
                image_height: layout.thumbnail[1],
                ..std::mem::zeroed()
            };
            let bytes = |flags, len| Buffer::create(context, flags, len, null_mut());
            let summary =
                Buffer::create(context, CL_MEM_READ_WRITE, layout.summary_len(), null_mut())?;
            let part =
                |range: &Range<usize>| summary.create_sub_buffer(0, range.start, range.len());
            let copied = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
            Ok(Self {
                calls_back_late: device.vendor_id()? == 0x10de,
                nv12_to_rgb: kernel("nv12_to_rgb")?,
                resize: kernel("resize")?,
                sobel: kernel("sobel")?,
                histogram: kernel("histogram")?,
                group: group_side(device, &sum_rows, &longest[..1])?,
                tile: group_side(device, &multiply, &longest[..2])?,
                sum_rows,
                multiply,
                nv12: bytes(CL_MEM_READ_ONLY, layout.nv12_bytes())?,
                rgb: bytes(CL_MEM_READ_WRITE, layout.frame_pixels() * 4)?,
                thumbnail: Image::create(context, CL_MEM_READ_WRITE, &format, &shape, null_mut())?,
                sampler: Sampler::create(
                    context,
                    CL_FALSE,
                    CL_ADDRESS_CLAMP_TO_EDGE,
                    CL_FILTER_NEAREST,
                )?,
                edges: bytes(CL_MEM_READ_WRITE, layout.thumbnail_pixels())?,
                weights: Buffer::create(
                    context,
                    copied,
                    weights.len(),
                    weights.as_mut_ptr().cast(),
                )?,
                bins: part(&layout.histogram)?,
                row_sums: part(&layout.row_sums)?,
                features: part(&layout.features)?,
                summary,
                layout,
            })
        }
    }

    fn process(
        &mut self,
        queue: &CommandQueue,
        nv12: &[u8],
        gain: u16,
        summary: &mut [u32],
    ) -> Result<()> {
        let ([width, height], [columns, rows]) = (self.layout.frame, self.layout.thumbnail);
        let (group, tile) = (self.group, self.tile);
        let thumbnail_items = [columns.next_multiple_of(16), rows.next_multiple_of(16)];
        // SAFETY: the arguments and ranges are the example's. The queue runs in order, so both
        // transfers have ended when the read has, and any failure ends the program.
        let read = unsafe {
            queue.enqueue_write_buffer(&mut self.nv12, CL_NON_BLOCKING, 0, nv12, &[])?;
            ExecuteKernel::new(&self.nv12_to_rgb)
                .set_arg(&self.nv12)
                .set_arg(&self.rgb)
                .set_arg(&(width as u32))
                .set_arg(&(height as u32))
                .set_arg(&gain)
                .set_global_work_sizes(&[width.next_multiple_of(16), height.next_multiple_of(16)])
                .enqueue_nd_range(queue)?;
            ExecuteKernel::new(&self.resize)
                .set_arg(&self.rgb)
                .set_arg(&self.thumbnail)
                .set_arg(&(width as u32))
                .set_arg(&(height as u32))
                .set_global_work_sizes(&thumbnail_items)
                .enqueue_nd_range(queue)?;
            ExecuteKernel::new(&self.sobel)
                .set_arg(&self.thumbnail)
                .set_arg(&self.sampler)
                .set_arg(&self.edges)
                .set_arg(&(columns as u32))
                .set_arg(&(rows as u32))
                .set_global_work_sizes(&thumbnail_items)
                .enqueue_nd_range(queue)?;
            queue.enqueue_fill_buffer(&mut self.summary, &[0], 0, BINS * 4, &[])?;
            ExecuteKernel::new(&self.histogram)
                .set_arg(&self.edges)
                .set_arg(&self.bins)
                .set_arg(&((columns * rows) as u32))
                .set_global_work_size((columns * rows).div_ceil(16).next_multiple_of(256))
                .enqueue_nd_range(queue)?;
            ExecuteKernel::new(&self.sum_rows)
                .set_arg(&self.edges)
                .set_arg(&self.row_sums)
                .set_arg_local_buffer(group * 4)
                .set_arg(&(columns as u32))
                .set_arg(&(group as u32))
                .set_global_work_size(rows * group)
                .set_local_work_size(group)
                .enqueue_nd_range(queue)?;
            ExecuteKernel::new(&self.multiply)
                .set_arg(&self.weights)
                .set_arg(&self.edges)
                .set_arg(&self.features)
                .set_arg_local_buffer(tile * tile * 4)
                .set_arg_local_buffer(tile * tile * 4)
                .set_arg(&(FEATURES as u32))
                .set_arg(&(rows as u32))
                .set_arg(&(columns as u32))
                .set_arg(&(tile as u32))
                .set_global_work_sizes(&[
                    columns.next_multiple_of(tile),
                    FEATURES.next_multiple_of(tile),
                ])
                .set_local_work_sizes(&[tile, tile])
                .enqueue_nd_range(queue)?;
            queue.enqueue_read_buffer(&self.summary, CL_NON_BLOCKING, 0, summary, &[])?
        };
        if self.calls_back_late {
            return read.wait();
        }
        queue.flush()?;
        read.set_callback(CL_COMPLETE, on_end, null_mut())?;
        camera::sleep();
        match END_STATUS.load(Relaxed) {
            CL_COMPLETE => Ok(()),
            failure => Err(ClError(failure)),
        }
    }
}

/// Chooses as the example's function of this name does. `longest` has a side for each dimension.
fn group_side(device: Device, kernel: &Kernel, longest: &[usize]) -> Result<usize> {
    let most_items = kernel.get_work_group_size(device.id())?.min(256);
    let fits = |side: usize| {
        side.pow(longest.len() as u32) <= most_items && longest.iter().all(|most| side <= *most)
    };
    let mut side = 1;
    while fits(side * 2) {
        side *= 2;
    }
    Ok(side)
}

/// Makes a buffer in pinned memory, and maps it.
fn pin<T>(context: &Context, queue: &CommandQueue, len: usize) -> Result<(Buffer<T>, *mut [T])> {
    let (mut host, flags) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
    // SAFETY: there is no host pointer, and the mapping covers the buffer.
    unsafe {
        let buffer = Buffer::create(context, CL_MEM_ALLOC_HOST_PTR, len, null_mut())?;
        queue.enqueue_map_buffer(
            &buffer,
            CL_BLOCKING,
            flags,
            0,
            len * size_of::<T>(),
            &mut host,
            &[],
        )?;
        Ok((buffer, std::ptr::slice_from_raw_parts_mut(host.cast(), len)))
    }
}

fn main() -> Result<()> {
    let mut run = Run::start();
    let mut devices = get_all_devices(CL_DEVICE_TYPE_GPU)?;
    if devices.is_empty() {
        devices = get_all_devices(CL_DEVICE_TYPE_CPU)?;
    }
    let device = Device::new(devices[0]);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut pipeline = Pipeline::new(device, &context, run.size)?;
    let (pinned_nv12, nv12) = pin(&context, &queue, pipeline.layout.nv12_bytes())?;
    let (pinned_summary, summary) = pin(&context, &queue, pipeline.layout.summary_len())?;
    // SAFETY: both stay mapped until their last use.
    let (nv12, summary) = unsafe { (&mut *nv12, &mut *summary) };
    run.draw(nv12);
    for number in run.frames() {
        pipeline.process(&queue, nv12, camera::gain(number), summary)?;
        run.note(number, &pipeline.layout, summary);
    }
    let result = run.finish(&pipeline.layout, summary);
    println!("{result} {}", device.name()?);
    // SAFETY: each address is its buffer's mapping, which is not used again.
    unsafe {
        queue.enqueue_unmap_mem_object(pinned_nv12.get(), nv12.as_mut_ptr().cast(), &[])?;
        queue.enqueue_unmap_mem_object(pinned_summary.get(), summary.as_mut_ptr().cast(), &[])?;
    }
    queue.finish()
}
