#include "report/html/page.h"

#include <zlib.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "analysis/thinning.h"
#include "os/parallel.h"
#include "os/random.h"
#include "report/html/page_details.h"
#include "report/html/page_overview.h"

namespace onward {
namespace {

// These budgets bound the file's size. The best trials and those that ended badly are featured, and get about
// half of each budget.
constexpr size_t kMaxDetailed = 20'000;
constexpr size_t kMaxFeatured = 100;  // of each of the two kinds
constexpr size_t kPointsOfTheFeatured = 300'000;
constexpr size_t kPointsOfTheRest = 500'000;
constexpr size_t kLogBytesOfTheFeatured = 2 * kMiB;
constexpr size_t kLogBytesOfTheRest = 3 * kMiB;
// The page unpacks a chunk only when it needs one of its trials. Trials go by rank, so the best share one.
constexpr size_t kTrialsPerChunk = 50;

// Deflates the JSON and encodes it in Base64, which also keeps its content from being parsed as HTML.
std::string packed(std::string_view json) {
  uLongf size = compressBound(json.size());
  std::string bytes(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(json.data()),
               json.size()) != Z_OK) {
    throw cannot_go_on("there is not enough memory to compress the report.");
  }
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return {Base64(bytes.data()), Base64(bytes.data() + size)};
}

std::string data_element(std::string_view attributes, std::string_view json) {
  return fmt::format("<script type=\"text/plain\" {}>{}</script>\n", attributes, packed(json));
}

DetailLimits share_of(size_t points, size_t log_bytes, size_t trials) {
  constexpr size_t kUsualLogBytes = 8 * kKiB;
  constexpr size_t kMaxLogs = 16;
  const size_t bytes = log_bytes / std::max<size_t>(1, trials);
  const size_t logs = std::clamp<size_t>(bytes / (kUsualLogBytes / 4), 1, kMaxLogs);
  return {std::max(kMinPoints, points / std::max<size_t>(1, trials)), logs,
          std::min(kUsualLogBytes, bytes / logs)};
}

// Returns the limits for each row. A row that is allowed no points has no details in the file.
std::vector<DetailLimits> allowances_for(const std::vector<Row>& rows, const std::vector<size_t>& ranking) {
  std::vector<size_t> featured;
  std::vector<size_t> rest;
  std::array<size_t, 2> seen{};
  for (const size_t position : ranking) {
    const bool is_featured = seen[is_bad_ending(rows[position].status) ? 1 : 0]++ < kMaxFeatured;
    (is_featured ? featured : rest).push_back(position);
  }
  std::stable_partition(rest.begin(), rest.end(), [&](size_t i) { return is_bad_ending(rows[i].status); });
  rest.resize(std::min(rest.size(), kMaxDetailed - featured.size()));

  std::vector<DetailLimits> allowances(rows.size());
  for (const size_t i : featured) {
    allowances[i] = share_of(kPointsOfTheFeatured, kLogBytesOfTheFeatured, featured.size());
  }
  for (const size_t i : rest) {
    allowances[i] = share_of(kPointsOfTheRest, kLogBytesOfTheRest, std::max(rest.size(), 4 * kMaxFeatured));
  }
  return allowances;
}

std::string details_elements(const ReportData& report) {
  const std::vector<Row>& rows = report.data.rows;
  const std::vector<size_t> ranking = report.row_order();
  const std::vector<DetailLimits> allowances = allowances_for(rows, ranking);
  DetailsWriter details(report);
  Strings chunks((rows.size() + kTrialsPerChunk - 1) / kTrialsPerChunk);
  os::in_parallel(chunks.size(), [&](size_t chunk) {
    const size_t first = chunk * kTrialsPerChunk;
    Strings items;
    for (const size_t i : std::span(ranking).subspan(first, std::min(rows.size() - first, kTrialsPerChunk))) {
      items.push_back(allowances[i].points > 0 ? details.json_of(rows[i], allowances[i]) : "null");
    }
    chunks[chunk] = data_element(fmt::format("data-first-rank=\"{}\"", first), "[" + join(items, ",") + "]");
  });
  return join(chunks, "");
}

std::string page_with(std::string_view data, std::string_view may_ask) {
  const std::string page = replace_all(page_template(), "%NONCE%", os::random_token());
  return replace_all(replace_all(page, "%CONNECT%", may_ask), "<!-- data -->", data);
}

}  // namespace

std::string report_page(const ReportData& report) {
  return page_with(data_element("id=\"overview\"", overview_json(report)) + details_elements(report),
                   "'none'");
}

std::string empty_page() { return page_with("", "'self'"); }

}  // namespace onward
