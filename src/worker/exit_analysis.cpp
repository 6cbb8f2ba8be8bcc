#include "worker/exit_analysis.h"

#include <csignal>

#include "base/pattern.h"
#include "base/unicode.h"
#include "diagnosis/logs/log_diagnosis.h"
#include "diagnosis/outcome.h"
#include "os/file_system.h"
#include "os/signals.h"
#include "os/spawn.h"

namespace onward {
namespace {

constexpr uint64_t kBlock = 256 * kKiB;
constexpr uint64_t kMaxLineBytes = 64 * kKiB;
// Enough for the tracebacks of many ranks.
constexpr uint64_t kTail = 512 * kKiB;

std::string tail_of(const std::string& path, uint64_t size) {
  return size == 0 ? "" : os::disk().read(path, size - std::min(size, kTail), kTail).value_or("");
}

std::vector<const OutputCapture*> errors_first(const AttemptOutput& output) {
  std::vector<const OutputCapture*> logs;
  for (size_t i = 0; i < output.captures.size(); ++i) logs.push_back(&output.captures[i ^ 1]);
  return logs;
}

// Calls `visit` with blocks of whole lines. A line too long for that comes in overlapping pieces.
void for_each_block(const std::string& path, uint64_t size,
                    const std::function<void(std::string_view)>& visit) {
  for (uint64_t offset = 0; offset < size;) {
    std::string block = os::disk().read(path, offset, kBlock).value_or("");
    if (block.size() < kBlock) return visit(block);
    const size_t whole = block.find_last_of("\r\n") + 1;
    if (whole > kBlock - kMaxLineBytes) block.resize(whole);
    visit(block);
    offset += whole > kBlock - kMaxLineBytes ? whole : kBlock - kMaxLineBytes;
  }
}

void read_declaration(const std::string& path, uint64_t size, AttemptResult& result,
                      const std::function<void()>& poll_coordinator) {
  if (size == 0 || os::disk().is_folder(path)) return;
  json::Document document;
  for_each_block(path, size, [&](std::string_view block) {
    poll_coordinator();
    if (!contains(block, "\"status\"")) return;
    for (const std::string_view line : split(block, '\n')) {
      const json::Node* object = contains(line, "\"status\"") ? document.parse(line) : nullptr;
      const json::Node* status = object ? object->find("status") : nullptr;
      if (!status || !is_one_of(status->text, "oom skipped")) continue;
      const json::Node* reason = object->find("reason");
      result.declared = status_named(status->text);
      result.evidence = reason && reason->kind != json::Kind::null ? tidy_line(reason->text) : "";
      if (result.evidence.empty()) result.evidence = "declared by the trial";
    }
  });
}

void apply_rules(const AttemptOutput& output, AttemptResult& result,
                 const std::function<void()>& poll_coordinator) {
  const std::vector<ClassifyRule>& rules = output.launch_spec.classify;
  if (rules.empty() || std::ranges::none_of(output.captures, &OutputCapture::bytes)) return;
  std::vector<Pattern> patterns;  // of the rules that could still win; the earliest in the spec does
  patterns.reserve(rules.size());
  for (const ClassifyRule& rule : rules) patterns.emplace_back(rule.match);
  const auto search = [&](std::string_view block) {
    poll_coordinator();
    const std::string text = patterns.empty() ? "" : as_plain_lines(block);
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (const auto line = patterns[i].first_line(text)) {
        result.declared = rules[i].status;
        result.evidence = tidy_line(*line);
        patterns.erase(patterns.begin() + static_cast<ptrdiff_t>(i), patterns.end());
      }
    }
  };
  for (const OutputCapture* log : errors_first(output)) for_each_block(log->path(), log->bytes(), search);
}

// Only the start and the end of each log are searched. A script probes for a batch size at the start, and its
// last batch is at the end.
void note_mention_of_oom(const AttemptOutput& output, std::string_view lead, AttemptResult& result) {
  for (const OutputCapture* log : errors_first(output)) {
    auto line = mention_of_oom(tail_of(log->path(), log->bytes()));
    if (!line && log->bytes() > kTail) {
      line = mention_of_oom(os::disk().read(log->path(), 0, kTail).value_or(""));
    }
    if (line) return result.add_note(std::string(lead) + *line);
  }
}

std::string explain_kill(const LaunchSpec& launch_spec, KillReason reason) {
  switch (reason) {
    case KillReason::timeout:
      return "still running at the timeout of " + format_span(launch_spec.timeout.value_or(Duration()));
    case KillReason::stall:
      return "no output and no metric for " + format_span(launch_spec.stall_timeout.value_or(Duration()));
    case KillReason::stop:
      return "the run was stopped";
    case KillReason::cancel:
      return "cancelled while it ran";
    case KillReason::shutdown:
      return "its worker got a signal to shut down";
    case KillReason::time_limit:
      return "its job neared the time limit";
    case KillReason::pause:
    case KillReason::memory:
    case KillReason::none:
      break;
  }
  return "";
}

std::string explain_exit(const AttemptResult& result, const Diagnosis& diagnosis) {
  std::string how = os::describe_exit(result.exit_code, result.signal);
  if (result.fatal_signal() == SIGPIPE && !diagnosis.is_root_cause) {
    return how + (result.signal ? "" : " (SIGPIPE)") +
           ": a program wrote to a pipe whose reader had ended, and with pipefail that fails the command";
  }
  // A shell reports its child's signal only through its exit code.
  const bool is_signal_from_shell =
      !result.signal && result.fatal_signal() > 0 && result.fatal_signal() <= SIGSYS;
  if (is_signal_from_shell) how += fmt::format(" ({})", os::signal_name(result.fatal_signal()));
  if (diagnosis.line.empty()) return how;
  if (diagnosis.cause == Cause::shared_memory) {
    return "/dev/shm is too small (in Docker, raise --shm-size): " + diagnosis.line;
  }
  const bool exit_adds_information =
      (result.signal || (is_signal_from_shell && !diagnosis.is_root_cause)) && diagnosis.cause == Cause::none;
  return exit_adds_information ? fmt::format("{} after: {}", how, diagnosis.line) : diagnosis.line;
}

struct RankDiagnosis {
  RankExit exit;
  int signal = 0;
  Log errors;
  Diagnosis diagnosis;

