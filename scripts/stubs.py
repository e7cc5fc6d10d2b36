"""Generate the gRPC stubs from proto/, or with --check fail if the committed ones are stale.

`make stubs` runs this in the generator's own environment.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTO = ROOT / "proto"
SDK = ROOT / "executor"
GENERATED = "tickwell/v1/*_pb2*.py*"


def generate(plugins: Path) -> dict[Path, bytes]:
    sources = sorted(str(path.relative_to(PROTO)) for path in PROTO.glob("tickwell/v1/*.proto"))
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=.", *sources]
        command += [f"--plugin={plugins / f'protoc-gen-{name}'}" for name in ("mypy", "mypy_grpc")]
        command += [f"--{name}_out={output}" for name in ("python", "grpc_python")]
        command += [f"--{name}_out=quiet:{output}" for name in ("mypy", "mypy_grpc")]
        if subprocess.run(command, cwd=PROTO).returncode:
            sys.exit("protoc failed")
        return read_stubs(Path(output))


def read_stubs(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.glob(GENERATED)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugins", type=Path, required=True, help="where mypy-protobuf's are")
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()

    wanted, present = generate(options.plugins.resolve()), read_stubs(SDK)
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if options.check and stale:
        sys.exit(f"Stale stubs: {', '.join(map(str, stale))}. Run `make stubs`.")
    for path in stale:
        if path in wanted:
            (SDK / path).parent.mkdir(exist_ok=True)
            (SDK / path).write_bytes(wanted[path])
            (SDK / path).with_name("__init__.py").touch()
        else:
            (SDK / path).unlink()


if __name__ == "__main__":
    main()
