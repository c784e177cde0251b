//! Every command on images of each shape, and samplers.

use super::waking::Gate;
use super::{Cases, device};
use picocl::{Addressing, Coordinates, Error, Filter, Format, Image, Image1dBuffer, Image2d};
use picocl::{HasRows, Image3d, Out, Plain, Queue, Rect, Region, Result, Sampler, Shape, Status};

type Pixel = [u8; 4];

const SOURCE: &str = "
kernel void flat(read_only image2d_t in, sampler_t how, global float *out) {
    out[get_global_id(0)] = read_imagef(in, how, (float2)(get_global_id(0), 0.5f)).x;
}
kernel void others(read_only image1d_buffer_t line, read_only image3d_t volume, global uint *out) {
    out[get_global_id(0)] = read_imageui(line, 2).x + read_imageui(volume, (int4)(1, 1, 1, 0)).x;
}";

fn contents<P: Plain, const N: usize>(
    queue: &Queue<'static>,
    image: &Image<'static, P, N>,
) -> Result<Vec<P>>
where
    Region<N>: HasRows,
{
    let mut found = vec![P::ZERO; image.size().iter().product()];
    image.read(queue, Region::of(image.size()), &mut found, image.size()[0])?;
    Ok(found)
}

/// Where each pixel of a region lies in an image that is 8 pixels long on every axis.
fn indices<const N: usize>(region: Region<N>) -> Vec<usize> {
    let is_inside = |index: &usize| {
        (0..N).all(|axis| {
            ((index >> (3 * axis)) & 7).wrapping_sub(region.origin[axis]) < region.size[axis]
        })
    };
    (0..1 << (3 * N)).filter(is_inside).collect()
}

fn commands<const N: usize>(queue: &Queue<'static>, image: &Image<'static, Pixel, N>) -> Result<()>
where
    Region<N>: HasRows,
{
    let mut expected = vec![[0; 4]; 1 << (3 * N)];
    assert_eq!(contents(queue, image)?, expected);
    let part = Region::of([2; N]);
    let pixels = Vec::from_iter((1..=1 << N).map(|number| [number, 2, 3, 4]));
    let mut expect = |origin, pixels: &[Pixel], what| {
        indices(part.at([origin; N])).iter().zip(pixels).for_each(|(&at, &it)| expected[at] = it);
        assert_eq!(contents(queue, image)?, expected, "{what}");
        Ok::<_, Error>(())
    };
    let frame = image.start_write(queue, part.at([1; N]), pixels.clone().leak(), 2)?.wait()?;
    expect(1, &pixels, "start_write")?;
    frame.fill([0; 4]);
    assert_eq!(image.start_read(queue, part.at([1; N]), frame, 2)?.wait()?, pixels);
    image.copy_from(queue, [3; N], image, part.at([1; N]))?;
    expect(3, &pixels, "copy_from")?;
    let bytes = queue.buffer::<u8>(8 + 4 * pixels.len())?;
    image.copy_to_buffer(queue, part.at([1; N]), &bytes, 8)?;
    image.copy_from_buffer(queue, part.at([6; N]), &bytes, 8)?;
    expect(6, &pixels, "through a buffer")?;
    image.fill(queue, part.at([2; N]), [9.0, 8.0, 7.0, 255.0])?;
    expect(2, &[[9, 8, 7, 255]; 8], "fill")?;

    let overlap = image.copy_from(queue, [1; N], image, part).unwrap_err();
    assert_eq!(overlap.status(), Some(Status::MEM_COPY_OVERLAP));
    assert!(image.fill(queue, part, [0.5; 4]).is_err());
    assert!(image.copy_to_buffer(queue, part, &bytes, 9).is_err());
    assert!(image.start_read(queue, part, vec![[0; 4]; pixels.len() - 1].leak(), 2).is_err());
    for outside in [part.at([7; N]), part.at([usize::MAX; N])] {
        assert_eq!(image.fill(queue, outside, [0.0; 4]), Err(Error::OutOfRange));
    }
    assert_eq!(image.fill(queue, Region::of([0; N]), [0.0; 4]), Err(Error::Empty));
    expect(0, &[], "refusals")
}

fn map<const N: usize>(queue: &Queue<'static>, mut image: Image<'static, Pixel, N>) -> Result<()>
where
    Region<N>: HasRows,
{
    let (part, rows) = (Region::of([2; N]).at([3; N]), 1 << (N - 1));
    image.fill(queue, part, [1.0; 4])?;
    let mut mapped = image.map(queue, part)?;
    for row in 0..rows {
        assert_eq!(mapped.row(row).unwrap(), [[1; 4]; 2]);
        mapped.row_mut(row).unwrap().fill([row as u8 + 5; 4]);
    }
    assert!(mapped.row(rows).is_none());
    mapped.unmap()?;
    let mut expected = vec![[0; 4]; 1 << (3 * N)];
    for (number, index) in indices(part).into_iter().enumerate() {
        expected[index] = [number as u8 / 2 + 5; 4];
    }
    assert_eq!(contents(queue, &image)?, expected);
    Ok(())
}

/// Makes images in memory that others have just used.
fn start_as_zeros<P: Plain + PartialEq>(
    queue: &Queue<'static>,
    format: Format<P>,
    old: P,
) -> Result<()> {
    for _ in 0..4 {
        let unsupported = [Status::IMAGE_FORMAT_NOT_SUPPORTED, Status::INVALID_OPERATION];
        let Some(image) = super::unless_refused(queue.image(format, [33, 17]), &unsupported)?
        else {
            break;
        };
        assert!(contents(queue, &image)?.iter().all(|&pixel| pixel == P::ZERO));
        image.write(queue, Rect::of([33, 17]), &[old; 33 * 17], 33)?;
    }
    Ok(())
}

