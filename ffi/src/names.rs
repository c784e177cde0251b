//! Where systems keep their OpenCL library.

/// The environment variable that names the only OpenCL library to try. A process that
/// [is privileged](crate::is_privileged) ignores it.
pub const LIBRARY_VARIABLE: &str = "PICOCL_LIBRARY";

/// A path in the library directory of this word size.
macro_rules! under {
    ($base:literal, $file:literal) => {
        if cfg!(target_pointer_width = "64") {
            concat!($base, "64/", $file)
        } else {
            concat!($base, "/", $file)
        }
    };
}

/// The OpenCL libraries to try on this operating system, in order.
pub const LIBRARY_NAMES: &[&str] = if cfg!(windows) {
    &["OpenCL.dll"]
} else if cfg!(target_vendor = "apple") {
    &["/System/Library/Frameworks/OpenCL.framework/OpenCL"]
} else if cfg!(target_os = "android") {
    // Bare names first: apps may not open most absolute paths.
    &[
        "libOpenCL.so",
        "libGLES_mali.so",
        "libmali.so",
        "libOpenCL-pixel.so",
        "libOpenCL-car.so",
        under!("/system/vendor/lib", "libOpenCL.so"),
        under!("/system/vendor/lib", "egl/libGLES_mali.so"),
        under!("/system/vendor/lib", "libPVROCL.so"),
        under!("/system/lib", "libOpenCL.so"),
        under!("/system/lib", "egl/libGLES_mali.so"),
    ]
} else if cfg!(target_env = "ohos") {
    &[
        under!("/vendor/lib", "chipsetsdk/libGLES_mali.so"),
        under!("/vendor/lib", "chipsetsdk/libhvgr_v200.so"),
        under!("/vendor/lib", "chipsetsdk/libEGL_impl.so"),
    ]
} else {
    &[
        "libOpenCL.so.1",
        "libOpenCL.so",
        "libMaliOpenCL.so.1",
        "libMaliOpenCL.so",
        "libmali.so",
        "libGLES_mali.so",
    ]
};
