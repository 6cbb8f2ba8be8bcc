#include "os/public_files.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <functional>

#include "os/random.h"

namespace onward::os {
namespace {

// The file is private until `prepare` has succeeded, so that nobody else can open it first.
Fd create_public(const std::string& path, const std::function<bool(int)>& prepare) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw system_error("create", path);
  if (prepare(file.get()) && fchmod(file.get(), 0644) == 0) return file;
  remove_public_file(path);
  throw system_error("write", path);
}

}  // namespace

std::optional<PublicFile> read_public_file(const std::string& path, size_t max_bytes) {
  const Fd file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat info {};
  if (!file || fstat(file.get(), &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  struct flock probe {};
  probe.l_type = F_RDLCK;
  PublicFile found{
      info.st_uid,
      Timestamp(std::chrono::seconds(info.st_mtim.tv_sec) + Duration(info.st_mtim.tv_nsec / 1000)),
      (info.st_mode & S_IROTH) != 0, fcntl(file.get(), F_OFD_GETLK, &probe) == 0 && probe.l_type == F_WRLCK};
  if (const auto size = static_cast<size_t>(info.st_size); size > 0 && size <= max_bytes) {
    found.text.resize(size);
    found.text.resize(read_ready(file.get(), found.text).size());
  }
  return found;
}

Fd create_locked_file(const std::string& path) {
  return create_public(path, [](int fd) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
  });
}

void write_public_file(const std::string& path, std::string_view text) {
  const std::string draft = fmt::format("{}.{}", path, random_token());
  create_public(draft, [&](int fd) { return write_all(fd, text); });
  if (rename(draft.c_str(), path.c_str()) == 0) return;
  remove_public_file(draft);
  throw system_error("replace", path);
}

void remove_public_file(const std::string& path) {
  const int earlier_error = errno;
  unlink(path.c_str());
  errno = earlier_error;
}

Fd inheritable_copy_of_output() {
  // Scripts take low numbers for their own redirections.
  constexpr int kLowestNumber = 50;
  struct stat info {};
  if (fstat(STDOUT_FILENO, &info) != 0 || !S_ISREG(info.st_mode)) return {};
  return Fd(fcntl(STDOUT_FILENO, F_DUPFD, kLowestNumber));
}

std::string user_name(uint32_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return found ? found->pw_name : std::to_string(user);
}

}  // namespace onward::os
