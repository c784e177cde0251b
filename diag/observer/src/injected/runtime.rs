//! What compiled code expects of a C library. The accesses are volatile so that the compiler does
//! not turn each loop into a call of the function that it is in.

use core::arch::{asm, global_asm};

/// Gives a function a C name that stays inside this library.
macro_rules! provide {
    ($($name:literal = $function:ident),*) => {$(
        global_asm!(
            concat!(".globl ", $name),
            concat!(".hidden ", $name),
            concat!(".type ", $name, ", %function"),
            concat!($name, ":"),
            jump!(),
            sym $function,
        );
    )*};
}

#[cfg(target_arch = "x86_64")]
macro_rules! jump {
    () => {
        "jmp {}"
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! jump {
    () => {
        "b {}"
    };
}

provide!("memcpy" = copy, "memmove" = copy, "memset" = fill, "strlen" = length);
provide!("memcmp" = compare, "bcmp" = compare);

// Arm's unwinding tables name these. Nothing is ever thrown here.
#[cfg(target_arch = "arm")]
provide!("__aeabi_unwind_cpp_pr0" = refuse_unwinding, "__aeabi_unwind_cpp_pr1" = refuse_unwinding);

#[cfg(target_arch = "arm")]
extern "C" fn refuse_unwinding() -> u32 {
    const FAILURE: u32 = 9;
    FAILURE
}

unsafe extern "C" fn copy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    let is_forward = to.addr() < from.addr();
    for step in 0..count {
        let index = if is_forward { step } else { count - 1 - step };
        // SAFETY: both must have `count` bytes, which C requires of the caller.
        unsafe { to.add(index).write_volatile(from.add(index).read_volatile()) };
    }
    to
}

unsafe extern "C" fn fill(to: *mut u8, byte: i32, count: usize) -> *mut u8 {
    for index in 0..count {
        // SAFETY: there must be `count` bytes, which C requires of the caller.
        unsafe { to.add(index).write_volatile(byte as u8) };
    }
    to
}

unsafe extern "C" fn compare(left: *const u8, right: *const u8, count: usize) -> i32 {
    for index in 0..count {
        // SAFETY: both must have `count` bytes, which C requires of the caller.
        let (a, b) = unsafe { (left.add(index).read_volatile(), right.add(index).read_volatile()) };
        if a != b {
            return i32::from(a) - i32::from(b);
        }
    }
    0
}

unsafe extern "C" fn length(text: *const u8) -> usize {
    let mut length = 0;
    // SAFETY: the text must end in a NUL, which C requires of the caller.
    while unsafe { text.add(length).read_volatile() } != 0 {
        length += 1;
    }
    length
}

/// The lints of this crate rule a panic out.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction must not return, and is one that traps.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("ud2", options(noreturn));
        #[cfg(not(target_arch = "x86_64"))]
        asm!("udf #0", options(noreturn));
    }
}
