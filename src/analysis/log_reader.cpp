#include "analysis/log_reader.h"

#include <algorithm>

#include "os/clock.h"

namespace onward {
namespace {

class LogReader {
 public:
  LogReader(std::unique_ptr<RunView> view, const std::string& prefix, const LogQuery& query,
            const LogSink& sink)
      : view_(std::move(view)), query_(query), sink_(sink) {
    if (query.follow) reopen_run();
    Warnings ignored;
    id_ = view_->find(prefix, ignored).trial;
  }

  void read() {
    if (launches() == 0 && !(query_.follow && may_start())) {
      return sink_.on_note(fmt::format("trial {} has not run, so it has no output.", to_string(id_)));
    }
    const size_t latest = std::max<size_t>(1, launches());
    size_t number = query_.attempt.value_or(latest);
    check_range("--attempt", number, 1, latest);
    for (uint64_t offset = 0;;) {
      const bool is_over = number <= launches() && trial()->attempts[number - 1].status != Status::running;
      if (number <= launches()) offset = read_from(trial()->attempts[number - 1], offset);
      if (!query_.follow || (is_over && query_.attempt)) return;
      if (is_over && number < launches()) {
        sink_.on_note(fmt::format("attempt {} follows.", ++number));
        offset = 0;
        continue;
      }
      if ((is_over || number > launches()) && !may_start()) return;
      reopen_run();
    }
  }

 private:
  using Stream = LogQuery::Stream;

  static void check_range(std::string_view flag, uint64_t number, uint64_t least, uint64_t most) {
    if (number >= least && number <= most) return;
    throw bad_input("{} takes a whole number from {} to {}, not '{}'.", flag, least, with_commas(most),
                    number);
  }

  const Trial* trial() const { return view_->state().find(id_); }
  size_t launches() const { return trial() ? trial()->launches() : 0; }
  bool may_start() const { return view_->live_owner() && !(trial() && is_finished(trial()->status)); }

  // Pauses for ten times as long as the last reading took, so that following a large run costs little.
  void reopen_run() {
    os::sleep_for(pause_);
    const Instant start = os::now();
    view_ = std::make_unique<RunView>(view_->run().layout().root(), true);
    pause_ = std::clamp<Duration>((os::now() - start) * 10, std::chrono::milliseconds(100),
                                  std::chrono::seconds(2));
  }

  // Returns the offset of the file's end.
  uint64_t read_from(const Attempt& attempt, uint64_t offset) const {
    check_range("--rank", query_.rank, 0, attempt.allocation().needs.world_size() - 1);
    const bool is_of_rank = query_.stream == Stream::out || query_.stream == Stream::err;
    const AttemptFiles files = view_->run().files_of(attempt).rank(is_of_rank ? query_.rank : 0);
    const std::string path = query_.stream == Stream::hooks     ? files.hooks_file()
                             : query_.stream == Stream::service ? files.service_log()
                             : query_.stream == Stream::err     ? files.stderr_file()
                                                                : files.stdout_file();
    for (std::string block; !(block = os::disk().read(path, offset, kMiB).value_or("")).empty();
         offset += block.size()) {
      sink_.on_output(block);
    }
    // The journal has the lengths of only rank 0's two streams.
    if (query_.rank == 0 && is_of_rank) explain_missing_output(attempt, path, offset);
    if (query_.stream == Stream::service && attempt.status != Status::running && !os::disk().size(path)) {
      sink_.on_note("this attempt had no service.");
    }
    return offset;
  }

  void explain_missing_output(const Attempt& attempt, const std::string& path, uint64_t found) const {
    const AttemptResult& result = attempt.result;
    const uint64_t written = query_.stream == Stream::err ? result.stderr_bytes : result.stdout_bytes;
    if (found < written) {
      sink_.on_warning(fmt::format("the trial wrote {}, but {} holds only {}.", count_of(written, "byte"),
                                   os::short_path(path), with_commas(found)));
    } else if (found == 0 && query_.stream == Stream::out && result.stderr_bytes > 0) {
      sink_.on_note("the trial wrote nothing to standard output. Try --stderr.");
    } else if (found == 0 && !result.failed_service.empty()) {
      sink_.on_note("the trial's command has not run, because its service did not start. Try --service.");
    } else if (found == 0 && !result.wall && os::disk().size(view_->run().files_of(attempt).hooks_file())) {
      sink_.on_note("the trial's command has not run, but its hooks wrote something. Try --hooks.");
    }
  }

  std::unique_ptr<RunView> view_;
  const LogQuery& query_;
  const LogSink& sink_;
  TrialId id_{};
  Duration pause_{};
};

}  // namespace

void read_log(std::unique_ptr<RunView> view, const std::string& prefix, const LogQuery& query,
              const LogSink& sink) {
  LogReader(std::move(view), prefix, query, sink).read();
}

}  // namespace onward
