// The project's own programs, tests and benchmarks share one compiled copy of each pipeline. The build includes these
// headers ahead of their sources, which therefore stay what a user would write. Your project can do the same.
#pragma once

#include "saccade/core/backends.hpp"

/// `PARTS(how, Backend)` lists explicit instantiations. This says that other files have them, for each backend.
#ifdef __CUDACC__
#define SACCADE_DECLARE_PRECOMPILED(PARTS) PARTS(extern, saccade::cpu_backend) PARTS(extern, saccade::cuda_backend)
#define SACCADE_PRECOMPILE(PARTS) PARTS(, saccade::cuda_backend)
#else
#define SACCADE_DECLARE_PRECOMPILED(PARTS) PARTS(extern, saccade::cpu_backend)
#define SACCADE_PRECOMPILE(PARTS) PARTS(, saccade::cpu_backend)
#endif
