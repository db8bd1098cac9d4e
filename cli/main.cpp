#include <CLI/CLI.hpp>
#include <iostream>

#include "runtime/choice.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Statistical computing on any GPU, through OpenCL.", "clstats");
  app.require_subcommand(1);
  app.add_subcommand("devices", "List the OpenCL devices")->callback([] {
    std::cout << clstats::runtime::describe_devices(clstats::runtime::list_devices()) << '\n';
  });
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "clstats: " << error.what() << '\n';
  return 1;
}
