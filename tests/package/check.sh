#!/usr/bin/env bash
# check.sh WAY BUILD_DIRECTORY COMPILER [NVCC ARCHITECTURE]
# Builds and runs a user's project outside the checkout, which gets the library in one of the ways below.
set -euo pipefail
way=$1 built=$2 compiler=$3 nvcc=${4:-} architecture=${5:-}
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$checkout/tests/package" project
cp -r "$checkout/examples/support" project/consumer/

configure() { cmake -S project -B build -G Ninja -DCMAKE_CXX_COMPILER="$compiler" "$@"; }

# An archive is an installed prefix that has been moved.
archive() {
  cpack --config "$built/CPackConfig.cmake" -B packed
  tar -xf packed/saccade-*.tar.gz
  configure -DCMAKE_PREFIX_PATH="$(echo "$scratch"/saccade-*)" \
    ${nvcc:+-DCMAKE_CUDA_COMPILER="$nvcc" -DCMAKE_CUDA_ARCHITECTURES="$architecture"}
  cmake --build build --parallel 2
  for program in build/bin/*; do "$program"; done
}

fetched() {
  mkdir origin
  cp -r "$checkout"/{CMakeLists.txt,LICENSE,benchmarks,cmake,examples,include,tests} origin
  git -C origin init --quiet --initial-branch=main
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m Copy
  configure -DSACCADE_URL="file://$scratch/origin"
  cmake --build build --target track_throw
  build/bin/track_throw
  cmake --install build --prefix installed
  [[ ! -e installed ]]
}

plain() {
  "$compiler" -std=c++20 -fopenmp -I "$checkout/include" -DWITH_CPP project/consumer/{main,host}.cpp
  ./a.out
  configure -DSACCADE_FOLDER="$checkout"
}

# first_error MACRO TEXT COMMAND...: the first error, within five lines but for the trail of includes, names the mistake.
first_error() {
  if "${@:3}" -std=c++20 -isystem "$checkout/include" -D"$1" >log 2>&1; then echo "$1 compiled" && exit 1; fi
  grep -vE '^(In file included| +) from ' log | sed -n "1,${lines:-5}p" | grep -m 1 error | grep -F "$2" || { cat log && exit 1; }
}

mistakes() {
  local on_cpu=("$compiler" -fsyntax-only -x c++ project/mistakes/functors.cpp)
  "${on_cpu[@]}" -std=c++20 -I "$checkout/include"
  first_error STAGE 'a stage must' "${on_cpu[@]}"
  first_error MODEL 'a RANSAC model must' "${on_cpu[@]}"
  first_error FUSION 'a fusion must' "${on_cpu[@]}"
  first_error POINTWISE 'a function of one pixel' "${on_cpu[@]}"
  # A generic callable can be judged only once the pixel's type is known, which is a few instantiations down.
  lines=8 first_error GENERIC_POINTWISE 'a function of one pixel' "${on_cpu[@]}"
  first_error CONST_TARGET 'the target is const' "${on_cpu[@]}"
  first_error NO_NVCC 'files that nvcc compiles' "${on_cpu[@]}"
  [[ -n $nvcc ]] || return 0

  local on_gpu=("$nvcc" -ptx -arch="sm_${architecture%-*}" project/mistakes/mistakes.cu)
  "${on_gpu[@]}" -std=c++20 -I "$checkout/include"
  first_error STAGE 'a stage must' "$nvcc" -ptx -x cu project/mistakes/functors.cpp
  first_error HOST_MEMORY 'host memory was given where GPU memory is needed' "${on_gpu[@]}"
  first_error HOST_FUNCTORS 'calling a __host__ function' "${on_gpu[@]}"
  for name in my_stage lone_stage my_callable is_inlier my_mask single my_motion my_push; do
    grep -q "error.*__host__ function.*$name" log || { echo "no error names $name" && exit 1; }
  done
}

"$way"
