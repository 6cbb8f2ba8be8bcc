#include "report/html/live_page.h"

#include "base/path.h"
#include "os/clock.h"
#include "os/machine.h"
#include "os/random.h"
#include "report/html/page.h"
#include "report/html/page_overview.h"

namespace onward {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxTrialsAsked = 100;
constexpr DetailLimits kOneTrial{.points = 50'000, .logs = 24, .log_bytes = 64 * kKiB};
constexpr DetailLimits kCurvesOnly{.points = 3000};
constexpr const char* kJsonType = "application/json";

// Guards against DNS rebinding, in which a web site points its own name at this machine to read the server
// through a visitor's browser. Any port is accepted, since a tunnel changes it.
bool is_own_host(std::string_view header) {
  const bool is_ipv6 = header.starts_with('[');
  const std::string name =
      lower(is_ipv6 ? header.substr(1, header.find(']') - 1) : header.substr(0, header.find(':')));
  return name == "localhost" || name == lower(os::host_name()) || os::is_ip_address(name);
}

// Compares in constant time, so that timing does not reveal how much of a guess is right.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

}  // namespace

LivePage::Snapshot::Snapshot(ReportData found)
    : report(std::move(found)), overview(overview_json(report)), name(to_hex(hash_bytes(overview))) {
  for (const Row& row : report.data.rows) rows.emplace(report.key_of(row), &row);
}

LivePage::LivePage(Reader read, Strings watched_paths)
    : read_(std::move(read)),
      watched_paths_(std::move(watched_paths)),
      token_(os::random_token()),
      snapshot_(read_snapshot()) {}

uint64_t LivePage::stamp(bool with_folders) const {
  Hasher hasher;
  const auto add = [&](const std::string& path) {
    const os::FileInfo file = os::disk().inspect(os::disk().resolve(path)).value_or(os::FileInfo());
    hasher.add(file.size).add(file.modified.time_since_epoch().count());
  };
  for (const std::string& path : watched_paths_) {
    const bool is_folder = os::disk().is_folder(path);
    if (is_folder && !with_folders) continue;
    add(path);
    if (!is_folder) continue;
    const std::string journal = RunLayout(path).journal_dir();
    for (const std::string& segment : os::disk().list(journal)) add(join_path(journal, segment));
  }
  return hasher.digest();
}

std::unique_ptr<LivePage::Snapshot> LivePage::read_snapshot() const {
  const Instant start = os::now();
  const uint64_t before = stamp();
  const uint64_t files_before = stamp(false);
  auto snapshot = std::make_unique<Snapshot>(read_());
  snapshot->stamp = before;
  // The folder of a live run changes all the time, so there only a new start of the run counts.
  Hasher edition;
  edition.add(snapshot->report.is_live() ? files_before : before);
  for (const Batch& batch : snapshot->report.data.batches) {
    if (batch.run) edition.add(batch.run->state().starts().back().record.at.time_since_epoch().count());
  }
  snapshot->details_edition = edition.digest();
  // Login nodes are shared, so a large run is read less often.
  snapshot->fresh_until = os::now() + std::max<Duration>(500ms, 4 * (os::now() - start));
  return snapshot;
}

void LivePage::refresh() {
  if (!next_.valid() && os::now() >= snapshot_->fresh_until &&
      (snapshot_->report.is_live() || snapshot_->stamp != stamp())) {
    next_ = std::async(std::launch::async, [this] { return read_snapshot(); });
  }
  if (next_.valid() && next_.wait_for(250ms) == std::future_status::ready) snapshot_ = next_.get();
}

os::HttpResponse LivePage::details(std::string_view keys, const DetailLimits& limits) {
  const auto asked = split(keys, ',');
  if (asked.size() > kMaxTrialsAsked) return {400, "That is too many trials at once.\n"};
  Strings items;
  for (const std::string_view key : asked) {
    const auto row = snapshot_->rows.find(std::string(key));
    items.push_back(row == snapshot_->rows.end() ? "null" : snapshot_->details.json_of(*row->second, limits));
  }
  return {200, "[" + join(items, ",") + "]", kJsonType};
}

os::HttpResponse LivePage::answer(const os::HttpRequest& request) {
  if (!is_own_host(request.host)) {
    return {403, "Reach this server as localhost, by its IP address, or by its machine's own name.\n"};
  }
  if (!starts_with_secret(request.target, home())) {
    return {403, "Open the whole address that 'onward serve' printed, with its token.\n"};
  }
  if (request.method != "GET") return {405, "This server only reads.\n"};
  const std::string_view rest = std::string_view(request.target).substr(home().size());
  const std::string_view route = rest.substr(0, rest.find('?'));
  const std::string_view query = rest.substr(std::min(rest.size(), route.size() + 1));
  try {
    if (route.empty()) return {200, empty_page(), "text/html; charset=utf-8"};
    if (route == "trial" && !contains(query, ",")) return details(query, kOneTrial);
    if (route == "curves") return details(query, kCurvesOnly);
    if (route != "overview") return {404, "There is no such page.\n"};
    refresh();
    const std::string_view overview =
        query == snapshot_->name ? std::string_view("null") : snapshot_->overview;
    return {200,
            fmt::format(R"({{"edition":"{}","details_edition":"{}","overview":{}}})", snapshot_->name,
                        to_hex(snapshot_->details_edition), overview),
            kJsonType};
  } catch (const std::exception& error) {
    return {503, fmt::format("{}\n", error.what())};
  }
}

}  // namespace onward
