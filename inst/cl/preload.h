// What nmath needs before it, for those who paste a program together themselves. Contraction is on by default, and
// would make results depend on the device.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
