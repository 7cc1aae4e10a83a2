"""`ner-plugins serve` under eight clients on loopback, against `pipe` on the same posts.

python benchmarks/serve.py runs/cadec/span_grid/model.ner

The model has one core, in both roles, and the clients have another. Each client sends one of
CADEC's test posts, waits for the answer and sends the next. It needs Linux, and reads data/.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path

MODEL_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
# Libraries size their pools of threads as they load, and the server inherits both settings.
os.sched_setaffinity(0, {MODEL_CORE})
os.environ["OMP_NUM_THREADS"] = "1"

import ner_plugins  # noqa: E402
from ner_plugins.formats import read_documents  # noqa: E402
from ner_plugins.formats.findings import Findings  # noqa: E402

CLIENTS = 8


class Quiet(Findings):
    def warn(self, *_):
        """CADEC misquotes a few mentions, which are not used here."""


def posts_in(data):
    names = set((data / "cadec-split/test.id").read_text().split())
    corpus = read_documents(data / "cadec/CADEC.v2.zip", "brat", findings=Quiet())
    return [post.text for post in corpus if post.id in names]


def pipe_round(annotator, posts, seconds):
    """Posts a second, and CPU seconds a post."""
    os.sched_setaffinity(0, {MODEL_CORE})
    done, start, cpu_start = 0, time.perf_counter(), time.process_time()
    while time.perf_counter() - start < seconds:
        done += len(list(annotator.pipe(posts)))
    return done / (time.perf_counter() - start), (time.process_time() - cpu_start) / done


async def client(port, work, deadline, answers):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while time.perf_counter() < deadline:
        number, body = next(work)
        head = f"POST /annotate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
        answers.append((number, await reader.readexactly(int(length))))
    writer.close()


async def serve_round(port, posts, seconds):
    """Posts a second, and each post's number with its answer."""
    os.sched_setaffinity(0, {CLIENT_CORE})
    work = cycle(enumerate(json.dumps({"text": post}).encode() for post in posts))
    answers, start = [], time.perf_counter()
    await asyncio.gather(*(client(port, work, start + seconds, answers) for _ in range(CLIENTS)))
    return len(answers) / (time.perf_counter() - start), answers


def is_right(answer, expected):
    found = json.loads(answer).get("mentions")
    return found is not None and expected == [
        (each["label"], tuple(map(tuple, each["spans"]))) for each in found
    ]


def cpu_seconds(process):
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def compare(annotator, server, posts, rounds, seconds):
    port = int(re.search(r"//[\d.]+:(\d+)", server.stdout.readline())[1])
    expected = [[(m.label, m.spans) for m in each.mentions] for each in annotator.pipe(posts)]
    asyncio.run(serve_round(port, posts, seconds))  # Untimed, to fill caches.
    ratios, requests, errors = [], 0, 0
    print("posts/s: pipe  serve  ratio   CPU µs a post: pipe  serve   server MB")
    for _ in range(rounds):
        pipe_rate, pipe_cpu = pipe_round(annotator, posts, seconds)
        cpu_start = cpu_seconds(server)
        rate, answers = asyncio.run(serve_round(port, posts, seconds))
        cpu = (cpu_seconds(server) - cpu_start) / len(answers)
        ratios.append(rate / pipe_rate)
        requests += len(answers)
        errors += sum(not is_right(answer, expected[number]) for number, answer in answers)
        print(
            f"{pipe_rate:13.0f} {rate:6.0f} {ratios[-1]:6.0%} {1e6 * pipe_cpu:21.0f} "
            f"{1e6 * cpu:6.0f} {megabytes(server):11.1f}"
        )
    print(f"serve reaches {statistics.median(ratios):.0%} of pipe's rate, at the median")
    print(f"{errors} of {requests:,} answers were errors or had other mentions than pipe's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4, help="for each side of a round")
    options = parser.parse_args()
    posts, annotator = posts_in(options.data), ner_plugins.load(options.model)
    command = [Path(sys.executable).with_name("ner-plugins"), "serve", options.model, "--port", "0"]
    os.environ.pop("NER_PLUGINS_TOKEN", None)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            compare(annotator, server, posts, options.rounds, options.seconds)
        finally:
            server.terminate()
