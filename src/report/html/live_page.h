#pragma once

#include <future>

#include "os/http_server.h"
#include "report/html/page_details.h"

namespace onward {

// Answers the page's requests. No part of a request is ever taken for a path.
class LivePage {
 public:
  using Reader = std::function<ReportData()>;

  // Reads once, and throws what that throws. After that it reads on another thread, while someone looks.
  LivePage(Reader read, Strings watched_paths);

  // The only path under which anything is served.
  std::string home() const { return "/" + token_ + "/"; }
  const ReportData& report() const { return edition_->report; }

  os::HttpResponse answer(const os::HttpRequest& request);

 private:
  struct Edition {
    explicit Edition(ReportData found);

    ReportData report;
    std::string overview;
    std::string name;
    std::unordered_map<std::string, const Row*> rows;  // by key
    DetailsWriter details{report};
    uint64_t stamp = 0;  // of the watched paths, just before it was read
    Instant fresh_until{};
  };

  uint64_t stamp() const;
  std::unique_ptr<Edition> read_edition() const;
  void refresh();
  os::HttpResponse details(std::string_view keys, const DetailLimits& limits);

  Reader read_;
  Strings watched_paths_;
  std::string token_;
  std::unique_ptr<Edition> edition_;
  std::future<std::unique_ptr<Edition>> next_;
};

}  // namespace onward
