#!/usr/bin/env bash
# port.sh [headers] [clang] [arm] [cuda] [doubles]: the builds that take too long for CI. NVCC names another toolkit's compiler.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
mkdir -p build/port
export NVCC=${NVCC:-$(command -v nvcc || true)}
export flags="-std=c++20 -Iinclude -Iexamples -Itests -isystem /usr/include/opencv4"
export with_opencv=-DSACCADE_WITH_OPENCV
export warnings="-Wall -Wextra -Wconversion -Werror"

# alone HEADER. nvcc stops after its front end and the host compiler's, which is where warnings arise.
alone() {
  local source=build/port/${1//\//_}.cu
  echo "#include <$1>" >"$source"
  if [[ $1 != *.cuh && $1 != */thrust.hpp ]]; then
    for compiler in g++ clang++-19; do $compiler $flags $with_opencv $warnings -fopenmp -fsyntax-only -x c++ "$source"; done
  fi
  if [[ -n $NVCC ]]; then
    $NVCC $flags $with_opencv -Werror=all-warnings -cuda -o "$source.ii" "$source"
    g++ -std=c++20 $warnings -fsyntax-only "$source.ii"
  fi
  rm -f "$source"*
}

headers() {
  export -f alone
  find include/saccade -type f -printf 'saccade/%P\n' | sort | xargs -P "$(nproc)" -n 1 bash -ec 'alone "$0"'
}

# cpu_tests NAME COMPILER builds the tests that need no other library.
cpu_tests() {
  local folder objects=()
  for folder in core primitives fit stencil regions edges foreground circles stereo flight particles tbd; do
    printf '#include "%s"\n' "tests/$folder"/*_test.cpp >"build/port/$1_$folder.cpp"
    objects+=("build/port/$1_$folder")
  done
  cp tests/main.cpp "build/port/$1_main.cpp"
  printf '%s\n' "${objects[@]}" "build/port/$1_main" |
    xargs -P "$(nproc)" -I {} $2 $flags $warnings -Wno-missing-field-initializers -I. -O2 -fopenmp -c {}.cpp -o {}.o
  $2 -fopenmp "build/port/$1"_*.o -o "build/port/$1"
}

clang() {
  cpu_tests clang clang++-19
  build/port/clang '~[data]'
}

# The searches for movers take too long under emulation.
arm() {
  cpu_tests arm aarch64-linux-gnu-g++
  qemu-aarch64 -L /usr/aarch64-linux-gnu build/port/arm '~[data]~[tbd]'
}

# The GPU's tests, for the oldest and the newest architecture, and a sample of them for those between.
cuda() {
  local folder architecture
  {
    for folder in core primitives fit stencil regions edges foreground circles interop stereo flight particles tbd pipelines; do
      printf '#include "%s"\n' "tests/$folder"/*_test.cpp
    done
  } >build/port/cuda.cu
  {
    for architecture in 75 90; do echo "-arch=sm_$architecture -o build/port/$architecture.o build/port/cuda.cu"; done
    for architecture in 80 86 89; do echo "-arch=sm_$architecture -o build/port/$architecture.o -x cu examples/own_kernel.cu"; done
  } | xargs -P "$(nproc)" -L 1 $NVCC $flags -I. -Werror=all-warnings -Xcompiler=-fopenmp -c
}

doubles() {
  python3 tests/doubles.py "$NVCC" build/python/bin/nvdisasm benchmarks/*/*_benchmark.cpp cmake/precompiled/*.cpp
}

(($# > 0)) || set -- headers clang arm ${NVCC:+cuda doubles}
for part in "$@"; do
  echo "== $part"
  "$part"
done
