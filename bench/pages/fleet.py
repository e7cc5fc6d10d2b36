"""The jobs of a large cluster: one app with half of them, one with most runs, and a quiet one."""

from collections.abc import Iterator
from typing import Any

from tickwell.values.instants import HOUR

JOBS = 10_000
BIG, BUSY, SMALL = "platform", "shop", "reports"
BUSY_JOBS = ("close_order", "send_mail", "charge_card", "reindex")  # The last is paused.
SMALL_JOBS = 20
JOBS_OF_AN_APP = 50  # For the other apps.
_ZONES = ("UTC", "Asia/Shanghai", "Europe/Berlin")

Definition = dict[str, Any]


def fleet(count: int) -> dict[str, dict[str, Definition]]:
    """Each app's definitions, by name."""
    big = count // 2
    sizes = {BIG: big, SMALL: SMALL_JOBS}
    rest = max(0, count - big - SMALL_JOBS - len(BUSY_JOBS))
    for number, start in enumerate(range(0, rest, JOBS_OF_AN_APP)):
        sizes[f"service-{number}"] = min(JOBS_OF_AN_APP, rest - start)
    apps, first = {BUSY: {name: Definition() for name in BUSY_JOBS}}, 0
    for app, size in sizes.items():
        apps[app] = dict(_jobs(app, size, first))
        first += size
    return apps


def _jobs(app: str, count: int, first: int) -> Iterator[tuple[str, Definition]]:
    for index, number in enumerate(range(first, first + count)):
        definition: Definition = {"description": f"Does part {number} of the work of {app}."}
        zone, minute = _ZONES[number % 3], number * 7 % 60
        match index % 10:
            case 0 | 1 | 2:
                definition["schedule"] = {"cron": f"{minute} {number % 23} * * *", "zone": zone}
            case 3 | 4:
                definition["schedule"] = {"cron": f"{minute} * * * *", "zone": zone}
            case 5:
                definition["schedule"] = {"every_us": (1 + number % 12) * HOUR}
            case 6 | 7:
                definition["after"] = {"jobs": [f"job-{index - 1}"]}
        yield f"job-{index}", definition
