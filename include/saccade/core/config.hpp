// What differs between compilers.
#pragma once

#if __cplusplus < 202002L
#error "saccade needs C++20: compile with -std=c++20"
#endif

// NaN marks what is missing, and some roundings are written as sums. These flags let the compiler drop both.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__)
#error \
    "saccade gives wrong results under -ffast-math, -Ofast and their parts, which assume no NaN and reorder sums: add -fno-fast-math"
#endif

#include "saccade/version.hpp"

/// Marks a function that both backends may call. Every functor given to the GPU needs it.
#ifdef __CUDACC__
#define SACCADE_HOST_DEVICE __host__ __device__
#else
#define SACCADE_HOST_DEVICE
#endif

/// Unrolls the loop that follows. A stage's loops over its window need it to vectorise on the CPU.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SACCADE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
// nvcc's front end warns of the pragma, and then hands it to the host compiler as it should.
#define SACCADE_UNROLL \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 65") _Pragma("nv_diagnostic pop")
#else
#define SACCADE_UNROLL _Pragma("GCC unroll 65")
#endif

// For a loop over a few vectors' lanes. GCC unrolls it once it is vectorised, and keeps its arrays in registers.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SACCADE_DETAIL_UNROLL_VECTORS
#elif defined(__CUDACC__)
#define SACCADE_DETAIL_UNROLL_VECTORS \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 4") _Pragma("nv_diagnostic pop")
#else
#define SACCADE_DETAIL_UNROLL_VECTORS _Pragma("GCC unroll 4")
#endif

// Keeps the GPU's compiler from unrolling a loop that seldom runs twice.
#ifdef __CUDA_ARCH__
#define SACCADE_DETAIL_ROLLED _Pragma("unroll 1")
#else
#define SACCADE_DETAIL_ROLLED
#endif

// For a long loop whose arrays a GPU must keep in registers. Unrolling it would gain a CPU little.
#ifdef __CUDA_ARCH__
#define SACCADE_DETAIL_UNROLL_ON_GPU _Pragma("unroll")
#else
#define SACCADE_DETAIL_UNROLL_ON_GPU
#endif

// For host code that runs once, as an algorithm is built. Optimising it less saves time in compiling. It must not be
// called cold, or the compiler would take the caller's code for cold too.
#if defined(__clang__) || defined(__CUDA_ARCH__)
#define SACCADE_DETAIL_SET_UP
#else
#define SACCADE_DETAIL_SET_UP __attribute__((noinline, optimize("Os")))
#endif

// For a large function that many places call. Inlining it would gain a CPU nothing, and take long to compile.
#ifdef __CUDA_ARCH__
#define SACCADE_DETAIL_OUT_OF_LINE
#else
#define SACCADE_DETAIL_OUT_OF_LINE [[gnu::noinline]]
#endif

// Names the inline namespace of everything that depends on how a file is compiled. Files built for different GPU
// architectures, or for none, then share no such symbol, and link order cannot swap one's kernels for another's.
#define SACCADE_DETAIL_PASTE(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
  sm_##a##b##c##d##e##f##g##h##i##j##k##l##m##n##o##p
#define SACCADE_DETAIL_NAME_ARCHITECTURES(...) SACCADE_DETAIL_PASTE(__VA_ARGS__, , , , , , , , , , , , , , , , )
#if defined(__CUDA_ARCH_LIST__)
#define SACCADE_DETAIL_TARGET SACCADE_DETAIL_NAME_ARCHITECTURES(__CUDA_ARCH_LIST__)
#elif defined(__CUDACC__)
#define SACCADE_DETAIL_TARGET with_cuda
#else
#define SACCADE_DETAIL_TARGET without_cuda
#endif

namespace saccade {

/// The vector instructions that the CPU backend chooses among, from the narrowest to the widest. `baseline` is what the
/// compiler's flags allow.
enum class instruction_set : unsigned char { baseline, avx2, avx512 };

}  // namespace saccade
