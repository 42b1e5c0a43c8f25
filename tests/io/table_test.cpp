#include "io/table.hpp"

#include <cmath>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "io/format.hpp"
#include "io/read_file.hpp"
#include "odewire/error.hpp"

namespace odewire::io {
namespace {

using Numbers = std::vector<double>;

Table table_in(std::string_view bytes, TableUse use = TableUse::functions) {
    const Dataset data = parse_table(bytes, "data.csv", use);
    if (data.faults.contains("x") || data.faults.contains("y")) {
        throw ModelError(data.faults.at(data.faults.contains("x") ? "x" : "y"));
    }
    return data.table;
}

Runs runs_in(std::string_view bytes) {
    return parse_runs(bytes, "runs.csv", [](std::string_view name) {
        return name == "a" || name == "k" || name == "x(0)" || name == "b" || name == "b[1,2]";
    });
}

std::string refusal_of(std::string_view bytes) {
    try {
        table_in(bytes);
    } catch (const ModelError& error) {
        return error.what();
    }
    return "accepted";
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
    std::string bytes;
    for (const char c : ascii) {
        bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    }
    return bytes;
}

TEST(Table, EachWayOfSavingGivesTheCleanResult) {
    const Table clean{{"t", "rain_fall"}, {{0, 0.5, 2}, {1200.25, -3, 4}}};
    const std::string plain = "t,rain fall\n0,1200.25\n0.5,-3\n2,4\n";
    for (const std::string& bytes : std::vector<std::string>{
             plain,
             "\xEF\xBB\xBF" + plain,
             "\xFF\xFE" + as_utf16(plain, false),
             "\xFE\xFF" + as_utf16(plain, true),
             as_utf16(plain, false),
             "t,rain fall\r\n0,1200.25\r0.5,-3\n2,4",
             "t;rain fall\n0;1200,25\n0,5;-3\n2;4\n",
             "t;rain fall\n0;1.200,25\n0,5;-3\n2;4\n",
             "t;rain fall\n0;1\240200,25\n0,5;-3\n2;4\n",
             "t\train fall\n0\t1200,25\n0,5\t−3\n2\t4\n",
             "# t rain_fall\n  0  1200.25\n0.5 -3\n# a remark\n2\t4\n",
             "t,rain fall\n0,\"1,200.25\"\n0.5,-3\n2,4\n",
             "\"t\",\"rain\nfall\"\n\"0\",\"1200,25\"\n\"0,5\",\"-3\"\n\"2\",\"4\"\n",
             " t (h) , rain fall [\xB5m] ,\n 0 , 1.20025E+03 ,\n\n,,\n .5, -3,\n+2, 4,\n",
             "Rain in 2024; a \"report\n2024,\nStation,12\n\n" + plain +
                 "Total,1201.25\nSource: us\n",
             "sep=;\nt;rain fall\nh;mm/h\n0;1200.25\n0.5;-3\n2;4\n",
             "```csv\n" + plain + "```\n",
             ",,\n,t,rain fall\n,0,1200.25\n,0.5,-3\n,2,4\n",
             "t,note,rain fall\n0,\"wet, \"\"very\"\"\",1200.25\n0.5,,-3\n2,dry; warm,4\n",
             "t,rain fall\n2,4\n0.5,-3\n0,1200.25\n",
         }) {
        ASSERT_EQ(refusal_of(bytes), "accepted") << bytes;
        EXPECT_EQ(table_in(bytes), clean) << bytes;
    }
}

TEST(Table, DatesCountDaysFromTheEarliestRow) {
    for (const char* rows : {
             "2024-02-28,1\n2024-03-01 06:00,1",
             "2024/2/28,1\n2024/3/1 6:00 AM,1",
             "28.02.2024,1\n01.03.2024 06:00:00,1",
             "28/02/24,1\n01/03/24 06:00,1",
             "2/28/2024,1\n3/1/2024 6:00,1",
             "28-Feb-2024,1\n\"March 1, 2024 06:00\",1",
             "2024-02-28T00:00:00Z,1\n2024-03-01T08:00:00+02:00,1",
         }) {
        EXPECT_EQ(table_in(std::string("day,x\n") + rows).columns[0], (Numbers{0, 2.25})) << rows;
    }
}

TEST(Table, AMissingSampleIsNaN) {
    const Table table = table_in("t,x\n0,\n1,n/a\n2\n3,NaN\n4,7\n");
    for (int row = 0; row < 4; ++row) {
        EXPECT_TRUE(std::isnan(table.columns[1][row]));
    }
    EXPECT_EQ(table.columns[1][4], 7);
}

TEST(Table, NamesKeepTheirUnitsOnlyToStayApart) {
    EXPECT_EQ(table_in("Zeit / s;T (\xB0"
                       "C);T (K);H\xF6he, m;2nd;;β\n0;1;2;3;4;5;6\n")
                  .names,
              (std::vector<std::string>{"Zeit", "T_C", "T_K", "Höhe", "_2nd", "column6", "β"}));
}

TEST(Table, WhatIsAmbiguousOrWrongIsRefusedWithItsRow) {
    for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
             {"t,x\n0,\"1,234\"\n", "row 2: '1,234' could be 1234 or 1.234"},
             {"t;x\n0;1\n1;1.234\n", "row 3: '1.234' could be 1.234 or 1234"},
             {"t;x\n0;1,5\n1;2.5\n", "row 3: '2.5' in column 'x' has another decimal mark"},
             {"d,x\n01/02/2024,1\n01/03/2024,2\n", "row 3: '01/03/2024' could have the day or"},
             {"d,x\n2023-02-28,1\n2023-02-29,2\n", "row 3: '2023-02-29' is not a date"},
             {"d,x\n2023-02-28,1\n2023-02-28,2\n", "row 3: the first column must increase"},
             {"t,x\n23:00,1\n01:00,2\n", "add a column of dates"},
             {"t,x\n0,1\n\n1,2\n1,3\n", "row 5: the first column must increase"},
             {"t,x\n0,1,5\n", "row 2: 3 cells, but the header in row 1 has 2"},
             {"t,x\n0,1\n1,about 2\n", "row 3: 'about 2' in column 'x' is not a number"},
             {"t,x\n0,1\n1,#DIV/0!\n", "row 3: '#DIV/0!'"},
             {"t,x\n0,1\n1,inf\n", "row 3: 'inf'"},
             {"t,x,y\n0,1,2 mm\n1,1,3 mm\n", "row 2: '2 mm'"},
             {"t,x\nca. 0,1\n1,2\n", "row 2: 'ca. 0' in the first column"},
             {"t,x\n0,1\n,2\n", "row 3: the first column has no value"},
             {",t,x\n0,0.5,1\n1,0.7,1\n", "row 1: the first column has no name"},
             {"t,x,x\n0,1,2\n", "row 1: columns 2 and 3 are both named 'x'"},
             {"0,1\n1,2\n", "row 1: the numbers have no header"},
             {"t,x\n", "without any row of numbers"},
             {"", "data.csv is empty"},
             {"PK\x03\x04", "save the table as CSV"},
         }) {
        EXPECT_NE(refusal_of(bytes).find(message), std::string::npos) << refusal_of(bytes);
    }
}

