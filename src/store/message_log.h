#pragma once

#include <string>
#include <vector>

#include "store/codec.h"
#include "store/records.h"

// A worker's orders and its reports are each a log of records with one writer. These logs are never synced,
// because the journal is the authority, and a crash that loses them has ended the worker too.
namespace onward {

// Appends `message` to `out` as one record, with its line break.
template <class Message>
void append_message(std::string& out, const Message& message) {
  const size_t start = out.size();
  json::Writer writer(out);
  encode(writer.begin_object(), message);
  close_record(out, start);
}

// Appends one message to the log at `path`. It starts a new line, since an earlier writer may have died in
// the middle of one.
template <class Message>
void append_to_log(os::FileSystem& files, const std::string& path, const Message& message) {
  std::string line = "\n";
  append_message(line, message);
  files.open(path)->append(line);
}

// Reads a log of orders, reports, requests or notices that another process may still be appending to. The
// file need not exist. It is not thread-safe.
template <class Message>
class MessageReader {
 public:
  MessageReader(os::FileSystem& files, std::string path, uint64_t offset = 0)
      : files_(files), path_(std::move(path)), offset_(offset) {}

  // Returns how many bytes have been read.
  uint64_t offset() const { return offset_; }

  // Returns the messages that were completed since the last call.
  std::vector<Message> read_new() {
    std::vector<Message> messages;
    LineReader lines(files_, path_, offset_);
    // NFS can show NUL bytes where appended data has yet to arrive, so reading stops there for now. Any other
    // bad line was torn by its writer's death, and is skipped.
    for (std::optional<std::string_view> line;
         (line = lines.next()) && line->find('\0') == std::string_view::npos;) {
      offset_ = lines.offset();
      const json::Node* record = open_record(document_, *line);
      if (auto message = record ? decode<Message>(*record) : std::nullopt) {
        messages.push_back(std::move(*message));
      }
    }
    return messages;
  }

 private:
  os::FileSystem& files_;
  std::string path_;
  uint64_t offset_;
  json::Document document_;
};

}  // namespace onward
