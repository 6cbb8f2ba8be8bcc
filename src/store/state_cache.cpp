#include "store/state_cache.h"

#include <atomic>

#include "base/hash.h"
#include "base/version.h"
#include "os/parallel.h"

namespace onward {
namespace {

constexpr size_t kSumDigits = 16;

// Hashes `length` bytes in blocks, several at once. `hash_block` gets a block's offset and length.
uint64_t hash_blocks(uint64_t length, const std::function<uint64_t(uint64_t, size_t)>& hash_block) {
  constexpr uint64_t kBlockBytes = 120 * kKiB;  // malloc would map a larger buffer anew for each block.
  constexpr uint64_t kTaskBytes = 16 * kBlockBytes;
  std::atomic<uint64_t> sum = length;
  os::in_parallel((length + kTaskBytes - 1) / kTaskBytes, [&](size_t task) {
    const uint64_t end = std::min(length, (task + 1) * kTaskBytes);
    for (uint64_t offset = task * kTaskBytes; offset < end; offset += kBlockBytes) {
      sum += Hasher().add(offset).add(hash_block(offset, std::min(kBlockBytes, end - offset))).digest();
    }
  });
  return sum;
}

uint64_t hash_file(os::FileSystem& files, const std::string& path, uint64_t length) {
  return hash_blocks(length, [&](uint64_t offset, size_t most) {
    return hash_bytes(files.read(path, offset, most).value_or(""));
  });
}

// Hashes the bytes that a replay would read to get to `position`. Returns nothing if it would never get
// there, because a repair has replaced that segment or a later owner has sealed it earlier.
std::optional<uint64_t> hash_journal(os::FileSystem& files, const RunLayout& layout,
                                     const JournalPosition& position) {
  const uint32_t first =
      first_epoch(files, layout, last_epoch_among(files.list(layout.journal_dir()), layout));
  if (first == 0 || first > position.epoch) return std::nullopt;
  Hasher hasher;
  for (uint32_t epoch = first; epoch <= position.epoch; ++epoch) {
    const auto next = read_segment_header(files, layout, epoch + 1);
    const uint64_t sealed_at = next ? next->seals_at : files.size(layout.segment(epoch)).value_or(0);
    const uint64_t length = epoch == position.epoch ? position.length : sealed_at;
    if (length > sealed_at) return std::nullopt;
    hasher.add(hash_file(files, layout.segment(epoch), length));
  }
  return hasher.digest();
}

// Returns the digits that end the file. ONWARD_STATE_SOURCES is a hash of the code that defines a State, so a
// build that would replay the journal differently takes the file for damaged.
std::string checksum(uint64_t hash_of_contents) {
  return to_hex(Hasher().add(version()).add(ONWARD_STATE_SOURCES).add(hash_of_contents).digest());
}

bool is_whole(std::string_view bytes) {
  if (bytes.size() < kSumDigits) return false;
  return bytes.ends_with(checksum(hash_blocks(bytes.size() - kSumDigits, [&](uint64_t offset, size_t length) {
    return hash_bytes(bytes.substr(offset, length));
  })));
}

}  // namespace

std::optional<CachedState> load_state_cache(os::FileSystem& files, const RunLayout& layout) {
  try {
    std::optional<std::string> bytes = files.read_all(layout.state_cache());
    if (!bytes || !is_whole(*bytes)) return std::nullopt;
    const ReadPosition position = decode_position(*bytes);
    if (hash_journal(files, layout, position.journal) != position.journal_hash) return std::nullopt;
    return CachedState{position, decode_state(std::move(*bytes))};
  } catch (const Error&) {
    // If the fault is the journal's, the replay reports it.
    return std::nullopt;
  }
}

void save_state_cache(os::FileSystem& files, const RunLayout& layout, ReadPosition position,
                      const State& state) {
  const std::string draft = layout.state_cache() + ".draft";
  try {
    const auto hash = hash_journal(files, layout, position.journal);
    if (!hash) return;
    position.journal_hash = *hash;
    files.remove(draft);
    const std::unique_ptr<os::AppendFile> file = files.open(draft);
    uint64_t length = 0;
    try {
      encode_state(position, state, [&](std::string_view piece) {
        file->append(piece);
        length += piece.size();
      });
      file->append(checksum(hash_file(files, draft, length)));
    } catch (const Error&) {
      // The disk may be full, and the journal needs the room.
      return files.remove(draft);
    }
    files.remove(layout.state_cache());
    files.publish(draft, layout.state_cache());
  } catch (const Error&) {
    // The next reader replays the journal instead.
  }
}

}  // namespace onward
