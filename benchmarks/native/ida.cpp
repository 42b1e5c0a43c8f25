// IDA on residuals F(t, y, y'), whose functions read y' after y. Its memory is made once and
// reused.
#include <ida/ida.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>

#include <vector>

#include "job.hpp"

namespace {

class Ida {
public:
    explicit Ida(const Job& job)
        : job_(job), point_(2 * job.size), entries_(job.row_start[job.size]) {
        SUNContext_Create(SUN_COMM_NULL, &context_);
        SUNContext_ClearErrHandlers(context_); // The loosest tolerances are expected to fail.
        y_ = N_VNew_Serial(job.size, context_);
        slope_ = N_VClone(y_);
        first_slope_ = N_VClone(y_);
        std::copy_n(job.initial, job.size, NV_DATA_S(y_));
        N_VConst(0, slope_);
        memory_ = IDACreate(context_);
        IDAInit(memory_, residuals, 0, y_, slope_);
        IDASetUserData(memory_, this);
        IDASStolerances(memory_, job.rtol, job.atol);
        IDASetMaxNumSteps(memory_, job.most_steps);
        matrix_ = SUNDenseMatrix(job.size, job.size, context_);
        solver_ = SUNLinSol_Dense(y_, matrix_, context_);
        IDASetLinearSolver(memory_, solver_, matrix_);
        IDASetJacFn(memory_, jacobian);
        find_first_slope();
    }

    ~Ida() {
        IDAFree(&memory_);
        SUNLinSolFree(solver_);
        SUNMatDestroy(matrix_);
        for (N_Vector vector : {y_, slope_, first_slope_}) {
            N_VDestroy(vector);
        }
        SUNContext_Free(&context_);
    }

    bool operator()(const double* initial, double* result) const {
        std::copy_n(initial, job_.size, NV_DATA_S(y_));
        IDAReInit(memory_, 0, y_, first_slope_);
        double reached = 0;
        const int status = IDASolve(memory_, job_.end, &reached, y_, slope_, IDA_NORMAL);
        std::copy_n(NV_DATA_S(y_), job_.size, result);
        return status >= 0;
    }

private:
    /// By one linearised backward Euler step that is too short for anything to change.
    void find_first_slope() {
        constexpr double step = 1e-9;
        jacobian(step, 1 / step, y_, slope_, nullptr, matrix_, this, nullptr, nullptr, nullptr);
        residuals(step, y_, slope_, first_slope_, this);
        SUNLinSolSetup(solver_, matrix_);
        SUNLinSolSolve(solver_, matrix_, first_slope_, first_slope_, 0);
        N_VScale(-1 / step, first_slope_, first_slope_);
    }

    const double* point(N_Vector y, N_Vector slope) {
        std::copy_n(NV_DATA_S(slope), job_.size,
                    std::copy_n(NV_DATA_S(y), job_.size, point_.begin()));
        return point_.data();
    }

    static int residuals(double t, N_Vector y, N_Vector slope, N_Vector out, void* self) {
        Ida& ida = *static_cast<Ida*>(self);
        ida.job_.rates(t, ida.point(y, slope), NV_DATA_S(out), ida.job_.data);
        // A root of a negative number asks for a shorter step.
        return std::any_of(NV_DATA_S(out), NV_DATA_S(out) + ida.job_.size,
                           [](double x) { return x != x; })
                   ? 1
                   : 0;
    }

    static int jacobian(double t, double shift, N_Vector y, N_Vector slope, N_Vector,
                        SUNMatrix matrix, void* self, N_Vector, N_Vector, N_Vector) {
        Ida& ida = *static_cast<Ida*>(self);
        const Job& job = ida.job_;
        job.jacobian(t, ida.point(y, slope), ida.entries_.data(), job.data);
        for (int row = 0; row < job.size; ++row) {
            for (int k = job.row_start[row]; k < job.row_start[row + 1]; ++k) {
                const bool is_slope = job.columns[k] >= job.size;
                SM_ELEMENT_D(matrix, row, job.columns[k] - (is_slope ? job.size : 0)) +=
                    (is_slope ? shift : 1) * ida.entries_[k];
            }
        }
        return 0;
    }

    const Job& job_;
    std::vector<double> point_, entries_;
    SUNContext context_ = nullptr;
    N_Vector y_ = nullptr;
    N_Vector slope_ = nullptr;
    N_Vector first_slope_ = nullptr;
    SUNMatrix matrix_ = nullptr;
    SUNLinearSolver solver_ = nullptr;
    void* memory_ = nullptr;
};

} // namespace

extern "C" double solve_job(const Job* job) {
    return least_seconds(*job, Ida(*job));
}
