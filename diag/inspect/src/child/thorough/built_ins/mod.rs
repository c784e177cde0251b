//! Building and running the built-in functions of OpenCL C 1.2, all in one program.
//!
//! A compiler that lacks a function often crashes, so it is the parent that narrows a failure down.

mod case;
mod exact;
mod math;

use crate::child::testing::{self, Stop, Tested, build};
use case::{Case, FIRST_IN_ARRAY, Kernel, LANES, Type};
use opencl_sys::{CL_DEVICE_OPENCL_C_VERSION, CL_RGBA, CL_SIGNED_INT32};
use picocl::{
    Buffer, Device, Format, Image, Image2d, Info, Key, Out, Plain, Program, Queue, Range, Rect,
    Version,
};
use picocl_diag_model::run::{self as record, BuiltInFault, BuiltInStage, TestState};
use std::collections::BTreeSet;
use std::ffi::CString;

/// The name of the test in reports.
pub const TEST: &str = "built-ins";

/// The name of a test that passes once the program is built. The call that a crash seems to come in
/// does not tell, because a driver that unwinds through `diag` makes it release its objects.
pub const BUILT: &str = "built";

/// Bytes for one lane of one case: three arguments of 8 bytes, the result, and the array.
const SLOT: usize = 256;
const RESULT_AT: usize = 24;
const ARRAY_AT: usize = 128;

/// What a result's bytes hold before the launch.
const POISON: u8 = 0xA5;

const KERNELS: [Kernel; 5] =
    [Kernel::Plain, Kernel::Group, Kernel::Images, Kernel::Queries, Kernel::OtherImages];

fn cases() -> impl Iterator<Item = Case> {
    math::cases().into_iter().chain(exact::cases())
}

/// The name of every function, once.
pub fn names() -> Vec<String> {
    let mut seen = BTreeSet::new();
    cases().map(|case| case.name).filter(|name| seen.insert(name.clone())).collect()
}

/// Tests those of the named functions that the device must have.
pub fn run(device: Device<'_>, described: &record::Device, names: &[String]) {
    testing::report(TEST, || {
        let abilities = Abilities::of(device, described)?;
        let cases: Vec<_> =
            cases().filter(|case| names.contains(&case.name) && abilities.cover(case)).collect();
        let context = device.context()?;
        let (queue, program) = (context.queue()?, build(&context, &source(&cases))?);
        let kernels: Vec<_> = KERNELS.into_iter().filter(|&it| is_needed(it, &cases)).collect();
        // Some drivers link only when a kernel is created.
        for &kernel in &kernels {
            program.kernel::<()>(&name_of(kernel))?;
        }
        testing::report(BUILT, || Ok(TestState::Passed));
        let buffer = queue.buffer_from(&arguments(&cases))?;
        for kernel in kernels {
            launch(&queue, &program, kernel, &buffer)?;
        }
        let faults = compare(&cases, &testing::read(&queue, &buffer, buffer.len())?);
        if faults.is_empty() {
            Ok(TestState::Passed)
        } else {
            Err(Stop(TestState::BuiltIns(faults)))
        }
    });
}

/// What a device claims, which decides the functions that it must have.
struct Abilities {
    language: Version,
    doubles: bool,
    longs: bool,
    atomics: bool,
    images: bool,
    /// The embedded profile may go without 3D images.
    other_images: bool,
}

impl Abilities {
    fn of(device: Device<'_>, described: &record::Device) -> Tested<Self> {
        let lists = |name: &str| described.extensions.iter().any(|listed| listed == name);
        let is_full = !device.string::<64>(Device::PROFILE)?.starts_with("EMBEDDED");
        // OpenCL 1.0 has no such query.
        let language = device.string::<256>(Key::new(CL_DEVICE_OPENCL_C_VERSION)).ok();
        let language = language
            .and_then(|text| Version::parse(text.replacen("OpenCL C", "OpenCL", 1).as_bytes()));
        let atomics = [
            "global_int32_base",
            "global_int32_extended",
            "local_int32_base",
            "local_int32_extended",
        ];
        let images = device.flag(Device::IMAGE_SUPPORT)?;
        Ok(Self {
            language: language.unwrap_or(Version::V1_0),
            doubles: lists("cl_khr_fp64"),
            longs: is_full || lists("cles_khr_int64"),
            atomics: is_full || atomics.iter().all(|kind| lists(&format!("cl_khr_{kind}_atomics"))),
            images,
            other_images: images && is_full,
        })
    }

