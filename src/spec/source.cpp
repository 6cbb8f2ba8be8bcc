#include "spec/source.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "os/file_system.h"
#include "os/terminal.h"

namespace onward {
namespace {

Error missing_file(const std::string& path) {
  const auto close = nearest(file_name_of(path), os::disk().list(parent_of(path)));
  return bad_input("there is no file {}.{}", os::short_path(path),
                   close ? " Did you mean '" + *close + "'?" : "");
}

std::optional<std::string> read_input(const std::string& path, uint64_t offset, size_t most) {
  try {
    return os::disk().read(path, offset, most);
  } catch (const Error& error) {
    throw bad_input("{}", error.what());
  }
}

std::string decode_limited(std::string_view bytes, uint64_t limit, const std::string& name) {
  if (bytes.size() > limit) throw bad_input("{} is larger than the limit of {} MiB.", name, limit / kMiB);
  return decode_text_file(bytes, name);
}

std::string read_limited_text(const std::string& path, uint64_t limit) {
  const auto bytes = read_input(path, 0, limit + 1);
  if (!bytes) throw missing_file(path);
  return decode_limited(*bytes, limit, os::short_path(path));
}

void add_contents(Hasher& hasher, const std::string& path) {
  for (uint64_t offset = 0;; offset += kMiB) {
    const auto block = read_input(path, offset, kMiB);
    if (!block) throw missing_file(path);
    hasher.add(*block);
    if (block->size() < kMiB) return;
  }
}

}  // namespace

std::string SpecFolder::table(const std::string& name) const {
  return read_limited_text(join_path(path_, name), kMaxTableBytes);
}

std::string SpecFolder::config(const std::string& name) const {
  return read_limited_text(join_path(path_, name), kMaxSpecBytes);
}

std::string SpecFolder::hash_of(const std::string& pattern) const {
  const std::string path = join_path(code_path_, pattern);
  if (os::disk().is_folder(path)) {
    throw bad_input("{} is a folder. Name its files, as in '{}/*.py'.", pattern, pattern);
  }
  Hasher hasher;
  if (os::disk().size(path)) {
    add_contents(hasher, path);
    return to_hex(hasher.digest());
  }
  Strings matches = os::matching_paths(code_path_, pattern);
  std::erase_if(matches,
                [&](const std::string& match) { return os::disk().is_folder(join_path(code_path_, match)); });
  if (matches.empty()) {
    throw bad_input(
        "{} These files are read before 'setup' runs, so list sources, not what is built from them.",
        missing_file(path).what());
  }
  for (const std::string& match : matches) add_contents(hasher.add(match), join_path(code_path_, match));
  return to_hex(hasher.digest());
}

SpecSource read_spec_file(const std::string& path) {
  return {.name = path, .text = read_limited_text(path, kMaxSpecBytes)};
}

SpecSource read_spec_from_stdin() {
  return {
      .name = "stdin",
      .text = decode_limited(os::read_input(kMaxSpecBytes + 1), kMaxSpecBytes, "the spec on standard input")};
}

}  // namespace onward
