"""The README's code blocks. `python tests/readme.py HEADING N` prints the Nth under a heading."""

import re
import sys
from pathlib import Path


def blocks(heading):
    text = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```\w*\n(.*?)^```$", section, re.DOTALL | re.MULTILINE)


if __name__ == "__main__":
    print(blocks(sys.argv[1])[int(sys.argv[2]) - 1])
