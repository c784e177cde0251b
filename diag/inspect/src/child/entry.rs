//! Opening the job's library and reaching its platforms, directly or as a program does.

#![allow(unsafe_code)]

use super::channel::{send, step};
use super::query::{call_error, recorded_version};
use super::{announce, query, system};
use crate::properties::{self, Property};
use crate::protocol::Message;
use picocl::ffi::{Api, IcdError, IcdVersion, Library, Vendor, c_void, cl_platform_id};
use picocl::{Call, DeviceType, Error, Platform};
use picocl_diag_model::OsText;
use picocl_diag_model::facts::LayerEntry;
use picocl_diag_model::job::{Job, Route, Task};
use picocl_diag_model::run::{self as record, Answer, IcdPart, Opened, Refusal, Step};
use picocl_diag_model::text::printable;
use std::ffi::CStr;
use std::ptr;

/// Gets each platform, with what its way in has already shown about it.
pub type Visitor<'a> = &'a mut dyn FnMut(Platform<'_>, record::Platform);

pub fn for_each_platform(job: &Job, visit: Visitor<'_>) -> Result<(), Refusal> {
    for library in &job.preloaded {
        // Its symbols are there for all, as are those of the libraries that a program links to.
        open(library, Route::Application { icd_loader: false })?;
    }
    #[cfg(unix)]
    for copy in &job.from_program {
        send(&Message::Step(Step::loading()));
        system::load_unless_present(copy);
    }
    for other in &job.loaded_first {
        let wake = &mut |platform: Platform<'_>, _| _ = platform.first_device(DeviceType::ALL);
        let _ = open(other, job.route).and_then(|library| through_driver(&library, wake));
    }
    let library = open(&job.library, job.route)?;
    match job.route {
        Route::Driver { .. } => through_driver(&library, visit),
        Route::Application { icd_loader } => through_loader(&library, icd_loader, &job.task, visit),
        Route::Layer => accept_layer(&library),
        Route::Dispatch => {
            super::dispatch::run(&library);
            Ok(())
        }
    }
}

fn open(name: &OsText, route: Route) -> Result<Library, Refusal> {
    send(&Message::Step(Step::loading()));
    system::open(&name.to_os_string(), route).map_err(|error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        Refusal::Open(printable(cause.to_string()))
    })
}

/// The signature of `clGetLayerInfo` and `clGetICDLoaderInfoOCLICD`.
type Query = unsafe extern "system" fn(u32, usize, *mut c_void, *mut usize) -> i32;

fn accept_layer(library: &Library) -> Result<(), Refusal> {
    use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
    let refuse = |reason: &str| Refusal::NotIcd { reason: reason.into(), standalone: false };
    let mut layer_entries = vec![LayerEntry::Plain, LayerEntry::WithProperties];
    layer_entries.retain(|entry| !library.symbol(entry.name()).is_null());
    if layer_entries.is_empty() {
        return Err(refuse("clInitLayer is not exported"));
    }
    send(&Message::Opened(Opened { layer_entries, ..Opened::default() }));
    step("clGetLayerInfo");
    let mut version = 0u32;
    // SAFETY: the symbol must be null or have this signature, which the layer API gives it. The
    // layer may write the four bytes of `version`.
    unsafe {
        let query =
            std::mem::transmute::<*const c_void, Option<Query>>(library.symbol(c"clGetLayerInfo"));
        let query = query.ok_or_else(|| refuse("clGetLayerInfo is not exported"))?;
        query(CL_LAYER_API_VERSION, size_of::<u32>(), (&raw mut version).cast(), ptr::null_mut());
    }
    if version != CL_LAYER_API_VERSION_100 {
        return Err(refuse(&format!("it wants layer API {version}, not 100")));
    }
    Ok(())
}

fn through_driver(library: &Library, visit: Visitor<'_>) -> Result<(), Refusal> {
    let exports = |name| !library.symbol(name).is_null();
    let refusal = |error| match error {
        IcdError::PlatformList(_) => Refusal::Platforms(call_error(Error::from(error))),
        _ => {
            Refusal::NotIcd { reason: error.to_string(), standalone: exports(c"clGetPlatformIDs") }
        }
    };
    let file = system::file_holding(library.symbol(c"clGetExtensionFunctionAddress"));
    send(&Message::Opened(Opened { file, ..Opened::default() }));

    step(Call::clGetExtensionFunctionAddress.name());
    // SAFETY: the library must be a driver that no loader here holds. This process loads no
    // loader, and if the library is not what it claims, the crash is the finding.
    let vendor = unsafe { Vendor::new(|name| library.symbol(name)) }.map_err(refusal)?;
    let mut lacks = Vec::new();
    if !exports(c"clGetPlatformInfo") && vendor.lookup(c"clGetPlatformInfo").is_null() {
        lacks.push(IcdPart::InfoSymbol);
    }
    if vendor.lookup(c"clIcdGetPlatformIDsKHR").is_null() {
        lacks.push(IcdPart::ListLookup);
    }

    step("clIcdGetPlatformIDsKHR");
    let count = vendor.platform_count().map_err(refusal)?;
    if count > query::MOST_LISTED {
        return Err(Refusal::Platforms(query::too_many(Call::clGetPlatformIDs, count)));
    }
    let mut ids = vec![ptr::null_mut(); count];
    vendor.platforms(&mut ids).map_err(refusal)?;
    for id in ids {
        step(Call::clGetPlatformInfo.name());
        // SAFETY: the platform must come from this vendor, and does.
        let (api, version) = unsafe { vendor.api(id) }.map_err(refusal)?;
        let icd2 = version == IcdVersion::V2;
        let record = record::Platform {
            origin: origin(id),
            icd2,
            lacks: lacks.clone(),
            ..Default::default()
        };
        // SAFETY: the platform must suit the table, which forwards to its own functions.
        announce::with(&api, |cl| visit(unsafe { Platform::from_raw(cl, id) }, record));
    }
    Ok(())
}