pub fn sweep(cases: &mut Cases) {
    let context = &device().context().unwrap();
    let queue = &context.queue().unwrap();
    let format = Format::RGBA_U8;
    cases.run("commands in 2D", || commands(queue, &queue.image(format, [8; 2])?));
    cases.run("commands in 3D", || commands(queue, &queue.image_3d(format, [8; 3])?));
    cases.run("map in 2D", || map(queue, queue.image(format, [8; 2])?));
    cases.run("map a shared image", || map(queue, queue.image(format, [8; 2])?.shared(queue)?));
    cases.run("map in 3D", || map(queue, queue.image_3d(format, [8; 3])?));
    cases.run("each format starts as zeros", || {
        start_as_zeros(queue, Format::R8, 7)?;
        start_as_zeros(queue, Format::RG8, [7; 2])?;
        start_as_zeros(queue, Format::RGBA8, [7; 4])?;
        start_as_zeros(queue, Format::BGRA8, [7; 4])?;
        start_as_zeros(queue, Format::R16, 0x707)?;
        start_as_zeros(queue, Format::RGBA_U32, [7; 4])?;
        start_as_zeros(queue, Format::RGBA_F16, [0x3c01; 4])?;
        start_as_zeros(queue, Format::R_F32, 0.7)?;
        start_as_zeros(queue, Format::RGBA_F32, [0.7; 4])
    });
    cases.run("fill with a normalised colour", || {
        let image = queue.image(Format::RGBA8, [1, 1])?;
        image.fill(queue, Rect::of([1, 1]), [1.0, 0.0, 0.2, 1.0])?;
        assert_eq!(contents(queue, &image)?, [[255, 0, 51, 255]]);
        Ok(())
    });
    if Gate::are_possible() {
        cases.run("creation does not wait for the queue", || {
            let gate = Gate::new(context)?;
            let held = queue.after([&gate.event])?.marker()?;
            let image = queue.image(format, [8; 2])?;
            assert!(!held.is_complete()?);
            drop(gate);
            assert_eq!(contents(queue, &image)?, [[0; 4]; 64]);
            Ok(())
        });
    }
    cases.run("samplers", || {
        let program = context.build(SOURCE, c"")?;
        let kernel = program.kernel::<(Image2d<[f32; 4]>, Sampler, Out<f32>)>(c"flat")?;
        // SAFETY: the signature matches, any sampler clamps, and item `i` writes element `i`.
        let mut kernel = unsafe { kernel.elementwise() };
        let (image, out) = (queue.image(Format::RGBA_F32, [2, 1])?, queue.buffer(3)?);
        image.write(queue, Rect::of([2, 1]), &[[2.0; 4], [4.0; 4]], 2)?;
        for (addressing, filter, expected) in [
            (Addressing::Clamp, Filter::Nearest, [2.0, 4.0, 0.0]),
            (Addressing::ClampToEdge, Filter::Nearest, [2.0, 4.0, 4.0]),
            (Addressing::ClampToEdge, Filter::Linear, [2.0, 3.0, 4.0]),
        ] {
            let sampler = context.sampler(Coordinates::Pixels, addressing, filter)?;
            kernel.run(queue, 3, (&image, &sampler, &out))?;
            drop(sampler);
            let mut found = [9.0; 3];
            out.read(queue, 0, &mut found)?;
            assert_eq!(found, expected);
        }
        assert!(context.sampler(Coordinates::Pixels, Addressing::Repeat, Filter::Linear).is_err());
        let other = device().context()?;
        let foreign = other.sampler(Coordinates::Normalized, Addressing::Repeat, Filter::Linear)?;
        assert_eq!(kernel.run(queue, 3, (&image, &foreign, &out)), Err(Error::Foreign));
        Ok(())
    });
    cases.run("a bound kernel keeps its sampler", || {
        let program = context.build(SOURCE, c"")?;
        let kernel = program.kernel::<(Image2d<[f32; 4]>, Sampler, Out<f32>)>(c"flat")?;
        // SAFETY: the signature matches, any sampler clamps, and item `i` writes element `i`.
        let kernel =
            unsafe { kernel.declare(|[len], _| Shape::new([len], ([len, 1.into()], (), len))) };
        let image = queue.image(Format::RGBA_F32, [1, 1])?.into_view();
        image.fill(queue, Rect::of([1, 1]), [6.0; 4])?;
        let sampler = context.sampler(Coordinates::Pixels, Addressing::Clamp, Filter::Nearest)?;
        let (out, mut found) = (queue.buffer(1)?.into_view(), [0.0]);
        let mut bound = kernel.bind(queue, [1], (&image, &sampler, &out)).unwrap();
        drop(sampler);
        bound.run(queue)?;
        drop(bound);
        out.read(queue, 0, &mut found)?;
        assert_eq!(found, [6.0]);
        Ok(())
    });
    cases.run("launch on 1D and 3D images", || {
        let program = context.build(SOURCE, c"")?;
        let kernel =
            program.kernel::<(Image1dBuffer<Pixel>, Image3d<Pixel>, Out<u32>)>(c"others")?;
        // SAFETY: the signature matches, both pixels exist, and item `i` writes element `i`.
        let mut kernel = unsafe { kernel.elementwise() };
        let (buffer, out) = (queue.buffer_from(&[1u32, 2, 3, 4])?, queue.buffer(1)?);
        let (line, volume) = (buffer.image_1d(queue, format)?, queue.image_3d(format, [2; 3])?);
        volume.write(queue, Region::of([1; 3]).at([1; 3]), &[[40; 4]], 1)?;
        kernel.run(queue, 1, (&line, &volume, &out))?;
        let mut found = [0];
        out.read(queue, 0, &mut found)?;
        assert_eq!(found, [43]);
        Ok(())
    });
}
