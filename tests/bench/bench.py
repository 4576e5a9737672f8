"""Measures tilingd against its targets and prints Markdown tables. Exits with 1 if one is missed.

Every figure with a target is a ratio of two things measured in this run, a count, or a size, but
for the waits beside costly inputs, which are CPU time.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import chart
import core_cost
import hold_up
import profiles
import rig
import tilingd.cann
from harness import BUILD, Daemon, quant_request, tensor
from requests_pool import (
    QWEN3_32B, WORKLOAD_FILE, batch_of, batches, compact, distinct_bodies, fill,
    other_workload_bodies, relabelled_bodies, workload_bodies,
)

MEGABYTE = 1e6
DEFAULT_ENTRIES = 65536
missed = []


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)


def row(name, value, target=None, *more, digits=2, at_least=False):
    bound = "" if target is None else f"{'≥' if at_least else '≤'} {target:,}"
    if target is not None and (value < target if at_least else value > target):
        missed.append(name)
        bound += " **missed**"
    print(f"| {' | '.join([name, f'{value:,.{digits}f}', bound, *more])} |", flush=True)


def alternate(loads, options):
    """For each load, its rounds. Neighbours in time share the machine's mood."""
    for load in loads.values():
        load.round(1)
    rounds = [{name: load.round(options.seconds) for name, load in loads.items()}
              for _ in range(options.rounds)]
    return {name: [each[name] for each in rounds] for name in loads}


def measure(cases, folder, options):
    return alternate({
        name: rig.Load(server, path, bodies, folder / f"{index}.jsonl", expect)
        for index, (name, _, server, path, bodies, expect) in enumerate(cases)
    }, options)


def ratio(rounds, baseline):
    return median(one["cpu"] / other["cpu"] for one, other in zip(rounds, baseline))


def against_nginx(folder, options):
    with ExitStack() as stack:
        floor = stack.enter_context(rig.nginx(folder))
        warm, cold, cold_batch = (stack.enter_context(rig.pinned_daemon()) for _ in range(3))
        different = distinct_bodies(warm, 3 * DEFAULT_ENTRIES)
        fill(warm, workload_bodies())
        fill(cold, different[-DEFAULT_ENTRIES:])
        fill(cold_batch, different[-DEFAULT_ENTRIES:])
        relabelled = relabelled_bodies(DEFAULT_ENTRIES)
        cases = [
            ("nginx, fixed 1 KB", None, floor, "/v1/tile", workload_bodies(), None),
            ("cache hit", 1.4, warm, "/v1/tile", workload_bodies(), "hits"),
            ("cache miss with eviction", 2.3, cold, "/v1/tile", different, "misses"),
            ("batch of 1,000, per hit", 0.3, warm, "/v1/batch",
             batches(workload_bodies(14000), 1000), "hits"),
            ("batch of 1,000, per miss", 0.9, cold_batch, "/v1/batch", batches(different, 1000),
             "misses"),
            ("cache hit, new text", None, warm, "/v1/tile", relabelled, "hits"),
            ("batch, per hit, new text", None, warm, "/v1/batch", batches(relabelled, 1000),
             "hits"),
        ]
        results = measure(cases, folder, options)
    table("work", "CPU, × nginx", "target", "CPU, µs", "per second", "p50, µs", "p99, µs")
    baseline = results[cases[0][0]]
    bars = [(name, ratio(results[name], baseline), target) for name, target, *_ in cases]
    for name, value, target in bars:
        cpu, rate, p50, p99 = (median(each[key] for each in results[name])
                               for key in ("cpu", "rate", "p50", "p99"))
        row(name, value, target, f"{cpu:.1f}", f"{rate:,.0f}", f"{p50:,.0f}", f"{p99:,.0f}")
    if options.chart:
        options.chart.write_text(chart.draw(bars))


def whole_models(folder, options):
    """The workloads of all operators beyond those in models.jsonl, and a report."""
    with ExitStack() as stack:
        floor = stack.enter_context(rig.nginx(folder))
        warm = stack.enter_context(rig.pinned_daemon())
        cold = stack.enter_context(rig.pinned_daemon("--cache-entries", 0))
        bodies = other_workload_bodies()
        fill(warm, bodies)
        step = "/v1/model?platform=910B3&tp=4&tokens=16&quant="
        cases = [
            ("nginx", None, floor, "/v1/tile", bodies, None),
            ("the other workloads, cached", None, warm, "/v1/tile", bodies, "hits"),
            ("the same without a cache", None, cold, "/v1/tile", bodies, None),
            *((f"one step of Qwen3-32B, `{quant}`", 40, warm, step + quant, [QWEN3_32B], None)
              for quant in ("none", "w8a8", "w8a8_dynamic")),
        ]
        results = measure(cases, folder, options)
    table("work", "CPU, × nginx", "target", "CPU, µs")
    for name, target, *_ in cases[1:]:
        cpu = median(each["cpu"] for each in results[name])
        row(name, ratio(results[name], results["nginx"]), target, f"{cpu:.1f}")


