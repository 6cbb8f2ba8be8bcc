#include "store/journal_writer.h"

#include <set>

#include "base/path.h"
#include "base/version.h"
#include "store/records.h"

namespace onward {
namespace {

std::string header_line(const SegmentHeader& header) {
  std::string line;
  json::Writer out(line);
  encode(out.begin_object(), Header(header));
  close_record(line, 0);
  return line;
}

void append_event(std::string& lines, const Event& event, uint64_t sequence, uint64_t synced) {
  const size_t start = lines.size();
  json::Writer out(lines);
  out.begin_object()
      .key("seq")
      .integer(static_cast<int64_t>(sequence))
      .key("synced")
      .integer(static_cast<int64_t>(synced));
  encode(out, event);
  close_record(lines, start);
}

std::string write_draft(os::FileSystem& files, const RunLayout& layout, const std::string& content) {
  std::string draft = fmt::format("{}/.draft-{}", layout.journal_dir(), to_hex(hash_bytes(content)));
  files.overwrite(draft, content);
  files.sync(draft);
  return draft;
}

void publish_segment(os::FileSystem& files, const RunLayout& layout, const std::string& draft,
                     uint32_t epoch) {
  if (!files.publish(draft, layout.segment(epoch))) {
    const auto winner = read_segment_header(files, layout, epoch);
    throw run_in_use(layout, winner ? winner->owner : ProcessId{"an unknown host"});
  }
  files.sync(layout.journal_dir());
}

std::string token_of(const ProcessId& owner) {
  Hasher hasher;
  hasher.add(owner.host).add(owner.boot).add(owner.pid_namespace).add(owner.pid).add(owner.start_ticks);
  return to_hex(hasher.digest()).substr(0, 8);
}

}  // namespace

void JournalWriter::replace_all(os::FileSystem& files, const RunLayout& layout, uint32_t epoch,
                                std::span<const Event> events, const ProcessId& owner) {
  std::string content = header_line({kRunFormat, std::string(version()), epoch, owner, 0, true});
  uint64_t sequence = 0;
  for (const Event& event : events) append_event(content, event, ++sequence, content.size());
  publish_segment(files, layout, write_draft(files, layout, content), epoch);
}

JournalWriter::JournalWriter(os::FileSystem& files, RunLayout layout, const JournalEnd& end,
                             const ProcessId& owner)
    : files_(files),
      layout_(std::move(layout)),
      epoch_(end.epoch + 1),
      token_(token_of(owner)),
      sequence_(end.sequence) {
  create_folders();
  // The seal promises these bytes, so they must not be lost to a power cut that spares the seal.
  // The segment's name is synced too, because its owner may have died before it did that.
  if (end.epoch > 0) {
    files_.sync(layout_.segment(end.epoch));
    files_.sync(layout_.journal_dir());
  }

  const std::string header =
      header_line({kRunFormat, std::string(version()), epoch_, owner, end.length, false, layout_.root()});
  const std::string draft = write_draft(files_, layout_, header);
  // An owner that was presumed dead may have kept writing, and acted on records that the seal would void.
  json::Document document;
  LineReader beyond(files_, layout_.segment(end.epoch), end.length);
  if (const auto line = end.length > 0 ? beyond.next() : std::nullopt; line && open_record(document, *line)) {
    files_.remove(draft);
    throw cannot_go_on("{} has changed since it was read, so its owner may still be running. Run again.",
                       layout_.name());
  }
  publish_segment(files_, layout_, draft, epoch_);
  file_ = files_.open(layout_.segment(epoch_));
  inode_ = files_.inspect(layout_.segment(epoch_)).value_or(os::FileInfo()).inode;
  length_ = synced_ = header.size();
}

void JournalWriter::create_folders() const {
  // By default both runs/ and the run's folder are new. An earlier start may have created them and died
  // before it synced either.
  std::set<std::string> folders_to_sync{layout_.root(), parent_of(layout_.root()),
                                        parent_of(parent_of(layout_.root()))};
  for (std::string folder = layout_.root(); !files_.is_folder(folder); folder = parent_of(folder)) {
    folders_to_sync.insert(parent_of(folder));
  }
  for (const std::string& folder : {layout_.journal_dir(), layout_.workers_dir(), layout_.requests_dir()}) {
    files_.make_folders(folder);
  }
  if (epoch_ > 1) return;
  files_.overwrite(join_path(layout_.root(), ".gitignore"), "*\n");
  for (const std::string& folder : folders_to_sync) files_.sync(folder);
}

void JournalWriter::check_unbroken() const {
  if (broken_) throw cannot_go_on("cannot write {} after an earlier failure.", layout_.segment(epoch_));
}

void JournalWriter::append(std::span<const Event> events) {
  if (events.empty()) return;
  check_unbroken();
  std::string lines;
  for (const Event& event : events) append_event(lines, event, ++sequence_, synced_);
  broken_ = true;
  file_->append(lines);
  broken_ = false;
  length_ += lines.size();
}

void JournalWriter::sync() {
  check_unbroken();
  if (is_synced()) return;
  broken_ = true;
  try {
    file_->sync();
  } catch (const Error&) {
    // Linux keeps serving bytes that it has failed to write. They are cut off, so that the next owner does
    // not build on them.
    check_ownership();
    file_->truncate(synced_);
    throw;
  }
  broken_ = false;
  synced_ = length_;
}

void JournalWriter::check_ownership() const {
  // The folder is listed, because NFS would keep answering from its cache that the next segment is missing.
  const Strings segments = files_.list(layout_.journal_dir());
  // A repair moves the earlier segments away, and a new run in the same place may have any number.
  const bool is_replaced = !is_in_place() && files_.size(layout_.segment(epoch_));
  if (!is_replaced && last_epoch_among(segments, layout_) > epoch_) {
    throw cannot_go_on("another process has taken over {}, so this one stops.", layout_.name());
  }
  if (is_replaced || !contains(segments, file_name_of(layout_.segment(epoch_)))) {
    throw cannot_go_on("{} was moved or deleted while it ran.", layout_.name());
  }
}

// The segment is open, so no other file can have its inode.
bool JournalWriter::is_in_place() const {
  const auto found = files_.inspect(layout_.segment(epoch_));
  return found && found->inode == inode_;
}

bool is_worker_of_another_run(os::FileSystem& files, const RunLayout& layout, std::string_view worker) {
  const auto parts = split(worker, '-');
  if (parts.size() != 3 || !parts[0].starts_with('w')) return false;
  const auto epoch = static_cast<uint32_t>(parse_integer(parts[0].substr(1)).value_or(0));
  const auto header = read_segment_header(files, layout, epoch);
  return header && token_of(header->owner) != parts[2];
}

}  // namespace onward
