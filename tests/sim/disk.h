#pragma once

#include <map>
#include <set>

#include "context.h"
#include "os/file_system.h"

namespace onward::sim {

// Is thrown to kill the simulated process that is running.
struct Crash {};

// A file server in memory. It knows what was synced and what other hosts cannot see yet, and it fails on
// request.
class Disk {
 public:
  explicit Disk(Context& context) : context_(context) {}

  // Of what was not synced, each file keeps some, perhaps with a hole, and each name is kept or not.
  void lose_power();
  // Drops the writes that a host has not yet sent to the server.
  void lose_host(int host);

  bool is_full = false;
  size_t sync_failure_odds = 0;
  Duration max_lag{};  // until another host sees a write to a file that is still open
  // It is called before each change, and may let other processes run, as if the caller froze there. If it
  // returns true, the caller dies in the middle of the change.
  std::function<bool(bool may_freeze)> before_write = [](bool) { return false; };

 private:
  friend class Mount;

  struct File {
    bool is_folder = false;
    std::string bytes;
    size_t synced = 0;
    std::pair<size_t, size_t> never_written;  // after a failed sync, although it can be read
    int writer = 0;
    size_t sent = 0;  // what other hosts see until `sent_by`
    Instant sent_by{};
  };
  using Names = std::map<std::string, std::shared_ptr<File>, std::less<>>;

  Context& context_;
  Names names_{{"/", std::make_shared<File>(File{true})}};
  Names durable_names_ = names_;
};

// The disk as one host sees it. The disk must outlive it.
class Mount final : public os::FileSystem {
 public:
  Mount(Disk& disk, int host) : disk_(disk), host_(host) {}

  std::optional<std::string> read(const std::string& path, uint64_t offset, size_t most) override;
  std::optional<uint64_t> size(const std::string& path) override;
  bool is_folder(const std::string& path) override;
  std::optional<os::FileInfo> inspect(const std::string& path) override;
  std::string resolve(const std::string& path) override { return path; }
  Strings list(const std::string& folder) override;
  std::unique_ptr<os::AppendFile> open(const std::string& path) override;
  void overwrite(const std::string& path, std::string_view bytes) override;
  void make_folders(const std::string& path) override;
  bool publish(const std::string& draft, const std::string& path) override;
  void remove(const std::string& path) override;
  void sync(const std::string& file_or_folder) override;

 private:
  class Handle;

  Disk::File* find(const std::string& path);
  std::shared_ptr<Disk::File> create(const std::string& path, bool is_folder);
  void write(Disk::File& file, std::string_view bytes);
  void begin_change(bool may_freeze = true);
  size_t visible_length(const Disk::File& file) const;

  Disk& disk_;
  int host_;
};

}  // namespace onward::sim
