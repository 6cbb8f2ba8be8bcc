#include <csignal>
#include <utility>

#include "base/unicode.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/run_status.h"
#include "os/clock.h"
#include "os/signals.h"
#include "report/labels.h"
#include "report/terminal/dashboard.h"
#include "report/terminal/results_table.h"
#include "run/backend_registry.h"

namespace onward {
namespace {

DashboardCounts headcount_of(const RunStatus& seen, Strings notes) {
  DashboardCounts headcount{seen.counts,      seen.counts.total(), true,
                            seen.bad_endings, seen.view.is_live(), std::move(notes)};
  for (const Status status : {Status::running, Status::paused, Status::pending}) {
    headcount.finished[status] = 0;
  }
  return headcount;
}

StatusCounts counts_across(const std::deque<RunStatus>& shards) {
  StatusCounts counts;
  for (const RunStatus& shard : shards) {
    shard.counts.for_each_present([&](Status status, uint64_t count) { counts[status] += count; });
  }
  return counts;
}

Value shards_as_value(const std::deque<RunStatus>& shards) {
  const StatusCounts counts = counts_across(shards);
  std::vector<Value> each;
  for (const RunStatus& shard : shards) each.push_back(shard.as_value());
  const bool is_active =
      std::ranges::any_of(shards, [](const RunStatus& shard) { return shard.view.live_owner(); });
  // A lone shard's fields are also those of the whole.
  Fields fields = each.size() == 1 ? each.front().children()
                                   : Fields{{"active", Value::boolean(is_active)},
                                            {"counts", counts_as_value(counts)},
                                            {"total", Value::count(counts.total())}};
  fields.push_back({"shards", Value::list(std::move(each))});
  return Value::map(std::move(fields));
}

// Until the run is no longer live. Where there is no terminal, it prints a line whenever the counts change.
ExitCode watch(const std::string& folder, Format format) {
  constexpr Duration kPollInterval = std::chrono::milliseconds(250);
  constexpr Duration kListingInterval = std::chrono::seconds(15);
  os::SignalQueue signals({SIGINT, SIGTERM, SIGWINCH});
  const bool draws = format == Format::table && LiveRegion::suits(os::Stream::out);
  LiveRegion region(os::Stream::out);
  Dashboard dashboard;
  std::unique_ptr<RunView> view;
  std::string told;
  Strings jobs;
  const Instant first_look = os::now();
  Instant next_listing{};
  for (int signal = 0;; signal = signals.take().value_or(0)) {
    const Instant began = os::now();
    if (!view || !view->refresh()) view = RunView::to_follow(folder);
    if (draws) view->state().trials().unpack_all();
    const RunStatus seen(*view);
    const Duration rest =
        std::clamp<Duration>((os::now() - began) * 4, kPollInterval, std::chrono::seconds(5));
    const bool is_last =
        !seen.view.is_live() || signal == SIGINT || signal == SIGTERM || os::is_broken(os::Stream::out);
    const std::string title = printable(seen.view.run().name() + ": " + seen.describe_state());
    if (draws && seen.view.spec()) {
      if (began >= next_listing || is_last) {
        jobs = list_jobs(seen.view.run()).lines;
        next_listing =
            began + std::clamp<Duration>((began - first_look) / 2, std::chrono::seconds(1), kListingInterval);
      }
      Strings notes{title};
      for (const std::string& job : std::span(jobs).first(std::min<size_t>(jobs.size(), 4))) {
        notes.push_back(printable(job));
      }
      const std::vector<Line> lines =
          dashboard.lines(seen.view.run(), *seen.view.spec(), headcount_of(seen, notes), region);
      is_last ? region.leave(lines) : region.draw("", lines);
    } else if (const std::string line = title + "; " + describe_counts(seen.counts);
               line != std::exchange(told, line)) {
      os::write_out((is_json(format) ? printable_json(seen.as_value().to_json()) : line) + "\n");
    }
    if (is_last) return signal == SIGINT ? ExitCode::interrupted : ExitCode::ok;
    os::Poller(std::array{signals.fd()}).wait_until(os::now() + rest);
  }
}

class StatusCommand final : public Subcommand {
 public:
  std::vector<Option> options() override {
    return {run_argument(run_),
            {"-w,--watch", "", "Keep showing it, until the run ends or Ctrl-C", &watch_},
            format_.option()};
  }

  ExitCode run() override {
    const Format format = format_.get();
    if (watch_ && (is_flat(format) || format == Format::markdown)) {
      throw bad_input("--watch takes the formats table, json and jsonl.");
    }
    if (watch_) return watch(locate_run(run_), format);
    std::deque<RunView> views;
    std::deque<RunStatus> shards;
    const Strings folders = locate_runs(run_);
    for (const std::string& folder : folders) shards.emplace_back(views.emplace_back(folder, true));
    const bool names_shards = !os::disk().is_folder(run_) && shard_in_name(folders.back());
    if (format == Format::table) {
      Strings texts;
      for (const RunStatus& shard : shards) texts.push_back(shard.as_text());
      os::write_out(join(texts, "\n"));
    } else if (is_json(format)) {
      print_json(names_shards ? shards_as_value(shards) : shards.front().as_value());
    } else {
      Table table{{{"status"}, {"trials"}}};
      counts_across(shards).for_each_present([&](Status status, uint64_t count) {
        table.rows.push_back({Value::text(name_of(status)), Value::count(count)});
      });
      print_table(table, format);
    }
    if (const auto doubt = names_shards ? shard_warning(run_, folders) : std::nullopt) {
      print_warning(*doubt);
    }
    return ExitCode::ok;
  }

 private:
  std::string run_;
  bool watch_ = false;
  FormatFlag format_;
};

}  // namespace

CommandInfo status_command() {
  return {"status",
          "Say how far a run has come, and what is running",
          {"onward status bench.yaml --watch", "onward status runs/bench --format json"},
          std::make_unique<StatusCommand>()};
}

}  // namespace onward
