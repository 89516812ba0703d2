#!/usr/bin/env bash
# Holds the headers to their layers, keeps what is private apart from what is public, and keeps other libraries out of
# the headers that must not need any.
set -uo pipefail
checkout=$(realpath "${1:-$(dirname "${BASH_SOURCE[0]}")/..}")
cd "$checkout/include/saccade" || exit

# What each module may include besides its own headers and core's.
declare -A may_use=(
  [core]=version [primitives]='' [stereo]='primitives warp' [interop]=''
  [fit]='primitives' [stencil]='primitives' [regions]='primitives stencil' [particles]='primitives'
  [warp]='primitives fit stencil' [edges]='primitives stencil' [flight]='primitives fit stereo tracking'
  [foreground]='primitives stencil warp exposures'
  [shapes]='primitives fit stencil edges'
  [circles]='primitives fit stencil edges shapes' [exposures]='primitives fit warp' [tracking]='primitives fit'
  [tbd]='primitives fit stencil warp exposures particles tracking' [io]='stencil stereo tracking flight'
  [balls]='primitives fit stencil regions edges foreground circles stereo tracking flight'
  [pipelines]='primitives stencil warp regions foreground stereo flight balls exposures tbd'
)

# fault RULE prints each line of its input after the rule that it breaks.
fault() { sed "s|^|$1: |"; }

check_includes() {
  local module=$1
  [[ -v may_use[$module] ]] || echo "$module has no place among the layers"
  grep -rn '#include "' "$module"* | grep -vE "\"saccade/($(echo core "$module" ${may_use[$module]:-} | tr ' ' '|'))[/.]" |
    fault 'a module includes only the layers below it'
  grep -rn '#include ".*/detail/' "$module"* | grep -vE "\"saccade/(core|$module)/detail/" |
    fault "no module includes another's detail/, except core's"
  [[ $module == io || $module == interop ]] && return
  grep -rnE '#include <.*[./]' "$module"* | grep -vE '<(omp\.h|[a-z]mmintrin\.h|cuda/atomic)>|\.cuh:.*<(cuda[_./]|cub/|thrust/)' |
    fault 'only io and interop need other libraries'
}

# Under detail/, every line of code lies in a namespace that is named detail, or in one within that.
public_lines() {
  awk 'FNR == 1 { depth = private = continued = 0 }
       continued || /^#/ { continued = /\\$/; next }
       /^(inline )?namespace .*\{$/ { ++depth; if (!private && /[ :]detail[ :]/) private = depth; next }
       /^\}  \/\/ namespace/ { if (depth-- == private) private = 0; next }
       !private && !/^ *(\/\/.*)?$/ { print FILENAME ":" FNR ":" $0 }' "$@"
}

faults() {
  local folder
  for folder in */; do check_includes "${folder%/}"; done
  grep -rnwI detail pipelines* "$checkout/examples" | fault 'pipelines and examples never name detail'
  public_lines $(find . -type f -path '*/detail/*') | fault 'no public name is declared under detail/'
  find . -mindepth 2 -type d -not -path './*/detail' -not -path './*/detail/*' | fault "a module's only folder is detail/"
  find "$checkout"/{include,examples,tests,benchmarks,docs,cmake} -type f -printf '%h\n' | sort | uniq -c | awk '$1 > 30' |
    fault 'no folder has more than 30 files'
}

found=$(faults 2>&1)
[[ -z $found ]] || { echo "$found" && exit 1; }
