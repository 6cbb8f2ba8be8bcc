#include "disk.h"

#include "base/error.h"
#include "base/path.h"

namespace onward::sim {
namespace {

template <class Names>
Strings children_in(const Names& names, const std::string& folder) {
  const std::string prefix = folder == "/" ? folder : folder + "/";
  Strings paths;
  for (auto next = names.upper_bound(prefix); next != names.end() && next->first.starts_with(prefix);
       ++next) {
    if (next->first.find('/', prefix.size()) == std::string::npos) paths.push_back(next->first);
  }
  return paths;
}

}  // namespace

void Disk::lose_power() {
  Names either = names_;
  either.insert(durable_names_.begin(), durable_names_.end());
  Names kept;
  for (const auto& [path, file] : either) {
    const Names& truth = context_.one_in(2) ? names_ : durable_names_;
    if (truth.contains(path) && (path == "/" || kept.contains(parent_of(path)))) kept[path] = truth.at(path);
  }
  for (const auto& entry : kept) {
    File* file = entry.second.get();
    std::string& bytes = file->bytes;
    const auto zero = [&](size_t from, size_t to) {
      for (size_t at = from; at < std::min(to, bytes.size()); ++at) bytes[at] = '\0';
    };
    bytes.resize(file->synced + context_.below(bytes.size() - file->synced + 1));
    const size_t hole = file->synced + context_.below(bytes.size() - file->synced + 1);
    if (context_.one_in(4)) zero(hole, hole + 50);
    zero(file->never_written.first, file->never_written.second);
    *file = {file->is_folder, bytes, bytes.size()};
  }
  names_ = durable_names_ = kept;
}

void Disk::lose_host(int host) {
  for (const auto& [path, file] : names_) {
    if (file->writer == host && context_.now < file->sent_by) file->bytes.resize(file->sent);
  }
}

class Mount::Handle final : public os::AppendFile {
 public:
  Handle(Mount& mount, std::shared_ptr<Disk::File> file) : mount_(mount), file_(std::move(file)) {}
  ~Handle() override {
    if (file_->writer == mount_.host_) file_->sent_by = {};
  }

  void append(std::string_view bytes) override { mount_.write(*file_, bytes); }
  void sync() override {
    mount_.begin_change();
    if (mount_.disk_.context_.one_in(mount_.disk_.sync_failure_odds)) {
      file_->never_written = {file_->synced, file_->bytes.size()};
      throw cannot_go_on("cannot sync: Input/output error.");
    }
    file_->synced = file_->bytes.size();
    file_->sent_by = {};
  }
  void truncate(uint64_t length) override {
    file_->bytes.resize(length);
    file_->synced = std::min(file_->synced, length);
    file_->sent_by = {};
    file_->never_written = {};
  }

