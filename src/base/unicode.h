#pragma once

#include <string>
#include <string_view>

namespace onward {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool is_utf8(std::string_view bytes);

// Replaces each byte that is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// Returns text that is safe to put on a terminal: control and direction-changing characters become escapes.
std::string printable(std::string_view bytes);
// Does the same as printable, but keeps line breaks.
std::string printable_lines(std::string_view bytes);

// Removes a terminal's colour and cursor sequences.
std::string without_escape_sequences(std::string_view bytes);

// Returns a log without colours, and with each redraw of a progress bar as a line of its own.
std::string as_plain_lines(std::string_view log);

// Returns the number of terminal columns that the text takes. It must be valid UTF-8.
size_t display_width(std::string_view text);
// Returns the text cut to `width` columns, with "…" at its end if it was cut. It must be valid UTF-8.
std::string shortened(std::string_view text, size_t width);

// Returns a file's text as UTF-8, with no byte-order mark and with \n for line ends. The file may be UTF-8 or
// UTF-16. Throws for anything else, naming `file` and the line.
std::string decode_text_file(std::string_view bytes, std::string_view file);

}  // namespace onward
