#include <gtest/gtest.h>

#include <cmath>

#include "base/number.h"
#include "base/suggest.h"
#include "base/unicode.h"
#include "base/units.h"
#include "base/value.h"
#include "fails_with.h"

namespace onward {
namespace {

using namespace std::chrono_literals;
using Kind = Value::Kind;

TEST(Value, FollowsYaml12) {
  for (const char* number :
       {"0", "-3", "+5", "1e-4", ".5", "1.", "0x1F", "0o17", ".inf", "-.INF", ".nan", "0.10"}) {
    EXPECT_EQ(Value::infer(number).kind(), Kind::number) << number;
  }
  for (const char* text :
       {"no", "on", "010", "-01", "1_000", "1e", "e5", ".", "0x", "1.2.3", "nan", "1234e567", "1:30"}) {
    EXPECT_EQ(Value::infer(text).kind(), Kind::text) << text;
  }
  EXPECT_TRUE(Value::infer("TRUE").is_true());
  EXPECT_FALSE(Value::infer("yes").is_true());
  EXPECT_EQ(Value::infer("~").kind(), Kind::null);
}

TEST(Value, EqualNumbersAreOneValueAtAnyPrecision) {
  const auto same = [](const char* a, const char* b) {
    return Value::infer(a).canonical() == Value::infer(b).canonical();
  };
  EXPECT_TRUE(same("1e-4", "0.0001"));
  EXPECT_TRUE(same("16", "0x10"));
  EXPECT_TRUE(same("100", "1.0E+2"));
  EXPECT_TRUE(same("0", "-0.0"));
  EXPECT_FALSE(same("9007199254740993", "9007199254740992"));
  EXPECT_FALSE(same("1", "true"));
  EXPECT_NE(Value::infer("1").canonical(), Value::text("1").canonical());
}

TEST(Value, PrintsStrictJsonAndStoresItsSpelling) {
  const Fields params{{"a", Value::infer(".5")},
                      {"b", Value::list({Value::infer("0x10"), Value::infer("True"), Value::text("\"\n")})},
                      {"c", Value::infer("-.inf")},
                      {"d", Value::infer("")}};
  EXPECT_EQ(to_json(params), R"({"a":0.5,"b":[16,true,"\"\n"],"c":"-Infinity","d":null})");
  EXPECT_EQ(describe_params(unpack_params(pack_params(params))), R"(a=.5 b=$'0x10,True,"\n' c=-.inf d='')");
}

TEST(Number, IsSpelledAsPeopleWould) {
  EXPECT_EQ(spell_number(4.0), "4");
  EXPECT_EQ(spell_number(1e15), "1000000000000000");
  EXPECT_EQ(spell_number(0.0001), "0.0001");
  EXPECT_EQ(spell_number(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(spell_number(3e-5), "3e-05");
}

TEST(Json, KeepsSourcesAndRefusesWhatIsMalformed) {
  json::Document document;
  const json::Node* root = document.parse(R"( {"a": {"b": [1, "\u00e9"]}, "c": -Infinity} )");
  ASSERT_NE(root, nullptr);
  EXPECT_EQ(root->find("a")->text, R"({"b": [1, "\u00e9"]})");
  EXPECT_EQ(Value::from_json(*root).to_json(), R"({"a":{"b":[1,"é"]},"c":"-Infinity"})");
  for (const char* bad : {"", "{", "{} x", R"({"a": 01})", R"({"a": Na})", "{'a': 1}"}) {
    EXPECT_EQ(document.parse(bad), nullptr) << bad;
  }
}

TEST(Durations, AreReadInEveryDocumentedForm) {
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("01:30:00"), 90min);
  EXPECT_EQ(parse_duration("1.5"), 1500ms);
  EXPECT_EQ(parse_duration("2 min"), 2min);
  for (const char* bad : {"", "-1", "1h30", "1:30", "0:61:00", "m", "1e99h", "1,5s", "10M"}) {
    EXPECT_FALSE(parse_duration(bad)) << bad;
  }
}

TEST(Sizes, AreReadInEveryDocumentedForm) {
  for (const char* size : {"8G", "8GiB", "8 gb", "8192M", "8589934592", "0.0078125T"}) {
    EXPECT_EQ(parse_size(size), 8ULL << 30) << size;
  }
  for (const char* bad : {"", "G", "-1G", "8X", "8 gigs", "1,5G", "1e30"}) {
    EXPECT_FALSE(parse_size(bad)) << bad;
  }
}

TEST(Units, RoundWithoutGainingADigit) {
  EXPECT_EQ(format_measured(0.99996), "1.00 s");
  EXPECT_EQ(format_measured(0.0123), "12.3 ms");
  EXPECT_EQ(format_measured(5400), "1h30m");
  EXPECT_EQ(format_span(59999ms), "1m");
  EXPECT_EQ(format_bytes(231735296), "221 MiB");
}

TEST(Text, IsMadeSafeForATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b\xff"), "a\\x1b[2J\\n\\u009b\xEF\xBF\xBD");
  EXPECT_EQ(without_escape_sequences("\x1b[1;31mred\x1b[0m\x1b["), "red");
  EXPECT_EQ(shortened("模型模型", 5), "模型…");
}

TEST(Text, SuggestsOnlyWhatIsClose) {
  EXPECT_EQ(nearest("matirx", {"metrics", "matrix"}), "matrix");
  EXPECT_EQ(nearest("environment", {"env", "seed"}), "env");
  EXPECT_EQ(nearest("zebra", {"env", "seed"}), std::nullopt);
  EXPECT_EQ(nearest("x", {"y"}), std::nullopt);
}

TEST(TextFiles, AreDecodedOrRefusedByName) {
  EXPECT_EQ(decode_text_file(std::string_view("\xFE\xFF\0a\0\r\xD8\x3D\xDE\x00", 10), "f"), "a\n😀");
  EXPECT_TRUE(fails_with("f:2: the byte 0xE9", [] { decode_text_file("a\n\xE9", "f"); }));
  EXPECT_TRUE(fails_with("workbook", [] { decode_text_file("PK\x03\x04", "f"); }));
}

TEST(TextFiles, AreNeverCutShortInSilence) {
  using namespace std::string_view_literals;
  const auto refuses = [](std::string_view bytes, std::string_view words) {
    return fails_with(words, [&] { decode_text_file(bytes, "f"); });
  };
  EXPECT_EQ(decode_text_file("", "f"), "");
  EXPECT_EQ(decode_text_file("\xEF\xBB\xBF", "f"), "");
  EXPECT_EQ(decode_text_file("\xEF\xBB\xBF\xEF\xBB\xBFé模😀\r\n", "f"), "é模😀\n");
  EXPECT_EQ(decode_text_file("\xFF\xFE\xE9\0\0\x4E"sv, "f"), "é一");
  EXPECT_TRUE(refuses("abcd\r\n\0e"sv, "f:2: the byte 0x00"));
  EXPECT_TRUE(refuses("abcd\0"sv, "f:1: the byte 0x00"));
  EXPECT_TRUE(refuses("abcd\xE6\xA8", "f:1: the byte 0xE6"));
  EXPECT_TRUE(refuses("abcd\xED\xA0\x80", "f:1: the byte 0xED"));
  EXPECT_TRUE(refuses("\xFE\xFF\0a\0"sv, "ends in the middle of a character"));
  EXPECT_TRUE(refuses("\xFE\xFF\0a\xD8\x3D"sv, "the code 0xD83D is not UTF-16"));
  EXPECT_TRUE(refuses("\xFF\xFE\0\0a\0\0\0"sv, "neither UTF-8 nor UTF-16"));
}

// Trial ids are hashes of this text, and the journal holds it.
TEST(JsonWriter, KeepsTheReleasedSpelling) {
  for (int code = 0; code < 256; ++code) {
    const std::string c(1, static_cast<char>(code));
    const std::string expected = c == "\n"                  ? "\\n"
                                 : c == "\"" || c == "\\"   ? "\\" + c
                                 : code < 32 || code == 127 ? fmt::format("\\u{:04x}", code)
                                                            : c;
    EXPECT_EQ(json::quoted(c), "\"" + expected + "\"");
    EXPECT_EQ(json::quoted("\\t" + c + "uAB"), "\"\\\\t" + expected + "uAB\"");
  }
  std::string text = "before ";
  json::Writer out(text);
  out.begin_object().key("a\t").begin_array();
  for (const double number : {0.1, -0.0, 3.0, 1e-7, 1e19, 5e-324, double(NAN), -double(INFINITY)}) {
    out.number(number);
  }
  out.integer(INT64_MIN).boolean(true).null().raw("{}").end_array().key("").string("");
  EXPECT_EQ(text, R"(before {"a\u0009":[0.1,0,3,1e-07,1e+19,5e-324,"NaN","-Infinity",)"
                  R"(-9223372036854775808,true,null,{}],"":"")");
}

TEST(JsonWriter, NestsToAnyDepth) {
  constexpr size_t kDepth = 200;
  std::string text;
  json::Writer out(text);
  for (size_t i = 0; i < kDepth; ++i) out.begin_array();
  for (size_t i = 0; i < kDepth; ++i) out.end_array();
  EXPECT_EQ(text, std::string(kDepth, '[') + std::string(kDepth, ']'));
}

}  // namespace
}  // namespace onward
