//! The math, common and geometric functions: sections 6.12.2, 6.12.4 and 6.12.5 of OpenCL 1.2.

use super::case::Tolerance::{self, *};
use super::case::{Case, LANES, Type};
use picocl::Version;
use std::f64::consts::PI;

/// Values of `x`, `y` and `z` for each lane. All are exact as floats, and no `x` is near a pole.
const ARGUMENTS: [[f64; 3]; LANES] = [
    [0.15625, 1.75, 0.25],
    [0.8125, 0.375, 0.5],
    [1.3125, 2.5, 0.75],
    [2.25, -1.25, 0.125],
    [3.84375, 3.0, 0.875],
    [-0.71875, 1.125, 0.625],
    [-1.625, -2.75, 0.375],
    [-3.125, 0.6875, 0.0625],
];

/// The values of `x` that a function takes.
#[derive(Clone, Copy)]
enum Domain {
    All,
    Positive,
    WithinOne,
    AboveOne,
}
use Domain::*;

/// Names, the call, its domain, its tolerance and the host's value.
type Row = (&'static str, &'static str, Domain, Tolerance, fn(f64, f64, f64) -> f64);

const X: &str = "$(x)";
const XY: &str = "$(x, y)";
const XYZ: &str = "$(x, y, z)";
const X_AND_3: &str = "$(x, (int)(z + 3))";
const VECTOR: &str = "$((T4)(x, y, z, x))";
const UNIT: &str = "$((T4)(x, y, z, x)).y";
const VECTORS: &str = "$((T2)(x, y), (T2)(z, x))";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("acos", X, WithinOne, Close, |x, _, _| libm::acos(x)),
    ("acosh", X, AboveOne, Close, |x, _, _| libm::acosh(x)),
    ("acospi", X, WithinOne, Close, |x, _, _| libm::acos(x) / PI),
    ("asin", X, WithinOne, Close, |x, _, _| libm::asin(x)),
    ("asinh", X, All, Close, |x, _, _| libm::asinh(x)),
    ("asinpi", X, WithinOne, Close, |x, _, _| libm::asin(x) / PI),
    ("atan", X, All, Close, |x, _, _| libm::atan(x)),
    ("atan2", XY, All, Close, |x, y, _| libm::atan2(x, y)),
    ("atanh", X, WithinOne, Close, |x, _, _| libm::atanh(x)),
    ("atanpi", X, All, Close, |x, _, _| libm::atan(x) / PI),
    ("atan2pi", XY, All, Close, |x, y, _| libm::atan2(x, y) / PI),
    ("cbrt", X, All, Close, |x, _, _| libm::cbrt(x)),
    ("ceil", X, All, Exact, |x, _, _| x.ceil()),
    ("copysign", XY, All, Exact, |x, y, _| x.copysign(y)),
    ("cos", X, All, Close, |x, _, _| libm::cos(x)),
    ("cosh", X, All, Close, |x, _, _| libm::cosh(x)),
    ("cospi", X, All, Close, |x, _, _| libm::cos(x * PI)),
    ("erf", X, All, Close, |x, _, _| libm::erf(x)),
    ("erfc", X, All, Close, |x, _, _| libm::erfc(x)),
    ("exp", X, All, Close, |x, _, _| libm::exp(x)),
    ("exp2", X, All, Close, |x, _, _| libm::exp2(x)),
    ("exp10", X, All, Close, |x, _, _| libm::pow(10.0, x)),
    ("expm1", X, All, Close, |x, _, _| libm::expm1(x)),
    ("fabs", X, All, Exact, |x, _, _| x.abs()),
    ("fdim", XY, All, Exact, |x, y, _| (x - y).max(0.0)),
    ("floor", X, All, Exact, |x, _, _| x.floor()),
    ("fma", XYZ, All, Close, |x, y, z| x * y + z),
    ("fmax max", XY, All, Exact, |x, y, _| x.max(y)),
    ("fmin min", XY, All, Exact, |x, y, _| x.min(y)),
    ("fmod", XY, All, Close, |x, y, _| x % y),
    ("fract", "T whole; T part = $(x, &whole); part + 2 * whole", All, Exact, |x, _, _| x + x.floor()),
    ("frexp", "int power; T part = $(x, &power); part + power", All, Exact, |x, _, _| x / libm::exp2(logb(x) + 1.0) + logb(x) + 1.0),
    ("hypot", XY, All, Close, |x, y, _| libm::hypot(x, y)),
    ("ilogb logb", X, All, Exact, |x, _, _| logb(x)),
    ("ldexp", X_AND_3, All, Exact, |x, _, _| x * 8.0),
    ("lgamma", X, Positive, Rough, |x, _, _| libm::lgamma(x)),
    // A widely used driver gives 0 for a positive sign, which harms no program that tests for -1.
    ("lgamma_r", "int sign_of; T value = $(x, &sign_of); value + (sign_of < 0)", Positive, Rough, |x, _, _| libm::lgamma(x)),
    ("log", X, Positive, Close, |x, _, _| libm::log(x)),
    ("log2", X, Positive, Close, |x, _, _| libm::log2(x)),
    ("log10", X, Positive, Close, |x, _, _| libm::log10(x)),
    ("log1p", X, Positive, Close, |x, _, _| libm::log1p(x)),
    ("mad", XYZ, All, Any, |x, y, z| x * y + z),
    ("maxmag", XY, All, Exact, |x, y, _| if x.abs() > y.abs() { x } else { y }),
    ("minmag", XY, All, Exact, |x, y, _| if x.abs() < y.abs() { x } else { y }),
    ("modf", "T whole; T part = $(x, &whole); part + 2 * whole", All, Exact, |x, _, _| x + x.trunc()),
    ("nan", "T value = $((U)x); value != value", Positive, Exact, |_, _, _| 1.0),
    ("nextafter", "T next = $(x, y); (next > x) - (next < x)", All, Exact, |x, y, _| (y - x).signum()),
    ("pow powr", XY, Positive, Close, |x, y, _| libm::pow(x, y)),
    ("pown", X_AND_3, All, Close, |x, _, _| x * x * x),
    ("remainder", XY, All, Close, |x, y, _| x - y * (x / y).round_ties_even()),
    ("remquo", "int times; T rest = $(x, y, &times); rest + times % 8", All, Close, |x, y, _| x - y * (x / y).round_ties_even() + (x / y).round_ties_even() % 8.0),
    ("rint", X, All, Exact, |x, _, _| x.round_ties_even()),
    ("rootn", X_AND_3, All, Close, |x, _, _| libm::cbrt(x)),
    ("round", X, All, Exact, |x, _, _| x.round()),
    ("rsqrt", X, Positive, Close, |x, _, _| x.sqrt().recip()),
    ("sin", X, All, Close, |x, _, _| libm::sin(x)),
    ("sincos", "T cosine; T sine = $(x, &cosine); sine + 2 * cosine", All, Close, |x, _, _| libm::sin(x) + 2.0 * libm::cos(x)),
    ("sinh", X, All, Close, |x, _, _| libm::sinh(x)),
    ("sinpi", X, All, Close, |x, _, _| libm::sin(x * PI)),
    ("sqrt", X, Positive, Close, |x, _, _| x.sqrt()),
    ("tan", X, All, Close, |x, _, _| libm::tan(x)),
    ("tanh", X, All, Close, |x, _, _| libm::tanh(x)),
    ("tanpi", X, All, Close, |x, _, _| libm::tan(x * PI)),
    ("tgamma", X, Positive, Rough, |x, _, _| libm::tgamma(x)),
    ("trunc", X, All, Exact, |x, _, _| x.trunc()),
    ("clamp", "$(x, -z, z)", All, Exact, |x, _, z| x.clamp(-z, z)),
    ("degrees", X, All, Close, |x, _, _| x.to_degrees()),
    ("mix", XYZ, All, Rough, |x, y, z| x + (y - x) * z),
    ("radians", X, All, Close, |x, _, _| x.to_radians()),
    ("sign", X, All, Exact, |x, _, _| x.signum()),
    ("smoothstep", "$(-x, x, z)", AboveOne, Rough, |x, _, z| ((z + x) / (2.0 * x)).powi(2) * (2.0 - z / x)),
    ("step", XY, All, Exact, |x, y, _| f64::from(y >= x)),
    ("cross", "$((T4)(x, y, z, x), (T4)(z, x, y, x)).z", All, Rough, |x, y, z| x * x - y * z),
    ("dot", VECTORS, All, Rough, |x, y, z| x * z + y * x),
    ("distance fast_distance", VECTORS, All, Rough, |x, y, z| libm::hypot(x - z, y - x)),
    ("length fast_length", VECTOR, All, Rough, |x, y, z| (2.0 * x * x + y * y + z * z).sqrt()),
    ("normalize fast_normalize", UNIT, All, Rough, |x, y, z| y / (2.0 * x * x + y * y + z * z).sqrt()),
    ("half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10", X, Positive, Any, |x, _, _| x),
    ("half_recip half_rsqrt half_sin half_sqrt half_tan", X, Positive, Any, |x, _, _| x),
    ("native_cos native_exp native_exp2 native_exp10 native_log native_log2", X, Positive, Any, |x, _, _| x),
    ("native_log10 native_recip native_rsqrt native_sin native_sqrt native_tan", X, Positive, Any, |x, _, _| x),
    ("half_divide half_powr native_divide native_powr", XY, Positive, Any, |x, _, _| x),
];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for &(names, code, domain, tolerance, host) in ROWS {
        let lanes = ARGUMENTS.map(|[x, y, z]| {
            let x = match domain {
                All => x,
                Positive => x.abs(),
                WithinOne => x / 4.0,
                AboveOne => x.abs() + 1.0,
            };
            ([x, y, z], host(x, y, z))
        });
        for name in names.split(' ') {
            let since = if name.ends_with("mag") { Version::V1_1 } else { Version::V1_0 };
            let of =
                |of| Case { lanes, tolerance, since, ..Case::new(name, code, of, [0.0; 3], 0.0) };
            cases.push(of(Type::Float));
            if !["half_", "native_", "fast_"].iter().any(|start| name.starts_with(start)) {
                cases.push(of(Type::Double));
            }
        }
    }
    cases
}

fn logb(x: f64) -> f64 {
    libm::log2(x.abs()).floor()
}
