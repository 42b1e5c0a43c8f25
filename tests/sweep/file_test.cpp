#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include <unistd.h>

#include "io/read_file.hpp"
#include "odewire/sweep.hpp"

namespace odewire {
namespace {

TEST(SweepFile, GoesOnFromWhereAnExceptionLeftIt) {
    const std::string path = testing::TempDir() + "sweep-" + std::to_string(getpid()) + ".csv";
    const Sweep sweep(Model::parse("x' = -k*x; x(0) = 1; time 0 to 2"),
                      {.vary = {Vary::grid("k", 0, 1, 900)}, .threads = 1});
    const auto give_up = [](const SweepResult& batch) {
        if (batch.runs.last > 100) {
            throw std::domain_error("enough");
        }
    };
    EXPECT_THROW(sweep.write(sweep.runs(), path, give_up), std::domain_error);
    EXPECT_THROW(sweep.resume(sweep.runs().part(0, 2), path), ModelError);

    SweepCollector collector(sweep);
    std::size_t kept = 0;
    sweep.resume(
        sweep.runs(), path, [&](const SweepResult& batch) { collector.add(batch); },
        [&](const SweepResult& run) {
            collector.add(run);
            ++kept;
        });
    EXPECT_GE(kept, 100);
    const std::vector<double> ends = collector.result()["x"];
    ASSERT_EQ(ends.size(), 900);
    for (std::size_t run = 0; run < ends.size(); ++run) {
        EXPECT_NEAR(ends[run], std::exp(-2 * sweep.values(run)[0]), 1e-7);
    }

    const std::string resumed = io::read_file(path);
    sweep.write(sweep.runs(), path);
    EXPECT_EQ(io::read_file(path), resumed);
    std::filesystem::remove(path);
    EXPECT_THROW(sweep.write(sweep.runs(), path + ".json"), ModelError);
}

} // namespace
} // namespace odewire
