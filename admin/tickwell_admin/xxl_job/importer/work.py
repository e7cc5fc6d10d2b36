"""What a job runs: a handler or a script, with its parameter and the script's earlier versions."""

import msgspec

from tickwell.v1 import types_pb2 as pb
from tickwell.values.text import quoted
from tickwell_admin.importing.plan import NOTE, PlannedJob, Revision
from tickwell_admin.importing.report import Kind, Remark, Report
from tickwell_admin.xxl_job.importer.source import Glue, Job
from tickwell_admin.xxl_job.names import GLUE_TYPES, STOCK_HANDLERS

_LANGUAGES = {glue_type: language for language, glue_type in GLUE_TYPES.items()}
_MOST_REVISIONS = 45  # A job keeps 50 versions. XXL-JOB itself keeps 30.

_UNKNOWN_MODE = Remark(Kind.NOT_IMPORTED, "These have a run mode that XXL-JOB does not have.")
_NOTHING_TO_RUN = Remark(Kind.NOT_IMPORTED, "These have no handler, or an empty script.")
_HISTORY_LOST = Remark(
    Kind.LEFT_OUT,
    "These have earlier versions of a script that are empty, too old, or no longer of any use.",
)
_STOCK = Remark(
    Kind.ADVICE,
    "These handlers do whatever their parameter says, so the bridge refuses them unless it has "
    "--allow-stock-handlers.",
)


def set_work(
    planned: PlannedJob, job: Job, history: list[Glue], since_3_2: bool, report: Report
) -> bool:
    """False if there is nothing that the job could run."""
    definition = planned.definition
    if job.glue_type == "BEAN":
        definition.handler = job.executor_handler.strip()
    elif job.glue_type not in _LANGUAGES:
        report.add(_UNKNOWN_MODE, job.place, quoted(job.glue_type))
        return False
    elif program := _program(job, since_3_2):
        definition.program.CopyFrom(program)
        _set_history(planned, history, since_3_2)
    if not (definition.handler or definition.HasField("program")):
        report.add(_NOTHING_TO_RUN, job.place)
        return False

    if lost := len(history) - len(planned.history) - bool(planned.note):
        report.add(_HISTORY_LOST, job.place, f"{lost:,} of {len(history):,}")
    if definition.handler in STOCK_HANDLERS:
        report.add(_STOCK, job.place, definition.handler)
    if job.executor_param:
        definition.arguments_json = msgspec.json.encode({"param": job.executor_param}).decode()
    return True


def _program(row: Job | Glue, since_3_2: bool) -> pb.Program | None:
    mode = "GLUE_PYTHON2" if row.glue_type == "GLUE_PYTHON" and not since_3_2 else row.glue_type
    if mode not in _LANGUAGES or not row.glue_source.strip():
        return None
    return pb.Program(script=pb.Script(language=_LANGUAGES[mode], source=row.glue_source))


def _set_history(planned: PlannedJob, history: list[Glue], since_3_2: bool) -> None:
    planned.history = [
        Revision(f"{NOTE} XXL-JOB, saved {glue.add_time or 'once'}: {glue.glue_remark}", program)
        for glue in history[-_MOST_REVISIONS:]
        if (program := _program(glue, since_3_2))
    ]
    if planned.history and planned.history[-1].program == planned.definition.program:
        planned.note = planned.history.pop().note
