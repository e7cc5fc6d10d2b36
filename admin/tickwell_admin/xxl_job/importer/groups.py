"""The apps that XXL-JOB's groups become, and what the bridge must be told of their executors."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from tickwell.errors import InvalidInput
from tickwell.values.text import quoted, suggestion
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.source import Group
from tickwell_admin.xxl_job.names import app_name_for

_MANUAL = 1

_RENAMED = Remark(Kind.CHANGED, "An app cannot have these names. The bridge knows the new ones.")
_MERGED = Remark(Kind.CHANGED, "These groups share an app name, so they now share executors.")
_ADDRESSES = Remark(Kind.ADVICE, "These groups list their executors by hand. Give the bridge:")
_NO_LIST = Remark(
    Kind.LEFT_OUT,
    "These addresses were listed by hand, but another group of that app name takes whichever "
    "executors register. The app now does too, unless the bridge's --executor lists them all.",
)
_ORDER = Remark(
    Kind.CHANGED,
    "FIRST, LAST, FAILOVER and BUSYOVER now take these groups' addresses in sorted order.",
)


def chosen_apps(groups: Sequence[Group], only: Collection[str], report: Report) -> list[str]:
    """Those of the app names `only`, or all."""
    names = {group.app_name for group in groups}
    if unknown := set(only) - names:
        name = min(unknown)
        raise InvalidInput(f"No group has the app name {quoted(name)}.{suggestion(name, names)}")
    by_app = defaultdict(list)
    for group in groups:
        by_app[app_name_for(group.app_name)].append(group)
    wanted = set(map(app_name_for, only or names))
    chosen = [app for app in by_app if app in wanted]
    for app in chosen:
        for group in by_app[app]:
            _report_on(group, app, by_app[app], report)
    return chosen


def _report_on(group: Group, app: str, namesakes: Sequence[Group], report: Report) -> None:
    place = f"group {group.id}"
    if app != group.app_name:
        report.add(_RENAMED, place, f"{quoted(group.app_name)} is {app}")
    if group != namesakes[0]:
        report.add(_MERGED, place, f"{app}, with group {namesakes[0].id}")
    addresses = group.address_list.replace(",", " ").split()
    if group.address_type != _MANUAL or not addresses:
        return
    if any(each.address_type != _MANUAL for each in namesakes):
        report.add(_NO_LIST, place, ", ".join(addresses))
        return
    report.add(_ADDRESSES, place, f"--executor {group.app_name}={','.join(addresses)}")
    if addresses != sorted(addresses):
        report.add(_ORDER, place)
