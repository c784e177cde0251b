/* picocl for C and C++. Generated from the library's source; do not edit. */

#ifndef PICOCL_H
#define PICOCL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The room for each text of a device, with its NUL. Longer text is `PICOCL_TOO_LONG`, never cut.
 */
#define PICOCL_TEXT_SIZE 256

/**
 * The most entries in a list of what was passed over.
 */
#define PICOCL_MOST_PASSED_OVER 16

/**
 * The kind of failure.
 */
typedef enum picocl_code {
  /**
   * Success.
   */
  PICOCL_OK = 0,
  /**
   * No OpenCL library could be opened, or the guard found no driver.
   */
  PICOCL_NO_LIBRARY,
  /**
   * No platform has a device, or the guard passed over every one.
   */
  PICOCL_NO_DEVICE,
  /**
   * The storage is too small; see `needed`.
   */
  PICOCL_TOO_SMALL,
  /**
   * An OpenCL call is absent, failed or gave an invalid answer; see `status`.
   */
  PICOCL_CALL_FAILED,
  /**
   * The device cannot build from source, so it was not checked.
   */
  PICOCL_NO_COMPILER,
  /**
   * The device computed a wrong result.
   */
  PICOCL_WRONG_RESULT,
  /**
   * A required pointer is null, or the `picocl` is not open.
   */
  PICOCL_BAD_ARGUMENT,
  /**
   * A device's text is longer than `PICOCL_TEXT_SIZE`, or a list than picocl's own room for it.
   */
  PICOCL_TOO_LONG,
} picocl_code;

/**
 * Why a driver or a device was not chosen.
 */
typedef enum picocl_reason {
  /**
   * For a reason that only the entry's `text` gives.
   */
  PICOCL_REASON_OTHER = 0,
  /**
   * The library cannot be loaded.
   */
  PICOCL_REASON_NOT_LOADABLE,
  /**
   * The library is not an OpenCL driver.
   */
  PICOCL_REASON_NOT_A_DRIVER,
  /**
   * The driver lists no device.
   */
  PICOCL_REASON_NO_DEVICES,
  /**
   * The driver crashed. `number` is the signal or the Windows exception code.
   */
  PICOCL_REASON_CRASHED,
  /**
   * The driver ended the process. `number` is the status.
   */
  PICOCL_REASON_EXITED,
  /**
   * The driver did not finish in time.
   */
  PICOCL_REASON_TIMED_OUT,
  /**
   * A call failed. `number` is its status, or 0 for an answer that cannot be used.
   */
  PICOCL_REASON_FAILED,
  /**
   * The device computed wrong results.
   */
  PICOCL_REASON_WRONG_RESULTS,
  /**
   * The device cannot build from source, so it cannot be proven to work.
   */
  PICOCL_REASON_NO_COMPILER,
  /**
   * The device does not meet the needs.
   */
  PICOCL_REASON_UNSUITABLE,
  /**
   * A device that ranks at least as high passed first.
   */
  PICOCL_REASON_OUTRANKED,
  /**
   * The device passed in a child process, but the application finds another in its place.
   */
  PICOCL_REASON_CHANGED,
  /**
   * No child process could be started. `number` is the system's error.
   */
  PICOCL_REASON_NO_CHILD,
} picocl_reason;

/**
 * What went wrong. Each function that takes one fills it in, and accepts null instead.
 */
typedef struct picocl_error {
  /**
   * The value that the function returned.
   */
  enum picocl_code code;
  /**
   * The driver's own status, or 0.
   */
  int32_t status;
  /**
   * With `PICOCL_TOO_SMALL`, how many elements are needed.
   */
  size_t needed;
  /**
   * For `picocl_error_text`.
   */
  char text[128];
} picocl_error;

/**
 * An open OpenCL library. It may be copied and shared between threads, and needs no closing.
 */
typedef struct picocl {
  /**
   * Private.
   */
  bool is_open;
  /**
   * Private.
   */
  size_t storage[160];
} picocl;

/**
 * A device and its main properties.
 */