    fn cover(&self, case: &Case) -> bool {
        let has = |of: Type| match of {
            Type::Double => self.doubles && self.longs,
            Type::Long | Type::Ulong => self.longs,
            _ => true,
        };
        let has_kernel = match case.kernel {
            Kernel::Plain | Kernel::Group => self.atomics || !case.name.starts_with("atomic_"),
            Kernel::Images | Kernel::Queries => self.images,
            Kernel::OtherImages => self.other_images,
        };
        case.since <= self.language && has(case.argument) && has(case.result) && has_kernel
    }
}

/// The plain kernel is always there, so that a run of no functions shows whether anything works.
fn is_needed(kernel: Kernel, cases: &[Case]) -> bool {
    kernel == Kernel::Plain || cases.iter().any(|case| case.kernel == kernel)
}

fn source(cases: &[Case]) -> String {
    let mut source = String::new();
    if cases.iter().any(|case| [case.argument, case.result].contains(&Type::Double)) {
        source += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    }
    for kernel in KERNELS.into_iter().filter(|&kernel| is_needed(kernel, cases)) {
        let (parameters, variables) = match kernel {
            Kernel::Plain => ("", ""),
            Kernel::Queries => (", __read_only image2d_t floats", ""),
            Kernel::Group => ("", "__local int l[4];"),
            Kernel::Images => (
                ", __read_only image2d_t floats, __read_only image2d_t ints, __read_only image2d_t uints, \
                 __write_only image2d_t to_floats, __write_only image2d_t to_ints, __write_only image2d_t to_uints",
                "const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;",
            ),
            Kernel::OtherImages => {
                (", __read_only image3d_t volume, __read_only image2d_array_t layers", "")
            }
        };
        source += &format!(
            "__kernel void {kernel:?}(__global uchar *slots{parameters}) {{\n{variables}\n\
             int lane = get_global_id(0);\n__global uchar *own = slots + lane * {SLOT};\n"
        );
        for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.kernel == kernel) {
            source += &block(case, index * LANES * SLOT);
        }
        source += "}\n";
    }
    source
}

/// The code of one case, whose slots start at `offset`.
fn block(case: &Case, offset: usize) -> String {
    let (element, result) = (case.argument.name(), case.result.widened().name());
    let of = variable_type(case).name();
    let vectors = match case.argument {
        Type::Float => "typedef float2 T2; typedef float4 T4; typedef uint U;",
        Type::Double => "typedef double2 T2; typedef double4 T4; typedef ulong U;",
        _ => "",
    };
    let (statements, value) = case.code.rsplit_once(';').unwrap_or(("", &case.code));
    format!(
        "{{ typedef {of} T; {vectors} __global uchar *slot = own + {offset}; \
         T x = *(__global T *)slot, y = *(__global T *)(slot + 8), z = *(__global T *)(slot + 16); \
         __global {element} *g = (__global {element} *)(slot + {ARRAY_AT}); (void)x; (void)y; (void)z; (void)g;\n\
         {statements}; *(__global {result} *)(slot + {RESULT_AT}) = {value}; }}\n"
    )
}

/// The type of `x`, `y` and `z`.
fn variable_type(case: &Case) -> Type {
    if case.argument == Type::Half { Type::Float } else { case.argument }
}

fn arguments(cases: &[Case]) -> Vec<u8> {
    let mut bytes = vec![POISON; cases.len().max(1) * LANES * SLOT];
    for (case, slots) in cases.iter().zip(bytes.chunks_mut(LANES * SLOT)) {
        for ((values, _), slot) in case.lanes.iter().zip(slots.chunks_mut(SLOT)) {
            for (&value, place) in values.iter().zip(slot.chunks_mut(8)) {
                variable_type(case).write(value, place);
            }
            let elements = slot[ARRAY_AT..].chunks_mut(case.argument.size());
            for (index, place) in elements.take(16).enumerate() {
                case.argument.write(FIRST_IN_ARRAY + index as f64, place);
            }
        }
    }
    bytes
}

