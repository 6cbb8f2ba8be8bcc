// The least that any runner must do: starts /bin/true as often as its argument says, two at a time.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>

int main(int argc, char** argv) {
  std::string program = "/bin/true";
  const std::array<char*, 2> arguments{program.data(), nullptr};
  const int count = argc > 1 ? std::stoi(argv[1]) : 0;
  for (int started = 0; started < count; ++started) {
    if (started >= 2) wait(nullptr);
    if (posix_spawn(nullptr, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) return 1;
  }
  while (wait(nullptr) > 0) {
  }
}
