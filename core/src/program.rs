//! Programs: building them, and their logs.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure, refusal};
use crate::info::answered_by;
use crate::object::{Handle, Object, ProgramKind};
use crate::recipe::{self, Hash};
use crate::{Context, Device, Info, Key};
use core::{ffi::CStr, ptr};
use picocl_ffi::*;

/// A program for its context's device.
///
/// Source and options are trusted input: the driver's compiler runs in this process, reads the
/// files that they name, and can crash on them.
#[derive(Debug)]
pub struct Program<'cl> {
    pub(crate) object: Object<'cl, ProgramKind>,
    pub(crate) context: Handle,
    pub(crate) device: Device<'cl>,
    pub(crate) version: Version,
    /// The hash of its source. A program from a binary has none, and ignores options.
    source: Option<Hash>,
    /// The hash of the source and options that its code was built from.
    pub(crate) recipe: Hash,
    has_been_built: bool,
}

pub(crate) struct Facts<'a>(pub(crate) &'a Program<'a>);
answered_by!(Facts<'_>, clGetProgramInfo, |this| this.0.object.api, this.0.raw());

struct Build<'a>(&'a Program<'a>);
answered_by!(
    Build<'_>,
    clGetProgramBuildInfo,
    |this| this.0.object.api,
    this.0.raw(),
    this.0.device.raw()
);

impl<'cl> Context<'cl> {
    /// Creates and builds a program. [`Context::build_with_log`] also tells why a build failed.
    pub fn build(&self, source: &str, options: &CStr) -> Result<Program<'cl>> {
        let mut program = self.program(source)?;
        program.build(options)?;
        Ok(program)
    }

    /// Creates a program from OpenCL C, ready for [`Program::build`]. Text after a NUL is
    /// [`Error::NulInSource`].
    pub fn program(&self, source: &str) -> Result<Program<'cl>> {
        let mut tail = source.bytes().skip_while(|&byte| byte != 0);
        ensure(tail.all(|byte| byte == 0), Error::NulInSource)?;
        let create = self.object.api.clCreateProgramWithSource()?;
        // To the driver, a length of 0 means "read up to a NUL".
        let text = if source.is_empty() { c"".as_ptr() } else { source.as_ptr().cast() };
        // SAFETY: the driver copies one string of the given length. The result is a new program.
        let object = unsafe {
            Object::create(self.object.api, Call::clCreateProgramWithSource, |status| {
                create(self.raw(), 1, &text, &source.len(), status)
            })
        }?;
        Ok(Program::new(self, object, Some(Hash::of_source(source.as_bytes()))))
    }

    /// Creates a program from a SPIR-V module, ready for [`Program::build`]. It is
    /// [`Error::Missing`] where the device takes none.
    ///
    /// # Safety
    /// The module must be valid SPIR-V for OpenCL. Drivers do not check, and crash.
    pub unsafe fn program_from_il(&self, module: &[u8]) -> Result<Program<'cl>> {
        type Create =
            unsafe extern "system" fn(cl_context, *const c_void, usize, *mut i32) -> cl_program;
        const CALL: Call = Call::clCreateProgramWithIL;
        let languages = self.device().size(Key::<_, str>::new(CL_DEVICE_IL_VERSION));
        ensure(languages.is_ok_and(|size| size > 1), Error::Missing(CALL))?;
        let create = match self.object.api.clCreateProgramWithIL() {
            Ok(create) if self.version >= CALL.since() => create,
            _ => {
                let extension =
                    self.device().platform().extension_function(c"clCreateProgramWithILKHR")?;
                let address = extension.ok_or(Error::Missing(CALL))?.as_ptr();
                // SAFETY: the function must have this signature, which `cl_khr_il_program` gives it.
                unsafe { core::mem::transmute::<*mut c_void, Create>(address) }
            }
        };
        // SAFETY: the driver copies the module, for which the caller vouches. The result is a new
        // program.
        let object = unsafe {
            Object::create(self.object.api, CALL, |status| {
                create(self.raw(), module.as_ptr().cast(), module.len(), status)
            })
        }?;
        Ok(Program::new(self, object, Some(Hash::of_source(module))))
    }
}

impl<'cl> Program<'cl> {
    pub(crate) fn new(
        context: &Context<'cl>,
        object: Object<'cl, ProgramKind>,
        source: Option<Hash>,
    ) -> Self {
        Self {
            object,
            context: context.object.handle(),
            device: context.device(),
            version: context.version,
            source,
            recipe: recipe::UNKNOWN,
            has_been_built: false,
        }
    }

    /// Compiles and links the program with the given compiler options. Options that end in a bare
    /// `-D` or `-I` crash PoCL, and are [`Error::IncompleteOption`].
    ///
    /// Building again gives `CL_INVALID_OPERATION` while one of the program's kernels exists or a
    /// launch of one is unfinished. A program from a stored binary stays as it is.
    pub fn build(&mut self, options: &CStr) -> Result<()> {
        let last = options.to_bytes().trim_ascii_end().rsplit(u8::is_ascii_whitespace).next();
        ensure(!matches!(last, Some(b"-D" | b"-I")), Error::IncompleteOption)?;
        if self.has_been_built {
            if self.source.is_none() {
                // There is nothing to compile, and PoCL aborts.
                return Ok(());
            }
            // Oclgrind does not refuse, and frees the code that its kernels run. Each of them holds
            // a reference, and none can be made during this call.
            let references: u32 = Facts(self).get(Key::new(CL_PROGRAM_REFERENCE_COUNT))?;
            ensure(references <= 1, refusal(Call::clBuildProgram, Status::INVALID_OPERATION))?;
        }
        let build = self.object.api.clBuildProgram()?;
        let device = self.device.raw();
        // Drivers differ in what they keep after a failure.
        self.recipe = recipe::UNKNOWN;
        // SAFETY: the one device must be the context's and the options end in NUL; both hold.
        // With no callback, the build is over when the call returns.
        let status =
            unsafe { build(self.raw(), 1, &device, options.as_ptr(), None, ptr::null_mut()) };
        check(Call::clBuildProgram, status)?;
        self.has_been_built = true;
        if let Some(source) = self.source {
            self.recipe = source.and(options.to_bytes());
        }
        Ok(())
    }

    /// The last build's log, in the front of `storage`. It is bytes, because compilers quote
    /// source lines and file names as they find them.
    pub fn log<'s>(&self, storage: &'s mut [u8]) -> Result<&'s [u8]> {
        let log = Build(self).list(Key::new(CL_PROGRAM_BUILD_LOG), storage)?;
        Ok(log.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    /// The built program's kernels, read into `storage`. Before OpenCL 1.2 it is
    /// [`Error::Missing`].
    pub fn kernel_names<'s>(&self, storage: &'s mut [u8]) -> Result<impl Iterator<Item = &'s str>> {
        ensure(self.version >= Version::V1_2, Error::Missing(Call::clGetProgramInfo))?;
        let names = match Facts(self).get::<usize>(Key::new(CL_PROGRAM_NUM_KERNELS)) {
            // NVIDIA's driver crashes when asked for no names.
            Ok(0) => "",
            _ => Facts(self).text(Key::new(CL_PROGRAM_KERNEL_NAMES), storage)?,
        };
        Ok(names.split(';').filter(|name| !name.is_empty()))
    }

    /// The driver's handle, on loan: it stays ours to release.
    pub fn raw(&self) -> cl_program {
        self.object.raw()
    }
}
