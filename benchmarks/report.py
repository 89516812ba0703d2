"""Turns the suite's results, in Google Benchmark's JSON, into a Markdown table and a chart."""

import argparse
import json
import math
import re
import sys
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

GPU, ONE_THREAD, ALL_THREADS = "cuda", "cpu_1_thread", "cpu"
COLOURS = {GPU: "#1b7837", ALL_THREADS: "#2166ac", ONE_THREAD: "#b35806"}
OWN = "saccade"


@dataclass(frozen=True)
class Run:
    micros: float
    least_bytes: float
    memory: float

    @property
    def rate(self) -> float:
        """In bytes a microsecond."""
        return self.least_bytes / self.micros


Row = dict[tuple[str, str], Run]  # By backend, and by who did the work.


@dataclass
class Suite:
    rows: dict[tuple[str, str], dict[int, Row]] = field(default_factory=dict)  # By primitive and unit, then size.
    backends: dict[str, str] = field(default_factory=dict)  # What each calls itself.
    has_real_data: bool = False
    faults: list[str] = field(default_factory=list)

    def read(self, path: Path) -> None:
        results = json.loads(path.read_text() or "{}")  # A program that ran nothing writes nothing.
        for entry in sorted(results.get("benchmarks", []), key=itemgetter("family_index")):  # Runs may be shuffled.
            if entry.get("error_occurred"):
                self.faults.append(f"{entry['name']}: {entry['error_message']}")
            elif entry["name"].startswith("suite/") and entry.get("aggregate_name", "median") == "median":
                # The median of repetitions comes after them, and takes their place.
                _, primitive, unit, size, backend, who, *_ = entry["name"].split("/")
                row = self.rows.setdefault((primitive, unit), {}).setdefault(int(size), {})
                row[backend, who] = Run(entry["real_time"], entry.get("least_bytes", 0), entry["memory"])
                self.backends[backend] = entry.get("label", backend)
                self.has_real_data = results["context"]["real_data"] == "yes"

    def copy_rate(self, backend: str) -> float | None:
        """That of the largest copy, which no cache holds."""
        copies = self.rows.get(("copy", "floats"), {})
        run = copies[max(copies)].get((backend, OWN)) if copies else None
        return run.rate if run else None


def rounded(value: float, digits: int = 3) -> str:
    decimals = digits - 1 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def power_of_ten(size: int) -> str:
    return "10" + str(round(math.log10(size))).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def cells_of(row: Row, suite: Suite) -> list[str]:
    own = {backend: row[backend, OWN] for backend in COLOURS if (backend, OWN) in row}
    times = [rounded(own[backend].micros) if backend in own else "" for backend in COLOURS if backend in suite.backends]
    gain = rounded(own[ALL_THREADS].micros / own[GPU].micros, 2) + "×" if GPU in own and ALL_THREADS in own else ""
    peers = []
    for peer in sorted({who for _, who in row} - {OWN}):
        ratios = [rounded(row[at, peer].micros / own[at].micros, 2) + "×" if (at, peer) in row else "–" for at in own]
        peers.append(f"{peer} {' / '.join(ratios)}")
    limits = {backend: suite.copy_rate(backend) for backend in own}
    shares = [f"{own[at].rate / limit:.0%}" for at, limit in limits.items() if limit and own[at].rate > 0]
    memory = rounded(next(iter(own.values())).memory / 1e6, 2) if own else ""
    return [*times, *[gain] * (GPU in suite.backends), "<br>".join(peers), " / ".join(shares), memory]


def table_of(suite: Suite) -> str:
    present = [backend for backend in COLOURS if backend in suite.backends]
    names = [re.sub(r".*\((.*)\)", r"\1", suite.backends[backend]) for backend in present]
    header = ["primitive", "size", *(f"{name}, µs" for name in names)]
    header += ["GPU over CPU"] * (GPU in present) + ["over the peer", "share of the copy rate", "MB"]
    lines = [header, ["---", "---", *["--:"] * (len(header) - 2)]]
    for (primitive, unit), sizes in suite.rows.items():
        for size, row in sorted(sizes.items()):
            power = power_of_ten(size)
            first = [f"`{primitive}`", f"{power} {unit}"] if size == min(sizes) else ["", power]
            lines.append(first + cells_of(row, suite))
    rates = [f"{rounded(rate / 1e3)} GB/s" for rate in map(suite.copy_rate, present) if rate]
    notes = f"The busy images are {'photographs' if suite.has_real_data else 'generated'}."
    notes += f" The copy rate, reading plus writing, is {' / '.join(rates)}." if rates else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{notes}\n"


def draw(suite: Suite, path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": OWN, "font.size": 8})
    figure = Figure(figsize=(9, 1.2 + 0.19 * len(suite.rows)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for place, ((primitive, unit), sizes) in enumerate(suite.rows.items()):
        labels.append(f"{primitive}, {power_of_ten(max(sizes))} {unit}")
        if place % 2 == 0:
            axes.axhspan(place - 0.5, place + 0.5, color="#f2f2f2", linewidth=0)
        for (backend, who), run in sizes[max(sizes)].items():
            style = {"marker": "o", "label": suite.backends[backend]} if who == OWN else {"marker": "x"}
            axes.plot(run.micros, place, color=COLOURS[backend], linestyle="", **style)
    axes.plot([], [], "kx", label="a peer on the same processor")
    axes.set(xscale="log", xlabel="µs; further left is faster", ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(top=True, labeltop=True, left=False)
    axes.grid(axis="x", color="#d8d8d8")
    marks = {label: mark for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    axes.legend(
        marks.values(), marks.keys(), loc="lower center", bbox_to_anchor=(0.4, 1), borderaxespad=2.5, ncol=4
    ).set_frame_on(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def publish(table: str, page: Path) -> None:
    opening, closing = "<!-- suite -->\n", "<!-- end of suite -->\n"
    before, rest = page.read_text(encoding="utf-8").split(opening)
    page.write_text(before + opening + table + closing + rest.split(closing)[1], encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--chart", type=Path, required=True, help="the SVG file to write")
    parser.add_argument("--page", type=Path, help="a page whose table is replaced, in place of printing it")
    arguments = parser.parse_args()
    suite = Suite()
    for path in arguments.results:
        suite.read(path)
    if suite.rows and not arguments.page:
        print(table_of(suite))
    if suite.faults:
        sys.exit("\n".join(suite.faults))
    if not suite.rows:
        return
    draw(suite, arguments.chart)
    if arguments.page:
        publish(table_of(suite), arguments.page)


if __name__ == "__main__":
    main()
