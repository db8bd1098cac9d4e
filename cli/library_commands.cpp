#include "library_commands.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "kernel/built_kernel.hpp"
#include "link/known_failures.hpp"
#include "link/launcher_tags.hpp"
#include "link/library_tags.hpp"
#include "link/program.hpp"
#include "link/subset.hpp"

namespace clstats::cli {
namespace {

namespace fs = std::filesystem;
using link::Strings;

struct LibraryOptions {
  Strings paths, library_paths;
  std::string output, library;
  bool dry_run = false, no_build = false;

  link::Search search() const {
    link::Search search{{library_paths.begin(), library_paths.end()}, link::package_trees_in_environment()};
    search.package_trees.insert(search.package_trees.begin(), search.folders.begin(), search.folders.end());
    return search;
  }
};

void warn(const Strings& warnings) {
  for (const std::string& warning : warnings) std::cerr << "warning: " << warning << '\n';
}

void deliver(const std::string& text, const std::string& output) {
  if (!output.empty() && output != "-") return link::write_atomically(output, text);
  if (!(std::cout << text << std::flush)) throw Error("Cannot write to the standard output.");
}

void run_link(const LibraryOptions& options) {
  const link::Linked linked = link::link_program(link::Shard::read(options.paths[0]), options.search());
  warn(linked.warnings());
  if (fs::exists(options.output) && fs::equivalent(options.output, options.paths[0]))
    throw Error("The program would replace its own source, " + options.output + ". Choose another output.");
  deliver(linked.text, options.output);
}

std::vector<link::Rewrite> rewrites_for(const std::string& path, const link::Search& search) {
  if (fs::is_directory(path)) return link::retagged_library(link::Workspace(link::Folder::read(path), search));
  if (!link::Shard::read(path).tags.has("library_deps"))
    warn({path + " names no library, so it has no tags to write. Add a line such as `// @library_deps: nmath`."});
  std::string bytes = link::retagged_launcher(path, search);
  if (bytes == link::read_bytes(path)) return {};
  return {{path, std::move(bytes)}};
}

void run_tag(const LibraryOptions& options) {
  Strings paths = options.paths;  // Libraries first, as a launcher's tags follow from theirs.
  std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) { return fs::is_directory(path); });
  for (const std::string& path : paths) {
    for (const link::Rewrite& rewrite : rewrites_for(path, options.search())) {
      if (!options.dry_run) link::write_atomically(rewrite.path, rewrite.bytes);
      std::cout << (options.dry_run ? "would change " : "changed ") << rewrite.path.string() << '\n';
    }
  }
}

void run_index(const LibraryOptions& options) {
  const link::Folder folder = link::Folder::read(options.paths[0]);
  link::Path index = folder.path() / link::kIndexName;
  const std::string text = link::format_index(link::make_index(folder));
  const bool is_new = options.output.empty() && (!fs::exists(index) || link::read_bytes(index) != text);
  deliver(text, options.output.empty() ? index.string() : options.output);
  if (is_new && fs::exists(index.replace_extension(".rds")))
    warn({index.string() + " is as it was. Write it again with write_kernel_dependency_index() in R."});
}

/// Of the shards alone, so that the copy is a library in its own right.
void copy_subset(const link::Folder& folder, const link::Subset& subset, const link::Path& destination) {
  if (!folder.path().empty() && fs::exists(destination) && fs::equivalent(destination, folder.path()))
    throw Error(destination.string() + " is the library itself. Choose another folder.");
  fs::create_directories(destination);
  for (const std::size_t position : subset.shards) {
    const link::Shard& shard = folder.shards()[position];
    link::write_atomically(destination / (shard.stem + ".cl"),
                           folder.path().empty() ? shard.text : link::read_bytes(shard.path));
  }
  if (!subset.shards.empty())
    deliver(link::format_index(link::make_index(link::Folder::read(destination))), destination / link::kIndexName);
}

link::Folder library_for_subset(const LibraryOptions& options, const link::Shard& launcher) {
  if (fs::is_directory(options.library)) return link::Folder::read(options.library);
  const Strings named = options.library.empty() ? launcher.tags.items("library_deps") : Strings{options.library};
  if (named.size() != 1) throw Error(launcher.path + " does not name one library in @library_deps. Give --library.");
  const link::Shard request(launcher.path, "// @library_deps: " + named[0]);
  return link::Workspace(request, options.search()).members().back().folder;
}