def memory(folder, options):
    table("memory and scale", "measured", "target")
    with Daemon("--threads", 8) as idle:
        row("idle daemon with 8 threads, MB", rig.resident_bytes(idle.process) / MEGABYTE, 20)
        million = distinct_bodies(idle, 1000000)
    flags = ["--cache-entries", 1000000, "--cache-bytes"]
    with Daemon("--threads", 8, *flags, "64M") as bounded:
        fill(bounded, million[:500000])
        halfway = rig.resident_bytes(bounded.process, "VmHWM")
        fill(bounded, million[500000:])
        peak = rig.resident_bytes(bounded.process, "VmHWM")
        row("peak over a million requests with `--cache-bytes 64M`, MB", peak / MEGABYTE, 96)
        row("that peak over the peak of the first half", peak / halfway, 1.05)
    with rig.pinned_daemon(*flags, "8G") as large, rig.pinned_daemon(*flags, "8G") as small:
        empty = rig.resident_bytes(large.process)
        content = fill(large, million)
        grown = rig.resident_bytes(large.process) - empty
        assert large.get("/v1/cache?limit=0")["entries"] == len(million)
        row("bytes per entry beyond its answer", (grown - content) / len(million), 512, digits=0)
        fill(small, million[:500] + workload_bodies())
        fill(large, workload_bodies())
        results = alternate({
            daemon: rig.Load(daemon, "/v1/tile", workload_bodies(), folder / "hits.jsonl", "hits")
            for daemon in (large, small)
        }, options)
    slowdown = ratio(results[large], results[small])
    row("hit among 1,000,000 entries, × one among 1,000", slowdown, 1.3)


def long_work(folder, options):
    table("long work", "measured", "target")
    with rig.pinned_daemon() as daemon:
        fill(daemon, distinct_bodies(daemon, DEFAULT_ENTRIES) + workload_bodies())
        hits = rig.Load(daemon, "/v1/tile", workload_bodies(), folder / "hits.jsonl", "hits")
        hits.round(1)
        sweep = quant_request(-1, sweep={"from": 1, "to": 131072})
        small, large = (batch_of(workload_bodies(1000) * times) for times in (1, 10))
        searches = ["q=no-such-text&sort=op", "q=e&sort=platform&offset=65000&limit=1000"]

        def cost(path, body=None):
            def work():
                assert daemon.call("POST" if body else "GET", path, body).status == 200
            return median(rig.cpu_of(daemon, work) for _ in range(3))

        def one_round():
            hit = hits.round(options.seconds)["cpu"] / 1e6
            return (cost("/v1/sweep", sweep) / hit, cost("/v1/cache") / hit,
                    cost("/v1/cache?offset=65436") / hit,
                    max(cost(f"/v1/cache?{query}") for query in searches) / hit,
                    cost("/v1/batch", large) / cost("/v1/batch", small))

        rounds = [one_round() for _ in range(options.rounds)]
        swept, first, last, searched, growth = map(median, zip(*rounds))
        row("sweep of 131,072 points, in hits", swept, 20000, digits=0)
        row("first page of a list of 65,536 entries, in hits", first, 2000, digits=0)
        row("its last page", last, 2000, digits=0)
        row("a page with a search and a sort, at worst", searched, 10000, digits=0)
        row("batch of 10,000, × one of 1,000", growth, 12)
        rivals = [("/v1/sweep", compact(sweep)), ("/v1/batch", large)]
        row("hit's round trip alone, p99, µs", tail_latency(daemon, [], folder), digits=0)
        row("the same beside four sweeps and four batches of 10,000",
            tail_latency(daemon, rivals, folder), digits=0)


def tail_latency(daemon, rivals, folder):
    with ExitStack() as stack:
        for index, (path, body) in enumerate(rivals):
            load = rig.Load(daemon, path, [body], folder / f"rival{index}.jsonl")
            command = load.command(seconds=4, connections=4)
            stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        time.sleep(0.5)
        probe = rig.Load(daemon, "/v1/tile", workload_bodies(), folder / "probe.jsonl")
        return probe.round(3, connections=1)["p99"]


def costly_inputs(folder, options):
    table("a small request's longest wait, in ms of the daemon's CPU, beside", "measured", "target")
    with rig.pinned_daemon() as daemon:
        for name, path, body, *status in hold_up.costly_inputs():
            file = folder / "body"
            file.write_text(body)
            waits = [hold_up.longest_wait(daemon, path, file, *status) for _ in range(5)]
            row(name, 1e3 * median(waits), 50, digits=0)


