#include "base/unicode.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <utf8proc.h>

#include <algorithm>

#include "base/error.h"
#include "base/string_sink.h"
#include "base/text.h"

namespace onward {
namespace {

constexpr int32_t kInvalid = -1;
constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

struct Character {
  int32_t code;
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  int32_t code = static_cast<unsigned char>(text.front());
  utf8proc_ssize_t length = 1;
  if (code >= 0x80) {
    length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              static_cast<utf8proc_ssize_t>(text.size()), &code);
  }
  const Character character{length < 0 ? kInvalid : code, text.substr(0, length < 0 ? 1 : length)};
  text.remove_prefix(character.bytes.size());
  return character;
}

size_t valid_prefix(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    rest.remove_prefix(std::ranges::find_if(rest, [](char c) { return (c & 0x80) != 0; }) - rest.begin());
    if (rest.empty()) break;
    if (take_character(rest).code == kInvalid) return bytes.size() - rest.size() - 1;
  }
  return bytes.size();
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_control_or_bidi(int32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// RapidJSON's stream gives zeros at its end. This one also records the end, so that a NUL is not taken for
// it.
struct ByteSource : rapidjson::MemoryStream {
  using MemoryStream::MemoryStream;

  char Take() {  // NOLINT(readability-identifier-naming): RapidJSON fixes this name.
    has_ended = src_ == end_;
    return MemoryStream::Take();
  }

  bool has_ended = false;
};

std::string with_unix_line_ends(std::string text) {
  if (contains(text, "\r")) text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  return text;
}

// RapidJSON both detects the encoding and converts from it.
std::string to_utf8(std::string_view bytes, std::string_view file) {
  using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
  ByteSource source(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, ByteSource> input(source);
  const bool is_wide = input.GetType() != rapidjson::kUTF8;
  if (input.GetType() > rapidjson::kUTF16BE) {
    throw bad_input("{} is neither UTF-8 nor UTF-16 text. Save the file as UTF-8.", file);
  }
  if (is_wide && bytes.size() % 2 != 0) {
    throw bad_input("{} is UTF-16 and ends in the middle of a character.", file);
  }
  std::string text;
  text.reserve(bytes.size());
  for (StringSink sink{text}; !source.has_ended;) {
    const unsigned unit = input.Peek();
    if (unit != 0 && Transcoder::Transcode(input, sink)) continue;
    throw bad_input("{}:{}: {} text. Save the file as UTF-8.", file,
                    std::ranges::count(with_unix_line_ends(text), '\n') + 1,
                    is_wide ? fmt::format("the code 0x{:04X} is not UTF-16", unit)
                            : fmt::format("the byte 0x{:02X} is not UTF-8", unit & 0xFF));
  }
  return text;
}

}  // namespace

bool is_utf8(std::string_view bytes) { return valid_prefix(bytes) == bytes.size(); }

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  while (true) {
    const size_t valid = valid_prefix(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += kReplacement;
    bytes.remove_prefix(valid + 1);
  }
}

std::string printable(std::string_view bytes) {
  if (is_plain_ascii(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const Character c = take_character(bytes);
    if (c.code == kInvalid) {
      text += kReplacement;
    } else if (!is_control_or_bidi(c.code)) {
      text += c.bytes;
    } else if (c.code == '\n' || c.code == '\t' || c.code == '\r') {
      text += c.code == '\n' ? "\\n" : c.code == '\t' ? "\\t" : "\\r";
    } else {
      text += c.code < 0x80 ? fmt::format("\\x{:02x}", c.code) : fmt::format("\\u{:04x}", c.code);
    }
  }
  return text;
}

std::string printable_lines(std::string_view bytes) {
  Strings lines;
  for (const std::string_view line : split(bytes, '\n')) lines.push_back(printable(line));
  return join(lines, "\n");
}

std::string without_escape_sequences(std::string_view bytes) {
  std::string text;
  for (size_t at = 0; (at = bytes.find("\x1b[")) != std::string_view::npos;) {
    text += bytes.substr(0, at);
    at += 2;
    while (at < bytes.size() && bytes[at] >= ' ' && bytes[at] < '@') ++at;
    bytes.remove_prefix(std::min(at + 1, bytes.size()));
  }
  return text.append(bytes);
}

size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_character(text).code);
  return width;
}

std::string shortened(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::string kept;
  for (size_t used = 0; !text.empty();) {
    const Character c = take_character(text);
    used += utf8proc_charwidth(c.code);
    if (used >= width) break;
    kept += c.bytes;
  }
  return kept + "…";
}

std::string decode_text_file(std::string_view bytes, std::string_view file) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw bad_input("{} is a workbook or an archive, not text. Save it as CSV in UTF-8.", file);
  }
  std::string text = to_utf8(bytes, file);
  // A file that was converted or saved again may have a second byte-order mark.
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return with_unix_line_ends(std::move(text));
}

std::string as_plain_lines(std::string_view log) {
  std::string text = without_escape_sequences(log);
  std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace onward