fn name_of(kernel: Kernel) -> CString {
    CString::new(format!("{kernel:?}")).expect("the name has no NUL")
}

fn launch<'cl>(
    queue: &Queue<'cl>,
    program: &Program<'cl>,
    kernel: Kernel,
    buffer: &Buffer<'cl, u8>,
) -> Tested {
    let name = name_of(kernel);
    let range = Range::from(LANES).in_groups([1]);
    match kernel {
        Kernel::Plain | Kernel::Group => {
            let mut kernel = program.kernel::<(Out<u8>,)>(&name)?;
            // SAFETY: the signature matches, and each lane of each case stays inside its own slot.
            unsafe { kernel.launch(queue.tracked(), range, (buffer,)) }?.wait()?;
        }
        Kernel::Images => {
            type Floats = Image2d<[f32; 4]>;
            type Ints = Image2d<[i32; 4]>;
            type Uints = Image2d<[u32; 4]>;
            // SAFETY: a pixel must have the size of its type, and four 32-bit channels do.
            let signed = unsafe { Format::new(CL_RGBA, CL_SIGNED_INT32) };
            let [floats, to_floats] = images(queue, Format::RGBA_F32, [1.0, 2.0, 3.0, 4.0])?;
            let [ints, to_ints] = images(queue, signed, [1, 2, 3, 4])?;
            let [uints, to_uints] = images(queue, Format::RGBA_U32, [1, 2, 3, 4])?;
            let mut kernel =
                program.kernel::<(Out<u8>, Floats, Ints, Uints, Floats, Ints, Uints)>(&name)?;
            let all = (buffer, &floats, &ints, &uints, &to_floats, &to_ints, &to_uints);
            // SAFETY: as above, and the written images have a pixel for each lane.
            unsafe { kernel.launch(queue.tracked(), range, all) }?.wait()?;
        }
        Kernel::Queries => {
            let image = queue.image(Format::RGBA_F32, [4, 2])?;
            let mut kernel = program.kernel::<(Out<u8>, Image2d<[f32; 4]>)>(&name)?;
            // SAFETY: the signature matches, each lane stays inside its slots, and no pixel is touched.
            unsafe { kernel.launch(queue.tracked(), range, (buffer, &image)) }?.wait()?;
        }
        Kernel::OtherImages => {}
    }
    Ok(())
}

/// An image full of `pixel` to read, and one to write.
fn images<'cl, P: Plain>(
    queue: &Queue<'cl>,
    format: Format<P>,
    pixel: P,
) -> Tested<[Image<'cl, P>; 2]> {
    let source = queue.image(format, [4, 2])?;
    source.write(queue, Rect::of([4, 2]), &[pixel; 8], 4)?;
    Ok([source, queue.image(format, [LANES, 1])?])
}

/// The first wrong value of each function.
fn compare(cases: &[Case], bytes: &[u8]) -> Vec<BuiltInFault> {
    let mut faults: Vec<BuiltInFault> = Vec::new();
    let launched = cases.iter().zip(bytes.chunks(LANES * SLOT));
    for (case, slots) in launched.filter(|(case, _)| case.kernel != Kernel::OtherImages) {
        for (&([x, y, z], right), slot) in case.lanes.iter().zip(slots.chunks(SLOT)) {
            let found = match case.stored_at {
                Some(index) => case.argument.read(&slot[ARRAY_AT + index * case.argument.size()..]),
                None => case.result.widened().read(&slot[RESULT_AT..]),
            };
            if !case.accepts(found, right) && faults.iter().all(|fault| fault.name != case.name) {
                let (code, of) = (&case.code, variable_type(case).name());
                faults.push(BuiltInFault {
                    name: case.name.clone(),
                    stage: BuiltInStage::Value,
                    detail: format!(
                        "`{code}` with {of} x = {x}, y = {y}, z = {z} gives {found}, not {right}"
                    ),
                });
            }
        }
    }
    faults
}