def probe(*arguments):
    command = [BUILD / "bin" / arguments[0], *map(str, arguments[1:])]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def core(folder, options):
    counts = core_cost.instructions(WORKLOAD_FILE, folder)
    costs = core_cost.against_reference(folder)
    fewer = geometric_mean(theirs / ours for _, ours, theirs in costs)
    table("the core, linked in", "measured", "target")
    row("check, plan and audit: median instructions", median(counts), 3000, digits=0)
    row("the same, at worst", max(counts), digits=0)
    row("times fewer than the vendor's, geometric mean", fewer, 8, at_least=True)
    row("attention with 4,096 sequences, × with 400", core_cost.attention_growth(folder), 12)
    table("operator", "instructions", "the vendor's, which is the target", "times fewer")
    for op, ours, theirs in costs:
        row(op, ours, theirs, f"{theirs / ours:.1f}", digits=0)


def seconds_of(work, times):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start
    return median(once() for _ in range(times))


def clients(folder, options):
    table("clients and threads", "measured", "target")
    for name, address in [("TCP", "127.0.0.1:0"), ("a Unix socket", f"unix:{folder}/socket")]:
        with rig.pinned_daemon("--listen", address) as daemon:
            before = rig.cpu_seconds(daemon.process)
            calls, seconds = map(float, probe("bench_client", daemon.url).split())
            row(f"C client over {name}: round trip, µs", seconds / calls * 1e6, digits=0)
            row("server CPU for it, µs", (rig.cpu_seconds(daemon.process) - before) / calls * 1e6)
    with rig.pinned_daemon() as daemon:
        os.environ["TILINGD_URL"] = daemon.url
        tilingd.cann.set_current_compile_soc_info("Ascend910B2")
        inputs = quant_request()["inputs"]
        outputs = [{**inputs[0], "dtype": "int8"}]
        call = partial(tilingd.cann.do_op_tiling, "AscendQuantV2", {}, inputs, outputs)
        row("Python `do_op_tiling`: round trip, µs", 1e6 * seconds_of(call, 5000), digits=0)
        words = ["tile", "AscendQuantV2", "-p", "910B2", "fp16:4096x5120", "fp16:5120"]
        row("`tilingctl tile`: whole process, ms",
            1e3 * seconds_of(lambda: probe("tilingctl", *words), 50))
    row("daemon: start to first answer to exit, ms", 1e3 * seconds_of(start_and_stop, 20))
    os.sched_setaffinity(0, {rig.SERVER_CORE, rig.CLIENT_CORE})
    rates = [[float(probe("bench_threads", WORKLOAD_FILE, threads)) for threads in (1, 2)]
             for _ in range(5)]
    row("cached requests a second in process, one thread", median(one for one, _ in rates),
        digits=0)
    row("two threads over one", median(two / one for one, two in rates), 1.6, at_least=True)
    os.sched_setaffinity(0, {rig.CLIENT_CORE})


def start_and_stop():
    with Daemon() as daemon:
        daemon.answer(quant_request())


def usage_of(*command):
    """CPU seconds and peak bytes. A child would inherit our own peak, so time(1) runs it."""
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *command], check=True, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes * 1024


def profile(folder, options):
    path = folder / "kernel_details.csv"
    header, thousand = profiles.as_csv(
        profiles.row("SwiGlu", [tensor("bfloat16", [rows, 6144])],
                     [tensor("bfloat16", [rows, 3072])])
        for rows in range(1, 1001)).split("\n", 1)
    with path.open("w") as file:
        file.writelines([header + "\n", *[thousand] * 1000])
    iterate = "import csv, sys\nfor _ in csv.reader(open(sys.argv[1], newline='')): pass"
    rounds = [(usage_of(BUILD / "bin" / "tilingctl", "profile", path),
               usage_of(sys.executable, "-c", iterate, path)) for _ in range(3)]
    table("a profile of a million rows", "measured", "target")
    row("`tilingctl profile`: CPU, × Python's `csv` merely iterating",
        median(ours[0] / python[0] for ours, python in rounds), 1)
    row("its peak, MB", max(ours[1] for ours, _ in rounds) / MEGABYTE, 64)


GROUPS = {group.__name__: group for group in (
    against_nginx, whole_models, core, memory, long_work, costly_inputs, clients, profile)}


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run.sh", description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="run this group alone")
    parser.add_argument("--rounds", type=int, default=21, help="of each load [21]")
    parser.add_argument("--seconds", type=int, default=1, help="of each round [1]")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    options = parser.parse_args()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model.group(1) if model else os.uname().machine}, {os.cpu_count()} cores")
    os.sched_setaffinity(0, {rig.CLIENT_CORE})
    for name in options.only or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            GROUPS[name](Path(folder), options)
    if missed:
        sys.exit(f"\nMissed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