typedef struct picocl_device {
  /**
   * Its `cl_device_id`.
   */
  void *id;
  /**
   * Its `cl_platform_id`.
   */
  void *platform;
  /**
   * `CL_DEVICE_TYPE_*` bits.
   */
  uint64_t kind;
  /**
   * Bytes of global memory.
   */
  uint64_t memory_size;
  /**
   * Its number of compute units.
   */
  uint32_t compute_units;
  /**
   * The device's name.
   */
  char name[PICOCL_TEXT_SIZE];
  /**
   * Who made it.
   */
  char vendor[PICOCL_TEXT_SIZE];
  /**
   * `OpenCL <major>.<minor>`, then the vendor's own text.
   */
  char version[PICOCL_TEXT_SIZE];
  /**
   * The driver's own version.
   */
  char driver_version[PICOCL_TEXT_SIZE];
  /**
   * The platform's name.
   */
  char platform_name[PICOCL_TEXT_SIZE];
} picocl_device;

/**
 * Gives the address of the OpenCL function with this name, or null.
 */
typedef void *(*picocl_lookup)(const char *name, void *user);

/**
 * A description of a device, which meets it if it meets every part. A part that is 0 or null asks
 * for nothing.
 */
typedef struct picocl_wish {
  /**
   * The device is of one of these kinds, as `CL_DEVICE_TYPE_*` bits.
   */
  uint64_t kind;
  /**
   * It has at least this many bytes of global memory.
   */
  uint64_t memory_size;
  /**
   * It has all of these extensions. Spaces separate the names, in up to 1,024 bytes.
   */
  const char *extensions;
  /**
   * It has at least this version of OpenCL.
   */
  uint8_t major_version;
  /**
   * The rest of that version.
   */
  uint8_t minor_version;
} picocl_wish;

/**
 * How to choose a device. Zero it, then set what matters.
 */
typedef struct picocl_guard {
  /**
   * Where the verdict and programs are kept. It is created if need be, and is UTF-8 on Windows.
   * With null, nothing is kept and every start probes.
   */
  const char *directory;
  /**
   * The longest that a start waits for drivers, in milliseconds. 0 means 10 s.
   */
  uint32_t deadline_ms;
  /**
   * Every device that does not meet this is passed over.
   */
  struct picocl_wish needs;
  /**
   * Devices that meet this rank above the rest. Within each group a GPU comes first.
   */
  struct picocl_wish prefers;
} picocl_guard;

/**
 * A driver, or one device of it, that was not chosen. Its texts are UTF-8 and safe to print.
 */
typedef struct picocl_passed_over {
  /**
   * Why.
   */
  enum picocl_reason reason;
  /**
   * What the reason says, or 0.
   */
  int32_t number;
  /**
   * The driver's library, as it is registered. One that does not fit ends in `...`.
   */
  char library[128];
  /**
   * The device's name, or the system's message for a library that cannot be loaded, or empty.
   */
  char detail[128];
  /**
   * All of the above as one line.
   */
  char text[384];
} picocl_passed_over;

/**
 * What came of `picocl_start`.
 */
typedef struct picocl_started {
  /**
   * The chosen driver, for `picocl_function` and the rest. It stays usable after `picocl_stop`.
   */
  struct picocl cl;
  /**
   * The chosen `cl_device_id`.
   */
  void *device;
  /**
   * Its `cl_platform_id`.
   */
  void *platform;
  /**
   * Its name, safe to print. One that does not fit ends in `...`.
   */
  char name[128];
  /**
   * How many entries `passed_over` has, whether or not a device was chosen.
   */
  size_t passed_over_count;
  /**
   * How many more found no room there.
   */
  size_t left_out;
  /**
   * The drivers and devices that were not chosen.
   */
  struct picocl_passed_over passed_over[PICOCL_MOST_PASSED_OVER];
  /**
   * Private.
   */
  bool is_started;
  /**
   * Private.
   */
  uint64_t storage[1536];
} picocl_started;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * One line that names the call and its status. It lives as long as `error`.
 *
 * # Safety
 * `error` must be null, or have been filled in by a picocl function.
 */
const char *picocl_error_text(const struct picocl_error *error);

/**
 * Lists the devices of all platforms, and sets `count` to how many there are. With less `room`
 * than that, it fills what fits and gives `PICOCL_TOO_SMALL`. A platform may have 256 devices.
 *
 * A platform or device that fails is left out, and hides no other: the result is then the first
 * such failure, and the first `count` devices are still valid.
 *
 * # Safety
 * `cl` must have been opened, and `devices` have room for `room` elements.
 */
enum picocl_code picocl_devices(const struct picocl *cl,
                                struct picocl_device *devices,
                                size_t room,
                                size_t *count,
                                struct picocl_error *error);

/**
 * Picks the first GPU of any platform, else the first CPU.
 *
 * # Safety
 * `cl` must have been opened, and `device` be writable.
 */
