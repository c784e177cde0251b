//! The functions whose results are exact: the rest of section 6.12 of OpenCL 1.2, and conversions.

use super::case::Type::{self, *};
use super::case::{Case, FIRST_IN_ARRAY, Kernel, LANES};
use picocl::Version;

/// Names, the call, the type of the arguments, their values, and the result.
type Row = (&'static str, &'static str, Type, [i32; 3], i32);

const X: &str = "$(x)";
const XY: &str = "$(x, y)";
const XYZ: &str = "$(x, y, z)";

#[rustfmt::skip]
const SINCE_1_0: &[Row] = &[
    ("get_work_dim", "$()", Int, [0, 0, 0], 1),
    ("get_global_size get_num_groups", X, Uint, [0, 0, 0], LANES as i32),
    ("get_global_id get_group_id", "$(x) == lane", Uint, [0, 0, 0], 1),
    ("get_local_size", X, Uint, [0, 0, 0], 1),
    ("get_local_id", X, Uint, [0, 0, 0], 0),
    ("abs", X, Int, [-7, 0, 0], 7),
    ("abs_diff", XY, Int, [-7, 5, 0], 12),
    ("add_sat", XY, Int, [i32::MAX - 1, 5, 0], i32::MAX),
    ("sub_sat", XY, Int, [i32::MIN + 1, 5, 0], i32::MIN),
    ("hadd", XY, Int, [i32::MAX, i32::MAX - 3, 0], i32::MAX - 2),
    ("rhadd", XY, Int, [i32::MAX, i32::MAX - 3, 0], i32::MAX - 1),
    ("clz", X, Int, [0x1234, 0, 0], 19),
    ("mad_hi", XYZ, Int, [3 << 20, 5 << 20, 7], (15 << 8) + 7),
    ("mad_sat", XYZ, Int, [3 << 20, 5 << 20, 7], i32::MAX),
    ("max", XY, Int, [-7, 5, 0], 5),
    ("min", XY, Int, [-7, 5, 0], -7),
    ("mul_hi", XY, Int, [3 << 20, 5 << 20, 0], 15 << 8),
    ("rotate", XY, Int, [0x1234_5678, 8, 0], 0x3456_7812),
    ("upsample", XY, Ushort, [0x12, 0x3456, 0], 0x12_3456),
    ("mad24", XYZ, Int, [-300, 500, 7], -149_993),
    ("mul24", XY, Int, [-300, 500, 0], -150_000),
    // Three comparisons give a bit each: less, equal and greater.
    ("isequal", COMPARED, Float, [1, 2, 1], 0b010),
    ("isnotequal islessgreater", COMPARED, Float, [1, 2, 1], 0b101),
    ("isgreater", COMPARED, Float, [1, 2, 1], 0b001),
    ("isgreaterequal", COMPARED, Float, [1, 2, 1], 0b011),
    ("isless", COMPARED, Float, [1, 2, 1], 0b100),
    ("islessequal", COMPARED, Float, [1, 2, 1], 0b110),
    ("isordered", COMPARED, Float, [1, 2, 1], 0b111),
    ("isunordered", COMPARED, Float, [1, 2, 1], 0),
    ("isfinite", CLASSED, Float, [-3, 0, 0], 0b11),
    ("isinf isnan", CLASSED, Float, [-3, 0, 0], 0),
    ("isnormal signbit", CLASSED, Float, [-3, 0, 0], 0b10),
    ("any", "2 * $((int2)(x, y)) + $((int2)(y, y))", Int, [-1, 1, 0], 0b10),
    ("all", "2 * $((int2)(x, y)) + $((int2)(x, x))", Int, [-1, 1, 0], 0b01),
    ("bitselect", XYZ, Int, [0x1234, 0x5678, 0xFF], 0x1278),
    ("select", XYZ, Int, [3, 5, 1], 5),
    ("prefetch", "$(g, 4); g[x]", Int, [2, 0, 0], 12),
];

const COMPARED: &str = "4 * $(x, y) + 2 * $(x, z) + $(y, x)";
const CLASSED: &str = "2 * $(x) + $(y)";

#[rustfmt::skip]
const SINCE_1_1: &[Row] = &[
    ("get_global_offset", X, Uint, [0, 0, 0], 0),
    ("clamp", XYZ, Int, [9, -2, 5], 5),
    ("shuffle", "$(*(__global int4 *)g, (uint2)(x, y)).y", Int, [0, 3, 0], 13),
    ("shuffle2", "$(*(__global int4 *)g, ((__global int4 *)g)[2], (uint2)(x, y)).y", Int, [0, 5, 0], 19),
];

