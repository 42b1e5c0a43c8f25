// These also run under Wine.
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>

#include <gtest/gtest.h>

#include "platform/file.hpp"
#include "platform/native_path.hpp"
#include "platform/numbers.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "platform/processor.hpp"
#include "platform/thread.hpp"

namespace odewire::platform {
namespace {

namespace fs = std::filesystem;
using Mode = File::Mode;

class Folder : public testing::Test {
protected:
    void SetUp() override { ASSERT_TRUE(fs::create_directory(folder)); }
    void TearDown() override { fs::remove_all(folder); }

    std::string path(const char* name) const { return path_text(folder / native_path(name)); }

    std::string contents(const char* name) const {
        std::ifstream file(folder / native_path(name), std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    void create(const char* name, std::string_view bytes) const {
        File file;
        ASSERT_FALSE(file.open(path(name), Mode::create));
        ASSERT_FALSE(file.write(bytes));
    }

    fs::path folder = fs::temp_directory_path() / u8"odewire-é振𝑥-" += std::to_string(process_id());
};

TEST_F(Folder, BytesPassUnchanged) {
    const std::string bytes("a\nb\r\n\x1A\0c", 8);
    create("α", bytes);
    EXPECT_EQ(contents("α"), bytes);

    File file;
    ASSERT_FALSE(file.open(path("α"), Mode::read));
    EXPECT_EQ(file.size(), bytes.size());
    EXPECT_FALSE(file.is_terminal());
    std::array<char, 20> buffer{};
    std::span<char> block = buffer;
    ASSERT_FALSE(file.read(block));
    EXPECT_EQ(std::string(block.begin(), block.end()), bytes);
    ASSERT_FALSE(file.read(block));
    EXPECT_TRUE(block.empty());
}

TEST_F(Folder, ErrorsAreTheSameEverywhere) {
    create("a", "");
    EXPECT_EQ(File().open(path("a"), Mode::create), std::errc::file_exists);
    EXPECT_EQ(File().open(path("b"), Mode::append), std::errc::no_such_file_or_directory);
    EXPECT_EQ(File().open(path("b/c"), Mode::create), std::errc::no_such_file_or_directory);
    EXPECT_EQ(File().open(path_text(folder), Mode::append), std::errc::is_a_directory);
    EXPECT_FALSE(check_writable(path("a")));
}

TEST_F(Folder, WritingGoesOnFromTheEnd) {
    create("a", "123");
    File file;
    ASSERT_FALSE(file.open(path("a"), Mode::create_or_append));
    ASSERT_FALSE(file.write("45"));
    ASSERT_FALSE(file.truncate(4));
    ASSERT_FALSE(file.write("x"));
    EXPECT_EQ(contents("a"), "1234x");
}

TEST_F(Folder, ALockBarsOtherLocksButNoReader) {
    create("a", "rows");
    File first;
    File second;
    ASSERT_FALSE(first.open(path("a"), Mode::append));
    ASSERT_FALSE(second.open(path("a"), Mode::append));
    EXPECT_TRUE(first.try_lock());
    EXPECT_FALSE(second.try_lock());
    EXPECT_EQ(contents("a"), "rows");
    ASSERT_FALSE(first.close());
    EXPECT_TRUE(second.try_lock());
}

TEST_F(Folder, AFileReplacesAnother) {
    create("old", "1");
    create("new", "2");
    ASSERT_FALSE(replace_file(path("new"), path("old")));
    EXPECT_EQ(contents("old"), "2");
    EXPECT_EQ(entry_at(path("new")), Entry::missing);
}

TEST_F(Folder, APathResolvesAlikeBeforeAndAfterItsFileExists) {
    fs::create_directory(folder / "below");
    const std::optional<std::string> before = resolved_path(path("below/.././a"));
    create("a", "");
    ASSERT_TRUE(before);
    EXPECT_EQ(before, resolved_path(path("a")));
    EXPECT_EQ(before->find('\\'), std::string::npos);
    EXPECT_FALSE(resolved_path(""));
}

TEST(Thread, HasItsStackAndIsWaitedFor) {
    int sum = 0;
    {
        const Thread thread([&] {
            std::array<volatile char, stack_size / 2> large;
            large.front() = 1;
            large.back() = 2;
            sum = large.front() + large.back();
        });
    }
    EXPECT_EQ(sum, 3);
}

TEST(Thread, RoundsAsItsMakerDoes) {
    const auto third = [] {
        const volatile long double one = 1;
        return one / 3;
    };
    long double theirs = 0;
    {
        const Thread thread([&] { theirs = third(); });
    }
    EXPECT_EQ(theirs, third());
}

TEST(Module, AMissingOneIsNamed) {
    std::string error;
    EXPECT_EQ(load_from_module("odewire_absent", "f", error), nullptr);
    EXPECT_NE(error.find("odewire_absent"), std::string::npos) << error;
}

TEST(Processor, RunsWorkAtTheWidestWidthAllowed) {
    const auto width_of = [](auto width) -> std::size_t { return width; };
    EXPECT_EQ(run_vectorised(width_of), vector_width);
    EXPECT_EQ(run_vectorised<4>(width_of), std::min<std::size_t>(vector_width, 4));
}

TEST(Numbers, AreReadAsTheStandardSays) {
    struct Case {
        std::string_view text;
        std::ptrdiff_t length;
        double value;
        std::errc error{};
    };
    constexpr double untouched = 7;
    for (const Case& each : std::initializer_list<Case>{
             {"-1.5e+2-3", 7, -150},
             {"2e", 1, 2},
             {"0x10", 1, 0},
             {"1,5", 1, 1},
             {"5e-324", 6, std::numeric_limits<double>::denorm_min()},
             {"-Infinity", 9, -std::numeric_limits<double>::infinity()},
             {"1e999", 5, untouched, std::errc::result_out_of_range},
             {"1e-999", 6, untouched, std::errc::result_out_of_range},
             {"+1", 0, untouched, std::errc::invalid_argument},
             {" 1", 0, untouched, std::errc::invalid_argument},
         }) {
        double value = untouched;
        const char* first = each.text.data();
        const auto [stop, error] = platform::from_chars(first, first + each.text.size(), value);
        EXPECT_EQ(stop - first, each.length) << each.text;
        EXPECT_EQ(error, each.error) << each.text;
        EXPECT_EQ(value, each.value) << each.text;
    }
}

} // namespace
} // namespace odewire::platform
