#pragma once

#include "base/text.h"
#include "base/units.h"
#include "store/layout.h"

namespace onward {

// A copy of a git repository's working tree in the run folder, from which trials run under `snapshot: true`.
// The tracked and the new files are copied. Large files, ignored files and virtual environments are linked,
// so they stay reachable at their usual paths. Only the main thread may use it.
class Snapshot {
 public:
  static constexpr uint64_t kMaxCopiedFileBytes = 10 * kMiB;
  static constexpr uint64_t kMaxBytes = 1024 * kMiB;
  static constexpr size_t kMaxFiles = 100'000;

  // Lists the repository that holds `directory`, and writes nothing. Throws if there is no repository.
  Snapshot(const std::string& directory, const RunLayout& layout, uint32_t number);

  const std::string& root() const { return root_; }
  const std::string& original() const { return original_; }
  // Returns the path in the copy that stands for one in the original.
  std::string path_for(const std::string& path) const { return root_ + path.substr(original_.size()); }

  // Throws if there is more to copy than the limits allow.
  void check_size() const;
  // Makes the copy durable, in place of whatever an interrupted call has left.
  void write() const;
  // Links the data that has appeared in the original since the copy was made.
  void add_links() const;
  // Returns the files of the original that differ from the copy, by their paths in the repository.
  Strings changed_files() const;

 private:
  void list_repository(const std::string& prefix);
  void add_file(const std::string& name);
  void add_link(const std::string& name);

  std::string original_;
  std::string run_folder_;
  std::string root_;
  std::vector<std::pair<std::string, uint64_t>> copied_;  // Each has its size.
  Strings linked_;
};

}  // namespace onward