TEST(Table, AnyFiniteDoubleSurvivesWritingAndReading) {
    std::mt19937_64 random(1);
    std::string text = "t,x\n";
    Numbers written;
    while (written.size() < 2000) {
        const int exponent = static_cast<int>(random() % 2000) - 1060;
        written.push_back(std::ldexp(static_cast<double>(static_cast<long>(random())),
                                     written.size() % 2 == 0 ? exponent : exponent / 30 - 50));
        text += std::to_string(written.size()) + ',';
        append_number(text, written.back());
        text += '\n';
    }
    EXPECT_EQ(table_in(text).columns[1], written);
}

TEST(RunsTable, KeepsOrderAndNames) {
    const Table clean{{"k", "x(0)"}, {{3, -2.5}, {1, 1000}}};
    for (const char* text :
         {"\xEF\xBB\xBFk, x(0)\r\n3,1\r\n\r\n-2.5,1e3", "k,x(0),\n3,1,\n,,\n-2.5,\"1,000.0\",\n",
          "sep=;\nk;x(0)\n3;1\n-2,5;1.000\n", "Trials\n\nk\tx(0)\n1/s\tkg\n3\t1\n-2.5\t1000\n"}) {
        EXPECT_EQ(runs_in(text).numbers, clean) << text;
    }
    EXPECT_EQ(runs_in("# note\nk\n2\n2\n").numbers, (Table{{"k"}, {{2, 2}}}));
    EXPECT_EQ(runs_in("a;\"b[1,2]\"\n0,5;3\n").numbers, (Table{{"a", "b[1,2]"}, {{0.5}, {3}}}));
    for (const char* text : {"", "k\n", "1,2\n3,4\n", "a,b\n1\n", "a,b\n1,\n", "a\n1\nnan\n",
                             "a\n1\n1x\n", "a\n0,5\n1,5\n", "a,b\n1,high\n"}) {
        EXPECT_THROW(runs_in(text), ModelError) << text;
    }
}

