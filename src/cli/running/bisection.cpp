#include "cli/running/bisection.h"

#include "analysis/run_sequence.h"
#include "base/hash.h"
#include "base/path.h"
#include "os/file_system.h"
#include "report/labels.h"

namespace onward {
namespace {

std::string describe_rounds(const RoundChange& found) {
  return fmt::format("{} in {}", describe_change(found.change()), count_of(found.rounds, "round"));
}

class Bisector {
 public:
  Bisector(const BisectRequest& request, const Repository& repository, CommitRuns& runs,
           const std::function<void(std::string_view)>& on_progress)
      : request_(request), repository_(repository), runs_(runs), on_progress_(on_progress) {}

  Bisection run() {
    check_ancestry();
    choose_cell();
    search(0);
    if (result_.candidates.size() == 1 && !result_.is_confirmed && has_hasty_step()) {
      on_progress_(fmt::format("A step may have been misled, so each now gets at least {} rounds.",
                               kRoundsOfSecondSearch));
      search(kRoundsOfSecondSearch);
    }
    return result_;
  }

 private:
  static constexpr uint32_t kRoundsOfSecondSearch = 12;

  bool has_hasty_step() const {
    return std::ranges::any_of(result_.steps, [&](const BisectStep& step) {
      return step.change && step.change->rounds < std::min(kRoundsOfSecondSearch, request_.max_rounds);
    });
  }

  // Narrows the suspects down from the two ends. No step ends before `least_rounds`.
  void search(uint32_t least_rounds) {
    good_ = {request_.good};
    first_bad_ = request_.bad;
    result_ = {.key = result_.key};
    while (const std::optional<std::string> commit = next_commit()) judge(*commit, least_rounds);
    result_.total = change_between(all_good_, all_bad_, goal()).value_or(RoundChange());
    result_.candidates = suspects("--topo-order");
    std::ranges::reverse(result_.candidates);
    if (result_.candidates.size() == 1) confirm(first_bad_);
  }

  Goal goal() const { return request_.objective.goal; }

  std::vector<CellRounds> measure(const Strings& commits, uint32_t rounds) {
    return runs_.measure(commits, rounds, request_.objective.metric);
  }

  void check_ancestry() const {
    if (repository_.git({"rev-list", "--max-count=1", request_.good, "^" + request_.bad}).empty()) return;
    throw bad_input(
        "the good commit is no ancestor of the bad one. If they are on two branches, give --good the output "
        "of 'git merge-base {} {}'.",
        short_commit(request_.good), short_commit(request_.bad));
  }

  // Returns the commits that may be the first bad one, in the order that `order` asks git for.
  Strings suspects(const std::string& order) const {
    Strings arguments{"rev-list", order, first_bad_};
    if (request_.first_parent) arguments.emplace_back("--first-parent");
    for (const std::string& commit : good_) arguments.push_back("^" + commit);
    const std::string listed = repository_.git(arguments);
    Strings commits;
    for (const std::string_view line : split(trim(listed), '\n')) {
      commits.emplace_back(split(line, ' ').front());
    }
    return commits;
  }

  std::optional<std::string> next_commit() {
    // The commits that split the suspects most evenly come first.
    Strings commits = suspects("--bisect-all");
    suspects_left_ = commits.size();
    std::erase_if(commits, [&](const std::string& commit) {
      return commit == first_bad_ || skipped_.contains(commit);
    });
    if (commits.empty()) return std::nullopt;
    // Commits that do not build often come in a row, so after two of them the next is taken from anywhere.
    return commits[skips_in_a_row_ < 2 ? 0 : Hasher().add(skipped_.size()).digest() % commits.size()];
  }

  void keep_rounds_of_ends(const CellRounds& cell) {
    std::ranges::copy(cell.values.at(request_.good), std::back_inserter(all_good_));
    std::ranges::copy(cell.values.at(request_.bad), std::back_inserter(all_bad_));
  }

  // Drops the cells that one of the two ends cannot measure, and throws if that leaves none.
  void keep_measurable(std::vector<CellRounds>& cells) const {
    if (cells.empty()) throw bad_input("no trial is selected.");
    const CellRounds first = cells.front();
    std::erase_if(cells, [&](const CellRounds& cell) {
      return !cell.has_value(request_.good) || !cell.has_value(request_.bad);
    });
    if (!cells.empty()) return;
    const bool has_good = first.has_value(request_.good);
    const std::string& commit = has_good ? request_.bad : request_.good;
    throw bad_input("the {} commit, {}, gives no result: {}\nAfter a fix outside the spec, delete {}.",
                    has_good ? "bad" : "good", short_commit(commit),
                    first.problems.contains(commit) ? first.problems.at(commit) : "it is not selected",
                    os::short_path(runs_.folder_for({request_.good, request_.bad})));
  }

