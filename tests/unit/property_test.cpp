#include <gtest/gtest.h>

#include <random>

#include "base/shell_quote.h"
#include "os/async_subprocess.h"
#include "rig.h"
#include "run/journal_repairer.h"
#include "store/salvage.h"

namespace onward {
namespace {

class Property : public testing::Test {
 protected:
  size_t below(size_t limit) { return random() % limit; }

  std::string any_text() {
    static const Strings pieces{"a", "0",  "1",  ".",    "e", " ", "'",    "\"",       "\\", "$",
                                "`", "\n", "\t", "\x01", "*", "~", "#",    ";",        "{",  "}",
                                ",", ":",  "-",  "=",    "!", "é", "null", "$(echo x)"};
    std::string text;
    for (size_t left = below(6); left > 0; --left) text += pieces[below(pieces.size())];
    return text;
  }

  static TrialId id_of(const std::string& keys) {
    const Spec spec = load_spec({.name = "spec.yaml", .text = "command: x\n" + keys});
    TrialId id{};
    Selection::everything(spec).walk(TrialCursor::Order::spec, [&](const PlannedTrial& trial) {
      id = trial.id;
      return false;
    });
    return id;
  }

  // Of a run that has lost workers and coordinators.
  void write_journal(Rig& rig) {
    rig.start_coordinator();
    for (int step = 0; step < 30; ++step) {
      if (below(8) == 0) rig.kill_a_worker();
      if (below(12) == 0) rig.start_coordinator();
      rig.step_coordinator();
      rig.step_workers();
    }
    rig.finish();
  }

  std::mt19937 random{1};
};

TEST_F(Property, AnIdFollowsFromTheParametersAloneAndFromAllOfThem) {
  std::map<TrialId, std::map<std::string, std::string>> seen;
  for (int round = 0; round < 300; ++round) {
    std::map<std::string, std::string> params;
    for (const char* name : {"a", "b", "ab", "c"}) {
      if (below(3) > 0) params[name] = any_text();
    }
    Strings entries;
    Strings constants;
    Strings axes;
    for (const auto& [name, text] : params) entries.push_back(name + ": " + json::quoted(text));
    const TrialId id = id_of("params: {" + join(entries, ", ") + "}");
    std::ranges::shuffle(entries, random);
    for (const std::string& entry : entries) (below(2) == 0 ? constants : axes).push_back(entry);
    ASSERT_EQ(id_of(fmt::format("matrix: {{{}}}\ntimeout: {}\nparams: {{{}}}", join(axes, ", "), 1 + below(9),
                                join(constants, ", "))),
              id);
    ASSERT_EQ(seen.emplace(id, params).first->second, params);
  }
}

TEST_F(Property, EqualNumbersHaveOneIdHoweverTheyAreSpelled) {
  for (int round = 0; round < 100; ++round) {
    const size_t digits = 1 + below(999);
    const size_t places = 3 + below(5);
    const TrialId id = id_of(fmt::format("params: {{a: {}e-{}}}", digits, places));
    ASSERT_EQ(id_of(fmt::format("params: {{a: 0.{:0{}}0}}", digits, places)), id);
    ASSERT_NE(id_of(fmt::format("params: {{a: '{}e-{}'}}", digits, places)), id);
  }
}

TEST_F(Property, ARealShellSplitsJoinedWordsIntoTheSameWords) {
  for (int round = 0; round < 30; ++round) {
    Strings words{"printf", "<%s>"};
    std::string expected;
    for (int word = 0; word < 20; ++word) expected += "<" + words.emplace_back(any_text()) + ">";
    ASSERT_EQ(os::output_of({"bash", "-c", shell_join(words)}, "/", std::chrono::seconds(60)), expected);
  }
}

TEST_F(Property, TheJournalGivesBackAnyTextAndAnySpelling) {
  MemoryDisk disk;
  const RunLayout layout("/run");
  JournalWriter writer(disk, layout, {}, {});
  Strings written;
  for (int round = 0; round < 500; ++round) {
    const std::string& text = written.emplace_back(any_text());
    writer.append(std::vector<Event>{Skipped{{{}, text, pack_params({{text, Value::infer(text)}})}, text}});
  }
  size_t read = 0;
  JournalReader(disk, layout).catch_up([&](const Event& event) {
    const auto& skipped = std::get<Skipped>(event);
    const std::string& text = written.at(read++);
    EXPECT_EQ(skipped.reason, text);
    EXPECT_EQ(unpack_params(skipped.trial.params).at(0).value.spelling(), Value::infer(text).spelling());
  });
  EXPECT_EQ(read, written.size());
}

TEST_F(Property, ARepairKeepsEveryOutcomeThatIsStillWrittenAndTheRunThenEnds) {
  const std::string spec = "command: x\nrepeat: 40";
  const RunLayout layout("/run");
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    Rig rig(spec);
    write_journal(rig);
    const Strings segments = rig.disk.list(layout.journal_dir());
    for (size_t holes = 1 + below(3); holes > 0; --holes) {
      std::string& bytes = rig.disk.bytes(layout.segment(1 + below(segments.size())));
      const size_t from = below(bytes.size());
      std::fill_n(bytes.data() + from, std::min(bytes.size() - from, 1 + below(3000)), '\0');
    }
    const SalvagedJournal salvaged = salvage_journal(rig.disk, layout);
    JournalRepairer repairer([](TrialId, uint32_t) { return ""; }, [&] { return SpecSource{.text = spec}; });
    for (const Event& event : salvaged.events) repairer.take(event);
    repairer.finish();
    replace_journal(rig.disk, layout, salvaged.last_epoch, repairer.recorder().unwritten(), {});

    const std::map<TrialId, int> launches = rig.launches;
    rig.start_coordinator();
    ASSERT_TRUE(rig.finish());
    for (const Event& event : salvaged.events) {
      const auto* ended = std::get_if<Ended>(&event);
      if (!ended || ended->status != Status::ok) continue;
      ASSERT_EQ(rig.launches.at(ended->trial), launches.at(ended->trial));
    }
    ASSERT_EQ(std::ranges::count(RunFolder(rig.disk, "/run").state().trials(), Status::ok, &Trial::status),
              40);
  }
}

TEST(Repair, DropsAnAttemptWhoseNumberIsAbsurd) {
  JournalRepairer repairer([](TrialId, uint32_t) { return ""; },
                           [] { return SpecSource{.text = "command: x"}; });
  repairer.take(Assigned{{TrialId{1}, "", "{}"}, 4'000'000'000, "w1-1"});
  repairer.take(Assigned{{TrialId{2}, "", "{}"}, 3, "w1-1"});
  EXPECT_EQ(repairer.dropped(), 1);
  EXPECT_EQ(repairer.recorder().state().find(TrialId{1}), nullptr);
  EXPECT_EQ(repairer.recorder().state().find(TrialId{2})->attempts.size(), 3);
}

}  // namespace
}  // namespace onward