TEST(Table, LoggersAndDownloadsAreRead) {
    const Numbers days{0, 0.5, 1};
    for (const char* text : {
             "Date,Time,x,sensor\n2024-05-01,06:00,40%,1a\n2024-05-01,18:00,60%,1a\n2024-05-02,06:"
             "00,50%,2b\n",
             "Time;Date;x\n6:00 AM;01.05.2024;40 %\n6:00 PM;01.05.2024;60 %\n6:00 AM;02.05.2024;50 "
             "%\n",
             "date,x\n2024-05-02 06:00,0.5\n2024-05-01 18:00,0.6\n2024-05-01 06:00,0.4\n",
             "elapsed,x\n0:00:00,0.4\n12:00:00,0.6\n24:00:00,0.5\n",
         }) {
        EXPECT_EQ(table_in(text).columns, (std::vector<Numbers>{days, {0.4, 0.6, 0.5}})) << text;
    }
    EXPECT_NE(parse_table("d,x\n20240131,1\n20240201,2\n", "").warning.find("looks like a date"),
              std::string::npos);
    EXPECT_EQ(parse_table("d,x\n20240131,1\n20240132,2\n", "").warning, "");
}

TEST(Table, AScheduleMayRepeatItsTimesAndKeepsTheirOrder) {
    EXPECT_EQ(table_in("t,x\n5,1\n2,9\n5,0\n2,3\n", TableUse::schedule).columns,
              (std::vector<Numbers>{{2, 2, 5, 5}, {9, 3, 1, 0}}));
    EXPECT_EQ(table_in("time\n3\n1\n", TableUse::schedule).columns, (std::vector<Numbers>{{1, 3}}));
    EXPECT_EQ(table_in("ID,TIME,x\nP1,0,5\nP1,2,6\n", TableUse::schedule).columns,
              (std::vector<Numbers>{{0, 2}, {5, 6}}));
    EXPECT_THROW(table_in("ID,time,x\n1,0,5\n2,2,5\n", TableUse::schedule), ModelError);
    EXPECT_THROW(table_in("x,time\n5,0\n6,2\n", TableUse::schedule), ModelError);
}

template <class Read> void expect_refusal(Read read, const char* text, const char* cause) {
    try {
        read(text);
        ADD_FAILURE() << "accepted " << text;
    } catch (const ModelError& error) {
        EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
}

Dataset schedule_in(std::string_view bytes) {
    return parse_table(bytes, "doses.csv", TableUse::schedule);
}

TEST(Schedule, OneSubjectIsDropped) {
    for (const char* text : {
             "ID,date,amt\n7,2024-01-01,1\n7,2024-01-05,2\n",
             "ID,day,amt\n7,0,1\n7,4,2\nTotal,,3\n",
             "PatientID,hours,amt\n,h,mg\nP7,0,1\nP7,4,2\n",
             "#ID,TIME,AMT\n7,0,1\n7,4,2\n",
             "group,ID,dose time,amt\nA,7,0,1\nA,7,4,2\n",
             "Patient,Smith\nWeight,70\ntime,amt\n0,1\n4,2\n",
             "day no.,amt\n0,1\n4,2\n",
             "hours,clock,amt\n0,08:00,1\n4,12:00,2\n",
             "date,time,amt\n2024-01-01,08:00,1\n2024-01-05,08:00,2\n",
         }) {
        const Dataset data = schedule_in(text);
        EXPECT_EQ(data.table.columns, (std::vector<Numbers>{{0, 4}, {1, 2}})) << text;
        EXPECT_EQ(data.warning, "") << text;
    }
    EXPECT_NE(schedule_in("ID,amt\n7,100\n").warning.find("taken from 'amt'"), std::string::npos);
}

TEST(Schedule, NoOtherColumnPassesForTheTime) {
    for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
             {"dose_no,hours,amt\n1,0,5\n2,4,5\n", "row 3: the column 'dose_no' is no time"},
             {"Dose #,x,amt\n1,0,5\n2,4,5\n", "'Dose #' is no time"},
             {"ID\n1\n2\n", "needs a column of times"},
             {"ID,time\n7,0\n7,\n", "row 3: this row has no time"},
             {"amt,days\n5,0\n6,4\n", "put 'days' first"},
             {"amt,given\n5,2024-01-01\n6,2024-01-05\n", "put 'given' first"},
             {"day,time,amt\n0,00:00,100\n3,23:59,100\n", "'time' would be ignored"},
             {"day,time,amt\n0,,100\n3,23:59,100\n", "'time' would be ignored"},
             {"day,hours,amt\n0,8,100\n3,20,100\n", "'hours' would be ignored"},
             {"time,day,amt\n08:00,0,100\n20:00,3,100\n", "'day' would be ignored"},
             {"date,hour,amt\n2024-01-01,8,1\n2024-01-05,20,2\n", "'hour' would be ignored"},
             {"date,at,amt\n2024-01-01,8:00,1\n2024-01-05,9:00,2\n", "'at' would be ignored"},
         }) {
        expect_refusal(schedule_in, text, cause);
    }
}

