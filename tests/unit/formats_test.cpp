#include <gtest/gtest.h>

#include "formats/json_objects.h"
#include "formats/readers.h"
#include "formats/results_format.h"

// The contract of every registered results format. A new format is covered through its `example`.
namespace onward {
namespace {

const Strings kFilesOfNoTool{"",
                             "\n",
                             "just words\nand more\n",
                             "model,time_s\na,1.5\n",
                             "{}",
                             "[]",
                             "[1, 2]",
                             R"({"loss": 1, "results": [], "benchmarks": 3, "metrics": {"memory.used": 1}})"};

// Calls the format's own reader on the text, and returns whether it accepted any of it.
bool is_accepted_by(const ResultsFormat& format, std::string_view text, ResultsFile& results) {
  if (format.read_text) return format.read_text(text, "file", results);
  bool is_accepted = false;
  Strings warnings;
  for_each_object(text, "file", warnings,
                  [&](const json::Node& object) { is_accepted |= format.read_object(object, results); });
  return is_accepted;
}

// Returns how many metrics a trial gets from the text. A refusal gives it none.
size_t count_collected(const ResultsFormat& format, std::string_view text, bool& has_warned) {
  Record trial;
  try {
    has_warned = !collect_file(text, "file", format.name, trial).empty();
  } catch (const Error&) {
    has_warned = true;
  }
  return trial.samples.all().size();
}

class FormatContract : public testing::TestWithParam<const ResultsFormat*> {
 protected:
  const ResultsFormat& format() const { return *GetParam(); }

  Strings foreign_files() const {
    Strings files = kFilesOfNoTool;
    for (const ResultsFormat* other : tool_formats()) {
      if (other != GetParam()) files.emplace_back(other->example);
    }
    return files;
  }
};

TEST_P(FormatContract, HasOneReaderAndANameOfItsOwn) {
  EXPECT_NE(format().read_object == nullptr, format().read_text == nullptr);
  EXPECT_EQ(std::ranges::count(format_names(), format().name), 1);
  EXPECT_EQ(split_words(format().name).size(), 1U);
}

TEST_P(FormatContract, ItsExampleIsRecognised) {
  ResultsFile direct;
  ASSERT_TRUE(is_accepted_by(format(), format().example, direct));
  const ResultsFile recognised = read_results_file(format().example, "file", {});
  EXPECT_EQ(recognised.warnings, Strings{});
  ASSERT_EQ(recognised.records.size(), direct.records.size());
  const Record& record = recognised.records.front();
  EXPECT_EQ(record.status, Status::ok);
  EXPECT_EQ(to_json(record.params), to_json(direct.records.front().params));
  ASSERT_FALSE(record.samples.all().empty());

  for (const std::string_view name : {format().name, std::string_view()}) {
    Record trial;
    EXPECT_EQ(collect_file(format().example, "file", name, trial), Strings{});
    EXPECT_TRUE(trial.samples.find(record.samples.all().front().name));
  }
}

TEST_P(FormatContract, LeavesOtherFilesAlone) {
  for (const std::string& text : foreign_files()) {
    ResultsFile results;
    EXPECT_FALSE(holds_json(text) == (format().read_object != nullptr) &&
                 is_accepted_by(format(), text, results))
        << text;
    EXPECT_TRUE(results.records.empty() && results.warnings.empty()) << text;
  }
}

TEST_P(FormatContract, WarnsAndYieldsNothingIfItIsNamedForAnotherFile) {
  for (const std::string& text : foreign_files()) {
    bool has_warned = false;
    EXPECT_EQ(count_collected(format(), text, has_warned), 0U) << text;
    EXPECT_TRUE(has_warned) << text;
  }
}

// A file of lines that is cut between two values is still valid, so only the values can be checked there.
TEST_P(FormatContract, ACutFileNeverGivesAWrongValue) {
  Record whole;
  collect_file(format().example, "file", format().name, whole);
  for (size_t length = 0; length < trim(format().example).size(); ++length) {
    const std::string_view text = format().example.substr(0, length);
    Record trial;
    try {
      const Strings warnings = collect_file(text, "file", format().name, trial);
      if (format().read_object) {
        EXPECT_FALSE(warnings.empty()) << text;
      }
    } catch (const Error&) {
      continue;
    }
    for (const Series& series : trial.samples.all()) {
      const Series* expected = whole.samples.find(series.name);
      ASSERT_TRUE(expected) << text;
      EXPECT_EQ(series.points.front().value, expected->points.front().value) << text;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Registered, FormatContract,
                         testing::ValuesIn(tool_formats().begin(), tool_formats().end()),
                         [](const auto& each) { return replace_all(each.param->name, "-", "_"); });

TEST(Formats, KeepTheirReleasedNames) {
  EXPECT_TRUE(join(format_names(), " ")
                  .starts_with("json csv nvidia-smi hf-trainer hyperfine google-benchmark pytest-benchmark "
                               "pytorch-xla"));
}

TEST(Formats, GiveTheCommitOfTheirFile) {
  for (const auto& [text, commit] : std::vector<std::pair<std::string, std::string>>{
           {"commit: 5b78858\nBenchmarkA 1 2 ns/op\n", "5b78858"},
           {"goos: linux\ncommit: 5b78858\nBenchmarkA 1 2 ns/op\nPASS\n", "5b78858"},
           {R"({"commit_id": "5b78858", "duration": 1, "completed": 1, "request_throughput": 1})", "5b78858"},
           {R"({"context": {"git_sha": "5b78858"}, "benchmarks": [{"name": "a"}]})", "5b78858"},
           {R"({"machine_info": {}, "commit_info": {"id": "5b78858", "dirty": true}, "benchmarks": [{}]})",
            "5b78858 with changes"},
           {R"({"machine_info": {}, "commit_info": {"id": "unversioned"}, "benchmarks": [{}]})", ""},
           {"model,git_sha,time_s\na,5b78858,1.5\n", "5b78858"}}) {
    EXPECT_EQ(read_results_file(text, "file", {}).records.at(0).commit, commit) << text;
  }
}

}  // namespace
}  // namespace onward
