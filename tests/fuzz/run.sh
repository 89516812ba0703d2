#!/usr/bin/env bash
# run.sh [SECONDS] [TARGET...]: fuzzes each parser for so long. What it learns, and any input that fails, stay in build/fuzz.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=($(ls tests/fuzz/seeds))
mkdir -p build/fuzz
clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude \
  -DSACCADE_WITH_OPENCV -isystem /usr/include/opencv4 tests/fuzz/readers.cpp \
  -lyaml-cpp -lmatio -lzip -lz -lcfitsio -lopencv_core -o build/fuzz/readers

for target in "${targets[@]}"; do
  mkdir -p "build/fuzz/$target"
  SACCADE_FUZZ=$target build/fuzz/readers -max_total_time="$seconds" -max_len=4096 -timeout=10 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="build/fuzz/$target-" "build/fuzz/$target" "tests/fuzz/seeds/$target" 2>&1 |
    sed -nE "/ERROR|SUMMARY|runtime error|written to|executed_units/s/^/$target: /p"
done