fn through_loader(
    library: &Library,
    icd_loader: bool,
    task: &Task,
    visit: Visitor<'_>,
) -> Result<(), Refusal> {
    // SAFETY: the symbols must be OpenCL's. Programs trust this library to that extent, and if it
    // is not so, the crash is the finding.
    let api = unsafe { Api::from_lookup(|name| library.symbol(name)) };
    if !api.has(Call::clGetPlatformIDs) {
        return Err(Refusal::Open("it does not export clGetPlatformIDs".into()));
    }
    let file = system::file_holding(library.symbol(c"clGetPlatformIDs"));
    let mut opened = Opened { file, api_level: api_level(&api), ..Opened::default() };
    send(&Message::Opened(opened.clone()));
    announce::with(&api, |cl| {
        let platforms =
            query::list(Call::clGetPlatformIDs, |slots| Ok(cl.platforms_in(slots)?.collect()));
        let platforms = platforms.map_err(Refusal::Platforms)?;
        let answers = self_description(cl.api()).unwrap_or_default();
        opened.identity = identity(&answers);
        if matches!(task, Task::Info(_)) {
            opened.answers = answers;
        }
        for platform in &platforms {
            // Only an ICD platform has a dispatch table to look at.
            opened.order.push(if icd_loader { origin(platform.raw()) } else { None });
        }
        send(&Message::Opened(opened.clone()));
        for (platform, origin) in platforms.into_iter().zip(opened.order) {
            visit(platform, record::Platform { origin, ..Default::default() });
        }
        Ok(())
    })
}

/// The newest version up to which the library exports every function.
fn api_level(api: &Api) -> Option<record::Version> {
    // Withdrawn in 1.1.
    let absent =
        Call::ALL.iter().filter(|&&call| !api.has(call) && call != Call::clSetCommandQueueProperty);
    let gap = absent.map(|call| call.since()).min();
    let levels = Call::ALL.iter().map(|call| call.since());
    levels.filter(|&level| gap.is_none_or(|gap| level < gap)).max().map(recorded_version)
}

/// What a loader says about itself, if it has `cl_loader_info`.
fn self_description(api: &Api) -> Option<Vec<Answer>> {
    let lookup = api.clGetExtensionFunctionAddress().ok()?;
    // SAFETY: the address must be null or have this signature, which `cl_loader_info` gives it.
    let query = unsafe {
        std::mem::transmute::<*mut c_void, Option<Query>>(lookup(
            c"clGetICDLoaderInfoOCLICD".as_ptr(),
        ))
    }?;
    let answer = |property: &Property| {
        let mut text = [0u8; 256];
        // SAFETY: the loader may write as many bytes as it is told, the size of `text`.
        let status =
            unsafe { query(property.key, text.len(), text.as_mut_ptr().cast(), ptr::null_mut()) };
        let text = CStr::from_bytes_until_nul(&text).ok().filter(|_| status == 0)?;
        Some(Answer { name: property.name.into(), bytes: Ok(text.to_bytes().into()) })
    };
    properties::of(properties::LOADER).map(answer).collect()
}

/// A loader's name and version, from what it says about itself.
fn identity(answers: &[Answer]) -> Option<String> {
    let text = |name: &str| {
        let answer = answers.iter().find(|answer| answer.name == name)?;
        answer.bytes.as_ref().ok().map(printable)
    };
    Some(format!("{} {}", text("CL_ICDL_NAME")?, text("CL_ICDL_VERSION")?))
}

/// The file that holds an ICD platform's dispatch table or, if that is on the heap, its code.
fn origin(platform: cl_platform_id) -> Option<OsText> {
    // SAFETY: an ICD platform's first word must point at its table, which `cl_khr_icd` requires.
    let table = unsafe { platform.cast::<*const *const c_void>().read() };
    // SAFETY: the slot must exist, and every table has those of OpenCL 1.0.
    let code = || unsafe { table.add(Call::clGetPlatformInfo.slot()).read() };
    system::file_holding(table.cast()).or_else(|| system::file_holding(code()))
}
