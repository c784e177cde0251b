//! Calls that succeed and calls that fail.

use crate::{Bed, LINKED};
use picocl_tests::json;

#[test]
#[ignore = "needs PoCL"]
fn failures_are_kept_by_kind_with_what_came_after() {
    let bed = Bed::pocl();
    let body = r#"start();
        for (int i = 0; i < 3; i++) clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL);
        start();
        cl_kernel kernel = kernel_of("kernel void k(int n) {}");
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
        size_t one = 1, huge = 1 << 20;
        clSetKernelArg(kernel, 0, 4, &one);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
        clFinish(queue);
        assert(!clCreateBuffer(context, 0, 0, NULL, NULL));
        assert(clSetKernelArg(kernel, 5, 4, &one) == CL_INVALID_ARG_INDEX);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &huge, &huge, 0, NULL, NULL)"#;
    let (process, _) = bed.succeeds(bed.program(body, LINKED));
    let mut seen = Vec::new();
    for it in &process.failures {
        let detail = it.detail.as_deref().unwrap_or_default();
        seen.push((
            &*it.status_name,
            it.count,
            it.kinds,
            detail,
            it.succeeded_later,
            it.worked_later,
        ));
        assert!(it.survived_for.is_some());
    }
    let expected = [
        ("CL_DEVICE_NOT_FOUND", 3, Some(4), "", true, true),
        ("CL_DEVICE_NOT_FOUND", 1, Some(8), "", true, true),
        ("CL_INVALID_BUFFER_SIZE", 1, None, "0 bytes", false, false),
        ("CL_INVALID_ARG_INDEX", 1, None, "kernel k, argument 5, 4 bytes", false, false),
        ("CL_INVALID_WORK_GROUP_SIZE", 1, None, "kernel k, work-group of 1048576", false, false),
    ];
    assert_eq!(seen, expected);
    assert_eq!((process.calls, process.launches), (20, 1));
    let device = process.devices().next().unwrap();
    assert!(
        device.kinds & 2 != 0 && device.memory_bytes > 0 && device.version.starts_with("OpenCL")
    );
    assert_eq!(
        process.platforms[0].origin.as_ref().unwrap().to_path(),
        picocl_tests::real::pocl().canonicalize().unwrap()
    );
}

#[test]
#[ignore = "needs PoCL"]
fn a_failed_build_has_its_log_with_or_without_a_callback() {
    let bed = Bed::pocl();
    let done = "static int told; void done(cl_program program, void *data) { ++*(int *)data; }";
    for (callback, told) in [("NULL, NULL", 0), ("done, &told", 1)] {
        let body = format!(
            r#"start();
            clBuildProgram(program_of("kernel void k() {{ int secret = unknown; }}"), 0, NULL, "-DHIDDEN", {callback});
            assert(told == {told})"#
        );
        let (process, _) = bed.succeeds(bed.program_with(done, &body, LINKED));
        let [failed] = &process.failures[..] else { panic!("{:?}", process.failures) };
        assert_eq!((failed.status, failed.count, failed.succeeded_later), (-11, 1, false));
        assert_eq!(failed.device.as_ref(), Some(&process.devices().next().unwrap().name));
        assert!(
            failed.build_log.iter().any(|line| line.contains("undeclared identifier 'unknown'"))
        );
        let all = format!("{process:?}");
        assert!(!all.contains("secret") && !all.contains("HIDDEN"), "{all}");
    }
}

#[test]
#[ignore = "needs CUDA's loader"]
fn a_driver_that_the_program_leaves_alone_is_not_asked_for_devices() {
    let bed = Bed::fake(json!({ "faults": [{ "at": "clGetDeviceIDs", "do": "crash" }] }));
    let body = format!("visit({:?})", picocl_tests::real::nvidia_loader());
    let (process, _) = bed.succeeds(bed.program(&body, &[]));
    assert_eq!((process.platforms.len(), process.unasked_platforms), (1, vec![0]));
}

#[test]
#[ignore = "needs ocl-icd"]
fn every_call_of_many_threads_is_counted() {
    let bed = Bed::healthy();
    let work = "static pthread_barrier_t all; static pthread_mutex_t turn;
        void call_in_turn(void) { pthread_mutex_lock(&turn); one_call(); pthread_mutex_unlock(&turn); }
        void *work(void *waits) { call_in_turn(); if (waits) pthread_barrier_wait(&all); call_in_turn(); return NULL; }";
    // More threads come and go than there are places, and then more than that are alive at once.
    let body = "start(); static pthread_t threads[1500];
        pthread_attr_t small; pthread_attr_init(&small); pthread_attr_setstacksize(&small, 1 << 17);
        for (int i = 0; i < 1500; i++) { pthread_create(threads, &small, work, NULL); pthread_join(*threads, NULL); }
        pthread_barrier_init(&all, NULL, 1500);
        for (int i = 0; i < 1500; i++) assert(!pthread_create(threads + i, &small, work, &all));
        for (int i = 0; i < 1500; i++) pthread_join(threads[i], NULL)";
    let (process, _) = bed.succeeds(bed.program_with(work, body, LINKED));
    assert_eq!((process.calls, process.unfinished.len()), (3 + 4 * 1500, 0));
}
