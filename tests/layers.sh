#!/usr/bin/env bash
# Holds the headers to their layers, and keeps other libraries out of those that must not need any.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../include/saccade"

# What each module may include besides its own headers and core's.
declare -A may_use=(
  [core]=version [stencil]='' [regions]='' [stereo]='' [flight]='' [particles]='' [interop]=''
  [edges]='stencil regions' [foreground]='stencil' [circles]='edges stencil regions'
  [tbd]='stencil regions particles' [io]='stencil stereo flight'
  [pipelines]='stencil regions edges foreground circles stereo flight particles tbd'
)

faults() {
  local folder module
  for folder in */; do
    module=${folder%/}
    grep -rn '#include "' "$module"* | grep -vE "\"saccade/($(echo core "$module" ${may_use[$module]} | tr ' ' '|'))[/.]"
    [[ $module == io || $module == interop ]] && continue
    grep -rnE '#include <.*[./]' "$module"* --include='*.hpp' | grep -vE '<(omp|[a-z]mmintrin)\.h>'
    grep -rnE '#include <.*[./]' "$module"* --include='*.cuh' | grep -vE '<(cuda[_.]|cub/|thrust/)'
  done
}

found=$(faults 2>&1 || true)
[[ -z $found ]] || { echo "$found" && exit 1; }
