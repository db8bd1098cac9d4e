#ifndef _WIN32

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "runtime/system.hpp"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())  // NOLINT(readability-identifier-naming): a library there has no `environ`.
#else
#include <sys/syscall.h>
#endif

namespace clstats::runtime {
namespace {

#ifdef __APPLE__
constexpr int kSocketFlags = 0, kSpawnFlags = POSIX_SPAWN_CLOEXEC_DEFAULT;
#else
constexpr int kSocketFlags = SOCK_CLOEXEC, kSpawnFlags = 0;
#endif

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const Variables& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; entry && *entry; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : variables) {
    const std::string start = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(start + value);
  }
  return entries;
}

/// The longest that a thread of the process, or of one of its children, has spent in Linux's run queue.
double nanoseconds_queued(const std::string& process) {
  double longest = 0;
  for (const std::filesystem::path& thread : files_in("/proc/" + process + "/task")) {
    double running = 0;
    double queued = 0;
    std::istringstream(read_file(thread / "schedstat")) >> running >> queued;
    for (const std::string& child : split_list(read_file(thread / "children"), ' '))
      queued += nanoseconds_queued(child);
    longest = std::max(longest, queued);
  }
  return longest;
}

}  // namespace

std::optional<ProgramInMemory> program_in_memory([[maybe_unused]] std::span<const unsigned char> image) {
#ifdef SYS_memfd_create
  constexpr unsigned kCloseOnExec = 1;  // The C library has had memfd_create() for less long than the kernel.
  const int file = static_cast<int>(syscall(SYS_memfd_create, "clstats-probe", kCloseOnExec));
  if (file < 0) return std::nullopt;
  ProgramInMemory program{"/proc/self/fd/" + std::to_string(file), {nullptr, [file](void*) { close(file); }}};
  if (write(file, image.data(), image.size()) == std::ssize(image)) return program;
#endif
  return std::nullopt;
}

struct Child::State {
  pid_t id = 0;
  int socket = -1;
  std::string ending;
};

Child::Child(const std::filesystem::path& program, const std::vector<std::string>& arguments,
             const Variables& variables)
    : state_(std::make_unique<State>()) {
  std::vector<std::string> command{"clstats-probe"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = environment_with(variables);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | kSocketFlags, 0, ends.data()) != 0) {
    state_->ending = std::strerror(errno);
    return;
  }
  state_->socket = ends[0];

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&files, ends[1], stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | kSpawnFlags);
  pid_t id = 0;
  if (const int error = posix_spawn(&id, program.c_str(), &files, &attributes, c_strings(command).data(),
                                    c_strings(environment).data()))
    state_->ending = std::strerror(error);
  else
    state_->id = id;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
}

Child::~Child() {
  end();
  if (state_->socket >= 0) close(state_->socket);
}

std::optional<std::string> Child::read(Seconds timeout) {
  if (state_->id == 0) return "";
  pollfd source{state_->socket, POLLIN, 0};
  if (poll(&source, 1, static_cast<int>(std::ceil(timeout.count() * 1000))) <= 0) return std::nullopt;
  std::array<char, 4096> bytes{};
  const ssize_t count = ::read(state_->socket, bytes.data(), bytes.size());
  if (count < 0 && errno == EINTR) return std::nullopt;
  return std::string(bytes.data(), std::max<ssize_t>(count, 0));
}

Child::Seconds Child::time_kept_waiting() const {
  return Seconds(nanoseconds_queued(std::to_string(state_->id)) / 1e9);
}

Child::Seconds Child::time_in_kernel() const {
  constexpr std::size_t kSystemTicks = 12;  // Counting from the field after the program's name.
  const std::string line = read_file("/proc/" + std::to_string(state_->id) + "/stat");
  const auto fields = split_list(line.substr(line.rfind(')') + 1), ' ');
  return Seconds(
      fields.size() > kSystemTicks ? std::stod(fields[kSystemTicks]) / static_cast<double>(sysconf(_SC_CLK_TCK)) : 0);
}

std::string Child::end() {
  using namespace std::chrono_literals;
  const pid_t id = std::exchange(state_->id, 0);
  if (id == 0) return state_->ending;
  kill(-id, SIGKILL);
  // One that is stuck in a kernel driver outlives even SIGKILL, and is left behind.
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(id, &status, WNOHANG)) == 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(500us);
  if (ended != id) return state_->ending = "an unknown status";  // The host program may collect every child itself.
  if (WIFEXITED(status)) return state_->ending = "exit status " + std::to_string(WEXITSTATUS(status));
  return state_->ending = "signal " + std::to_string(WTERMSIG(status)) + ", " + strsignal(WTERMSIG(status));
}

}  // namespace clstats::runtime

#endif
