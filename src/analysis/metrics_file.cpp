#include "analysis/metrics_file.h"

#include <cmath>
#include <unordered_map>
#include <utility>

namespace onward {
namespace {

class Reader {
 public:
  void add_line(std::string_view line, bool too_long, bool may_be_partial) {
    ++line_number_;
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    if (!too_long && trim(line).empty()) return;
    const json::Node* object = too_long ? nullptr : document_.parse(line);
    if (object && object->kind == json::Kind::object) {
      for (const json::Node& field : *object) {
        if (field.key == "step" && field.kind == json::Kind::number) {
          metrics_.last_step = Value::from_json(field);
        }
        if (!is_one_of(field.key, "step checkpoint status reason")) add(std::string(field.key), field);
      }
    } else if (!may_be_partial && metrics_.malformed_lines++ == 0) {
      metrics_.first_malformed_line = line_number_;
    }
  }

  ReportedMetrics take() { return std::move(metrics_); }

 private:
  static Value sample_of(const json::Node& node) {
    // What Onward itself prints for these, and what strict JSON writers can produce.
    if (node.kind == json::Kind::string && is_one_of(node.text, "NaN Infinity -Infinity")) {
      return Value::number(node.text == "NaN" ? NAN : node.text == "Infinity" ? INFINITY : -INFINITY);
    }
    return Value::from_json(node);
  }

  void add(const std::string& name, const json::Node& node) {
    if (node.kind == json::Kind::array || node.kind == json::Kind::object) {
      for (const json::Node& child : node) {
        add(node.kind == json::Kind::array ? name : name + "." + std::string(child.key), child);
      }
    } else if (node.kind == json::Kind::null) {
      return;
    } else if (const auto known = positions_.find(name); known != positions_.end()) {
      metrics_.last[known->second].value = sample_of(node);
    } else if (positions_.size() == kMostMetricNames) {
      metrics_.has_too_many_names = true;
    } else {
      positions_[name] = metrics_.last.size();
      metrics_.last.push_back({name, sample_of(node)});
    }
  }

  json::Document document_;
  ReportedMetrics metrics_;
  std::unordered_map<std::string, size_t> positions_;
  uint64_t line_number_ = 0;
};

}  // namespace

ReportedMetrics read_metrics_file(os::FileSystem& files, const std::string& path, bool growing) {
  Reader reader;
  std::string line;
  bool too_long = false;
  for (uint64_t offset = 0;; offset += kMiB) {
    const std::string block = files.read(path, offset, kMiB).value_or("");
    for (std::string_view rest = block; !rest.empty();) {
      const size_t end = rest.find('\n');
      too_long = too_long || line.size() + std::min(end, rest.size()) > kLongestMetricsLine;
      if (!too_long) line += rest.substr(0, end);
      if (end == std::string_view::npos) break;
      reader.add_line(line, std::exchange(too_long, false), false);
      line.clear();
      rest.remove_prefix(end + 1);
    }
    if (block.size() < kMiB) break;
  }
  reader.add_line(line, too_long, growing);
  return reader.take();
}

}  // namespace onward
