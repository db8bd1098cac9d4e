// Carrying the probe, and not installing it, lets it go wherever the library goes: into a static program, or a wheel.
#include "runtime/probe.hpp"

namespace clstats::runtime {

std::span<const unsigned char> probe_image() {
  static constexpr unsigned char kImage[] = {
#include "embedded_probe.inc"
  };
  return kImage;
}

}  // namespace clstats::runtime
