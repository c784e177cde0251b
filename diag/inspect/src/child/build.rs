//! Building a user's program, and describing its kernels.

use super::check::whole_build_log;
use super::query::{self, call_error, growing};
use crate::source_names::UsersNames;
use base64::prelude::{BASE64_STANDARD, Engine};
use picocl::{Device, Error, Info, Kernel, ParameterInfo, Program, Version};
use picocl_diag_model::job::Source;
use picocl_diag_model::run::{self as record, Built, CallError, KernelFacts};
use picocl_diag_model::text::{each_line, printable};
use std::ffi::CString;

/// The most bytes in an exported binary.
pub const LARGEST_BINARY: usize = 32 << 20;

pub fn run(device: Device<'_>, described: &record::Device, source: &Source) -> Built {
    let mut built = Built::default();
    let written = source.headers.iter().try_for_each(|(name, text)| std::fs::write(name, text));
    built.error = match written {
        Ok(()) => build(device, described, source, &mut built).err().map(call_error),
        Err(error) => Some(CallError {
            call: None,
            status: None,
            message: format!("included files need a writable temporary directory: {error}"),
        }),
    };
    built
}

fn build(
    device: Device<'_>,
    described: &record::Device,
    source: &Source,
    built: &mut Built,
) -> picocl::Result<()> {
    // Before 1.2, a program cannot say what kernels it has.
    let can_describe = Version::parse(described.version.as_bytes()) >= Some(Version::V1_2);
    let options =
        format!("{}{}", if can_describe { "-cl-kernel-arg-info " } else { "" }, source.options);
    let mut program = device.context()?.program(&source.text)?;
    let result = program.build(&CString::new(options).expect("arguments have no NUL"));
    let names = UsersNames::new(source);
    for line in each_line(&whole_build_log(&program)) {
        built.log += &names.restore(&line);
        built.log.push('\n');
    }
    result?;
    if can_describe {
        let names = growing(0, 16 << 20, |storage| {
            Ok(program.kernel_names(storage)?.map(String::from).collect::<Vec<_>>())
        })?;
        built.kernels =
            Some(names.iter().map(|name| describe(&program, name)).collect::<picocl::Result<_>>()?);
    }
    if source.export {
        built.binary = Some(growing(0, LARGEST_BINARY, |storage| {
            Ok(BASE64_STANDARD.encode(program.export(storage)?))
        })?);
    }
    Ok(())
}

fn describe(program: &Program<'_>, name: &str) -> picocl::Result<KernelFacts> {
    let kernel = program.kernel::<()>(&CString::new(name).map_err(|_| Error::OutOfRange)?)?;
    let parameters = kernel.parameters()?.take(query::MOST_LISTED);
    Ok(KernelFacts {
        name: printable(name),
        arguments: parameters
            .map(|parameter| declaration(&parameter).unwrap_or("?".into()))
            .collect(),
        work_group_size: kernel.get(Kernel::WORK_GROUP_SIZE)?,
        local_bytes: kernel.get(Kernel::LOCAL_MEM_SIZE)?,
        private_bytes: kernel.get(Kernel::PRIVATE_MEM_SIZE)?,
    })
}

/// A parameter as it would be declared, such as `global const float* a`.
fn declaration(parameter: &ParameterInfo<'_>) -> picocl::Result<String> {
    use opencl_sys::*;
    let text = |key| growing(0, 1 << 16, |storage| parameter.text(key, storage).map(printable));
    let space = match parameter.get(ParameterInfo::ADDRESS_QUALIFIER)? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => "global ",
        CL_KERNEL_ARG_ADDRESS_LOCAL => "local ",
        CL_KERNEL_ARG_ADDRESS_CONSTANT => "constant ",
        _ => "",
    };
    let is_const =
        parameter.get(ParameterInfo::TYPE_QUALIFIER)? & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
            && space != "constant ";
    Ok(format!(
        "{space}{}{} {}",
        if is_const { "const " } else { "" },
        text(ParameterInfo::TYPE_NAME)?,
        text(ParameterInfo::NAME)?
    ))
}