  // Measures both ends until some cell is clearly worse, and follows the one that is worse most clearly.
  void choose_cell() {
    const Strings ends{request_.good, request_.bad};
    on_progress_(fmt::format("Comparing {} with {}, in {}.", short_commit(request_.good),
                             short_commit(request_.bad), os::short_path(parent_of(runs_.folder_for(ends)))));
    std::optional<RoundChange> largest;
    bool is_unclear = true;
    for (const uint32_t rounds : rounds_of_looks(request_.max_rounds)) {
      std::vector<CellRounds> cells = measure(ends, rounds);
      keep_measurable(cells);
      std::multimap<std::pair<double, double>, std::pair<const CellRounds*, RoundChange>> worse;
      largest.reset();
      is_unclear = false;
      for (const CellRounds& cell : cells) {
        const RoundValues& good = cell.values.at(request_.good);
        const RoundValues& bad = cell.values.at(request_.bad);
        const Finding finding = find_regression(good, bad, goal(), request_.threshold, cells.size());
        is_unclear = is_unclear || finding == Finding::unclear;
        const std::optional<RoundChange> found = change_between(good, bad, goal());
        if (!found) continue;
        if (finding == Finding::worse) {
          worse.emplace(std::pair(found->p_value, -found->loss(goal())), std::pair(&cell, *found));
        }
        if (!largest || found->loss(goal()) > largest->loss(goal())) largest = found;
      }
      if (!worse.empty()) {
        return follow(*worse.begin()->second.first, worse.begin()->second.second, cells.size());
      }
      if (!is_unclear) break;
    }
    throw bad_input(
        "there is nothing to bisect: {} is not {}worse by {:g}% or more in {}{}. {}",
        request_.objective.metric, is_unclear ? "clearly " : "", 100 * request_.threshold,
        short_commit(request_.bad), largest ? fmt::format(" ({})", describe_rounds(*largest)) : "",
        is_unclear ? "To measure on, raise --max-repeats." : "To find a smaller change, lower --threshold.");
  }

  void follow(const CellRounds& cell, const RoundChange& found, size_t all_cells) {
    runs_.narrow_to(cell.hash);
    result_.key = cell.key;
    keep_rounds_of_ends(cell);
    on_progress_(fmt::format("{} is worse: {}.", request_.objective.metric, describe_rounds(found)));
    if (all_cells == 1) return;
    on_progress_(
        fmt::format("Following the cell {}, which shows the change most clearly. --where chooses another.",
                    describe_params(cell.key)));
  }

  void judge(const std::string& commit, uint32_t least_rounds) {
    // Both ends are measured again beside it, since the machine may no longer be as fast as it was.
    const Strings commits{request_.good, commit, request_.bad};
    BisectStep step{commit, runs_.folder_for(commits)};
    on_progress_(
        fmt::format("Measuring {}, with {} left.", short_commit(commit), count_of(suspects_left_, "commit")));
    CellRounds cell;
    for (const uint32_t rounds : rounds_of_looks(request_.max_rounds)) {
      cell = measure(commits, rounds).front();
      // A trial that fails may only be flaky, whereas a build that fails is not tried again.
      if (!cell.has_value(commit) && (rounds > 1 || contains(cell.problems.at(commit), ": build: "))) break;
      step.side = nearer_side(cell.values.at(request_.good), cell.values.at(commit),
                              cell.values.at(request_.bad), goal());
      if (step.side && step.side->is_clear() && rounds >= least_rounds) break;
    }
    keep_rounds_of_ends(cell);
    step.change = change_between(cell.values.at(request_.good), cell.values.at(commit), goal());
    skips_in_a_row_ = step.side ? 0 : skips_in_a_row_ + 1;
    if (!step.side) {
      step.problem =
          cell.problems.contains(commit) ? cell.problems.at(commit) : cell.problems.begin()->second;
      skipped_.insert(commit);
      on_progress_(fmt::format("  It is passed over: {}.", step.problem));
    } else {
      if (step.side->is_bad) {
        first_bad_ = commit;
      } else {
        good_.push_back(commit);
      }
      on_progress_(fmt::format("  It is {0}{1}, because it measures nearer to the {1} commit: {2}.",
                               step.side->is_clear() ? "" : "probably ", step.side->is_bad ? "bad" : "good",
                               describe_rounds(step.change.value_or(RoundChange()))));
    }
    result_.steps.push_back(std::move(step));
  }

  // One wrong step, or many small losses, would lead to a commit that is no worse than its parent.
  void confirm(const std::string& commit) {
    constexpr double kLeastShareOfTotal = 0.25;
    result_.parent = repository_.commit_of(commit + "^");
    // The bad commit comes first in the name, or the first step's rounds might be taken for fresh ones.
    const Strings commits{commit, result_.parent};
    result_.run_folder = runs_.folder_for(commits);
    on_progress_(fmt::format("Checking {} against its parent.", short_commit(commit)));
    const double threshold = std::min(request_.threshold, kLeastShareOfTotal * result_.total.loss(goal()));
    for (const uint32_t rounds : rounds_of_looks(request_.max_rounds)) {
      const CellRounds cell = measure(commits, rounds).front();
      const RoundValues& before = cell.values.at(result_.parent);
      const Finding finding = find_regression(before, cell.values.at(commit), goal(), threshold, 1);
      result_.change = change_between(before, cell.values.at(commit), goal());
      result_.is_confirmed = finding == Finding::worse;
      if (finding != Finding::unclear || (rounds > 1 && !result_.change)) return;
    }
  }

  const BisectRequest& request_;
  const Repository& repository_;
  CommitRuns& runs_;
  const std::function<void(std::string_view)>& on_progress_;
  Strings good_;
  std::string first_bad_;  // the earliest so far
  std::set<std::string> skipped_;
  size_t skips_in_a_row_ = 0;
  size_t suspects_left_ = 0;
  RoundValues all_good_;
  RoundValues all_bad_;
  Bisection result_;
};

}  // namespace

Bisection bisect(const BisectRequest& request, const Repository& repository, CommitRuns& runs,
                 const std::function<void(std::string_view)>& on_progress) {
  return Bisector(request, repository, runs, on_progress).run();
}

}  // namespace onward
