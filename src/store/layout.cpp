#include "store/layout.h"

#include <fmt/core.h>

#include "base/shell_quote.h"
#include "os/file_system.h"

namespace onward {

std::string RunLayout::name() const { return os::short_path(root_); }

std::string RunLayout::as_argument() const { return shell_quote(name()); }

std::string RunLayout::segment(uint32_t epoch) const {
  return fmt::format("{}/{:06}.jsonl", journal_dir(), epoch);
}

std::string RunLayout::orders(std::string_view worker) const {
  return fmt::format("{}/{}.orders.jsonl", workers_dir(), worker);
}

std::string RunLayout::reports(std::string_view worker) const {
  return fmt::format("{}/{}.reports.jsonl", workers_dir(), worker);
}

std::string RunLayout::shard_dir(TrialId trial) const {
  return trials_dir() + "/" + to_string(trial).substr(0, 2);
}

AttemptFiles RunLayout::attempt(TrialId trial, uint32_t number, std::string_view worker) const {
  return AttemptFiles(fmt::format("{}/{}.{}.{}", shard_dir(trial), to_string(trial), number, worker));
}

}  // namespace onward
