#!/usr/bin/env bash
# check.sh BUILD_DIRECTORY ON|OFF [CMAKE ARGUMENTS]
# Installs the package, and builds and runs a user's project against it, with CUDA or without.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$scratch/moved"
cp -r "$(dirname "${BASH_SOURCE[0]}")" "$scratch/project"
cmake -S "$scratch/project" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/moved" -DWITH_CUDA="$2" "${@:3}"
cmake --build "$scratch/build" --parallel 2
"$scratch/build/from_cpp"
[[ $2 == ON ]] || exit 0
"$scratch/build/from_cu"
"$scratch/build/from_both"

# must_not_compile TARGET ERROR...
must_not_compile() {
  if cmake --build "$scratch/build" --target "$1" >"$scratch/log" 2>&1; then
    echo "$1 compiled"
    exit 1
  fi
  for error in "${@:2}"; do
    grep -E -m 1 "error.*$error" "$scratch/log" || { cat "$scratch/log" && exit 1; }
  done
}
must_not_compile HOST_FUNCTORS '__host__ function.*'{my_stage,lone_stage,my_callable,is_inlier,my_mask,single,my_motion,my_push}
must_not_compile HOST_MEMORY "not in the backend's memory"
