// All that the runtime asks of the operating system. The answers are in system/, and no other file tests for one.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace clstats::runtime {

// Shared libraries

/// Opens a shared library for the rest of the process. On nullptr, library_error() says why.
void* open_library(const char* name);
std::string library_error();

void* find_own_symbol(void* library, const char* name);

/// As for a linked program, a preloaded definition comes first: that is how the oclgrind command takes over.
void* find_symbol(void* library, const char* name);

/// The file of the library that holds `symbol`.
std::string library_holding(void* symbol);

std::vector<std::string> loaded_libraries();

/// The files that open_library(name) may mean, the likeliest first. Nothing is loaded.
std::vector<std::filesystem::path> find_libraries(const std::string& name);

// Where OpenCL is installed

struct OpenClPlaces {
  std::vector<const char*> loaders;               ///< In order of preference.
  std::vector<std::filesystem::path> folders;     ///< Of .icd files.
  std::vector<const char*> unregistered_drivers;  ///< The names of one driver that often comes without its .icd file.
  char list_separator;                            ///< In OCL_ICD_FILENAMES.
  std::vector<const char*> clblast;               ///< The names of that library, as built for these loaders.
  bool loader_is_framework = false;               ///< It has only the system's own devices, and reads no .icd file.
};

OpenClPlaces opencl_places();

/// The drivers that the system lists outside .icd files: where each is listed, and its library.
std::vector<std::pair<std::string, std::string>> drivers_in_registry();

// This process

long process_id();

/// Records that this process has started OpenCL drivers, whose threads and handles a forked child does not inherit.
void claim_drivers();

/// Whether this process was forked from one that had claimed the drivers.
bool is_forked_child();

inline constexpr const char* kForkFault =
    "OpenCL cannot be used in a process forked from one that has used it, as by parallel::mclapply() or Python's "
    "multiprocessing. Make the call in the parent, or start the workers afresh: with parallel::makeCluster() in R, or "
    "the \"spawn\" method in Python.";

/// Throws an Error with that text in such a child, where a call into the driver would hang.
void refuse_forked_child();

/// Runs `driver_call`, then puts back the signal handlers that it replaced. Drivers built on LLVM take over SIGINT,
/// SIGSEGV and a dozen more, which belong to the host program. SIGFPE stays theirs: a CPU driver needs it to keep
/// an integer division by zero in a kernel from ending the process.
void keeping_signal_handlers(const std::function<void()>& driver_call);

/// From now on a crash leaves no core file and opens no window.
void crash_quietly();

/// Empty when it is not set. On Windows it is in UTF-8, which is how paths read a string.
std::string variable(const char* name);

/// An empty value removes it.
void set_variable(const char* name, const std::string& value);

/// How many threads may work at once: one for each core, or OMP_THREAD_LIMIT if that is fewer.
unsigned thread_limit();

/// Hints that `memory` is about to be overwritten, so that fresh pages arrive 2 MB at a time and not 4 KB.
void prefer_huge_pages(std::span<std::byte> memory);

// Files

/// Where programs keep this user's caches. Empty when the user has no home.
std::filesystem::path user_cache_folder();

/// CLSTATS_CACHE_DIR, or else the default: clstats' folder in the user's cache. Empty when the user has no home.
std::filesystem::path cache_folder();

/// For a host program with a place of its own for caches. Call it before any other function of the runtime.
void set_default_cache_folder(const std::filesystem::path& folder);

/// Whether this user can write in `folder`, once it has been made. Nothing is written.
bool is_writable(const std::filesystem::path& folder);
bool may_write(const std::filesystem::path& existing);

/// A new folder in `parent` that only this user can enter. Empty on failure.
std::filesystem::path make_private_folder(const std::filesystem::path& parent);

/// Empty when it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// In order of name. Empty when it cannot be read.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

/// The parts of `list` that are not empty.
std::vector<std::string> split_list(const std::string& list, char separator);

// Child processes

/// A program that exists only in memory, under `path` until the last copy of `owner` goes.
struct ProgramInMemory {
  std::filesystem::path path;
  std::shared_ptr<void> owner;
};

/// Nothing where the system has no such programs.
std::optional<ProgramInMemory> program_in_memory(std::span<const unsigned char> image);

using Variables = std::vector<std::pair<std::string, std::string>>;

/// An executed program, out of reach of Ctrl-C. Its input ends when this process does.
class Child {
 public:
  using Seconds = std::chrono::duration<double>;

  /// `variables` are added to our own. A program that cannot be started has no output.
  Child(const std::filesystem::path& program, const std::vector<std::string>& arguments, const Variables& variables);
  ~Child();

  /// More of its output and errors: "" at their end, and nothing when none came in time.
  std::optional<std::string> read(Seconds timeout);

  /// How long a busy machine has kept it waiting for a processor, and how long the kernel has worked for it. Zero where
  /// the system does not say.
  Seconds time_kept_waiting() const;
  Seconds time_in_kernel() const;

  /// Ends it, with its own children, and says how it ended, such as "signal 11, Segmentation fault".
  std::string end();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The machine, for the doctor

struct Gpu {
  std::string vendor;  ///< "nvidia", "amd", "intel", "apple" or "other".
  std::string name;
};

struct ComputeRuntime {
  std::string name;  ///< "cuda" or "rocm".
  std::string path;
};

struct Host {
  std::string environment;   ///< "linux", "wsl", "macos" or "windows".
  std::string system;        ///< Its own name and version.
  std::string distribution;  ///< Of Linux: its ID in os-release, and those that it is like, separated by spaces.
  bool container = false;
  std::vector<Gpu> gpus;  ///< Those that the system knows of, with a driver or without.
  std::vector<ComputeRuntime> runtimes;
  std::string opencl_headers;                ///< Their folder. clstats does not need them.
  std::vector<std::string> forbidden_files;  ///< The GPUs' device files that this user may not open.
};

/// Reads the system's files under `root`.
Host describe_host(const std::filesystem::path& root = "/");

const char* gpu_vendor_of(unsigned long pci_vendor);

/// Adds the first of `places` that exists.
void add_runtime(Host& host, const char* name, const std::vector<std::filesystem::path>& places);

}  // namespace clstats::runtime
