#pragma once

#include <string>
#include <vector>

#include "store/codec.h"
#include "store/records.h"

// A worker's orders and reports are logs of records, each with one writer. They need no syncs: the journal
// is the truth, and a crash that loses them has ended the worker too.
namespace onward {

template <class Message>
void append_message(std::string& out, const Message& message) {
  const size_t start = out.size();
  json::Writer writer(out);
  encode(writer.begin_object(), message);
  close_record(out, start);
}

template <class Message>
class MessageReader {
 public:
  MessageReader(os::FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  std::vector<Message> read_new() {
    std::vector<Message> messages;
    LineReader lines(files_, path_, offset_);
    // NFS can show NUL bytes where a live tail is yet to arrive. Any other bad line was torn by its
    // writer's death, and is passed over.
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
  uint64_t offset_ = 0;
  json::Document document_;
};

}  // namespace onward
