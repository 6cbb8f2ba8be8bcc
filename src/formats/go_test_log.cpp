#include "formats/go_test_log.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/number.h"
#include "base/pattern.h"

namespace onward {
namespace {

constexpr std::string_view kGoPrefix = "Benchmark";
// A benchmark that prints a new key on each line must not give each run ever more of them.
constexpr size_t kMaxGoConfigKeys = 100;

bool is_lower_case(char c) { return c >= 'a' && c <= 'z'; }

bool is_go_benchmark_name(std::string_view word) {
  return word.starts_with(kGoPrefix) && (word == kGoPrefix || !is_lower_case(word[kGoPrefix.size()])) &&
         !word.ends_with(':');
}

// Returns the key of a configuration line, or "" for any other line.
std::string_view go_config_key(std::string_view line) {
  const std::string_view key = line.substr(0, line.find(':'));
  const bool is_key = !key.empty() && key.size() < line.size() && is_lower_case(key.front()) &&
                      std::ranges::none_of(key, is_space) && lower(key) == key;
  return is_key && (key.size() + 1 == line.size() || is_space(line[key.size() + 1])) ? key : "";
}

// Reads "ITERATIONS VALUE UNIT..." from the end of the text, and returns whether it is there. What the
// benchmark itself prints may come before it, or look like it. Go's own result has a tab after the
// iterations, which `needs_tab` demands even if nothing comes before.
bool read_go_values(std::string_view text, bool needs_tab, GoRun& run) {
  const auto words = split_words(text);
  size_t first = words.size();
  while (first >= 3 && parse_number(words[first - 2]) && !parse_number(words[first - 1])) first -= 2;
  if (first == words.size()) return false;
  const std::string_view word = words[first - 1];
  const auto iterations = parse_integer(word.substr(word.find_last_not_of("0123456789") + 1));
  const bool is_alone = first == 1 && parse_integer(word);
  if (!iterations || ((needs_tab || !is_alone) && text[word.end() - text.begin()] != '\t')) return false;
  run.iterations = static_cast<double>(*iterations);
  for (size_t i = first; i < words.size(); i += 2) {
    run.values.emplace_back(words[i + 1], parse_number(words[i]).value_or(NAN));
  }
  return true;
}

// Follows the text line by line. Go prints a benchmark's name before running it, so anything may come between
// the name and the result, or in place of the result.
class GoLogParser {
 public:
  explicit GoLogParser(std::string_view text) {
    static const Pattern end_of_package(R"(^(PASS|FAIL|(ok|FAIL)\s+\S+\s.*)$)");
    has_package_ends_ = end_of_package.is_in(text);
    const auto lines = split(text, '\n');
    for (const std::string_view line : lines) {
      ++line_number_;
      is_unfinished_ = line_number_ == lines.size();
      read_line(line);
    }
    end_package("", !crash_.empty() || started_);
    complete_config(0, "goos goarch cpu");
  }

  GoTestLog take() { return std::move(log_); }

 private:
  void read_line(std::string_view line) {
    const auto words = split_words(line);
    if (words.empty()) return;
    // A line with a name may go on with any of the rest.
    const std::string_view rest = after_name(line, words);
    if (read_result(rest, rest.size() == line.size())) return;
    if (rest.starts_with("panic: ") || rest.starts_with("fatal error: ") || rest.starts_with("signal: ")) {
      if (crash_.empty()) crash_ = rest;
    } else if (contains(rest, "--- FAIL: ") || contains(rest, "--- SKIP: ")) {
      read_outcome(rest.substr(std::min(rest.find("--- FAIL: "), rest.find("--- SKIP: "))));
    } else if (rest.size() < line.size()) {
      return;
    } else if (line == "PASS" ||
               (is_one_of(words[0], "ok FAIL") && words.size() > 2 && is_package_end(words))) {
      end_package(words.size() > 1 ? words[1] : "", words[0] == "FAIL",
                  words.size() > 2 && words[2][0] == '[');
    } else if (words[0] == "Unit" && words.size() > 2 && contains(line, "better=")) {
      log_.is_higher_better.emplace_back(words[1], contains(line, "better=higher"));
    } else if (is_space(line.front())) {
      read_message(trim(line));
    } else if (!crash_.empty()) {
      read_stack_frame(line);
    } else if (const std::string_view key = go_config_key(line); !key.empty()) {
      read_config(key, trim(line.substr(key.size() + 1)));
    }
  }

  static bool is_package_end(const std::vector<std::string_view>& words) {
    return contains("[(", words[2].substr(0, 1)) ||
           (words[2].ends_with('s') && parse_number(words[2].substr(0, words[2].size() - 1)));
  }

  // Starts a run if the line names one, and returns the rest of the line.
  std::string_view after_name(std::string_view line, const std::vector<std::string_view>& words) {
    std::string_view name = words[0];
    if (!line.starts_with(kGoPrefix) || !is_go_benchmark_name(name)) {
      // Output with no line break of its own precedes the name, which Go ends with a tab.
      const std::string_view field = trim(line.substr(0, line.find('\t')));
      if (!contains(line, "\t") || !contains(field, kGoPrefix) || contains(field, "--- ")) return line;
      name = field.substr(field.find(kGoPrefix));
      if (!is_go_benchmark_name(name) || std::ranges::any_of(name, is_space)) return line;
    }
    const std::string_view rest = line.substr(name.end() - line.begin());
    const bool is_announcement = rest.empty();  // -v prints the name on a line of its own first
    GoRun probe;
    if (!is_announcement && !contains(rest, "\t") && !read_go_values(rest, false, probe)) return line;
    if (started_ && started_->has_full_name) fail_started("it has no result");
    started_ = GoRun{.name = std::string(name), .has_full_name = !is_announcement};
    message_.clear();
    wants_message_ = false;
    return rest.substr(rest.find('\t') < rest.find_first_not_of(" \t") ? rest.find('\t') + 1 : 0);
  }

