"""Check promises 1 to 5, and those of job options and the outbox, under seeded faults."""

import argparse
import pickle
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests.chaos.checker import check
from tests.chaos.cluster import Cluster
from tests.chaos.faults import FAULTS
from tests.chaos.traffic import traffic, untested
from tests.chaos.trial import ETCD_MEMBERS, EXECUTORS, NODES, plan, run_trial
from tests.servers import Etcd, MariaDB, MissingServer, MySQL, Postgres

DATABASES = {"postgresql": Postgres, "mariadb": MariaDB, "mysql": MySQL}
MOST_SHOWN = 30

say = partial(print, flush=True)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    add = parser.add_argument
    add("--faults", type=int, default=2 * len(FAULTS), metavar="N", help="default: %(default)s")
    add("--seed", type=int, default=random.randrange(1_000_000), help="default: a new one")
    add("--database", choices=DATABASES, default="postgresql", help="default: %(default)s")
    add("--only", nargs="+", choices=FAULTS, default=list(FAULTS), metavar="FAULT",
        help="only these, of: %(choices)s")  # fmt: skip
    add("--floods", action="store_true", help="submit brief runs in bulk, to overbook executors")
    add("--no-fence", action="store_true", help="take the fence out, to see the checker fail")
    add("--keep", action="store_true", help="keep the logs and evidence even if all is well")
    return parser.parse_args()


def find_troubles(options, directory):
    planned = plan(options.seed, options.faults, options.only)
    # Commits outlast `kill -9` without reaching the disk, and no fault cuts the power.
    with (
        DATABASES[options.database](durable=False) as database,
        Etcd(ETCD_MEMBERS, durable=False) as etcd,
        Cluster(
            directory,
            database,
            database.create_database(),
            etcd,
            nodes=NODES,
            executors=EXECUTORS,
            fenced=not options.no_fence,
            shop_url=database.create_database(),
        ) as cluster,
    ):
        evidence = run_trial(cluster, options.seed, planned, say, floods=options.floods)
    (directory / "evidence.pickle").write_bytes(pickle.dumps(evidence))
    _count("Submissions", (_fate(submit) for submit in evidence.submits))
    _count("Cancels", (cancel.effect or "unknown" for cancel in evidence.cancels))
    _count("Runs", (run.state for run in evidence.runs))
    _count("Handler starts", (start.outcome or "cut short" for start in evidence.starts))
    _count("Attempts on record", (attempt.outcome for attempt in evidence.attempts))
    say("Seen: " + "; ".join(f"{what}, {n:,}" for what, n in traffic(evidence).items()))
    return [*cluster.crashes(), *untested(evidence), *check(evidence)]


def _fate(submit):
    return "acknowledged" if submit.answers else "refused" if submit.refused else "unknown"


def _count(title, kinds):
    say(f"{title}: " + ", ".join(f"{n:,} {kind}" for kind, n in Counter(kinds).most_common()))


def main():
    options, began = parse_arguments(), time.monotonic()
    directory = Path(tempfile.mkdtemp(prefix="tickwell-chaos-"))
    say(f"Seed {options.seed}, on {options.database}. Logs are in {directory}.")
    try:
        troubles = find_troubles(options, directory)
    except MissingServer as missing:
        sys.exit(str(missing))
    for trouble in troubles[:MOST_SHOWN]:
        say(trouble)
    summary = f"{options.faults} faults in {time.monotonic() - began:.0f} s, seed {options.seed}"
    if troubles:
        sys.exit(f"{summary}: {len(troubles)} violations. Logs are in {directory}.")
    say(f"{summary}: no promise was broken.")
    if not options.keep:
        shutil.rmtree(directory)


if __name__ == "__main__":
    main()
