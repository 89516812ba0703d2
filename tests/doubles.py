"""Checks how much of each kernel is in double precision, as it is compiled for sm_86.

GeForce and Jetson cards run doubles 32 times slower than an H100. A kernel passes if it has none. Otherwise
doubles.txt must name its task, with the share of its instructions that it must stay below, and the reason.

usage: doubles.py NVCC NVDISASM SOURCE...
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parent.parent
INCLUDES = [ROOT / folder for folder in ("include", "examples", "tests", "benchmarks")]
OPERATION = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(?:@!?U?P\d+\s+)?([A-Z][\w.]*)")
IN_DOUBLES = re.compile(r"D(ADD|MUL|FMA|SETP|MNMX).*|.*(F64|64H).*")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def disassemble(nvcc: str, nvdisasm: str, source: str) -> str:
    with tempfile.NamedTemporaryFile() as code:
        includes = (f"-I{folder}" for folder in INCLUDES)
        output_of(nvcc, "-std=c++20", "-arch=sm_86", "-cubin", *includes, "-x", "cu", source, "-o", code.name)
        return output_of(nvdisasm, "--print-code", code.name)


def shares(listing: str) -> Iterator[tuple[str, float]]:
    """Each kernel's task, and the percentage of its instructions that are in doubles."""
    for kernel in listing.split("\n.text.")[1:]:
        symbol, _, code = kernel.partition(":")
        operations = [operation for operation in OPERATION.findall(code) if operation != "NOP"]
        name = re.sub(r"^void |(\w+|\(anonymous namespace\))::", "", output_of("c++filt", "--no-recurse-limit", symbol))
        task = re.sub(r"^for_each\w*_kernel<", "", name)
        doubles = sum(1 for operation in operations if IN_DOUBLES.fullmatch(operation))
        yield re.split(r"[<>(,\s]", task)[0], 100 * doubles / len(operations)


def limits() -> dict[str, float]:
    lines = (ROOT / "tests/doubles.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return {task: float(row[0]) for row in rows for task in row[1:]}


def main(nvcc: str, nvdisasm: str, *sources: str) -> int:
    largest: dict[str, float] = {}
    with ThreadPoolExecutor(2) as pool:
        for listing in pool.map(lambda source: disassemble(nvcc, nvdisasm, source), sources):
            for task, share in shares(listing):
                largest[task] = max(share, largest.get(task, 0))
    allowed = limits()
    users = {task: share for task, share in largest.items() if share > 0}
    faulty = [task for task, share in users.items() if share >= allowed.get(task, 0)]
    for task in sorted(users):
        print(f"{users[task]:5.1f}% {task}{': more than doubles.txt allows' if task in faulty else ''}")
    print(f"{len(largest) - len(users)} of {len(largest)} tasks have no doubles.")
    return 1 if faulty or not largest else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
