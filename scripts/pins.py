"""Rewrite constraints.txt with the versions that pip picks for the given requirements."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
HEADER = "# The versions that Tickwell is tested with. Written by `make pins`.\n"


def resolve(requirements: list[str], keep_pins: bool) -> dict[str, str]:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    command += ["--dry-run", "--ignore-installed", "--report", "-", *requirements]
    if keep_pins:
        command += ["--constraint", str(CONSTRAINTS)]
    report = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    packages = [item["metadata"] for item in json.loads(report)["install"] if not item["is_direct"]]
    return {re.sub(r"[_.]", "-", each["name"]).lower(): each["version"] for each in packages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="forget the present pins")
    parser.add_argument("requirements", nargs="+")
    options = parser.parse_args()

    versions = resolve(options.requirements, keep_pins=not options.upgrade)
    pins = "".join(f"{name}=={version}\n" for name, version in sorted(versions.items()))
    CONSTRAINTS.write_text(HEADER + pins)


if __name__ == "__main__":
    main()
