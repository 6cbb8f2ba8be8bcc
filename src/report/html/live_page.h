#pragma once

#include <future>

#include "os/http_server.h"
#include "report/html/page_details.h"

namespace onward {

// Answers the HTTP requests of `onward serve` with the report's page and its data, and reads the sources
// again when they change. Every URL must start with a random token, and no part of a request is ever used as
// a file path. Only one thread may call it.
class LivePage {
 public:
  using Reader = std::function<ReportData()>;

  // Calls `read` once, and throws whatever that throws. It calls it again on a background thread whenever a
  // browser asks for the overview and a run is live or one of `watched_paths` has changed.
  LivePage(Reader read, Strings watched_paths);

  // Returns the URL path under which everything is served.
  std::string home() const { return "/" + token_ + "/"; }
  const ReportData& report() const { return snapshot_->report; }

  os::HttpResponse answer(const os::HttpRequest& request);

 private:
  // One reading of the sources, with what is derived from it.
  struct Snapshot {
    explicit Snapshot(ReportData found);

    ReportData report;
    std::string overview;
    std::string name;  // a hash of `overview`, by which the browser says what it has already
    std::unordered_map<std::string, const Row*> rows;  // by ReportData::key_of
    DetailsWriter details{report};
    uint64_t stamp = 0;  // a hash of the watched paths' sizes and times, just before the reading
    // It changes whenever the details of a trial that is not running may have changed.
    uint64_t details_edition = 0;
    Instant fresh_until{};
  };

  uint64_t stamp(bool with_folders = true) const;
  std::unique_ptr<Snapshot> read_snapshot() const;
  void refresh();
  os::HttpResponse details(std::string_view keys, const DetailLimits& limits);

  Reader read_;
  Strings watched_paths_;
  std::string token_;
  std::unique_ptr<Snapshot> snapshot_;
  std::future<std::unique_ptr<Snapshot>> next_;
};

}  // namespace onward
