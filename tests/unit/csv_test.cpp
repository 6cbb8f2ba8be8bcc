#include "base/csv.h"

#include "fails_with.h"

namespace onward {
namespace {

std::string read(std::string_view text) {
  const CsvTable table = read_csv(text, "t.csv");
  std::string flat = join(table.columns, "|");
  for (const CsvRow& row : table.rows) flat += " " + Value::list(row.cells).to_json();
  return flat;
}

TEST(Csv, EveryWayOfSavingATableReadsAlike) {
  for (const char* text :
       {"a,b\nx,1.5\ny,2", "a;b\nx;1,5\ny;2\n", "a\tb\nx\t1,5\ny\t2\n", "a;b\nx;1.5\ny;2\n",
        " a , b \n\n x ,1.5\n,\ny, 2\n\n", "\"a\",\"b\"\n\"x\",\"1.5\"\n\"y\",\"2\"\n",
        "Shapes\na,b\nx,1.5\ny,2\n", "Shapes, 2026\n\na;b\nx;1,5\ny;2\n", "Shapes,\n,\na,b\nx,1.5\ny,2\n",
        "sep=;\na;b\nx;1,5\ny;2\n", "# made by hand\na,b\nx,1.5\n# more\ny,2\n", ",a,b,\n,x,1.5,\n,y,2,\n",
        "a,b\nx,1.5\na,b\ny,2\n", ",a,b\n0,x,1.5\n1,y,2\n",
        "\"\",\"a\",\"b\"\n\"1\",\"x\",1.5\n\"2\",\"y\",2\n", "# a,b\nx,1.5\ny,2\n",
        "# monday\n# a b\nx,1.5\ny,2\n# end\n", "a,b\nx,1.5\nb,a\n2,y\n", "a,b\nx,1.5\n# z,3\ny,2\n"}) {
    EXPECT_EQ(read(text), R"(a|b ["x",1.5] ["y",2])") << text;
  }
}

TEST(Csv, ATitleMayHoldTheSeparator) {
  EXPECT_EQ(read("Shapes, v2\nm,n,k\n1,2,3"), "m|n|k [1,2,3]");
  EXPECT_FALSE(read_csv("Shapes, v2\nm,n\n1,2", "t.csv").notes.empty());
}

TEST(Csv, ReadsWhatNumpyAndPandasWrite) {
  EXPECT_EQ(read("# a b\n1.0e+00 2.5e+00\n3.0e+00   4\n"), "a|b [1.0e+00,2.5e+00] [3.0e+00,4]");
  EXPECT_EQ(read("# a\n1.5\n2\n# end\n"), "a [1.5] [2]");
  EXPECT_EQ(read(",a\nbert,1\ngpt,2\n"), R"(index|a ["bert",1] ["gpt",2])");
  EXPECT_EQ(read_csv(",a\n0,1\n1,2\n0,3\n", "t.csv").notes, Strings{});
  EXPECT_EQ(read_csv(",a\n8,1\n16,2\n", "t.csv").notes.size(), 1U);
}

TEST(Csv, ALaterHeaderMayAddColumns) {
  EXPECT_EQ(read("step,loss\n1,4\nstep,val,loss\n2,9,3\n"), "step|loss|val [1,4,null] [2,3,9]");
  EXPECT_EQ(read("a,s\nx,1\na,ms\ny,2\n"), R"(a|s|ms ["x",1,null] ["y",null,2])");
  EXPECT_EQ(read("a;s\nx;1,5\na;ms\ny;2,5\n"), R"(a|s|ms ["x",1.5,null] ["y",null,2.5])");
  EXPECT_EQ(read("a,b\nx,y\nb,a\nw,z\n"), R"(a|b ["x","y"] ["z","w"])");
}

TEST(Csv, ARowMayHoldAColumnsName) {
  EXPECT_EQ(read("a,b\nx,y\n\"b\",\"a\"\nb,x\na,a\n"), R"(a|b ["x","y"] ["b","a"] ["b","x"] ["a","a"])");
  EXPECT_EQ(read("a,s\nx,1\na,oom\n"), R"(a|s ["x",1] ["a","oom"])");
}

TEST(Csv, TellsListsFromDecimalCommas) {
  EXPECT_EQ(read("gpus\tn\n0,1\t2\n2,3\t2\n"), R"(gpus|n ["0,1",2] ["2,3",2])");
  EXPECT_EQ(read("gpus;lr\n0,1;0,1\n"), R"(gpus|lr ["0,1",0.1])");
  EXPECT_EQ(read("on\tlr\n0,1\t0.5\n"), R"(on|lr ["0,1",0.5])");
  EXPECT_EQ(read("dims\tn\n\"64,32\"\t2\n"), R"(dims|n ["64,32",2])");
  EXPECT_EQ(read("\"lr\";\"n\"\n\"0,1\";\"2\"\n"), "lr|n [0.1,2]");
  EXPECT_EQ(read("gpus;n\n2,25;1\n3,1;1\n"), "gpus|n [2.25,1] [3.1,1]");
}

TEST(Csv, TellsTheOnlyColumnFromATitle) {
  EXPECT_EQ(read("arch\nsm_80;sm_86\nsm_89;sm_90\n"), R"(arch ["sm_80;sm_86"] ["sm_89;sm_90"])");
  EXPECT_EQ(read("arch\nsm_75\nsm_80;sm_86\n"), R"(arch ["sm_75"] ["sm_80;sm_86"])");
  EXPECT_EQ(read("flags\n-O2,-g\n-O3,-s\n"), R"(flags ["-O2,-g"] ["-O3,-s"])");
  constexpr std::string_view kEither = "tags\nred;green\nblue;black\n";
  EXPECT_TRUE(fails_with("t.csv:1: 'tags' may be a title", [&] { read(kEither); }));
  const auto columns_needing = [&](std::string_view needed) {
    return read_csv(kEither, "t.csv", TableKind::parameters,
                    [&](std::string_view name) { return name == needed; })
        .columns;
  };
  EXPECT_EQ(columns_needing("tags"), Strings{"tags"});
  EXPECT_EQ(columns_needing("green"), (Strings{"red", "green"}));
}

TEST(Csv, QuotesKeepEqualNumbersApart) {
  EXPECT_EQ(read("v,n\n\"3.10\",\"1\"\n\"3.1\",\"2\"\n\"3.9\",\"2\"\n"),
            R"(v|n ["3.10",1] ["3.1",2] ["3.9",2])");
  EXPECT_EQ(read("v\n\"3.10\"\n3.1\n"), R"(v ["3.10"] [3.1])");
}

TEST(Csv, KeepsWhatIsInsideQuotes) {
  EXPECT_EQ(read("a,b\n\" x;\"\"y\"\"\n\",\n010,\"1,2\""), R"(a|b [" x;\"y\"\n",null] ["010","1,2"])");
  EXPECT_EQ(read("model\nbert\ngpt 2\n"), R"(model ["bert"] ["gpt 2"])");
}

TEST(Csv, SpeaksUpAboutNumbersThatReadTwoWays) {
  for (const char* text :
       {"a,b\nx,\"1,234\"\n", "a;b\nx;1.234\n", "a;b\nx;1 234\n", "a,b\nx,\"0,5\"\n", "a;b\nx;1,234\n"}) {
    EXPECT_EQ(read_csv(text, "t.csv").notes.size(), 1U) << text;
  }
}

TEST(Csv, SpeaksUpAboutRowsThatAreNoData) {
  EXPECT_EQ(read_csv("a\n(ms)\n1\n2", "t.csv").notes,
            Strings{"t.csv:2: '(ms)' is text, though most of the column 'a' is numbers."});
  EXPECT_EQ(read_csv("a,b\nx,1\nTotal,1", "t.csv").notes,
            Strings{"t.csv:3: this looks like a row of totals, but is read like any other."});
}

TEST(Csv, ErrorsNameTheLine) {
  EXPECT_TRUE(fails_with("t.csv:3: this row has 1 cell", [] { read("a,b\n1,2\n3\n"); }));
  EXPECT_TRUE(fails_with("t.csv:4: '5' is in column 3", [] { read("a,b\n\"\n\",2\n3,4,5\n1,2"); }));
  EXPECT_TRUE(fails_with("t.csv:2: a quote is never closed", [] { read("a,b\n\"1,2\n"); }));
  EXPECT_TRUE(fails_with("t.csv:1: two columns are named 'a'", [] { read("a,a\n1,2\n"); }));
  EXPECT_TRUE(fails_with("t.csv:1: the first line should name the columns", [] { read("1,2\n3,4\n"); }));
  EXPECT_TRUE(
      fails_with("t.csv:3: 1.234 is in a column with decimal commas", [] { read("a;b\nx;0,5\ny;1.234\n"); }));
  EXPECT_TRUE(fails_with("t.csv is empty", [] { read("\n,\n"); }));
}

}  // namespace
}  // namespace onward