void run_subset(const LibraryOptions& options) {
  std::vector<link::Shard> launchers;
  for (const std::string& path : options.paths) launchers.push_back(link::Shard::read(path));
  const link::Workspace workspace(library_for_subset(options, launchers[0]), std::nullopt);
  const link::Folder& folder = workspace.members().back().folder;
  const link::Subset subset = link::find_subset(workspace, launchers, std::nullopt);
  if (!subset.missing.empty()) throw Error(link::join(subset.missing, "\n"));
  warn(subset.warnings);
  warn(link::check_known_failures(link::known_failure_files(folder), options.paths, folder.stems(subset.shards)));
  if (!options.output.empty()) copy_subset(folder, subset, options.output);
  for (const std::string& stem : folder.stems(subset.shards)) std::cout << stem << '\n';
}

class Checker {
 public:
  explicit Checker(const LibraryOptions& options) : options_(options) {}

  void run() {
    for (const std::string& path : options_.paths) guard([&] { check(path); });
    if (problems_ > 0) throw Error(std::to_string(problems_) + (problems_ == 1 ? " problem." : " problems."));
  }

 private:
  void guard(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      report({error.what()});
    }
  }

  void report(const Strings& problems) {
    for (const std::string& problem : problems) std::cerr << problem << '\n';
    problems_ += problems.size();
  }

  void check(const std::string& path) {
    link::Linked linked;
    if (fs::is_directory(path)) {
      const link::Workspace workspace(link::Folder::read(path), options_.search());
      linked.stale = link::stale_library_tags(workspace);
      linked.text = link::link_whole_library(workspace);
    } else {
      linked = link::link_program(link::Shard::read(path), options_.search());
    }
    warn(linked.failures);
    report(linked.stale);
    std::cout << path
              << (linked.stale.empty() ? ": the tags are up to date\n"
                                       : ": run `clstats tag`, and `clstats index` on a library\n");
    if (!options_.no_build) build_everywhere(path, linked.text);
  }

  void build_everywhere(const std::string& path, const std::string& text) {
    if (const std::string reason = runtime::why_no_device(); !reason.empty())
      throw Error(path + " was not built. " + reason + " To check only the tags, give --no-build.");
    const std::vector<runtime::DeviceInfo> devices = runtime::list_devices();
    for (std::size_t i = 0; i < devices.size(); ++i) {
      if (!devices[i].usable) {
        std::cout << path << ": skipped " << devices[i].name << ", which is not usable\n";
        continue;
      }
      guard([&] {
        runtime::Device& device = runtime::open_device(i);
        device.build(text, kernel::build_options(device, text));
        std::cout << path << ": builds on " << devices[i].name << '\n';
      });
    }
  }

  const LibraryOptions& options_;
  std::size_t problems_ = 0;
};

}  // namespace

void add_library_commands(CLI::App& app) {
  const auto options = std::make_shared<LibraryOptions>();
  const auto add = [&](const char* name, const char* purpose, const char* paths, void (*run)(const LibraryOptions&)) {
    CLI::App* command = app.add_subcommand(name, purpose)->callback([options, run] { run(*options); });
    command->add_option("paths", options->paths, paths)->required();
    command
        ->add_option("-L,--library-path", options->library_paths, "A library, or a folder of libraries or R packages")
        ->allow_extra_args(false)
        ->check(CLI::ExistingDirectory);
    return command;
  };

  CLI::App* command = add("link", "Print a kernel with the library code that it reaches", "A .cl file", run_link);
  command->get_option("paths")->expected(1)->allow_extra_args(false);
  command->add_option("-o,--output", options->output, "Write the program to this file");

  command = add("tag", "Write tags from the code", "Libraries, and .cl files that use them", run_tag);
  command->add_flag("-n,--dry-run", options->dry_run, "Only list the files that would change");

  command = add("index", "Write a library's kernel_dependency_index.tsv", "A library", run_index);
  command->get_option("paths")->expected(1)->allow_extra_args(false);
  command->add_option("-o,--output", options->output, "Write to this file instead; - is the standard output");

  command = add("subset", "List the files of a library that kernels need, in load order", ".cl files", run_subset);
  command->add_option("-l,--library", options->library, "Its folder or name; by default, that in @library_deps");
  command->add_option("-o,--output", options->output, "Copy them to this folder, with an index");

  command = add("check", "Fail if tags are stale, or if the code does not build on every device",
                "Libraries, and .cl files that use them", [](const LibraryOptions& given) { Checker(given).run(); });
  command->add_flag("--no-build", options->no_build, "Check only the tags, which needs no OpenCL");
}

}  // namespace clstats::cli