enum picocl_code picocl_pick(const struct picocl *cl,
                             struct picocl_device *device,
                             struct picocl_error *error);

/**
 * Builds and runs the reference kernel on a device, and compares every result. Unless null,
 * `kernel_ns` gets the kernel's time, or 0 if the device gives none.
 *
 * # Safety
 * `cl` must have been opened, and `device` have come from it.
 */
enum picocl_code picocl_check(const struct picocl *cl,
                              const struct picocl_device *device,
                              uint64_t *kernel_ns,
                              struct picocl_error *error);

/**
 * Opens the system's OpenCL library, or the one that `PICOCL_LIBRARY` names. A setuid or otherwise
 * privileged program ignores that variable. Where there is no `dlopen`, it gives
 * `PICOCL_NO_LIBRARY`: use `picocl_open_with`.
 *
 * # Safety
 * `cl` must be writable.
 */
enum picocl_code picocl_open(struct picocl *cl, struct picocl_error *error);

/**
 * Opens OpenCL through a lookup function, which is passed `user`.
 *
 * # Safety
 * `cl` must be writable, and each address from `lookup` must stay callable from then on.
 */
enum picocl_code picocl_open_with(struct picocl *cl,
                                  picocl_lookup lookup,
                                  void *user,
                                  struct picocl_error *error);

/**
 * The address of a core OpenCL function such as `"clCreateContext"`, or null.
 *
 * # Safety
 * `cl` must have been opened, and `name` be a string.
 */
void *picocl_function(const struct picocl *cl, const char *name);

/**
 * As `picocl_build`, for a program that does not use the guard. It keeps up to 256 MiB of programs
 * in `directory`.
 *
 * # Safety
 * `cl` must have been opened, `device` be one of its `cl_device_id`s and `context` a live
 * `cl_context` on it. `directory` and `source` must be strings, and `program` be writable.
 */
enum picocl_code picocl_build_cached(const struct picocl *cl,
                                     const char *directory,
                                     void *device,
                                     void *context,
                                     const char *source,
                                     const char *options,
                                     void **program,
                                     struct picocl_error *error);

/**
 * Tries each driver in a child process, and loads only that of the best device that works. With no
 * driver installed it gives `PICOCL_NO_LIBRARY`, and with no suitable one that works
 * `PICOCL_NO_DEVICE`; `passed_over` then says why.
 *
 * If the process ends before the first `picocl_build` has returned, or `picocl_settle` or
 * `picocl_stop` is called, it counts as having died in the driver, and the next start probes again.
 *
 * # Safety
 * `guard` must be readable, with null or a string in each pointer, and `started` be writable.
 */
enum picocl_code picocl_start(const struct picocl_guard *guard,
                              struct picocl_started *started,
                              struct picocl_error *error);

/**
 * Builds a source for the chosen device through the guard's program cache, and sets `program` to a
 * `cl_program` for the caller to release. If the build itself fails, `program` is set all
 * the same, for its log; after any other failure it is null. `options` may be null.
 *
 * # Safety
 * `started` must have been through `picocl_start`, `context` be a live `cl_context` on its device,
 * `source` be a string, and `program` be writable.
 */
enum picocl_code picocl_build(const struct picocl_started *started,
                              void *context,
                              const char *source,
                              const char *options,
                              void **program,
                              struct picocl_error *error);

/**
 * Counts all work until `picocl_settle` or `picocl_stop` as part of the start, such as the first
 * launch.
 *
 * # Safety
 * `started` must be null or have been through `picocl_start`, and no other thread be using it.
 */
void picocl_watch(struct picocl_started *started);

/**
 * Declares the start over, so that a later death does not make the next start probe again.
 *
 * # Safety
 * `started` must be null or have been through `picocl_start`, and no other thread be using it.
 */
void picocl_settle(struct picocl_started *started);

/**
 * Makes the next start probe again. Call it when the device gives an error or a wrong result that
 * is not the application's fault.
 *
 * # Safety
 * `started` must be null or have been through `picocl_start`, and no other thread be using it.
 */
void picocl_distrust(struct picocl_started *started);

/**
 * Ends the start, and closes the state directory. The driver stays loaded, and its objects stay
 * usable. After a failed start, or a second time, it does nothing.
 *
 * # Safety
 * `started` must be null or have been through `picocl_start`, and no copy of it may be used after.
 */
void picocl_stop(struct picocl_started *started);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PICOCL_H */