  bool has_crashed() const {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGKILL || signal == SIGTERM;
  }

  // Returns a higher score for a rank that is more likely to have caused the failure than to have noticed it.
  uint32_t blame_score() const {
    if (!exit.by_itself || exit.code == 0) {
      return diagnosis.is_root_cause && diagnosis.cause != Cause::none && exit.code != 0 ? 4 : 1;
    }
    if (diagnosis.is_root_cause || has_crashed()) return kMaxBlameScore;
    return diagnosis.cause == Cause::none ? 3 : 2;
  }
};

RankDiagnosis diagnose_rank(const AttemptOutput& output, const RankExit& exit) {
  RankDiagnosis rank{
      exit, exit.by_itself ? AttemptResult{.exit_code = exit.code, .signal = exit.signal}.fatal_signal() : 0,
      output.captures[2 * exit.rank + 1].tail(kTail)};
  rank.diagnosis = diagnose(rank.errors, output.captures[2 * exit.rank].tail(kTail), rank.has_crashed());
  return rank;
}

uint32_t find_cause(const AttemptOutput& output, AttemptResult& result) {
  RankDiagnosis first = diagnose_rank(output, output.exits.front());
  for (const RankExit& exit : output.exits.subspan(1)) {
    if (first.blame_score() == kMaxBlameScore) break;
    if (RankDiagnosis other = diagnose_rank(output, exit); other.blame_score() > first.blame_score()) {
      first = std::move(other);
    }
  }
  const auto& [exit, signal, errors, diagnosis] = first;
  result.cause = diagnosis.cause;
  if (result.declared) return first.blame_score();
  result.rank = output.first_rank + exit.rank;
  result.exit_code = exit.code;
  result.signal = exit.signal;
  result.evidence =
      (output.world_size > 1 ? fmt::format("rank {}: ", result.rank) : "") + explain_exit(result, diagnosis);
  // Neither a SIGKILL nor the cgroup's count of kills is proof alone. Anyone may have sent the signal, and
  // the kill may have hit another trial.
  const auto mentions_kill = [](const LogPiece& piece) {
    return contains(piece.text, "SIGKILL") || contains(piece.text, "Killed");
  };
  if (output.kernel_killed_nearby && (signal == SIGKILL || std::ranges::any_of(errors, mentions_kill))) {
    result.cause = Cause::host_memory;
    result.evidence = "the kernel killed it, because the host or its cgroup ran out of memory";
  }
  return first.blame_score();
}

// A program whose GPU breaks may print anything, or hang, so the driver's account overrides the logs.
void blame_failing_gpu(const std::string& sign, AttemptResult& result) {
  if (sign.empty()) return;
  const Status status = classify(result);
  // A driver's silence names no GPU, and is too weak a sign to override an out-of-memory.
  const bool is_explained = result.failing_gpus.empty() && status == Status::oom;
  if (result.declared || !is_bad_ending(status) || is_explained) {
    return result.add_note(result.cause == Cause::gpu ? "" : sign);
  }
  result.cause = Cause::gpu;
  result.evidence = sign + ": " + *result.evidence;
}

}  // namespace

