//! Restates the function table for the library, which can depend on no crate.

use std::fmt::Write;

struct Row {
    name: &'static str,
    /// Each one's name and type.
    arguments: &'static [(&'static str, &'static str)],
    result: &'static str,
}

macro_rules! rows {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        const ROWS: &[Row] = &[$(Row {
            name: stringify!($name),
            arguments: &[$((stringify!($arg), stringify!($ty))),*],
            result: stringify!($ret),
        }),*];
    };
}
picocl_ffi::for_each_function!(rows);

macro_rules! keys {
    ($($name:ident),*) => { [$((stringify!($name), picocl_ffi::$name as u32)),*] };
}

/// A call of the macro `table`, and the keys that the library asks for.
pub fn source() -> String {
    let mut text = String::from("table! {\n");
    for (index, row) in ROWS.iter().enumerate() {
        let has = |wanted| row.arguments.iter().any(|(name, _)| *name == wanted);
        let arguments: Vec<_> =
            row.arguments.iter().map(|(name, ty)| format!("{name}: {}", integer(ty))).collect();
        let (name, result) = (row.name, integer(row.result));
        let _ = write!(text, "{index} {name}({}) -> [{result}]", arguments.join(", "));
        if has("errcode_ret") {
            text.push_str(" status(errcode_ret)");
        }
        if has("options") && has("pfn_notify") {
            text.push_str(" callback(pfn_notify)");
        }
        text.push_str(";\n");
    }
    text.push_str("}\n");
    for (name, value) in keys!(
        CL_CONTEXT_DEVICES,
        CL_CONTEXT_PLATFORM,
        CL_DEVICE_GLOBAL_MEM_SIZE,
        CL_DEVICE_NAME,
        CL_DEVICE_PLATFORM,
        CL_DEVICE_TYPE,
        CL_DEVICE_TYPE_ALL,
        CL_DEVICE_VENDOR,
        CL_DEVICE_VENDOR_ID,
        CL_DEVICE_VERSION,
        CL_DRIVER_VERSION,
        CL_PLATFORM_NAME,
        CL_PLATFORM_VENDOR,
        CL_PLATFORM_VERSION,
        CL_PROGRAM_BUILD_LOG
    ) {
        let _ = writeln!(text, "pub const {name}: u32 = {value};");
    }
    text
}

/// The integer type that is passed in the same way as this type.
fn integer(ty: &str) -> &str {
    match ty {
        "()" | "i32" | "u32" | "u64" => ty,
        _ => "usize",
    }
}
