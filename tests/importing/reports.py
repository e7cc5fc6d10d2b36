"""Reads the JSON that `tickwell import` prints."""


def outcomes(report):
    return {each["job"]: each["outcome"] for each in report["jobs"]}


def said(report, words):
    """The places of the one remark that has these words, each with its detail."""
    found = [remark for remark in report["remarks"] if words in remark["text"]]
    assert len(found) == 1, report["remarks"]
    return {each["from"]: each["detail"] for each in found[0]["about"]}


def jobs_in(node, app):
    pages = [node.api.ListJobs(app=app, limit=1000)]
    while cursor := pages[-1].next_cursor:
        pages.append(node.api.ListJobs(app=app, limit=1000, cursor=cursor))
    return {job.name: job for page in pages for job in page.jobs}
