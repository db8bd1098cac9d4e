// The driver that REAL_DRIVER names, as a GPU that declares and enforces the least that OpenCL 1.2 allows: 1,024 bytes
// of arguments, 32 KB of local memory, 64 KB in a constant buffer and 128 MB in any other. Its work-groups hold:
//   gpu       256 work-items, as real GPUs' do
//   narrow    256, but 16 for each kernel, as if that needed many registers
//   least     1
// It copies the source of each program into the folder PROGRAMS_FOLDER, if that is set.
#include "common.h"

enum { ARGUMENT_BYTES = 1024, LOCAL_BYTES = 32 << 10, CONSTANT_BYTES = 64 << 10, BUFFER_BYTES = 128 << 20 };

// clstats sets every argument of a kernel, in order, just before each launch.
static _Thread_local size_t argument_bytes;

static size_t device_group_size(void) { return has("least") ? 1 : 256; }
static size_t kernel_group_size(void) { return has("narrow") ? 16 : device_group_size(); }

static cl_int device_info(cl_device_id self, cl_device_info name, size_t room, void* out, size_t* size) {
  const size_t sides[] = {device_group_size(), device_group_size(), 1};
  switch (name) {
    case CL_DEVICE_TYPE: return NUMBER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return NUMBER(cl_bool, CL_FALSE);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return NUMBER(size_t, device_group_size());
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer(sides, sizeof sides, room, out, size);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return NUMBER(size_t, ARGUMENT_BYTES);
    case CL_DEVICE_LOCAL_MEM_SIZE: return NUMBER(cl_ulong, LOCAL_BYTES);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return NUMBER(cl_ulong, CONSTANT_BYTES);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return NUMBER(cl_ulong, BUFFER_BYTES);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return NUMBER(cl_ulong, 4 * BUFFER_BYTES);
    default: return real.clGetDeviceInfo(self, name, room, out, size);
  }
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void* out,
                          size_t* size) {
  if (name == CL_KERNEL_WORK_GROUP_SIZE) return NUMBER(size_t, kernel_group_size());
  return real.clGetKernelWorkGroupInfo(kernel, device, name, room, out, size);
}

static cl_mem allocate(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (status) *status = CL_INVALID_BUFFER_SIZE;
  return size > BUFFER_BYTES ? NULL : real.clCreateBuffer(context, flags, size, host, status);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const size_t bytes = value ? size : sizeof(void*);
  const size_t alignment = bytes & -bytes;
  argument_bytes = (index == 0 ? 0 : (argument_bytes + alignment - 1) / alignment * alignment) + bytes;
  return argument_bytes > ARGUMENT_BYTES ? CL_OUT_OF_RESOURCES : real.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* items, const size_t* group, cl_uint waits, const cl_event* events, cl_event* event) {
  size_t group_size = 1;
  for (cl_uint k = 0; group && k < dimensions; ++k) group_size *= group[k];
  if (group_size > kernel_group_size()) return CL_INVALID_WORK_GROUP_SIZE;
  if (group && dimensions == 3 && group[2] > 1) return CL_INVALID_WORK_ITEM_SIZE;
  cl_ulong local_bytes = 0;
  real.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
  if (local_bytes > LOCAL_BYTES) return CL_OUT_OF_RESOURCES;
  return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, events, event);
}

static cl_program copy_source(cl_context context, cl_uint count, const char** texts, const size_t* lengths,
                              cl_int* status) {
  char name[4096];
  snprintf(name, sizeof name, "%s/XXXXXX.cl", getenv("PROGRAMS_FOLDER"));
  FILE* file = fdopen(mkstemps(name, 3), "w");
  for (cl_uint k = 0; k < count; ++k) fwrite(texts[k], 1, lengths && lengths[k] ? lengths[k] : strlen(texts[k]), file);
  fclose(file);
  return real.clCreateProgramWithSource(context, count, texts, lengths, status);
}

static void patch(cl_icd_dispatch* table) {
  table->clGetDeviceInfo = device_info;
  table->clGetKernelWorkGroupInfo = kernel_info;
  table->clCreateBuffer = allocate;
  table->clSetKernelArg = set_argument;
  table->clEnqueueNDRangeKernel = launch;
  if (getenv("PROGRAMS_FOLDER") && *getenv("PROGRAMS_FOLDER")) table->clCreateProgramWithSource = copy_source;
}

static cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count) {
  if (out) *out = real_platform(patch);
  if (count) *count = 1;
  return CL_SUCCESS;
}