TEST(RunsTable, NeverLosesItsFirstRun) {
    EXPECT_EQ(runs_in("k\n5%\n2\n").numbers.columns[0], (Numbers{0.05, 2}));
    for (const std::string cell : {"#DIV/0!", "1/3", "pi/2", "n/a", "5mg/kg", "high", "=A1"}) {
        EXPECT_THROW(runs_in("k\n" + cell + "\n2\n"), ModelError) << cell;
        EXPECT_THROW(runs_in(fmt::format("k,a\n{0},{0}\n2,3\n", cell)), ModelError) << cell;
    }
}

TEST(RunsTable, KeepsItsLabels) {
    const Runs runs = runs_in("ID,k,remark\n,1/h,\n007,1,\"low, \"\"safe\"\"\"\n8,2,\n");
    EXPECT_EQ(runs.numbers, (Table{{"k"}, {{1, 2}}}));
    EXPECT_EQ(runs.texts,
              (decltype(runs.texts){{"ID", {"007", "8"}}, {"remark", {"low, \"safe\"", ""}}}));
}

Array array_in(std::string_view bytes) {
    std::vector<std::string> warnings;
    Array array = parse_array(bytes, "array.csv", warnings);
    EXPECT_EQ(warnings, std::vector<std::string>{}) << bytes;
    return array;
}

TEST(ArrayFile, LabelsAreLeftOut) {
    for (const char* text : {
             "8,4.5\n2,0\n",
             "8;4,5\r\n2;0\r\n",
             "8 4.5\n2 0",
             "young,old\n8,4.5\n2,0\n",
             "young,8,4.5\nold,2,0\n",
             ",0-19,20+\n0-19,8,4.5\n20+,2,0\n",
             ",0,1\n0,8,4.5\n1,2,0\n",
             "age,5,15\n5,8,4.5\n15,2,0\n",
             "\"a\",\"b\"\n\"a\",8,4.5\n\"b\",2,0\n",
             ("Contacts a day\n\n,a,b,Total\na,8,4.5,12.5\nb,2,0,2\nTotal,10,4.5,14.5\n"
              "Source: a survey\n"),
         }) {
        EXPECT_EQ(array_in(text), (Array{{8, 4.5, 2, 0}, 2})) << text;
    }
    for (const char* text : {"1\n0.5\n3\n", "1,0.5,3", "rate\n1/h\n1\n50%\n3", "a,b,c\n1,0.5,3",
                             "group,size\na,1\nb,0.5\nc,3", ",0\n0,1\n1,0.5\n2,3\n"}) {
        EXPECT_EQ(array_in(text), (Array{{1, 0.5, 3}})) << text;
    }
}

TEST(ArrayFile, LabelsMayHoldFigures) {
    for (const char* text : {"a,1,2\nb,3,4\n", "row 1,1,2\nrow 2,3,4\n"}) {
        EXPECT_EQ(array_in(text), (Array{{1, 2, 3, 4}, 2})) << text;
    }
    for (const char* text : {
             "age,<65,65+\n<1,1,2\n1-4,3,4\n5,5,6\n",
             ",<65,>65\n<1,1,2\n<5,3,4\n>5,5,6\n",
             ",2020,2021\nN,1,2\nS,3,4\nW,5,6\nSum,9,12\n",
             "g,a,b,note\nx,1,2,-\ny,3,4,rough\nz,5,6,\n\nOwn data\n",
         }) {
        EXPECT_EQ(array_in(text), (Array{{1, 2, 3, 4, 5, 6}, 2})) << text;
    }
}