  bool read_result(std::string_view text, bool is_own_line) {
    if (!started_ || !started_->has_full_name) return false;
    GoRun run{.name = started_->name, .has_full_name = true};
    // A benchmark that panics may still print a result, of no iterations.
    if (!read_go_values(text, is_own_line, run) || run.iterations == 0) return false;
    if (is_unfinished_ && !is_one_of(run.values.back().first, "ns/op B/op allocs/op MB/s")) {
      run.values.pop_back();
      log_.cut_line = line_number_;
      if (run.values.empty()) return true;
    }
    started_.reset();
    add(std::move(run));
    return true;
  }

  void read_outcome(std::string_view text) {
    const auto words = split_words(text);
    if (words.size() < 3 || !is_go_benchmark_name(words[2])) return;
    const std::string name(words[2]);
    const bool is_failure = words[1] == "FAIL:";
    const bool was_started = started_ && name.starts_with(started_->name);
    // The parent of a sub-benchmark that failed fails too, and has no result of its own.
    const bool is_parent = is_failure && last_failure_.starts_with(name + "/");
    if (!is_parent) {
      add({.name = name,
           .has_full_name = was_started && (started_->has_full_name || name != started_->name),
           .status = is_failure ? Status::failed : Status::skipped,
           .message = was_started ? message_ : ""});
    }
    wants_message_ = !is_parent && log_.runs.back().message.empty();
    if (was_started) started_.reset();
  }

  // A benchmark's messages are indented. With -v they precede its outcome, and otherwise they follow it.
  void read_message(std::string_view message) {
    (std::exchange(wants_message_, false) ? log_.runs.back().message : message_) = message;
  }

  // Only the stack names a benchmark that panics before Go has printed its name.
  void read_stack_frame(std::string_view line) {
    static const Pattern frame(R"(\.(Benchmark\w*)\()");
    if (started_) return;
    frame.for_each_capture(line, [&](std::string_view name) { started_ = GoRun{.name = std::string(name)}; });
  }

  // A benchmark may print lines that look like configuration, so no new key counts among a package's results.
  void read_config(std::string_view key, std::string_view value) {
    if (key == "goos") is_among_results_ = false;
    const bool is_header = is_one_of(key, "goos goarch pkg cpu");
    const bool is_output =
        is_among_results_ ? is_header || started_ || !find_field(config_, key) : started_ && !is_header;
    if (is_output || is_one_of(key, "go warning testing coverage")) return;
    if (value.empty()) {
      std::erase_if(config_, [&](const Field& field) { return field.name == key; });
    } else if (config_.size() < kMaxGoConfigKeys || find_field(config_, key)) {
      set_field(config_, key, Value::text(value));
    }
  }

  // Go prints the header only once a benchmark has run, so the runs that end before it lack these keys.
  void complete_config(size_t first_run, std::string_view keys) {
    for (GoRun& run : std::span(log_.runs).subspan(first_run)) {
      for (const Field& field : config_) {
        if (run.status != Status::ok && is_one_of(field.name, keys) && !find_field(run.config, field.name)) {
          run.config.push_back(field);
        }
      }
    }
  }

  void end_package(std::string_view package, bool has_failed, bool is_unbuilt = false) {
    if (!package.empty()) set_field(config_, "pkg", Value::text(package));
    if (started_ && (has_failed || started_->has_full_name)) {
      fail_started(crash_.empty() ? "it has no result" : crash_);
    }
    if (has_failed && last_failure_.empty()) {
      add({.status = Status::failed,
           .message = is_unbuilt       ? "its package could not be built"
                      : crash_.empty() ? "its package failed"
                                       : crash_});
    }
    complete_config(package_start_, "pkg");
    std::erase_if(config_, [](const Field& field) { return field.name == "pkg"; });
    package_start_ = log_.runs.size();
    started_.reset();
    crash_.clear();
    last_failure_.clear();
    wants_message_ = is_among_results_ = false;
  }

  void fail_started(const std::string& message) {
    GoRun run = std::exchange(started_, std::nullopt).value_or(GoRun());
    run.status = Status::failed;
    run.message = message;
    add(std::move(run));
  }

  void add(GoRun run) {
    run.config = config_;
    if (run.status == Status::failed) last_failure_ = run.name;
    if (run.status == Status::ok && has_package_ends_) is_among_results_ = true;
    log_.runs.push_back(std::move(run));
  }

  GoTestLog log_;
  Fields config_;
  bool has_package_ends_ = false;  // whether `go test` wrote the text, and not another tool
  uint64_t line_number_ = 0;
  bool is_unfinished_ = false;    // whether the current line has no line break
  std::optional<GoRun> started_;  // the run that has been named, and has no outcome yet
  std::string message_;           // its last message
  bool wants_message_ = false;    // whether the next message belongs to the last of the runs
  // The rest are about the current package.
  size_t package_start_ = 0;  // in the runs
  bool is_among_results_ = false;
  std::string last_failure_;
  std::string crash_;
};

}  // namespace

bool is_go_test_log(std::string_view text) {
  static const Pattern sign(
      R"(^Benchmark\S*\s+\d+\s+\S+ \S+/op(\s|$)|^goos: \w+$|^--- FAIL: Benchmark|^FAIL\t\S+ \[(build|setup) failed\]$)");
  return sign.is_in(text);
}

GoTestLog parse_go_test_log(std::string_view text) { return GoLogParser(text).take(); }

}  // namespace onward
