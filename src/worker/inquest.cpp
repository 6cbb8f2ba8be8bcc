#include "worker/inquest.h"

#include <csignal>

#include "base/pattern.h"
#include "core/diagnosis.h"
#include "core/outcome.h"
#include "os/file_system.h"
#include "os/signals.h"
#include "os/spawn.h"

namespace onward {
namespace {

constexpr uint64_t kBlock = 256 * kKiB;
constexpr uint64_t kLongestLine = 64 * kKiB;
// Enough for the tracebacks of many ranks.
constexpr uint64_t kTail = 512 * kKiB;

std::string tail_of(const std::string& path, uint64_t size) {
  return size == 0 ? "" : os::disk().read(path, size - std::min(size, kTail), kTail).value_or("");
}

std::vector<const Capture*> errors_first(const Remains& remains) {
  std::vector<const Capture*> logs;
  for (size_t i = 0; i < remains.captures.size(); ++i) logs.push_back(&remains.captures[i ^ 1]);
  return logs;
}

// Calls `visit` with blocks of whole lines. A line too long for that comes in overlapping pieces.
void for_each_block(const std::string& path, uint64_t size,
                    const std::function<void(std::string_view)>& visit) {
  for (uint64_t offset = 0; offset < size;) {
    std::string block = os::disk().read(path, offset, kBlock).value_or("");
    if (block.size() < kBlock) return visit(block);
    const size_t whole = block.find_last_of("\r\n") + 1;
    if (whole > kBlock - kLongestLine) block.resize(whole);
    visit(block);
    offset += whole > kBlock - kLongestLine ? whole : kBlock - kLongestLine;
  }
}

void read_declaration(const std::string& path, uint64_t size, Facts& facts,
                      const std::function<void()>& keep_in_touch) {
  if (size == 0 || os::disk().is_folder(path)) return;
  json::Document document;
  for_each_block(path, size, [&](std::string_view block) {
    keep_in_touch();
    if (!contains(block, "\"status\"")) return;
    for (const std::string_view line : split(block, '\n')) {
      const json::Node* object = contains(line, "\"status\"") ? document.parse(line) : nullptr;
      const json::Node* status = object ? object->find("status") : nullptr;
      if (!status || !is_one_of(status->text, "oom skipped")) continue;
      const json::Node* reason = object->find("reason");
      facts.declared = status_named(status->text);
      facts.evidence = reason && reason->kind != json::Kind::null ? tidy_line(reason->text) : "";
      if (facts.evidence.empty()) facts.evidence = "declared by the trial";
    }
  });
}

void apply_rules(const Remains& remains, Facts& facts, const std::function<void()>& keep_in_touch) {
  const std::vector<ClassifyRule>& rules = remains.recipe.classify;
  if (rules.empty() || std::ranges::none_of(remains.captures, &Capture::bytes)) return;
  std::vector<Pattern> patterns;  // those that could still win: the first in the spec's order does
  patterns.reserve(rules.size());
  for (const ClassifyRule& rule : rules) patterns.emplace_back(rule.match);
  const auto search = [&](std::string_view block) {
    keep_in_touch();
    const std::string text = patterns.empty() ? "" : as_plain_lines(block);
    for (size_t i = 0; i < patterns.size(); ++i) {
      if (const auto line = patterns[i].first_line(text)) {
        facts.declared = rules[i].status;
        facts.evidence = tidy_line(*line);
        patterns.erase(patterns.begin() + static_cast<ptrdiff_t>(i), patterns.end());
      }
    }
  };
  for (const Capture* log : errors_first(remains)) for_each_block(log->path(), log->bytes(), search);
}

// The start and the end of each log, which is where a search for a batch size and a last batch are.
void note_mention_of_oom(const Remains& remains, std::string_view lead, Facts& facts) {
  for (const Capture* log : errors_first(remains)) {
    auto line = mention_of_oom(tail_of(log->path(), log->bytes()));
    if (!line && log->bytes() > kTail) {
      line = mention_of_oom(os::disk().read(log->path(), 0, kTail).value_or(""));
    }
    if (line) return facts.add_note(std::string(lead) + *line);
  }
}

std::string explain_kill(const Recipe& recipe, KillReason reason) {
  switch (reason) {
    case KillReason::timeout:
      return "still running at the timeout of " + format_span(recipe.timeout.value_or(Duration()));
    case KillReason::stall:
      return "no output and no metric for " + format_span(recipe.stall_timeout.value_or(Duration()));
    case KillReason::stop:
      return "the run was stopped";
    case KillReason::cancel:
      return "cancelled while it ran";
    case KillReason::shutdown:
      return "its worker was told to shut down";
    case KillReason::time_limit:
      return "its job neared the time limit";
    case KillReason::pause:
    case KillReason::memory:
    case KillReason::none:
      break;
  }
  return "";
}

std::string explain_exit(const Facts& facts, const Diagnosis& diagnosis) {
  std::string how = os::describe_exit(facts.exit_code, facts.signal);
  if (facts.fatal_signal() == SIGPIPE && !diagnosis.is_root_cause) {
    return how + (facts.signal ? "" : " (SIGPIPE)") +
           ": a program wrote to a pipe whose reader had ended, and with pipefail that fails the command";
  }
  // A shell tells of its child's signal only by its exit code.
  const bool tells_of_signal = !facts.signal && facts.fatal_signal() > 0 && facts.fatal_signal() <= SIGSYS;
  if (tells_of_signal) how += fmt::format(" ({})", os::signal_name(facts.fatal_signal()));
  if (diagnosis.line.empty()) return how;
  if (diagnosis.cause == Cause::shared_memory) {
    return "/dev/shm is too small (in Docker, raise --shm-size): " + diagnosis.line;
  }
  const bool says_more =
      (facts.signal || (tells_of_signal && !diagnosis.is_root_cause)) && diagnosis.cause == Cause::none;
  return says_more ? fmt::format("{} after: {}", how, diagnosis.line) : diagnosis.line;
}

struct Suspect {
  RankExit exit;
  int signal = 0;
  Log errors;
  Diagnosis diagnosis;