TEST(ArrayFile, NoRowOrColumnIsTakenForLabelsInDoubt) {
    for (const auto& [text, cause] : std::vector<std::pair<const char*, const char*>>{
             {"zone,2020,2021,2022\nN,1,2,3\nS,4,5,6\n", "after 'zone' could be headings"},
             {"land,zone,2020,2021\nx,N,1,2\nx,S,4,5\n", "after 'zone' could be headings"},
             {",year,year\nzone,2020,2021\nN,1,2\nS,4,5\n", "after 'zone' could be headings"},
             {"a,b,c\n1,2,<0.1\n3,4,ND\n", "row 2: '<0.1' in column 3"},
             {"from,10,20\nA,1,2\nB,3,4\n", "after 'from' could be headings"},
             {"zone,2020\nN,1\nS,4\n", "after 'zone' could be headings"},
             {"a,b,c\n<0.1,1,2\n<0.1,4,5\n3,7,8\n", "row 2: '<0.1' in column 1"},
             {"a,b,c\nND,1,2\nND,4,5\n3,7,8\n", "row 2: 'ND' in column 1"},
             {"1/2,1,2\n1/4,4,5\n1/3,7,8\n", "row 1: '1/2' in column 1"},
             {"1/2,1,2\n3,4,5\n6,7,8\n", "row 1: '1/2' in column 1"},
             {"[[1,2,3],\n[4,5,6]]\n", "row 1: '[[1' in column 1"},
             {"1,2,NA\n3,4,NA\n", "row 1: 'NA' in column 3"},
             {"1,2,≤5\n3,4,≤5\n", "row 1: '≤5' in column 3"},
             {"$5\n6\n7\n", "row 1: '$5' in column 1"},
             {"1.0D+00 2.0D+00\n3 4\n5 6\n", "row 1: '1.0D+00' in column 1"},
             {"x,$1,$2\ny,3,4\n", "row 1: '$1' in column 2"},
             {"g,a,b\nx,1,2\nage 5,,\n", "row 3: this row has 1"},
             {"g,a,b\nx,1,2\nage 5 up,NA,NA\n", "row 3: 'NA' in column 2"},
         }) {
        expect_refusal(array_in, text, cause);
    }
}

TEST(ArrayFile, ASumThatIsNoneIsKept) {
    std::vector<std::string> warnings;
    EXPECT_EQ(parse_array("g,a,b\nwin,1,2\nspr,3,4\nsum,5,6\nTotal,9,12\n", "", warnings),
              (Array{{1, 2, 3, 4, 5, 6}, 2}));
    EXPECT_EQ(parse_array("win,spr,sum\n1,2,4\n", "", warnings), (Array{{1, 2, 4}}));
    EXPECT_EQ(warnings.size(), 2);
}

TEST(ArrayFile, WhatIsLeftOutInDoubtIsWarnedOf) {
    for (const char* text :
         {"about 5\n2\n3\n", "5mg,1,2\n6mg,3,4\n", "1,2,5 g\n3,4,6 g\n", "a,b,c\n1,2,\n3,4,\n",
          "g,a,b\n#1,1,2\n#2,3,4\nother,5,6\n", "rate,0.3\nshare,0.1\ntotal,1000\n",
          "g,a,b\nx,1,2\nage 65 and over,,\n"}) {
        std::vector<std::string> warnings;
        parse_array(text, "", warnings);
        EXPECT_EQ(warnings.size(), 1) << text;
    }
}

TEST(ArrayFile, NoCellIsGuessed) {
    for (const char* text :
         {"", "a,b\n", "1,2,3\n4,5\n7,8,9\n", "1,2\n3,4,5\n6,7\n", "1,,3\n4,5,6\n",
          ",2,3\n4,5,6\n7,8,9\n", "1,2\n3,n/a\n", "1,#DIV/0!\n3,4\n", "1/3\n2\n3\n",
          "1,2,\n3,4,5\n", "k\n1\n\n3\n", "age,n\nyoung,\nold,2\n", "age,n\n0-4,NaN\n5-9,2\n",
          "young,#DIV/0!\nold,2\n", "age,n\nyoung,about 5\nold,2\n", ",a,b\na,,\nb,1,2\n"}) {
        std::vector<std::string> warnings;
        EXPECT_THROW(parse_array(text, "", warnings), ModelError) << text;
    }
}

TEST(Encoding, GivesUtf8) {
    EXPECT_EQ(to_utf8("β \x80 \xE9"), "β € é");
    EXPECT_EQ(to_utf8(std::string_view("\xFF\xFE\xB2\x03\x35\xD8\x65\xDC", 8)), "β𝑥");
    EXPECT_EQ(to_utf8(std::string_view("\xFF\xFE\x35\xD8x\0", 6)), "\uFFFDx");
    EXPECT_EQ(to_utf8("\xFF\xFE\x35\xD8\x35\xD8\x65\xDC"), "\uFFFD𝑥");
    EXPECT_EQ(to_utf8(std::string_view("\xFE\xFF\0x\0", 5)), "x\uFFFD");
    EXPECT_EQ(to_utf8("\xC0\xA9 \xED\xA0\x80 \xCE"), "À© í\u00A0€ Î"); // None is UTF-8.
}

} // namespace
} // namespace odewire::io
