// What Python hands to each native solver, and the one stopwatch that times them all.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

/// Fills the rates, or the Jacobian's entries by rows.
using Function = void (*)(double t, const double* y, double* out, void* data);

/// `Job` in harness/native.py mirrors this.
struct Job {
    int size;
    int runs;
    int most_steps;
    int rows;    ///< At even times after the start. The last is the result.
    int variant; ///< Which of a solver's methods to use.
    double end;
    double rtol;
    double atol;
    double budget;         ///< Seconds to spend on repeats.
    const double* initial; ///< A row for each run.
    double* result;        ///< Likewise.
    Function rates;
    Function jacobian;
    void* data;
    const int* row_start;
    const int* columns;
};

/// The least time for all of a job's runs, or NaN if one fails.
template <class Solve> double least_seconds(const Job& job, const Solve& solve) {
    using Clock = std::chrono::steady_clock;
    double least = std::numeric_limits<double>::infinity();
    for (double spent = 0; spent <= job.budget;) {
        const auto start = Clock::now();
        for (int run = 0; run < job.runs; ++run) {
            if (!solve(job.initial + run * job.size, job.result + run * job.size)) {
                return std::numeric_limits<double>::quiet_NaN();
            }
        }
        const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
        least = std::min(least, seconds);
        spent += seconds;
    }
    return least;
}
