#pragma once

#include <functional>

#include "model/state.h"
#include "store/journal_reader.h"
#include "store/worker_watch.h"

// Converts a State to compact bytes and back, for the state cache. The bytes name no field, so only the build
// that wrote them can read them.
namespace onward {

// How far a run's logs had been read when a state was saved.
struct ReadPosition {
  JournalPosition journal;
  uint64_t journal_hash = 0;  // of all its bytes up to there
  WorkerWatch::Offsets reports;
};

// Passes the bytes to `write`, a piece at a time.
void encode_state(const ReadPosition& position, const State& state,
                  const std::function<void(std::string_view)>& write);

// Both throw if the bytes end too soon. The state keeps `bytes`, for the trials that it leaves packed.
ReadPosition decode_position(std::string_view bytes);
State decode_state(std::string bytes);

}  // namespace onward
