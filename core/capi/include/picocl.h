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
 * The kind of failure.
 */
typedef enum picocl_code {
  /**
   * Success.
   */
  PICOCL_OK = 0,
  /**
   * No OpenCL library could be opened.
   */
  PICOCL_NO_LIBRARY,
  /**
   * No platform has a device.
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
 * Gives the address of the OpenCL function with this name, or null.
 */
typedef void *(*picocl_lookup)(const char *name, void *user);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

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
 * One line that names the call and its status. It lives as long as `error`.
 *
 * # Safety
 * `error` must be null, or have been filled in by a picocl function.
 */
const char *picocl_error_text(const struct picocl_error *error);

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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PICOCL_H */
