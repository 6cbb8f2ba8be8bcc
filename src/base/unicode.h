#pragma once

#include <string>
#include <string_view>

namespace onward {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool is_utf8(std::string_view bytes);

// Replaces each byte that is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Text that is safe to put on a terminal: control and direction-changing characters become escapes.
std::string printable(std::string_view bytes);
std::string printable_lines(std::string_view bytes);  // keeps line breaks

// Removes a terminal's colour and cursor sequences.
std::string without_escape_sequences(std::string_view bytes);

// A log as a terminal would have shown it, with each redraw of a progress bar as a line.
std::string as_plain_lines(std::string_view log);

// Both take valid UTF-8, and count terminal columns.
size_t display_width(std::string_view text);
std::string shortened(std::string_view text, size_t width);

// A text file as editors and spreadsheets save it, in UTF-8 with no byte-order mark and with \n for line
// ends. Takes UTF-8 and UTF-16; throws, naming `file` and the line, for anything else.
std::string decode_text_file(std::string_view bytes, std::string_view file);

}  // namespace onward
