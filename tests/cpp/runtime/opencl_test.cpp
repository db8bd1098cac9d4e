// Holds our declarations against Khronos's headers. The compiler does the checking.
#include "runtime/opencl.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <type_traits>

namespace clstats::runtime::cl {

#define CLSTATS_SAME_TYPE(name, slot, ...)                                   \
  static_assert(std::is_same_v<decltype(Api::name), decltype(&::cl##name)>); \
  static_assert(offsetof(cl_icd_dispatch, cl##name) == (slot) * sizeof(void*));
CLSTATS_OPENCL_FUNCTIONS(CLSTATS_SAME_TYPE)

static_assert(kSuccess == CL_SUCCESS);
static_assert(kComplete == CL_COMPLETE);
static_assert(kAllocationFailure == CL_MEM_OBJECT_ALLOCATION_FAILURE);
static_assert(kOutOfResources == CL_OUT_OF_RESOURCES);
static_assert(kOutOfHostMemory == CL_OUT_OF_HOST_MEMORY);
static_assert(kBuildFailure == CL_BUILD_PROGRAM_FAILURE);
static_assert(kBlocking == CL_BLOCKING);
static_assert(kNonBlocking == CL_NON_BLOCKING);
static_assert(kTypeCpu == CL_DEVICE_TYPE_CPU);
static_assert(kTypeGpu == CL_DEVICE_TYPE_GPU);
static_assert(kTypeAll == CL_DEVICE_TYPE_ALL);
static_assert(kMemoryReadWrite == CL_MEM_READ_WRITE);
static_assert(kMemoryAllocHostPointer == CL_MEM_ALLOC_HOST_PTR);
static_assert(kMapRead == CL_MAP_READ);
static_assert(kMapWrite == CL_MAP_WRITE);
static_assert(kPlatformVersion == CL_PLATFORM_VERSION);
static_assert(kPlatformName == CL_PLATFORM_NAME);
static_assert(kDeviceType == CL_DEVICE_TYPE);
static_assert(kDeviceComputeUnits == CL_DEVICE_MAX_COMPUTE_UNITS);
static_assert(kDeviceMaxGroupSize == CL_DEVICE_MAX_WORK_GROUP_SIZE);
static_assert(kDeviceDoubleVectorWidth == CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE);
static_assert(kDeviceMaxAllocation == CL_DEVICE_MAX_MEM_ALLOC_SIZE);
static_assert(kDeviceGlobalMemory == CL_DEVICE_GLOBAL_MEM_SIZE);
static_assert(kDeviceLocalMemory == CL_DEVICE_LOCAL_MEM_SIZE);
static_assert(kDeviceAvailable == CL_DEVICE_AVAILABLE);
static_assert(kDeviceCompilerAvailable == CL_DEVICE_COMPILER_AVAILABLE);
static_assert(kDeviceName == CL_DEVICE_NAME);
static_assert(kDeviceVendor == CL_DEVICE_VENDOR);
static_assert(kDriverVersion == CL_DRIVER_VERSION);
static_assert(kDeviceVersion == CL_DEVICE_VERSION);
static_assert(kDeviceDoubleConfig == CL_DEVICE_DOUBLE_FP_CONFIG);
static_assert(kDeviceSharesHostMemory == CL_DEVICE_HOST_UNIFIED_MEMORY);
static_assert(kProgramBinarySizes == CL_PROGRAM_BINARY_SIZES);
static_assert(kProgramBinaries == CL_PROGRAM_BINARIES);
static_assert(kProgramBuildLog == CL_PROGRAM_BUILD_LOG);
static_assert(kKernelArgumentCount == CL_KERNEL_NUM_ARGS);
static_assert(kEventStatus == CL_EVENT_COMMAND_EXECUTION_STATUS);
static_assert(kPlatformVendor == CL_PLATFORM_VENDOR);
static_assert(kDeviceFloatVectorWidth == CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT);
static_assert(kDeviceMegahertz == CL_DEVICE_MAX_CLOCK_FREQUENCY);
static_assert(kDeviceConstantMemory == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
static_assert(kDeviceExtensions == CL_DEVICE_EXTENSIONS);
static_assert(kDevicePlatform == CL_DEVICE_PLATFORM);
static_assert(kDeviceMaxGroupSides == CL_DEVICE_MAX_WORK_ITEM_SIZES);
static_assert(kDeviceMaxArgumentBytes == CL_DEVICE_MAX_PARAMETER_SIZE);
static_assert(kMemorySize == CL_MEM_SIZE);
static_assert(kMemoryContext == CL_MEM_CONTEXT);
static_assert(kProgramKernelCount == CL_PROGRAM_NUM_KERNELS);
static_assert(kProgramKernelNames == CL_PROGRAM_KERNEL_NAMES);
static_assert(kArgumentSpace == CL_KERNEL_ARG_ADDRESS_QUALIFIER);
static_assert(kArgumentType == CL_KERNEL_ARG_TYPE_NAME);
static_assert(kArgumentQualifiers == CL_KERNEL_ARG_TYPE_QUALIFIER);
static_assert(kArgumentName == CL_KERNEL_ARG_NAME);
static_assert(kSpaceGlobal == CL_KERNEL_ARG_ADDRESS_GLOBAL);
static_assert(kQualifierConst == CL_KERNEL_ARG_TYPE_CONST);
static_assert(kKernelMaxGroupSize == CL_KERNEL_WORK_GROUP_SIZE);
static_assert(kKernelRequiredGroupSize == CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
static_assert(kKernelLocalMemory == CL_KERNEL_LOCAL_MEM_SIZE);
static_assert(kKernelGroupSizeMultiple == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);

}  // namespace clstats::runtime::cl