 private:
  Mount& mount_;
  std::shared_ptr<Disk::File> file_;
};

void Mount::begin_change(bool may_freeze) {
  if (disk_.before_write(may_freeze)) throw Crash{};
}

void Mount::write(Disk::File& file, std::string_view bytes) {
  const bool dies = disk_.before_write(true);
  Context& context = disk_.context_;
  if (context.now >= file.sent_by || file.writer != host_) {
    file.sent = file.bytes.size();
    file.sent_by = context.now + context.up_to(disk_.max_lag);
  }
  file.writer = host_;
  file.bytes +=
      bytes.substr(0, dies || disk_.is_full ? context.below(bytes.size() + (dies ? 1 : 0)) : bytes.size());
  if (dies) throw Crash{};
  if (disk_.is_full) throw cannot_go_on("cannot write: No space left on device.");
}

Disk::File* Mount::find(const std::string& path) {
  const auto found = disk_.names_.find(path);
  return found == disk_.names_.end() ? nullptr : found->second.get();
}

std::shared_ptr<Disk::File> Mount::create(const std::string& path, bool is_folder) {
  if (!disk_.names_.contains(path)) begin_change();
  if (const auto found = disk_.names_.find(path); found != disk_.names_.end()) return found->second;
  if (disk_.is_full || !disk_.names_.contains(parent_of(path))) throw cannot_go_on("cannot create {}.", path);
  return disk_.names_[path] = std::make_shared<Disk::File>(Disk::File{is_folder});
}

size_t Mount::visible_length(const Disk::File& file) const {
  return file.writer != host_ && disk_.context_.now < file.sent_by ? file.sent : file.bytes.size();
}

std::optional<std::string> Mount::read(const std::string& path, uint64_t offset, size_t most) {
  const Disk::File* file = find(path);
  if (!file) return std::nullopt;
  const size_t length = visible_length(*file);
  std::string bytes =
      file->bytes.substr(std::min(offset, length), std::min(most, length - std::min(offset, length)));
  // The size can arrive before the data, and later data before earlier.
  if (length < file->bytes.size() && offset <= length && disk_.context_.one_in(2)) {
    bytes += std::string(1, '\0') + file->bytes.substr(length + 1);
    bytes.resize(std::min(most, bytes.size()));
  }
  return bytes;
}

std::optional<uint64_t> Mount::size(const std::string& path) {
  const Disk::File* file = find(path);
  return file ? std::optional(visible_length(*file)) : std::nullopt;
}

bool Mount::is_folder(const std::string& path) {
  return disk_.names_.contains(path) && disk_.names_.at(path)->is_folder;
}

std::optional<os::FileInfo> Mount::inspect(const std::string& path) {
  const Disk::File* file = find(path);
  if (!file) return std::nullopt;
  return os::FileInfo{file->is_folder ? os::FileInfo::Kind::folder : os::FileInfo::Kind::file,
                      visible_length(*file)};
}

// To open a folder is to learn that it has changed.
Strings Mount::list(const std::string& folder) {
  Strings names;
  for (const std::string& path : children_in(disk_.names_, folder)) names.push_back(file_name_of(path));
  return names;
}

std::unique_ptr<os::AppendFile> Mount::open(const std::string& path) {
  return std::make_unique<Handle>(*this, create(path, false));
}

void Mount::overwrite(const std::string& path, std::string_view bytes) {
  const std::shared_ptr<Disk::File> file = create(path, false);
  *file = {};
  if (!bytes.empty()) Handle(*this, file).append(bytes);
}

void Mount::make_folders(const std::string& path) {
  if (is_folder(path)) return;
  make_folders(parent_of(path));
  create(path, true);
}

bool Mount::publish(const std::string& draft, const std::string& path) {
  // See the exceptions in docs/reliability.md.
  begin_change(false);
  if (!disk_.names_.contains(draft)) throw cannot_go_on("cannot link {}: it is missing.", draft);
  return disk_.names_.emplace(path, disk_.names_.extract(draft).mapped()).second;
}

void Mount::remove(const std::string& path) {
  begin_change();
  if (!list(path).empty()) throw cannot_go_on("cannot remove {}: Directory not empty.", path);
  disk_.names_.erase(path);
}

void Mount::sync(const std::string& file_or_folder) {
  begin_change();
  const auto found = disk_.names_.find(file_or_folder);
  if (found == disk_.names_.end()) return;
  if (disk_.context_.one_in(disk_.sync_failure_odds)) throw cannot_go_on("cannot sync: Input/output error.");
  Disk::File& file = *found->second;
  // A sync sends all that this host has written, whichever process wrote it.
  if (file.writer == host_) file.sent_by = {};
  file.synced = visible_length(file);
  if (!file.is_folder) return;
  for (const std::string& path : children_in(disk_.durable_names_, file_or_folder)) {
    disk_.durable_names_.erase(path);
  }
  for (const std::string& path : children_in(disk_.names_, file_or_folder)) {
    disk_.durable_names_[path] = disk_.names_.at(path);
  }
}

}  // namespace onward::sim
