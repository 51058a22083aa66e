"""What `dogudana serve` costs, beside FastMCP's tuned proxy and a bare proxy on the SDK.

    python -m benchmarks.proxy [--rounds 3] [--calls 640] [--peer FOLDER]

Run it from the repository's root, with the `test` extra installed. The first run makes an
environment for FastMCP in FOLDER, by default in the user's cache. Ours runs with the default guards
and the log on. Runs are interleaved, and each figure is the median of the rounds. On a busy machine
only the CPU and memory rows mean much.
"""

import argparse
import asyncio
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path
from unittest.mock import patch

import platformdirs
import psutil

from benchmarks.proxy_parts.drivers import NEW, OLD, HttpDriver, StdioDriver

PARTS = Path(__file__).with_name("proxy_parts")
UPSTREAM = [sys.executable, PARTS / "echo_server.py"]
QUIET_PEER = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_TELEMETRY_MODE": "off"}
# httptools is the HTTP parser that ours uses; uvicorn picks it up for the peer too.
PEER_PACKAGES = ["fastmcp==4.2.10", "httptools"]
NAMES = ("Dogudana", "FastMCP", "Bare SDK")
IN_FLIGHT = 32
PATIENCE = 180
ROUNDS, CALLS = 3, 640
PEER = platformdirs.user_cache_path("dogudana-benchmarks") / "fastmcp"
AIMS = {
    "CPU a call over stdio, µs": "≤ 0.3",
    "Start-up to the first tool list, ms": "≤ 0.7",
    "CPU a call in process, µs": "≤ 0.25",
    "Calls a second over stdio": "≥ 1.7",
    "Calls a second over HTTP": "≥ 1.7",
    "Resident memory over stdio, MB": "< 100 MB",
    "Resident memory over HTTP, MB": "< 100 MB",
}


def peer_in(folder):
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (installed := folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEER_PACKAGES], check=True)
        installed.touch()
    return python


def command(name, peer_python, port=None):
    if name == "Dogudana":
        http = ["--http", port] if port else []
        return [sys.executable, "-m", "dogudana", "serve", *http, "--", *UPSTREAM]
    if name == "FastMCP":
        return [peer_python, PARTS / "fastmcp_proxy.py", port or "-", *UPSTREAM]
    return [sys.executable, PARTS / "bare_proxy.py", port or "-", *UPSTREAM]


@asynccontextmanager
async def running(words):
    pipe = subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *map(str, words), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, limit=2**24
    )
    try:
        async with asyncio.timeout(PATIENCE):
            yield process
    finally:
        process.stdin.close()
        process.terminate()
        await process.wait()


def cpu_seconds(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss / 1e6


async def calls_a_second(driver, calls):
    each = calls // IN_FLIGHT
    started = time.perf_counter()
    await asyncio.gather(*(driver.call(each) for _ in range(IN_FLIGHT)))
    return each * IN_FLIGHT / (time.perf_counter() - started)


async def over_stdio(name, peer_python, era, calls):
    started = time.perf_counter()
    async with running(command(name, peer_python)) as process:
        driver = StdioDriver(era, process)
        await driver.greet()
        start_up, start_up_cpu = time.perf_counter() - started, cpu_seconds(process)
        await driver.call(100)
        before = cpu_seconds(process)
        await driver.call(calls)
        return {
            "CPU a call over stdio, µs": (cpu_seconds(process) - before) / calls * 1e6,
            "Start-up to the first tool list, ms": start_up * 1e3,
            "Start-up CPU, ms": start_up_cpu * 1e3,
            "Calls a second over stdio": await calls_a_second(driver, calls),
            "Resident memory over stdio, MB": megabytes(process),
        }


async def over_http(name, peer_python, era, calls):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    async with running(command(name, peer_python, port)) as process:
        driver = HttpDriver(era, port)
        await driver.greet()
        await calls_a_second(driver, 3 * IN_FLIGHT)
        before = cpu_seconds(process)
        return {
            "Calls a second over HTTP": await calls_a_second(driver, calls),
            "CPU a call over HTTP, µs": (cpu_seconds(process) - before) / calls * 1e6,
            "Resident memory over HTTP, MB": megabytes(process),
        }


def in_process(name, peer_python, calls):
    python = peer_python if name == "FastMCP" else sys.executable
    words = [python, PARTS / "in_process.py", name.lower(), str(calls)]
    return float(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


async def measure(peer_python, rounds, calls):
    samples = defaultdict(lambda: defaultdict(list))
    # A first start compiles the modules and creates the store, which no later one pays for.
    for name in NAMES:
        for transport in (over_stdio, over_http):
            await transport(name, peer_python, OLD, IN_FLIGHT)
    for _ in range(rounds):
        for era in (OLD, NEW):
            for transport in (over_stdio, over_http):
                for name in NAMES:
                    try:
                        figures = await transport(name, peer_python, era, calls)
                    except (AssertionError, TimeoutError) as error:
                        print(f"{name}, {transport.__name__}, {era}: {error!r}", file=sys.stderr)
                        continue
                    for what, figure in figures.items():
                        samples[what, era][name].append(figure)
            for name in NAMES[:2]:
                figure = in_process(name, peer_python, calls * 8)
                samples["CPU a call in process, µs", "-"][name].append(figure)
    return samples


def libraries_for_help():
    """What `dogudana --help` imports, besides itself and what Python comes with or starts with."""
    program = (
        "import atexit, runpy, sys; before = set(sys.modules); "
        "atexit.register(lambda: print(*sys.modules.keys() - before, file=sys.stderr)); "
        "runpy.run_module('dogudana', run_name='__main__')"
    )
    words = [sys.executable, "-c", program, "--help"]
    modules = subprocess.run(words, check=True, capture_output=True, text=True).stderr.split()
    packages = {module.partition(".")[0] for module in modules}
    return sorted(packages - sys.stdlib_module_names - {"dogudana"})


def compare(peer=PEER, rounds=ROUNDS, calls=CALLS):
    peer_python = peer_in(peer)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, QUIET_PEER):
        os.environ["DOGUDANA_STORE"] = str(Path(folder, "store.db"))
        # Both start from cached bytecode, however they were installed.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(folder, "bytecode")))
        samples = asyncio.run(measure(peer_python, rounds, max(calls // IN_FLIGHT, 1) * IN_FLIGHT))
    print(f"| Measure | Client | {' | '.join(NAMES)} | Ours ÷ FastMCP | Aim |\n{'|---' * 7}|")
    for (what, era), by_name in sorted(samples.items()):
        medians = [statistics.median(by_name[name]) if by_name[name] else None for name in NAMES]
        cells = ["-" if median is None else f"{median:,.0f}" for median in medians]
        ratio = f"{medians[0] / medians[1]:.2f}" if all(medians[:2]) else "-"
        print(f"| {what} | {era} | {' | '.join(cells)} | {ratio} | {AIMS.get(what, '-')} |")
    print(f"\n`dogudana --help` imports: {', '.join(libraries_for_help())}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peer", type=Path, default=PEER, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--calls", type=int, default=CALLS)
    compare(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
