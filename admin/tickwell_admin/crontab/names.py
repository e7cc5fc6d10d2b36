"""Names a job after the program that its command runs.

Anyone who may view the app sees a name, so arguments, which may be passwords, stay out of it.
"""

import re
from pathlib import PurePosixPath

from tickwell_admin.importing.plan import slug

_SEPARATOR = re.compile(r"&&|\|\||[;|(){}]")
_PREPARATIONS = re.compile(r"cd|\.|source|export|test|\[+|command|sleep|umask|set|if|fi|mkdir")
# These run another program, which says more.
_RUNNERS = re.compile(
    r"(?:ba|z|da)?sh|php[\d.]*|python[\d.]*|ruby|perl|node|java|bundle|exec|env|nice|ionice|nohup|"
    r"flock|timeout|sudo|chronic|setsid|time|then|run-parts|uv|run|npx"
)
# Their first argument says what they do.
_WITH_SUBCOMMANDS = re.compile(r"artisan|manage|rake|rails|console|docker|git|certbot|systemctl")
_SCRIPT_SUFFIX = re.compile(r"\.(?:sh|bash|py|php|rb|pl|js|jar)$")
_NO_PROGRAM = re.compile(r"[-\d$]|\w+=|/$|.*\.(?:lock|lck|lockfile|pid)$")
_LONGEST_READ = 2000


def name_for(command: str) -> str:
    for part in _SEPARATOR.split(command[:_LONGEST_READ]):
        words = [word.strip("\"'") for word in re.split("[<>#]", part)[0].split()]
        if name := _program_in(words):
            return name
    return "command"


def _program_in(words: list[str]) -> str:
    runner = ""
    for index, word in enumerate(words):
        program = PurePosixPath(word).name
        if _PREPARATIONS.fullmatch(program or word):
            return ""
        if _RUNNERS.fullmatch(program):
            runner = program
        elif word in ("-c", "-e", "-r") and re.match("php|python|ruby|perl|node", runner):
            break  # What follows is code.
        elif not _NO_PROGRAM.match(word) and words[index - 1 : index] != ["-u"]:
            program = _SCRIPT_SUFFIX.sub("", program)
            following = "".join(words[index + 1 : index + 2])
            if _WITH_SUBCOMMANDS.fullmatch(program) and re.fullmatch(r"\w[\w:-]*", following):
                program += f" {following}"
            return slug(program)
    return slug(runner)
