#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "glm/machine.hpp"
#include "link/link.hpp"

namespace clstats::glm {
namespace {

class DeviceMachine : public Machine {
 public:
  explicit DeviceMachine(runtime::Device& device)
      : Machine(device.info().name, traits_of(device.info())), device_(device) {}

  Memory allocate(std::size_t bytes) override { return {device_.allocate(bytes), nullptr}; }

 private:
  static Traits traits_of(const runtime::DeviceInfo& info) {
    const bool cpu = info.type == runtime::DeviceType::Cpu;
    return {.lanes = cpu ? kCpuLanes : 1,
            .width_multiple = 4,
            .team = cpu ? 1 : static_cast<int>(std::bit_floor(std::min<std::size_t>(128, info.max_group_size))),
            .parallel_items = std::int64_t{info.compute_units} * (cpu ? 1 : 1024),
            .memory = std::min(info.max_allocation, info.global_memory / 4),
            .has_matrix_units = info.cuda_capability >= 8};
  }

  void upload(const Memory& memory, std::span<const std::byte> from) override {
    device_.upload(memory.on_device, 0, from);
  }

  void download(const Memory& memory, std::size_t offset, std::span<std::byte> to) override {
    device_.download(memory.on_device, offset, to);
  }

  std::string preamble(const Kernel& kernel) const {
    constexpr int kMostUnrolled = 48;
    std::string text;
    const auto define = [&](std::string_view name, std::string_view value) {
      text.append("#define ").append(name).append(" ").append(value).append("\n");
    };
    constexpr std::string_view kUnroll = "_Pragma(\"unroll\")";
    define("GLM_UNROLL", kUnroll);
    define("GLM_OUT_OF_LINE", kernel.width > 0 ? "__attribute__((noinline))" : "");
    define("HAS_MATRIX_UNITS", traits().has_matrix_units ? "1" : "0");
    define("HAS_TALL_MATRIX_UNITS", device_.info().cuda_capability >= 9 ? "1" : "0");
    if (kernel.family == nullptr) return text;
    const int lanes = kernel.width > 0 ? traits().lanes : 1;
    define("GLM_LOSS", kernel.family->loss_name);
    define("GLM_TANGENTS", std::to_string(kernel.family->tangents));
    define("GLM_WIDTH", std::to_string(kernel.width));
    define("GLM_ROOM", "GLM_WIDTH");
    define("GLM_LANES", std::to_string(lanes));
    define("GLM_VECTOR(scalar)", lanes == 1 ? "scalar" : "scalar##" + std::to_string(lanes));
    define("GLM_TEAM", std::to_string(kernel.team));
    define("GLM_MEMBER", kernel.team > 1 ? "get_local_id(0)" : "0");
    define("GLM_UNROLL_AXES", lanes == 1 && kernel.width <= kMostUnrolled ? kUnroll : "");
    return text;
  }

  std::size_t fitting_group(const Task& task, std::size_t wanted) {
    return device_.fitting_group(programs_.at(task.kernel.name), task.kernel.name, wanted);
  }

  int prepare(const Task& task) override {
    const std::size_t before = device_.programs_compiled();
    if (!programs_.contains(task.kernel.name))
      programs_[task.kernel.name] = device_.build(link::assemble_entry(task.kernel.name, preamble(task.kernel)));
    if (const std::size_t team = fitting_group(task, task.kernel.team); std::cmp_less(team, task.kernel.team)) {
      programs_.clear();
      throw runtime::GroupTooWide{team};
    }
    return static_cast<int>(device_.programs_compiled() - before);
  }

  void launch(const Task& task, std::int64_t first, std::int64_t end) override {
    std::vector<runtime::KernelArgument> arguments{first, end};
    for (const Argument& argument : task.arguments) {
      std::visit(
          [&]<class Value>(Value value) {
            if constexpr (std::is_pointer_v<Value>) {
              arguments.emplace_back(&value->on_device);
            } else {
              arguments.emplace_back(value);
            }
          },
          argument);
    }
    // A CPU shares out whole groups, and a face may be a long job.
    const bool is_solitary = traits().lanes > 1 && task.kernel.width > 0;
    const std::size_t team = task.kernel.team;
    const std::size_t group = is_solitary || team > 1 ? team : fitting_group(task, 64);
    const std::size_t groups = ((end - first) * team - 1) / group + 1;
    device_.launch(programs_.at(task.kernel.name), task.kernel.name, arguments, groups, group);
    if (task.is_awaited) device_.wait([this] { poll(); });
  }

  runtime::Device& device_;
  std::map<std::string_view, runtime::Program> programs_;  // A machine serves one model.
};

}  // namespace

std::unique_ptr<Machine> device_machine(runtime::Device& device) { return std::make_unique<DeviceMachine>(device); }

}  // namespace clstats::glm
