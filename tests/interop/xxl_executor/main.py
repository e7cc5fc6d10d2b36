"""An ordinary pyxxl executor, run in an environment of its own. Arguments as for Main.java."""

import asyncio
import sys
from pathlib import Path

from pyxxl import ExecutorConfig, PyxxlRunner
from pyxxl.ctx import g

admin, token, app, port, folder = *sys.argv[1:5], Path(sys.argv[5])
runner = PyxxlRunner(
    ExecutorConfig(
        xxl_admin_baseurl=f"{admin}/api/",
        executor_app_name=app,
        access_token=token,
        executor_url=f"http://127.0.0.1:{port}",
        executor_listen_host="127.0.0.1",
        executor_listen_port=int(port),
        executor_log_path=str(folder / "pyxxl.log"),
        log_local_dir=str(folder / "logs"),
        dotenv_try=False,
    )
)


@runner.register(name="work")
async def work():
    run = g.xxl_run_data
    name = run.executorParams
    with (folder / "starts").open("a") as starts:
        starts.write(f"{name}\n")
    g.logger.info("began %s as %s/%s", name, run.broadcastIndex, run.broadcastTotal)
    if name == "fail":
        raise RuntimeError("out of stock")
    while name.startswith("held") and not (folder / name).exists():
        await asyncio.sleep(0.02)
    g.logger.info("ended %s", name)
    return f"did {name}"


runner.run_executor()