std::string report_stuck(const std::vector<int>& pids, const Allocation& allocation, AttemptResult& result) {
  if (pids.empty()) return "";
  Strings numbers;
  for (const int pid : pids) numbers.push_back(std::to_string(pid));
  const std::string sign =
      fmt::format("SIGKILL did not end pid {}, which was left behind", join(numbers, ", "));
  for (const Gpu& gpu : allocation.gpus) add_unique(result.failing_gpus.edit(), gpu.uuid);
  if (allocation.gpus.empty()) result.add_note(sign);
  return allocation.gpus.empty() ? "" : sign;
}

uint32_t analyze_exit(const AttemptOutput& output, AttemptResult& result,
                      const std::function<void()>& poll_coordinator) {
  uint32_t blame_score = 0;
  if (result.killed == KillReason::memory) {
    result.cause = Cause::host_memory;
    result.evidence = output.memory_breach;
  } else if (result.killed != KillReason::none) {
    result.evidence = explain_kill(output.launch_spec, result.killed);
    const auto has_failed = [](const RankExit& exit) { return exit.by_itself && exit.code.value_or(0) != 0; };
    if (const auto failed = std::ranges::find_if(output.exits, has_failed);
        failed != output.exits.end() && result.could_save) {
      result.add_note("asked to save, it failed: " +
                      explain_exit({.exit_code = failed->code}, diagnose_rank(output, *failed).diagnosis));
    }
    // The other ranks of one that has run out of memory often hang.
    if (result.killed == KillReason::timeout || result.killed == KillReason::stall) {
      note_mention_of_oom(output, "before that: ", result);
    }
  } else {
    for (uint32_t rank = 0; rank < output.exits.size() && !result.declared; ++rank) {
      const std::string path = output.files.rank(output.first_rank + rank).metrics_file();
      read_declaration(path, rank == 0 ? result.metrics_bytes : os::disk().size(path).value_or(0), result,
                       poll_coordinator);
    }
    if (!result.declared) apply_rules(output, result, poll_coordinator);
    if (result.declared ? result.declared == Status::oom : result.exit_code != 0) {
      blame_score = find_cause(output, result);
    }
    if (!result.declared && result.exit_code == 0) {
      note_mention_of_oom(output, "it recovered from out-of-memory: ", result);
    }
  }
  blame_failing_gpu(output.gpu_fault, result);
  const bool is_decided = result.killed != KillReason::none || result.declared || result.cause == Cause::gpu;
  return is_decided ? kMaxBlameScore + 1 : blame_score;
}

std::string explain_hook(const LaunchSpec& launch_spec, const AttemptResult& ending, const std::string& log) {
  if (ending.killed != KillReason::none) return explain_kill(launch_spec, ending.killed);
  return explain_exit(ending, diagnose({{tail_of(log, os::disk().size(log).value_or(0))}}, {}, true));
}

}  // namespace onward
