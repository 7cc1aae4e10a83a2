"""How long a page of 5,000 GENIA sentences takes to write, open, filter and search in Chromium.

python benchmarks/viewer.py data/genia/w2ner/train.json
"""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from ner_plugins.commands import main
from ner_plugins.formats import read_documents, write_documents

SENTENCES = 5000
QUERY = "transcription"
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
# From a click on a box, or a search, until the next frame has been drawn.
CHANGE = """async (field, query) => {
    const start = performance.now();
    if (!query) field.click();
    else {
        field.value = query;
        field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    await new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - start;
}"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", help="GENIA in the w2ner format")
gold = list(islice(read_documents(parser.parse_args().corpus, "w2ner"), SENTENCES))
with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    paths = [Path(folder, name) for name in ("predicted.jsonl", "gold.jsonl", "page.html")]
    write_documents((replace(each, mentions=each.mentions[1:]) for each in gold), paths[0])
    write_documents(gold, paths[1])
    start = time.perf_counter()
    main(["show", str(paths[0]), "--gold", str(paths[1]), "-o", str(paths[2])])
    print(f"write {time.perf_counter() - start:.1f} s, {paths[2].stat().st_size / 1e6:.1f} MB")
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(paths[2].as_uri())
    print(f"open {time.perf_counter() - start:.1f} s")
    clicks = sorted(box.evaluate(CHANGE) for box in page.get_by_role("checkbox").all())
    print(f"filter {clicks[len(clicks) // 2]:.0f} ms, at worst {clicks[-1]:.0f} ms")
    page.locator("[type=reset]").click()
    field = page.get_by_role("searchbox")
    first, *later = (field.evaluate(CHANGE, QUERY[: end + 1]) for end in range(len(QUERY)))
    print(f"search {first:.0f} ms for the first letter, then at worst {max(later):.0f} ms")
