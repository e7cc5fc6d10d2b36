"""The real commands, with their flags and variables."""

import functools
import re

import click

from tickwell_admin.cli import tickwell


@functools.cache
def flags_by_command():
    """For each command, as a tuple of words: its options by each of their spellings."""

    def walk(command, path):
        options = [each for each in command.params if isinstance(each, click.Option)]
        shown = [each for each in options if not each.hidden]
        yield path, {name: each for each in shown for name in each.opts + each.secondary_opts}
        if isinstance(command, click.Group):
            context = click.Context(command)
            for name in command.list_commands(context):
                yield from walk(command.get_command(context, name), (*path, name))

    return dict(walk(tickwell, ()))


def unknown_in(words):
    """Those of the words after `tickwell` that are neither a command nor one of its flags."""
    tree, path, rest = flags_by_command(), (), list(words)
    while rest and (*path, rest[0]) in tree:
        path = (*path, rest.pop(0))
    is_group = any(other[:-1] == path for other in tree if other)
    if is_group and rest and re.fullmatch(r"[a-z][a-z-]*", rest[0]):
        return rest[:1]
    known = {"--help", *tree.get((*path, "list"), tree[path])}
    flags = (word.strip("[]").partition("=")[0] for word in rest)
    return [each for each in flags if each[:1] == "-" and each != "-" and each not in known]
