// numbalsoda's LSODA, called with no Python or Numba between. It takes no Jacobian.
#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <vector>

#include "job.hpp"

extern "C" void lsoda_wrapper(Function rates, int size, const double* initial, void* data, int rows,
                              const double* times, double* solution, double rtol, double atol,
                              int most_steps, int* success);

namespace {

/// The loosest tolerances are expected to fail, and LSODA has no switch for its complaints.
class Silence {
public:
    Silence() {
        const int nowhere = open("/dev/null", O_WRONLY);
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
    ~Silence() {
        dup2(saved_, STDERR_FILENO);
        close(saved_);
    }

private:
    int saved_ = dup(STDERR_FILENO);
};

} // namespace

extern "C" double solve_job(const Job* job) {
    std::vector<double> times;
    for (int row = 0; row <= job->rows; ++row) {
        times.push_back(job->end * (static_cast<double>(row) / job->rows));
    }
    std::vector<double> rows(times.size() * job->size);
    const Silence silence;
    return least_seconds(*job, [&](const double* initial, double* result) {
        int success = 0;
        try {
            lsoda_wrapper(job->rates, job->size, initial, job->data, job->rows + 1, times.data(),
                          rows.data(), job->rtol, job->atol, job->most_steps, &success);
        } catch (const std::exception&) {
            return false;
        }
        std::copy_n(rows.end() - job->size, job->size, result);
        return success == 1;
    });
}
