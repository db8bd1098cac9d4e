#include "runtime/signatures.hpp"

#include <iomanip>
#include <sstream>

namespace clstats::runtime {

std::string write_signatures(cl::Program program) {
  const auto ask = cl::api().GetKernelArgInfo;
  if (!ask) throw Error("The OpenCL loader is too old to describe a kernel's parameters. Install one for OpenCL 1.2.");
  // NVIDIA's driver crashes when asked for the names of no kernels.
  if (cl::query<cl::Size>(cl::api().GetProgramInfo, program, cl::kProgramKernelCount) == 0) return {};
  std::istringstream names(cl::query_text(cl::api().GetProgramInfo, program, cl::kProgramKernelNames));
  std::ostringstream text;
  for (std::string name; std::getline(names, name, ';');) {
    const auto kernel = cl::create("find the kernel " + name, cl::api().CreateKernel, program, name.c_str());
    const auto count = cl::query<cl::Uint>(cl::api().GetKernelInfo, kernel.get(), cl::kKernelArgumentCount);
    text << name << ' ' << std::to_string(count) << '\n';
    for (cl::Uint i = 0; i < count; ++i) {
      cl::Uint space = 0;
      cl::check(ask(kernel.get(), i, cl::kArgumentSpace, sizeof space, &space, nullptr),
                "describe the parameters of " + name);
      text << std::quoted(cl::query_text(ask, kernel.get(), i, cl::kArgumentName)) << ' '
           << std::quoted(cl::query_text(ask, kernel.get(), i, cl::kArgumentType)) << ' ' << space - cl::kSpaceGlobal
           << ' ' << (cl::query<cl::Ulong>(ask, kernel.get(), i, cl::kArgumentQualifiers) & cl::kQualifierConst)
           << '\n';
    }
  }
  return text.str();
}

std::vector<KernelSignature> read_signatures(const std::string& text) {
  std::istringstream in(text);
  std::vector<KernelSignature> kernels;
  std::size_t count = 0;
  for (std::string name; in >> name >> count;) {
    kernels.push_back({name, std::vector<KernelParameter>(count)});
    for (KernelParameter& parameter : kernels.back().parameters) {
      int space = 0;
      in >> std::quoted(parameter.name) >> std::quoted(parameter.type) >> space >> parameter.is_const;
      parameter.space = static_cast<KernelParameter::Space>(space);
    }
  }
  return kernels;
}

}  // namespace clstats::runtime
