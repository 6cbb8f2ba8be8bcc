#include <algorithm>

#include "fails_with.h"
#include "memory_disk.h"
#include "store/journal_writer.h"
#include "store/records.h"
#include "store/state_cache.h"

namespace onward {
namespace {

class Journal : public testing::Test {
 protected:
  // Any event will do; this one carries a word.
  static void write(JournalWriter& writer, const std::string& word) {
    writer.append(std::vector<Event>{WorkerLeaving{word}});
  }

  JournalWriter take_over() {
    read();
    return {disk, layout, end, {.host = "here", .pid = 7}};
  }

  std::string read() {
    std::string words;
    JournalReader reader(disk, layout);
    reader.catch_up([&](const Event& event) { words += std::get<WorkerLeaving>(event).worker; });
    end = reader.end();
    return words;
  }

  std::string write_synced(std::string_view letters) {
    JournalWriter writer = take_over();
    for (const char letter : letters) {
      write(writer, {letter});
      writer.sync();
    }
    return disk.bytes(layout.segment(writer.epoch()));
  }

  MemoryDisk disk;
  RunLayout layout{"/runs/r"};
  JournalEnd end;
};

TEST_F(Journal, CutAtAnyByteKeepsEveryWholeRecordAndGoesOn) {
  write_synced("a");
  const std::string whole = write_synced("bcd");
  for (size_t length = 0; length <= whole.size(); ++length) {
    disk.remove(layout.segment(3));
    disk.bytes(layout.segment(2)) = whole.substr(0, length);
    const size_t lines = std::count(whole.data(), whole.data() + length, '\n');
    const std::string survivors = std::string("abcd").substr(0, std::max<size_t>(lines, 1));
    ASSERT_EQ(read(), survivors) << length;
    write_synced("z");
    ASSERT_EQ(read(), survivors + "z") << length;
  }
}

TEST_F(Journal, AnyChangedByteBeforeASyncIsDamage) {
  const std::string whole = write_synced("abc");
  const size_t last_line = whole.rfind('\n', whole.size() - 2);
  for (size_t at = 0; at < last_line; ++at) {
    disk.bytes(layout.segment(1)) = whole;
    disk.bytes(layout.segment(1))[at] = '\0';
    ASSERT_TRUE(fails_with("damaged at bytes", [&] { read(); })) << at;
  }
}

TEST_F(Journal, ALongOneIsReadInOrderAndItsDamageIsFound) {
  JournalWriter writer = take_over();
  std::string words;
  for (size_t i = 0; i < 3000; ++i) {
    // Some are longer than what a thread reads at a time.
    const std::string word = std::to_string(i) + std::string(i == 2500 ? 1'200'000 : i, 'x');
    write(writer, word);
    writer.sync();
    words += word;
  }
  ASSERT_TRUE(read() == words);
  std::string& bytes = disk.bytes(layout.segment(1));
  const size_t line = bytes.rfind('\n', 3'000'000) + 1;
  bytes[3'000'001] = '!';
  EXPECT_TRUE(fails_with(fmt::format("damaged at bytes {} to", line), [&] { read(); }));
}

TEST_F(Journal, AHoleInWhatWasNeverSyncedIsATornTail) {
  JournalWriter writer = take_over();
  write(writer, "a");
  writer.sync();
  const size_t synced = disk.bytes(layout.segment(1)).size();
  write(writer, "b");
  write(writer, "c");
  disk.bytes(layout.segment(1)).replace(synced, 20, 20, '\0');
  EXPECT_EQ(read(), "a");
}

TEST_F(Journal, AMissingRecordOrSegmentIsDamage) {
  const std::string whole = write_synced("abc");
  write_synced("d");
  const auto lines = split(whole, '\n');
  disk.bytes(layout.segment(1)) = fmt::format("{}\n{}\n{}\n", lines[0], lines[1], lines[3]);
  EXPECT_TRUE(fails_with("record 2 should be here", [&] { read(); }));
  disk.bytes(layout.segment(1)) = whole.substr(0, whole.size() - 1);
  EXPECT_TRUE(fails_with("unreadable or missing", [&] { read(); }));
  disk.remove(layout.segment(1));
  EXPECT_TRUE(fails_with("000001.jsonl is missing", [&] { read(); }));
}

TEST_F(Journal, APowerCutLosesOnlyWhatWasNeitherSyncedNorSealed) {
  JournalWriter first = take_over();
  write(first, "a");
  JournalWriter second = take_over();
  write(second, "b");
  second.sync();
  write(second, "c");
  disk.lose_power();
  EXPECT_EQ(read(), "ab");
}

TEST_F(Journal, AZombiesWritesCountForNothing) {
  JournalWriter zombie = take_over();
  write(zombie, "a");
  JournalWriter heir = take_over();
  write(zombie, "X");
  write(heir, "b");
  EXPECT_EQ(read(), "ab");
  EXPECT_TRUE(fails_with("taken over", [&] { zombie.check_ownership(); }));
}

TEST_F(Journal, AStateCacheCountsOnlyUpToTheSeal) {
  JournalWriter zombie = take_over();
  write(zombie, "a");
  const JournalPosition sealed = zombie.position();
  take_over();
  write(zombie, "b");
  save_state_cache(disk, layout, {zombie.position()}, State());
  EXPECT_FALSE(load_state_cache(disk, layout));
  save_state_cache(disk, layout, {sealed}, State());
  EXPECT_TRUE(load_state_cache(disk, layout));
}

TEST_F(Journal, OnlyOneOfTwoRivalsOwnsIt) {
  take_over();
  EXPECT_TRUE(fails_with("in use by pid 7 on here",
                         [&] { JournalWriter rival(disk, layout, end, {.host = "there"}); }));
}

TEST_F(Journal, AFailedSyncIsFinal) {
  JournalWriter writer = take_over();
  write(writer, "a");
  disk.syncs_fail = true;
  EXPECT_TRUE(fails_with("cannot sync", [&] { writer.sync(); }));
  disk.syncs_fail = false;
  EXPECT_TRUE(fails_with("earlier failure", [&] { writer.sync(); }));
}

TEST_F(Journal, UnknownFieldsAndRecordsAreIgnored) {
  std::string bytes = write_synced("");
  for (const char* record :
       {R"({"seq":1,"type":"novel")", R"({"seq":2,"type":"worker_leaving","novel":[1],"worker":"a")"}) {
    const size_t start = bytes.size();
    close_record(bytes.append(record), start);
  }
  disk.bytes(layout.segment(1)) = bytes;
  EXPECT_EQ(read(), "a");
}

}  // namespace
}  // namespace onward
