"""Whatever the manual names exists: pages, anchors, commands, flags, variables and code."""

import re

import pytest

from tests.docs.command_tree import flags_by_command, unknown_in
from tests.docs.pages import GUIDES, PAGES, SHELLS, blocks, commands, prose, quoted, tables
from tests.harness import REPOSITORY
from tickwell import Client, SubmitOptions, errors
from tickwell.options.declaring import JobOptions
from tickwell_scheduler.api.authentication import FIRST_TOKEN

each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY))
)


def text_of(name):
    return (REPOSITORY / name).read_text()


def links(text):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(text))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page.read_text()))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_flags_and_make_targets_exist(page):
    text = page.read_text()
    scripts = [each.code for each in blocks(text) if each.language in SHELLS]
    scripts += [each for each in quoted(prose(text)) if re.search(r"(^|\| )(tickwell|make) ", each)]
    targets = re.findall(r"(?m)^([\w-]+):", text_of("Makefile"))
    for program, *words in (each for script in scripts for each in commands(script)):
        if program == "tickwell":
            assert not unknown_in(words), words
        elif program == "make":
            assert words[0] in targets


@each_page
def test_variables_exist(page):
    options = [each for flags in flags_by_command().values() for each in flags.values()]
    # What a script is given starts with TICKWELL_RUN_, and tests/executor checks it.
    known = {FIRST_TOKEN, "TICKWELL_RUN_ID", *(each.envvar or "" for each in options)}
    for name in re.findall(r"TICKWELL_\w+", page.read_text()):
        assert name in known or (name[-1] == "_" and any(v.startswith(name) for v in known)), name


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_the_readme_leads_to_every_page(readme):
    linked = {REPOSITORY / path for path, _ in links(text_of(readme))}
    assert set(GUIDES) - linked == {REPOSITORY / readme}


def test_both_readmes_give_the_same_figures():
    def figures(readme, heading):
        rows = [row for row in tables(text_of(readme)) if row["#"] == heading]
        return [
            sorted(re.findall(r"(?<![\w,.])\d[\d,.]*", " ".join(list(row.values())[2:])))
            for row in rows
        ]

    assert figures("README.md", "Figures") == figures("README.zh-CN.md", "性能") != []


def test_the_command_line_page_has_every_command():
    rows = [row["Command"] for row in tables(text_of("docs/cli.md")) if "Command" in row]
    listed = [each.removeprefix("tickwell ").split() for row in rows for each in quoted(row)]
    assert [each for each in listed if unknown_in(each)] == []
    assert {path[0] for path in flags_by_command() if path} <= {each[0] for each in listed}


def test_the_client_page_has_every_method():
    methods = {name for name in dir(Client) if name[0] != "_" and callable(getattr(Client, name))}
    rows = [row["Method"] for row in tables(text_of("docs/client.md")) if "Method" in row]
    listed = {name for row in rows for name in re.findall(r"`(\w+)\(", row)}
    assert listed == methods - {"required_app"}  # The SDK's own.


def first_column(name, heading):
    rows = [row for row in tables(text_of(name)) if row["#"] == heading]
    return {each for row in rows for each in quoted([*row.values()][1])}


def test_every_option_of_a_job_and_of_a_submission_is_described():
    assert first_column("docs/jobs.md", "Options") == {*JobOptions.__annotations__, "outbox"}
    assert first_column("docs/delayed-runs.md", "Options") == {*SubmitOptions.__annotations__}


def test_every_error_is_described():
    kinds = (each for each in vars(errors).values() if isinstance(each, type))
    raised = {each.__name__ for each in kinds if errors.TickwellError in each.__bases__}
    assert raised and raised <= first_column("docs/client.md", "Errors")


def test_the_map_of_the_code_has_every_package_and_nothing_else():
    mapped, parent = set(), REPOSITORY
    for row in tables(text_of("docs/architecture.md")):
        if path := row.get("Path"):
            inside = path.startswith("↳")
            paths = [(parent if inside else REPOSITORY) / each for each in quoted(path)]
            parent = parent if inside else paths[0]
            mapped.update(paths)
    assert [each for each in mapped if not each.exists()] == []
    assert {each.parent for each in REPOSITORY.glob("[a-z]*/tickwell*/*/__init__.py")} <= mapped
