#include "base/expression.h"

#include "fails_with.h"

namespace onward {
namespace {

std::string evaluate(std::string_view text) {
  static const Fields values{
      {"a", Value::integer(7)},          {"group", Value::text("it's / x")}, {"end", Value::integer(2)},
      {"max", Value::integer(5)},        {"amp", Value::boolean(true)},      {"none", Value()},
      {"eval.loss", Value::number(0.5)}, {"top k", Value::integer(3)},       {"in", Value::integer(1)}};
  Strings names;
  for (const Field& field : values) names.push_back(field.name);
  return Expression(text, names)
      .evaluate([](const std::string& name) { return *find_field(values, name); })
      .spelling();
}

TEST(Expression, DivisionIsNeverIntegerDivision) {
  EXPECT_EQ(evaluate("a / 2"), "3.5");
  EXPECT_EQ(evaluate("1 / 2 * a"), "3.5");
  EXPECT_EQ(evaluate("(a + 1) / end / 8"), "0.5");
  EXPECT_EQ(evaluate("a % 4 / 2"), "1.5");
  EXPECT_EQ(evaluate("14 / a"), "2");
  EXPECT_EQ(evaluate("cast(a / 2 as integer) + 1e-1"), "3.1");
  EXPECT_EQ(evaluate("a / 0"), "null");
}

TEST(Expression, NamesMayBeKeywordsOrFunctions) {
  EXPECT_EQ(evaluate("group = 'it''s / x'"), "1");
  EXPECT_EQ(evaluate("case when end > 1 then end else a end + end"), "4");
  EXPECT_EQ(evaluate("max(max, 1)"), "5");
  EXPECT_EQ(evaluate("in in (1, 2) and a not in (1) and group not like 'z%'"), "1");
  EXPECT_EQ(evaluate(R"(eval.loss * "top k")"), "1.5");
  EXPECT_EQ(evaluate("amp = true and not a between 1 and 2 and none is null and a is not null"), "1");
}

TEST(Expression, ErrorsNameTheirCause) {
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{{"grop = 1", "Did you mean 'group'?"},
                                                        {"group = \"bert\"", "single quotes"},
                                                        {"a > 1 && amp", "'and'"},
                                                        {"a ** 2", "pow"},
                                                        {"(a", "never closed"},
                                                        {"a) or (1", "closes nothing"},
                                                        {"a; drop table t", "no meaning"},
                                                        {"a in (select 1)", "query"},
                                                        {"nosuch(a)", "no such function"},
                                                        {"a = = 1", "syntax error"},
                                                        {"a in [1]", "round brackets"},
                                                        {"zeroblob(1e9) || 'x'", "too big"}}) {
    const std::string& expression = text;
    EXPECT_TRUE(fails_with(cause, [&] { evaluate(expression); }));
  }
}

}  // namespace
}  // namespace onward