  bool has_crashed() const {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
           signal == SIGKILL || signal == SIGTERM;
  }

  // Higher for a rank that is more likely to have begun the failure, and not just to have noticed it.
  uint32_t suspicion() const {
    if (!exit.by_itself || exit.code == 0) {
      return diagnosis.is_root_cause && diagnosis.cause != Cause::none && exit.code != 0 ? 4 : 1;
    }
    if (diagnosis.is_root_cause || has_crashed()) return kMostSuspicion;
    return diagnosis.cause == Cause::none ? 3 : 2;
  }
};

Suspect examine(const Remains& remains, const RankExit& exit) {
  Suspect suspect{exit,
                  exit.by_itself ? Facts{.exit_code = exit.code, .signal = exit.signal}.fatal_signal() : 0,
                  remains.captures[2 * exit.rank + 1].tail(kTail)};
  suspect.diagnosis =
      diagnose(suspect.errors, remains.captures[2 * exit.rank].tail(kTail), suspect.has_crashed());
  return suspect;
}

uint32_t find_cause(const Remains& remains, Facts& facts) {
  Suspect first = examine(remains, remains.exits.front());
  for (const RankExit& exit : remains.exits.subspan(1)) {
    if (first.suspicion() == kMostSuspicion) break;
    if (Suspect other = examine(remains, exit); other.suspicion() > first.suspicion()) {
      first = std::move(other);
    }
  }
  const auto& [exit, signal, errors, diagnosis] = first;
  facts.cause = diagnosis.cause;
  if (facts.declared) return first.suspicion();
  facts.rank = remains.first_rank + exit.rank;
  facts.exit_code = exit.code;
  facts.signal = exit.signal;
  facts.evidence =
      (remains.world_size > 1 ? fmt::format("rank {}: ", facts.rank) : "") + explain_exit(facts, diagnosis);
  // Neither a SIGKILL nor the cgroup's count says enough alone: the first may be anyone's, the second another
  // trial's.
  const auto tells_of_kill = [](const LogPiece& piece) {
    return contains(piece.text, "SIGKILL") || contains(piece.text, "Killed");
  };
  if (remains.kernel_killed_nearby && (signal == SIGKILL || std::ranges::any_of(errors, tells_of_kill))) {
    facts.cause = Cause::host_memory;
    facts.evidence = "the kernel killed it, because the host or its cgroup ran out of memory";
  }
  return first.suspicion();
}

// What a program prints, or whether it hangs, when its GPU breaks is anyone's guess. NVML knows.
void blame_failing_gpu(Facts& facts) {
  if (facts.failing_gpus.empty()) return;
  const std::string sign = "NVML shows its GPU as lost, or with new ECC errors";
  const Status status = classify(facts);
  if (facts.declared || !is_bad_ending(status)) return facts.add_note(facts.cause == Cause::gpu ? "" : sign);
  facts.cause = Cause::gpu;
  facts.evidence = sign + ": " + facts.evidence;
}

}  // namespace

uint32_t hold_inquest(const Remains& remains, Facts& facts, const std::function<void()>& keep_in_touch) {
  uint32_t suspicion = 0;
  if (facts.killed == KillReason::memory) {
    facts.cause = Cause::host_memory;
    facts.evidence = remains.memory_breach;
  } else if (facts.killed != KillReason::none) {
    facts.evidence = explain_kill(remains.recipe, facts.killed);
    const auto has_failed = [](const RankExit& exit) { return exit.by_itself && exit.code.value_or(0) != 0; };
    if (const auto failed = std::ranges::find_if(remains.exits, has_failed);
        failed != remains.exits.end() && facts.could_save) {
      facts.add_note("asked to save, it failed: " +
                     explain_exit({.exit_code = failed->code}, examine(remains, *failed).diagnosis));
    }
    // The other ranks of one that has run out of memory often hang.
    if (facts.killed == KillReason::timeout || facts.killed == KillReason::stall) {
      note_mention_of_oom(remains, "before that: ", facts);
    }
  } else {
    for (uint32_t rank = 0; rank < remains.exits.size() && !facts.declared; ++rank) {
      const std::string path = remains.files.rank(remains.first_rank + rank).metrics_file();
      read_declaration(path, rank == 0 ? facts.metrics_bytes : os::disk().size(path).value_or(0), facts,
                       keep_in_touch);
    }
    if (!facts.declared) apply_rules(remains, facts, keep_in_touch);
    if (facts.declared ? facts.declared == Status::oom : facts.exit_code != 0) {
      suspicion = find_cause(remains, facts);
    }
    if (!facts.declared && facts.exit_code == 0) {
      note_mention_of_oom(remains, "it recovered from out-of-memory: ", facts);
    }
  }
  blame_failing_gpu(facts);
  const bool is_decided = facts.killed != KillReason::none || facts.declared || facts.cause == Cause::gpu;
  return is_decided ? kMostSuspicion + 1 : suspicion;
}

std::string explain_hook(const Recipe& recipe, const Facts& how_it_ended, const std::string& log) {
  if (how_it_ended.killed != KillReason::none) return explain_kill(recipe, how_it_ended.killed);
  return explain_exit(how_it_ended, diagnose({{tail_of(log, os::disk().size(log).value_or(0))}}, {}, true));
}

}  // namespace onward
