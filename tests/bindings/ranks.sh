#!/usr/bin/env bash
# ranks.sh PROGRAMS [ARGUMENTS]: one, two and three ranks print what find_movers prints.
set -euo pipefail
programs=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
on_ranks() { mpirun --oversubscribe --bind-to none -n "$1" "$programs/mpi_movers" "${@:2}"; }

"$programs/find_movers" -o "$scratch/sheet.png" "${@:2}" | tee "$scratch/expected"
(($(wc -l <"$scratch/expected") > 1))
for ranks in 1 2 3; do
  on_ranks $ranks "${@:2}" | diff - "$scratch/expected"
done
if on_ranks 2 "$scratch/absent.npy" --psf 1 --max-speed 1 2>"$scratch/messages"; then exit 1; fi
grep -q absent.npy "$scratch/messages"
