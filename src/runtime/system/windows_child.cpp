#ifdef _WIN32

#include <windows.h>

#include <array>
#include <mutex>
#include <sstream>

#include "runtime/system.hpp"

namespace clstats::runtime {
namespace {

using WindowsHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

/// Returns the reading end and the writing end.
std::pair<WindowsHandle, WindowsHandle> make_pipe() {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  CreatePipe(&reading, &writing, nullptr, 0);
  return {WindowsHandle(reading, &CloseHandle), WindowsHandle(writing, &CloseHandle)};
}

std::wstring widen(const std::string& text) { return std::filesystem::path(text).wstring(); }

/// C strings end to end. Of two with the same name, the first counts.
std::wstring environment_block(const Variables& variables) {
  std::wstring block;
  for (const auto& [name, value] : variables) block += widen(name + "=" + value) + L'\0';
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> own(GetEnvironmentStringsW(),
                                                                         &FreeEnvironmentStringsW);
  for (const wchar_t* entry = own.get(); *entry; entry += lstrlenW(entry) + 1) block.append(entry).push_back(L'\0');
  return block;
}

}  // namespace

std::optional<ProgramInMemory> program_in_memory(std::span<const unsigned char> /*image*/) { return std::nullopt; }

struct Child::State {
  WindowsHandle process{nullptr, &CloseHandle}, input{nullptr, &CloseHandle}, output{nullptr, &CloseHandle};
  std::string ending;
};

Child::Child(const std::filesystem::path& program, const std::vector<std::string>& arguments,
             const Variables& variables)
    : state_(std::make_unique<State>()) {
  std::wstring command = L"clstats-probe";
  for (const std::string& argument : arguments)
    command += widen(" \"" + argument + "\"");  // A file's name has no quotes.
  std::wstring environment = environment_block(variables);

  // A child inherits every inheritable handle, so one child's must be gone before the next starts.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  auto [its_input, input] = make_pipe();
  auto [output, its_output] = make_pipe();
  for (HANDLE end : {its_input.get(), its_output.get()})
    SetHandleInformation(end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOW streams{};
  streams.cb = sizeof streams;
  streams.dwFlags = STARTF_USESTDHANDLES;
  streams.hStdInput = its_input.get();
  streams.hStdOutput = streams.hStdError = its_output.get();
  PROCESS_INFORMATION started{};
  if (!CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE,
                      CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT, environment.data(),
                      nullptr, &streams, &started)) {
    state_->ending = library_error();
    return;
  }
  CloseHandle(started.hThread);
  state_->process.reset(started.hProcess);
  state_->input = std::move(input);
  state_->output = std::move(output);
}

Child::~Child() { end(); }

// An anonymous pipe has no read with a timeout.
std::optional<std::string> Child::read(Seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (DWORD count = 0; count == 0; Sleep(1)) {
    if (!PeekNamedPipe(state_->output.get(), nullptr, 0, nullptr, &count, nullptr)) return "";
    if (count == 0 && std::chrono::steady_clock::now() >= deadline) return std::nullopt;
  }
  std::array<char, 4096> bytes{};
  DWORD count = 0;
  ReadFile(state_->output.get(), bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr);
  return std::string(bytes.data(), count);
}

Child::Seconds Child::time_kept_waiting() const { return {}; }

Child::Seconds Child::time_in_kernel() const { return {}; }

std::string Child::end() {
  const WindowsHandle process = std::move(state_->process);
  if (!process) return state_->ending;
  TerminateProcess(process.get(), 1);
  WaitForSingleObject(process.get(), 2000);
  DWORD status = 0;
  GetExitCodeProcess(process.get(), &status);
  std::ostringstream text;
  text << "exit status 0x" << std::hex << status;
  return state_->ending = text.str();
}

}  // namespace clstats::runtime

#endif
