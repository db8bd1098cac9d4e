// An OpenCL driver with one fault.
//
// With most faults it describes one GPU, and cannot make a context:
//   healthy                          nothing else is wrong
//   not_icd                          has no clIcdGetPlatformIDsKHR
//   zero_devices, no_fp64            as they say
//   null_dispatch                    leaves its table empty but for clGetPlatformInfo
//   null_devinfo, null_context       leaves that one entry empty
//   short_11                         has OpenCL 1.1, and a table that ends at an unreadable page
//   segv_platforms, segv_devices     crashes in that call
//   hang_platforms, hang_devices     hangs in that call
//   babble                           hangs while printing without end
//   abort_loading                    aborts with a message as soon as it is loaded
//   slow_start                       takes two seconds to load
// With these it is the real driver that REAL_DRIVER names, with an entry of its table changed:
//   real_float_only                  denies having fp64
//   real_wrong_answer                flips the last bit of what is read back
//   real_faltering                   fails at what FAULT names at the time: "build", "memory" or "kernel"
//   real_loose                       builds with the options in LOOSE_OPTIONS, and not the caller's
//   real_null_entry                  leaves empty an entry that the probe does not call
#include "common.h"

static Object platform, device;

static void stumble(const char* crash, const char* hang) {
  if (has(crash)) raise(SIGSEGV);
  while (has(hang)) pause();
  while (has("babble")) puts("still here");
}

static const char* version(void) { return has("short_11") ? "OpenCL 1.1 " : "OpenCL 1.2 "; }

static cl_int platform_info(cl_platform_id self, cl_platform_info name, size_t room, void* out, size_t* size) {
  switch (name) {
    case CL_PLATFORM_VERSION: return TEXT(version());
    case CL_PLATFORM_EXTENSIONS: return TEXT("cl_khr_icd");
    default: return TEXT(variant);
  }
}

static cl_int device_info(cl_device_id self, cl_device_info name, size_t room, void* out, size_t* size) {
  switch (name) {
    case CL_DEVICE_NAME: return TEXT("Faulty GPU");
    case CL_DEVICE_VERSION: return TEXT(version());
    case CL_DEVICE_TYPE: return NUMBER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_DOUBLE_FP_CONFIG: return NUMBER(cl_device_fp_config, has("no_fp64") ? 0 : CL_FP_FMA);
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE: return NUMBER(cl_bool, CL_TRUE);
    default: return CL_INVALID_VALUE;
  }
}

static cl_int device_ids(cl_platform_id self, cl_device_type type, cl_uint room, cl_device_id* out, cl_uint* count) {
  stumble("segv_devices", "hang_devices");
  if (has("zero_devices") || !(type & CL_DEVICE_TYPE_GPU)) return CL_DEVICE_NOT_FOUND;
  if (out) *out = (cl_device_id)&device;
  if (count) *count = 1;
  return CL_SUCCESS;
}

static cl_context no_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                             void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  if (status) *status = CL_DEVICE_NOT_AVAILABLE;
  return NULL;
}

static cl_int without_fp64(cl_device_id self, cl_device_info name, size_t room, void* out, size_t* size) {
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG) return NUMBER(cl_device_fp_config, 0);
  return real.clGetDeviceInfo(self, name, room, out, size);
}

static cl_int misread(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* out,
                      cl_uint waits, const cl_event* events, cl_event* event) {
  const cl_int status = real.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, out, waits, events, event);
  *(char*)out ^= 1;
  return status;
}

static bool fails_at(const char* what) { return getenv("FAULT") && strcmp(getenv("FAULT"), what) == 0; }

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                    void (*notify)(cl_program, void*), void* data) {
  return fails_at("build") ? CL_BUILD_PROGRAM_FAILURE
                           : real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_mem allocate(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (status) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return fails_at("memory") ? NULL : real.clCreateBuffer(context, flags, size, host, status);
}

static cl_int event_info(cl_event event, cl_event_info name, size_t room, void* out, size_t* size) {
  return fails_at("kernel") ? NUMBER(cl_int, CL_OUT_OF_RESOURCES) : real.clGetEventInfo(event, name, room, out, size);
}

static cl_int build_loosely(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                            void (*notify)(cl_program, void*), void* data) {
  return real.clBuildProgram(program, count, devices, getenv("LOOSE_OPTIONS"), notify, data);
}

static void patch(cl_icd_dispatch* table) {
  if (has("real_loose")) table->clBuildProgram = build_loosely;
  if (has("real_float_only")) table->clGetDeviceInfo = without_fp64;
  if (has("real_wrong_answer")) table->clEnqueueReadBuffer = misread;
  if (has("real_null_entry")) table->clEnqueueMapBuffer = NULL;
  if (has("real_faltering")) {
    table->clBuildProgram = build;
    table->clCreateBuffer = allocate;
    table->clGetEventInfo = event_info;
  }
}

static cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count) {
  stumble("segv_platforms", "hang_platforms");
  if (out) *out = strncmp(variant, "real_", 5) == 0 ? real_platform(patch) : (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

__attribute__((constructor)) static void start(void) {
  if (has("slow_start")) sleep(2);
  if (has("abort_loading")) {
    fputs("no licence\n", stderr);
    abort();
  }

  const size_t page = getpagesize();
  const size_t size = has("short_11") ? offsetof(cl_icd_dispatch, clCreateSubDevices) : sizeof(cl_icd_dispatch);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  cl_icd_dispatch* table = platform.table = device.table = (cl_icd_dispatch*)(pages + page - size);
  table->clGetPlatformInfo = platform_info;
  if (has("null_dispatch")) return;
  table->clGetDeviceIDs = device_ids;
  if (!has("null_devinfo")) table->clGetDeviceInfo = device_info;
  if (!has("null_context")) table->clCreateContext = no_context;
}
