#include <CLI/CLI.hpp>
#include <iostream>

#include "library_commands.hpp"
#include "runtime/device.hpp"
#include "runtime/discovery.hpp"
#include "runtime/doctor.hpp"

namespace clstats::cli {
namespace {

void print_devices(bool as_json) {
  const auto devices = runtime::list_devices();
  if (as_json)
    std::cout << to_json(devices);
  else if (!devices.empty())
    std::cout << to_text(devices, runtime::variable("CLSTATS_DEVICE"));
  const std::string why_none = runtime::why_no_device();
  const std::string note = why_none.empty() ? runtime::what_was_left_out() : why_none;
  if (!note.empty()) (as_json ? std::cerr : std::cout) << note << '\n';
}

void print_diagnosis(bool as_json) {
  const runtime::Diagnosis diagnosis = runtime::diagnose(runtime::variable("CLSTATS_DEVICE"));
  std::cout << (as_json ? to_json(diagnosis) : to_text(diagnosis));
}

void add_report(CLI::App& app, const char* name, const char* description, void (*print)(bool as_json)) {
  CLI::App* command = app.add_subcommand(name, description);
  const CLI::Option* json = command->add_flag("--json")->description("Print JSON");
  command->callback([=] { print(json->as<bool>()); });
}

}  // namespace
}  // namespace clstats::cli

int main(int argc, char** argv) try {
  using namespace clstats::cli;
  CLI::App app("Statistical computing on any GPU, through OpenCL.", "clstats");
  app.set_version_flag("--version", "clstats " CLSTATS_VERSION);
  app.require_subcommand(1);
  add_report(app, "doctor", "Say what is wrong with this machine's OpenCL, and what to do", print_diagnosis);
  add_report(app, "devices", "List the OpenCL devices, and mark the one that will be used", print_devices);
  add_library_commands(app);
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "clstats: " << error.what() << '\n';
  return 1;
}
