"""Instructions for one review, in all threads, by callgrind. The kernel's are not counted."""

import re
import shlex

from bench.cases import serving
from support import tools
from support.process import run

REVIEWS = 100

# Each is a function, with all that it calls.
PARTS = {"Parsing": "json_scan", "Deciding": "webhook_answer", "Answer": "response_write",
         "Log": "review_log"}


def under_callgrind(binary, folder):
    wrapper = folder / "under-callgrind"
    wrapper.write_text("#!/bin/sh\nexec " + shlex.join([
        tools.locate("valgrind"), "--quiet", "--tool=callgrind", "--instr-atstart=no",
        f"--callgrind-out-file={folder}/profile.%p", str(binary)]) + ' "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


def profile(case, folder):
    """The total, and the cost of each part."""
    pid, body = case.server.process.pid, case.body.read_bytes()
    run("callgrind_control", "--instr=on", pid)
    case.server.review(case.route, body)
    run("callgrind_control", "--zero", pid)
    for _ in range(REVIEWS):
        case.server.review(case.route, body)
    run("callgrind_control", "--dump", pid)
    run("callgrind_control", "--instr=off", pid)
    printed = run("callgrind_annotate", "--inclusive=yes", "--threshold=100", "--auto=no",
                  max(folder.glob(f"profile.{pid}.*"))).stdout

    def cost(name):
        found = re.search(rf"^ *([\d,]+) .*\b{name}( \[.*)?$", printed, re.M)
        return int(found[1].replace(",", "")) / REVIEWS if found else None

    # The policy's files are read by the clock, which runs on while callgrind slows the reviews.
    return [cost("PROGRAM TOTALS") - (cost("reload_look") or 0), *map(cost, PARTS.values())]


def measure(binary, folder):
    rows = [["Policy", "Pod", "Route", *PARTS, "TLS, HTTP and the rest", "All", "Against default"]]
    defaults = {}
    with serving(under_callgrind(binary, folder), folder) as cases:
        for case in cases:
            total, *parts = profile(case, folder)
            counts = (*parts, total - sum(parts), total)
            rows.append([case.policy, case.pod, case.route,
                         *(f"{round(each, -3):,.0f}" for each in counts),
                         f"{total / defaults.setdefault((case.pod, case.route), total):.2f}"])
    return rows
