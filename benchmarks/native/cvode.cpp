// CVODE's BDF. Its memory is made once and reused, as its manual advises.
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunlinsol/sunlinsol_klu.h>
#include <sunlinsol/sunlinsol_spgmr.h>

#include <vector>

#include "job.hpp"

namespace {

enum Variant { dense, klu, short_gmres, long_gmres };
// With the default of 5 vectors, the cube takes shorter steps and 1.7 times as long as with 50.
constexpr int short_basis = 15;
constexpr int long_basis = 50;
// On BCR and the Brusselator, this is 1.5 to 3.5 times as fast as the default, COLAMD.
constexpr int amd_ordering = 0;

class Cvode {
public:
    explicit Cvode(const Job& job) : job_(job), entries_(job.row_start[job.size]) {
        SUNContext_Create(SUN_COMM_NULL, &context_);
        SUNContext_ClearErrHandlers(context_); // The loosest tolerances are expected to fail.
        y_ = N_VNew_Serial(job.size, context_);
        N_VConst(0, y_);
        memory_ = CVodeCreate(CV_BDF, context_);
        CVodeInit(memory_, rates, 0, y_);
        CVodeSetUserData(memory_, this);
        CVodeSStolerances(memory_, job.rtol, job.atol);
        CVodeSetMaxNumSteps(memory_, job.most_steps);
        CVodeSetMaxHnilWarns(memory_, -1);
        if (job.variant >= short_gmres) { // It multiplies by the Jacobian through differences.
            const int basis = job.variant == short_gmres ? short_basis : long_basis;
            solver_ = SUNLinSol_SPGMR(y_, SUN_PREC_NONE, basis, context_);
            CVodeSetLinearSolver(memory_, solver_, nullptr);
            return;
        }
        if (job.variant == dense) {
            matrix_ = SUNDenseMatrix(job.size, job.size, context_);
            solver_ = SUNLinSol_Dense(y_, matrix_, context_);
        } else {
            matrix_ = SUNSparseMatrix(job.size, job.size, entries_.size(), CSR_MAT, context_);
            solver_ = SUNLinSol_KLU(y_, matrix_, context_);
            SUNLinSol_KLUSetOrdering(solver_, amd_ordering);
        }
        CVodeSetLinearSolver(memory_, solver_, matrix_);
        CVodeSetJacFn(memory_, jacobian);
    }

    ~Cvode() {
        CVodeFree(&memory_);
        SUNLinSolFree(solver_);
        SUNMatDestroy(matrix_);
        N_VDestroy(y_);
        SUNContext_Free(&context_);
    }

    bool operator()(const double* initial, double* result) const {
        std::copy_n(initial, job_.size, NV_DATA_S(y_));
        CVodeReInit(memory_, 0, y_);
        double reached = 0;
        int status = 0;
        for (int row = 1; row <= job_.rows && status >= 0; ++row) {
            status = CVode(memory_, job_.end * (static_cast<double>(row) / job_.rows), y_, &reached,
                           CV_NORMAL);
            std::copy_n(NV_DATA_S(y_), job_.size, result);
        }
        return status >= 0;
    }

private:
    static int rates(double t, N_Vector y, N_Vector out, void* self) {
        const Job& job = static_cast<Cvode*>(self)->job_;
        job.rates(t, NV_DATA_S(y), NV_DATA_S(out), job.data);
        return 0;
    }

    static int jacobian(double t, N_Vector y, N_Vector, SUNMatrix matrix, void* self, N_Vector,
                        N_Vector, N_Vector) {
        const Job& job = static_cast<Cvode*>(self)->job_;
        std::vector<double>& entries = static_cast<Cvode*>(self)->entries_;
        if (job.variant != dense) {
            job.jacobian(t, NV_DATA_S(y), SM_DATA_S(matrix), job.data);
            std::copy_n(job.row_start, job.size + 1, SM_INDEXPTRS_S(matrix));
            std::copy_n(job.columns, entries.size(), SM_INDEXVALS_S(matrix));
            return 0;
        }
        job.jacobian(t, NV_DATA_S(y), entries.data(), job.data);
        for (int row = 0; row < job.size; ++row) {
            for (int k = job.row_start[row]; k < job.row_start[row + 1]; ++k) {
                SM_ELEMENT_D(matrix, row, job.columns[k]) = entries[k];
            }
        }
        return 0;
    }

    const Job& job_;
    std::vector<double> entries_;
    SUNContext context_ = nullptr;
    N_Vector y_ = nullptr;
    SUNMatrix matrix_ = nullptr;
    SUNLinearSolver solver_ = nullptr;
    void* memory_ = nullptr;
};

} // namespace

extern "C" double solve_job(const Job* job) {
    return least_seconds(*job, Cvode(*job));
}
