"""snippets.py TARGET: writes the manual's C++ snippets as one source.

A page becomes a function, in which each snippet sees those before it. given.hpp declares what they leave to the reader.
A snippet that stands in an example is compiled there. The tutorials of examples have no others.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SNIPPET = re.compile(r"^```cpp\n(.*?)^```", re.MULTILINE | re.DOTALL)
PREAMBLE = re.compile(r"^(#include .*|namespace .*;)$", re.MULTILINE)
STRUCT = re.compile(r"^(template .*\n)?struct (.*\};$|(.*\n)+?\};$)", re.MULTILINE)


def take(pattern: re.Pattern[str], code: str, into: list[str]) -> str:
    """Moves the matches to a list, and leaves the other lines where they were."""
    into += [match[0] for match in pattern.finditer(code)]
    return pattern.sub(lambda match: "\n" * match[0].count("\n"), code)


def source_of(page: Path, examples: str, preamble: list[str]) -> str:
    text = page.read_text(encoding="utf-8")
    structs: list[str] = []
    scopes = []
    for match in SNIPPET.finditer(text):
        if " ".join(match[1].split()) in examples:
            continue
        line = text.count("\n", 0, match.start(1)) + 1
        if page.parent.name == "tutorials" and page.stem != "own-algorithm":
            sys.exit(f"{page}:{line}: this snippet is not as in the example")
        scopes.append(f'{{\n#line {line} "{page}"\n' + take(STRUCT, take(PREAMBLE, match[1], preamble), structs))
    name = page.stem.lower().replace("-", "_")
    body = "".join(scopes) + "}" * len(scopes)
    return "\n".join([f"namespace manual::{name}_page {{", *structs, f"void snippets() {{{body}}}", "}\n"])


def main() -> None:
    examples = " ".join(word for path in (ROOT / "examples").glob("*.c*") for word in path.read_text("utf-8").split())
    preamble = ['#include "docs/given.hpp"']
    pages = [source_of(page, examples, preamble) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
    Path(sys.argv[1]).write_text("\n".join(preamble + pages), encoding="utf-8")


if __name__ == "__main__":
    main()
