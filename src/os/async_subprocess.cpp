#include "os/async_subprocess.h"

#include <array>

#include "os/clock.h"

namespace onward::os {

AsyncSubprocess::AsyncSubprocess(Launch launch, Duration limit) : deadline_(now() + limit) {
  out_.enlarge();
  launch.stdout_fd = out_.writer.get();
  launch.stderr_fd = err_.writer.get();
  launch.is_helper = true;
  const Spawned child = spawn(launch);
  pid_ = child.pid;
  if (pid_ == 0) result_ = {child.shell_code, "", child.refusal};
  out_.writer = Fd();
}

AsyncSubprocess::~AsyncSubprocess() {
  if (pid_ != 0) abandon_helper(pid_);
}

void AsyncSubprocess::drain() {
  std::array<char, 4096> buffer{};
  for (const auto& [pipe, text] : {std::pair(&out_, &result_.out), std::pair(&err_, &result_.err)}) {
    for (std::string_view bytes; !(bytes = read_ready(pipe->reader.get(), buffer)).empty();) *text += bytes;
  }
}

const AsyncSubprocess::Result* AsyncSubprocess::result() {
  if (pid_ == 0) return &result_;
  const auto exit = reap(pid_);
  drain();
  if (!exit && now() < deadline_) return nullptr;
  if (exit) {
    result_.code = exit->code;
  } else {
    abandon_helper(pid_);
  }
  pid_ = 0;
  return &result_;
}

const AsyncSubprocess::Result& AsyncSubprocess::wait() {
  // The command's pipes close a moment before it can be reaped, so the loop sleeps and does not spin.
  for (Poller poller(std::array{out_.reader.get(), err_.reader.get()}); !result(); sleep_for(Duration(100))) {
    poller.wait_until(deadline_);
  }
  return result_;
}

std::string error_text_of(const AsyncSubprocess::Result& result) {
  if (!trim(result.err).empty()) return std::string(trim(result.err));
  return result.code ? fmt::format("exit code {}", *result.code) : "no answer";
}

bool is_not_installed(const AsyncSubprocess::Result& result) { return result.code == 127; }

std::optional<std::string> output_of(const Strings& argv, const std::string& directory, Duration limit,
                                     const std::string& program) {
  const Environment environment = Environment::inherited();
  AsyncSubprocess subprocess(
      {.argv = argv, .environment = &environment, .directory = directory, .program = program}, limit);
  const AsyncSubprocess::Result& result = subprocess.wait();
  return result.code == 0 ? std::optional(result.out) : std::nullopt;
}

}  // namespace onward::os
