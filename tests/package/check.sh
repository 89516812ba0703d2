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
  configure -DCMAKE_PREFIX_PATH="$(echo "$scratch"/saccade-*)" -DCOMPONENTS="io;fits;calibration${nvcc:+;cuda}" \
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

# The pipelines use only what is public, so a user can copy them into a namespace of their own.
copies() {
  cp -r "$checkout/include/saccade/pipelines" mine
  sed -i 's|saccade/pipelines/|mine/|; s/^namespace saccade {/namespace mine {\nusing namespace saccade;/' mine/*
  "$compiler" -std=c++20 -fsyntax-only -I . -I "$checkout/include" project/own_pipelines.cpp
}

fail() { echo "$1" && exit 1; }

install_saccade() { cmake --install "$built" --prefix installed >/dev/null; }

# link_files PREFIX LIBRARY_ROOT ARGUMENTS...: files.cpp links and runs, with every library from under the root.
link_files() {
  rm -rf build
  configure -DCMAKE_PREFIX_PATH="$scratch/installed;$1" -DCOMPONENTS='io;opencv;fits;calibration' \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 "${@:3}"
  cmake --build build --target files --verbose | tee log
  build/bin/files
  for name in png zip opencv_core opencv_videoio cfitsio yaml-cpp matio; do
    grep -qE " $2/[^ ]*lib$name[0-9]*\.(a|so)" log || fail "$name is not from $2"
  done
}

# The libraries as Conan and vcpkg lay them out, and as Debian does.
layouts() {
  source project/prefixes.sh
  install_saccade
  make_conan_layout "$scratch/conan"
  make_vcpkg_layout "$scratch/vcpkg"
  link_files "$scratch/conan/generators" "$scratch/conan"
  cp build/CMakeFiles/files.dir/consumer/files.cpp.o .
  link_files "$scratch/vcpkg" "$scratch/vcpkg" -DFILES_OBJECT="$scratch/files.cpp.o"
  link_files /usr /usr -DFILES_OBJECT="$scratch/files.cpp.o" -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON
}

# asks COMPONENTS ARGUMENTS...: configures again, with the output on one line in log.
asks() { configure -DCMAKE_PREFIX_PATH="$scratch/installed" -DCOMPONENTS="$1" "${@:2}" 2>&1 | tr -s '\n ' ' ' >log; }
accepted() { asks "$@" || fail "$(cat log)"; }
# refused TEXT COMPONENTS ARGUMENTS...
refused() { ! asks "${@:2}" && grep -qF "$1" log || fail "expected '$1' in: $(cat log)"; }
is_silent() { ! grep -qiE 'noise|opencv|warning|pkg' log || fail "$(cat log)"; }
uses_opencv() { grep -q SACCADE_WITH_OPENCV build/build.ninja; }

components() {
  source project/prefixes.sh
  install_saccade
  accepted opencv && uses_opencv || fail 'OpenCV is not used'
  refused 'component opencv was not found' opencv -DSACCADE_OPENCV=OFF
  accepted io && is_silent && ! uses_opencv || fail 'OpenCV was not left out'
  refused 'component nonsense was not found' nonsense
  refused 'compatible with requested version' '' -DVERSION=0.999
  CUDACXX=/bin/false refused 'component cuda was not found' cuda -UVERSION

  # Packages that talk, and no OpenCV.
  rm -rf build
  make_conan_layout "$scratch/conan"
  rm conan/generators/OpenCVConfig.cmake
  local only_packages=(-DCMAKE_FIND_ROOT_PATH="$scratch/nowhere" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)
  local with_conan=(-DCMAKE_PREFIX_PATH="$scratch/installed;$scratch/conan/generators")
  accepted '' "${only_packages[@]}" "${with_conan[@]}" && is_silent
  accepted 'fits;calibration' "${with_conan[@]}" && ! uses_opencv && grep -q 'did not find OpenCV' log ||
    fail "OpenCV was not missed: $(cat log)"

  # No library at all.
  rm -rf build
  accepted '' "${only_packages[@]}" && is_silent
  refused 'needs libpng and libzip' io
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
  first_error NOTHING fast-math "${on_cpu[@]}" -ffast-math
  first_error NOTHING fast-math "${on_cpu[@]}" -ffinite-math-only
  first_error SCALED 'does more than index a pointer' "$compiler" -fsyntax-only project/consumer/scaled_mdspan.cpp
  on_cpu[-1]=project/mistakes/arguments.cpp
  "${on_cpu[@]}" -std=c++20 -I "$checkout/include"
  first_error DEEP_IMAGE 'another pixel type' "${on_cpu[@]}"
  first_error DEEP_EVIDENCE '16-bit frames to a preparation' "${on_cpu[@]}"
  first_error DATUM "the model's datum" "${on_cpu[@]}"
  first_error ENTRY 'another type of entry' "${on_cpu[@]}"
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
