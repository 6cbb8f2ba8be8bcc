#pragma once

#include <map>
#include <set>

#include "base/error.h"
#include "base/path.h"
#include "os/file_system.h"

namespace onward {

// A disk that knows what was synced, and can lose the rest.
class MemoryDisk final : public os::FileSystem {
 public:
  bool syncs_fail = false;

  std::string& bytes(const std::string& path) { return files_.at(path).bytes; }

  void lose_power() {
    std::erase_if(files_, [](const auto& entry) { return !entry.second.is_listed_durably; });
    for (auto& [path, file] : files_) file.bytes.resize(std::min(file.bytes.size(), file.synced));
  }

  std::optional<std::string> read(const std::string& path, uint64_t offset, size_t most) override {
    if (!files_.contains(path)) return std::nullopt;
    return bytes(path).substr(std::min(offset, bytes(path).size()), most);
  }
  std::optional<uint64_t> size(const std::string& path) override {
    return files_.contains(path) ? std::optional(bytes(path).size()) : std::nullopt;
  }
  bool is_folder(const std::string& path) override { return folders_.contains(path); }
  std::optional<os::FileInfo> inspect(const std::string& path) override {
    if (is_folder(path)) return os::FileInfo{os::FileInfo::Kind::folder};
    const auto length = size(path);
    return length ? std::optional(os::FileInfo{.size = *length}) : std::nullopt;
  }
  std::string resolve(const std::string& path) override { return path; }
  Strings list(const std::string& folder) override {
    Strings names;
    for (const auto& [path, file] : files_) {
      if (parent_of(path) == folder) names.push_back(file_name_of(path));
    }
    return names;
  }
  std::unique_ptr<os::AppendFile> open(const std::string& path) override {
    files_[path];
    return std::make_unique<Handle>(*this, path);
  }
  void overwrite(const std::string& path, std::string_view content) override { files_[path].bytes = content; }
  void make_folders(const std::string& path) override {
    for (std::string folder = path; folders_.insert(folder).second;) folder = parent_of(folder);
  }
  bool publish(const std::string& draft, const std::string& path) override {
    const File file = files_.extract(draft).mapped();
    return files_.emplace(path, File{file.bytes, file.synced}).second;
  }
  void remove(const std::string& path) override { files_.erase(path); }
  void sync(const std::string& file_or_folder) override {
    if (syncs_fail) throw cannot_go_on("cannot sync {}.", file_or_folder);
    for (auto& [path, file] : files_) {
      if (path == file_or_folder) file.synced = file.bytes.size();
      if (parent_of(path) == file_or_folder) file.is_listed_durably = true;
    }
  }

 private:
  struct File {
    std::string bytes;
    size_t synced = 0;
    bool is_listed_durably = false;
  };

  class Handle final : public os::AppendFile {
   public:
    Handle(MemoryDisk& disk, std::string path) : disk_(disk), path_(std::move(path)) {}
    void append(std::string_view content) override { disk_.bytes(path_) += content; }
    void sync() override { disk_.sync(path_); }
    void truncate(uint64_t length) override { disk_.bytes(path_).resize(length); }

   private:
    MemoryDisk& disk_;
    std::string path_;
  };

  std::map<std::string, File> files_;
  std::set<std::string> folders_{"/"};
};

}  // namespace onward
