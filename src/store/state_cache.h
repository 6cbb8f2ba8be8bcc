#pragma once

#include <optional>

#include "store/state_codec.h"

// The state cache is a file that holds a run's State as of one record of the journal, so that only the later
// records need replaying. It is never the truth: it is not synced, anyone may delete it, and it is ignored
// unless this build wrote it, it is whole, and every byte of the journal that it stands for is unchanged.
namespace onward {

struct CachedState {
  ReadPosition position;
  State state;
};

// Returns the cache's contents, or nothing if it is missing or must be ignored.
std::optional<CachedState> load_state_cache(os::FileSystem& files, const RunLayout& layout);

// Replaces the cache. `state` must be what the journal gives up to `position`, whose hash is filled in here.
// If the file cannot be written, the run merely has none.
void save_state_cache(os::FileSystem& files, const RunLayout& layout, ReadPosition position,
                      const State& state);

}  // namespace onward
