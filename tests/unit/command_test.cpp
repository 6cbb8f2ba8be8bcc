#include "spec/command.h"

#include <random>

#include "fails_with.h"
#include "os/async_subprocess.h"
#include "os/spawn.h"

namespace onward {
namespace {

Strings argv_of(const std::string& script, const Value& value) {
  return Command(CommandText{script}).argv([&](const std::string&) { return value; });
}

std::string output(const std::string& script, const std::string& value) {
  return os::output_of(argv_of(script, Value::text(value)), "/", std::chrono::seconds(60))
      .value_or("(failed)");
}

TEST(Command, RealBashGivesBackAnyValueInAnyPlace) {
  const Strings scripts{
      "printf %s {{v}}",
      "printf %s '{{v}}'",
      R"(printf %s "{{v}}")",
      "printf %s $'{{v}}'",
      R"(x={{v}}; printf %s "$x")",
      R"(e=; printf %s $e{{v}})",
      R"(e=; printf %s "$e{{v}}")",
      R"sh(x="$(printf %s. "{{v}}")"; printf %s "${x%.}")sh",
      R"sh(x="$(case a in a) printf %s. {{v}};; esac)"; printf %s "${x%.}")sh",
      R"sh(x="$( (true); printf %s. {{v}})"; printf %s "${x%.}")sh",
      "# it's {{v}}\nprintf %s {{v}} # {{v}}",
      "cat <<E >/dev/null\nit's\nE\nprintf %s {{v}}",
      R"(: \' "'" '"' a#b $# $((1 << 2)); printf %s {{v}})",
      "printf %s {{v}}</dev/null",
      "cat <(printf %s {{v}})",
      R"(f() { printf %s "$1"; }; for x in {{v}}; do f "$x"; done)",
  };
  const Strings pieces{"a", "0", " ", "'", "\"", "\\",    "$", "`", "$(echo x)", "\n",
                       "*", "~", "#", ";", ")",  "{a,b}", "!", "é", "=",         "done"};
  std::mt19937 random(1);
  for (const std::string& script : scripts) {
    for (size_t round = 0; round < pieces.size() + 10; ++round) {
      std::string value = round < pieces.size() ? pieces[round] : "";
      for (size_t n = round < pieces.size() ? 0 : random() % 8; n > 0; --n) {
        value += pieces[random() % pieces.size()];
      }
      ASSERT_EQ(output(script, value), value) << script;
    }
  }
}

TEST(Command, AValueIsNeverRunEvenWhereTheQuotingIsHardToFollow) {
  for (const char* script :
       {"cat <<E\nx\\\nE\n{{v}}\nE", "echo \"$\\\n(echo {{v}})\"",
        R"sh(echo "$(function f { case x in x) echo {{v}};; esac; }; f)")sh",
        R"sh(echo "$(for case in a; do echo; done) {{v}}")sh", R"sh(echo "$(case x in esac) {{v}}")sh",
        "[[ a =~ (a|#) ]]; echo {{v}}", R"sh(echo <(true)#"{{v}}")sh"}) {
    EXPECT_TRUE(contains(output(script, "$(expr 40 + 2)"), "$(expr 40 + 2)")) << script;
  }
}

TEST(Command, NumbersWorkWhereTheShellComputes) {
  EXPECT_EQ(output("echo $(({{v}} * 2)) {1..{{v}}} {{{v}}..4} ${NONE:-{{v}}} `echo {{v}}`", "3"),
            "6 1 2 3 3 4 3 3\n");
  EXPECT_EQ(output("x=1; echo $((x-{{v}}))", "-2"), "3\n");
}

TEST(Command, RefusesAValueThatWouldBeCode) {
  for (const char* script :
       {"echo $(({{v}}))", R"sh(echo "$(("{{v}}"))")sh", "(({{v}}))", "echo $[{{v}}]", "let x={{v}}",
        "a=1 command let x={{v}}", "a[b[0]+{{v}}]=1", "echo >&\t{{v}}", "[[ {{v}} -gt 1 ]]", "a[{{v}}]=1",
        "echo `echo {{v}}`", "echo ${a:-{{v}}}", "echo >&{{v}}", "cat <<E\n{{v}}\nE",
        "cat <<-'E'\n\t{{v}}\n\tE", "cat <<{{v}}", "echo \\{{v}}", "echo ${{v}}"}) {
    EXPECT_TRUE(fails_with("for code", [&] { argv_of(script, Value::text("a[$(id)]")); })) << script;
  }
}

TEST(Command, SkipsTheShellOnlyWhereThatChangesNothing) {
  EXPECT_EQ(argv_of(R"( ./b --n={{v}} 'x y' "" a"b"c )", Value::text("1 2")),
            (Strings{"./b", "--n=1 2", "x y", "", "abc"}));
  for (const char* script : {"a | b", "a > f", "a $X", "a *", "a ~", "X=1 a", "cd d", "time a", "a\nb",
                             "a # c", "a \\ b", "a 'b"}) {
    EXPECT_EQ(argv_of(script, {}).front(), "bash") << script;
  }
}

}  // namespace
}  // namespace onward
