"""Warns where one user's commands could run as another."""

from tickwell.client import Client
from tickwell_admin.importing.plan import Plan
from tickwell_admin.importing.present import imported_among, jobs_of
from tickwell_admin.importing.report import Kind, Remark, Report

_ANY_USER = Remark(
    Kind.CHANGED,
    "These name no user, so the executors of the app's other users may run them, even root's. "
    "Import their crontab again with `--label user=NAME`, and give its executor that label.",
)


def report_unowned(client: Client, plan: Plan, report: Report) -> None:
    """An executor with a label also takes the jobs that ask for none."""
    (app,) = plan.apps
    imported = imported_among(client, jobs_of(client, app))
    labels = {
        each.job.name: each.job.definition.labels
        for each in imported
        if each.mark.source.startswith("crontab:") and not each.mark.stopped
    }
    labels |= {job.name: job.definition.labels for job in report.jobs}
    unowned = [name for name, its in labels.items() if "user" not in its]
    if len(unowned) < len(labels):
        for name in unowned:
            report.add(_ANY_USER, f"{app}/{name}")