#[rustfmt::skip]
const SINCE_1_2: &[Row] = &[
    ("popcount", X, Int, [0x1234, 0, 0], 5),
    // The call is compiled and linked, but an argument that the compiler cannot know skips it.
    ("printf", "if (x) $(\"%d\\n\", y); y", Int, [0, 5, 0], 5),
];

#[rustfmt::skip]
const IN_GROUPS: &[Row] = &[
    ("barrier mem_fence read_mem_fence write_mem_fence", "l[x] = y; $(CLK_LOCAL_MEM_FENCE); l[z]", Int, [1, 5, 1], 5),
    ("async_work_group_copy wait_group_events", "event_t done = async_work_group_copy(l, g, 4, 0); wait_group_events(1, &done); l[x]", Int, [2, 0, 0], 12),
];

#[rustfmt::skip]
const IN_GROUPS_SINCE_1_1: &[Row] = &[
    ("async_work_group_strided_copy", "event_t done = $(l, g, 4, y, 0); wait_group_events(1, &done); l[x]", Int, [2, 3, 0], 16),
];

/// Each atomic function, its arguments after the address, and what it makes of 10 when `x` is 6.
#[rustfmt::skip]
const ATOMICS: [(&str, &str, i32); 11] = [
    ("add", ", x", 16), ("sub", ", x", 4), ("xchg", ", x", 6), ("inc", "", 11), ("dec", "", 9),
    ("cmpxchg", ", y, x", 6), ("min", ", x", 6), ("max", ", x + y", 16), ("and", ", x", 2),
    ("or", ", x", 14), ("xor", ", x", 12),
];

/// The images that are read are 4 by 2, and each pixel is 1, 2, 3, 4. The `images` test is the one
/// that compares written pixels.
#[rustfmt::skip]
const IMAGES: &[Row] = &[
    ("read_imagef", "$(floats, nearest, (int2)(x, y)).z", Int, [3, 1, 0], 3),
    ("read_imagei", "$(ints, nearest, (int2)(x, y)).z", Int, [3, 1, 0], 3),
    ("read_imageui", "$(uints, nearest, (int2)(x, y)).z", Int, [3, 1, 0], 3),
    ("write_imagef", "$(to_floats, (int2)(lane, x), (float4)((float)y)); y", Int, [0, 1, 0], 1),
    ("write_imagei", "$(to_ints, (int2)(lane, x), (int4)(y)); y", Int, [0, 1, 0], 1),
    ("write_imageui", "$(to_uints, (int2)(lane, x), (uint4)((uint)y)); y", Int, [0, 1, 0], 1),
];

#[rustfmt::skip]
const QUERIES: &[Row] = &[
    ("get_image_width", "$(floats)", Int, [0, 0, 0], 4),
    ("get_image_height", "$(floats)", Int, [0, 0, 0], 2),
    ("get_image_dim", "$(floats).y", Int, [0, 0, 0], 2),
    ("get_image_channel_data_type", "$(floats) == CLK_FLOAT", Int, [0, 0, 0], 1),
    ("get_image_channel_order", "$(floats) == CLK_RGBA", Int, [0, 0, 0], 1),
];

const OTHER_IMAGES: &[Row] = &[
    ("get_image_depth", "$(volume)", Int, [0, 0, 0], 0),
    ("get_image_array_size", "$(layers)", Int, [0, 0, 0], 0),
];

const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];
const NUMBERS: [Type; 10] = [Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong, Float, Double];

/// Each rounding suffix, and whether it takes a value up that is three quarters of a step above.
const ROUNDINGS: [(&str, bool); 4] =
    [("_rte", true), ("_rtz", false), ("_rtp", true), ("_rtn", false)];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (rows, since, kernel) in [
        (SINCE_1_0, Version::V1_0, Kernel::Plain),
        (SINCE_1_1, Version::V1_1, Kernel::Plain),
        (SINCE_1_2, Version::V1_2, Kernel::Group),
        (IN_GROUPS, Version::V1_0, Kernel::Group),
        (IN_GROUPS_SINCE_1_1, Version::V1_1, Kernel::Group),
        (IMAGES, Version::V1_0, Kernel::Images),
        (QUERIES, Version::V1_0, Kernel::Queries),
        (OTHER_IMAGES, Version::V1_2, Kernel::OtherImages),
    ] {
        for &(names, code, of, arguments, right) in rows {
            for name in names.split(' ') {
                let case = Case::new(name, code, of, arguments.map(f64::from), right.into());
                cases.push(Case { since, kernel, ..case });
            }
        }
    }
    atomics(&mut cases);
    loads_and_stores(&mut cases);
    conversions(&mut cases);
    cases
}

