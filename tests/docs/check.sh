#!/usr/bin/env bash
# check.sh PYTHON NVCC [FLAGS...]: compiles the manual's snippets and the release's, in the current folder.
set -euo pipefail
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
"$1" "$checkout/tests/docs/snippets.py" snippets.cu
cat "$checkout/tests/docs/release_0_1.txt" >>snippets.cu
quickly=$("$2" --help | grep -om 1 -- --fdevice-syntax-only || true)
"${@:2}" -std=c++20 -I "$checkout/include" -I "$checkout/tests" -isystem /usr/include/wcslib --diag-error=20011,20013,20014,20015 \
  --diag-suppress=177,550 $quickly -ptx snippets.cu