fn atomics(cases: &mut Vec<Case>) {
    for (operation, arguments, stored) in ATOMICS {
        for (space, array, kernel) in
            [("__global", "g", Kernel::Plain), ("__local", "l", Kernel::Group)]
        {
            let code = format!(
                "volatile {space} int *at = {array}; *at = y; int old = $(at{arguments}); 100 * old + *at"
            );
            let name = format!("atomic_{operation}");
            let case = Case::new(&name, &code, Int, [6.0, 10.0, 0.0], (1000 + stored).into());
            cases.push(Case { since: Version::V1_1, kernel, ..case });
        }
    }
}

/// The end of a name for vectors of this width, and the version that brought them.
fn suffix(width: usize) -> (String, Version) {
    match width {
        1 => (String::new(), Version::V1_0),
        3 => (width.to_string(), Version::V1_1),
        _ => (width.to_string(), Version::V1_0),
    }
}

fn loads_and_stores(cases: &mut Vec<Case>) {
    // A half's step is 1 here, so this lies three quarters of the way from one to the next.
    const BETWEEN: f64 = 1024.75;
    for width in std::iter::once(1).chain(WIDTHS) {
        let (n, since) = suffix(width);
        let last = if width == 1 { String::new() } else { format!(".s{:x}", width - 1) };
        let families = [("", "", Float), ("", "_half", Half), ("a", "_half", Half)];
        for (aligned, half, of) in families {
            if width == 1 && (of == Float || !aligned.is_empty()) {
                continue;
            }
            let (name, code) =
                (format!("vload{aligned}{half}{n}"), format!("$((size_t)y, g){last}"));
            let right = FIRST_IN_ARRAY + (width - 1) as f64;
            cases.push(Case { since, ..Case::new(&name, &code, of, [0.0; 3], right) });

            let mut stores = vec![("", 1030.0, 1030.0)];
            if of == Half {
                stores.extend(
                    ROUNDINGS.map(|(mode, is_up)| (mode, BETWEEN, 1024.0 + f64::from(is_up))),
                );
            }
            for (mode, x, right) in stores {
                let name = format!("vstore{aligned}{half}{n}{mode}");
                let code = format!("$((float{n})(x), (size_t)y, g); x");
                let case = Case::new(&name, &code, of, [x, 0.0, 0.0], right);
                cases.push(Case { since, stored_at: Some(width - 1), ..case });
            }
        }
    }
}

fn conversions(cases: &mut Vec<Case>) {
    for result in NUMBERS {
        let (to, is_whole) = (result.name(), !matches!(result, Float | Double));
        for (mode, is_up) in std::iter::once(("", false)).chain(ROUNDINGS) {
            let right = if is_whole { 5.0 + f64::from(is_up) } else { 5.75 };
            for saturated in if is_whole { &["", "_sat"][..] } else { &[""] } {
                let name = format!("convert_{to}{saturated}{mode}");
                cases.push(Case { result, ..Case::new(&name, X, Float, [5.75, 0.0, 0.0], right) });
            }
        }
        for width in std::iter::once(1).chain(WIDTHS) {
            let (n, since) = suffix(width);
            let part = if width == 1 { "" } else { ".s1" };
            if width > 1 {
                let (name, code) = (format!("convert_{to}{n}"), format!("$((int{n})(x)){part}"));
                let case = Case::new(&name, &code, Int, [77.0, 0.0, 0.0], 77.0);
                cases.push(Case { result, since, ..case });
            }
            let (from, x, right) = match result {
                Float => (Uint, 1.5f32.to_bits().into(), 1.5),
                Double => (Ulong, 1.5f64.to_bits() as f64, 1.5),
                Char => (Uchar, 200.0, -56.0),
                Uchar => (Char, -56.0, 200.0),
                Short => (Ushort, 65535.0, -1.0),
                Ushort => (Short, -1.0, 65535.0),
                Long => (Ulong, 77.0, 77.0),
                Ulong => (Long, 77.0, 77.0),
                _ => (Float, 1.5, 1.5f32.to_bits().into()),
            };
            let (name, code) = (format!("as_{to}{n}"), format!("$(({}{n})(x)){part}", from.name()));
            cases.push(Case {
                result,
                since,
                ..Case::new(&name, &code, from, [x, 0.0, 0.0], right)
            });
        }
    }
}
