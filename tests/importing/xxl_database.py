"""Databases with the columns of each XXL-JOB schema, and rows for them."""

import random
import secrets
from urllib.parse import urlsplit

from asyncmy.converters import escape_item

JOB = {
    "job_group": 1,
    "job_desc": "A job",
    "author": "",
    "alarm_email": None,
    "schedule_type": "CRON",
    "schedule_conf": "0 0 5 * * ?",
    "misfire_strategy": "DO_NOTHING",
    "executor_route_strategy": "FIRST",
    "executor_handler": "demoJobHandler",
    "executor_param": None,
    "executor_block_strategy": "SERIAL_EXECUTION",
    "executor_timeout": 0,
    "executor_fail_retry_count": 0,
    "glue_type": "BEAN",
    "glue_source": None,
    "child_jobid": None,
    "trigger_status": 1,
    "trigger_next_time": 0,
}
_TABLES = {
    "xxl_job_group": {"app_name": "", "title": "", "address_type": 0, "address_list": None},
    "xxl_job_info": JOB,
    "xxl_job_logglue": {
        "job_id": 0,
        "glue_type": "GLUE_SHELL",
        "glue_source": "",
        "glue_remark": "",
        "add_time": "2024-03-01 09:00:00",
    },
    "xxl_job_user": {"username": "", "password": "0" * 32, "role": 0, "permission": None},
}
_ADDED = {"3.2": ("xxl_job_user", "token"), "3.5": ("xxl_job_group", "access_token")}
# None is a column that the release lacks.
_RENAMED = {
    "2.2": {"schedule_conf": "job_cron", "schedule_type": None, "misfire_strategy": None},
    "3.5": {"job_desc": "name", "title": "name"},
}


def create(server, release="2.5", *, groups, jobs, history=(), users=()):
    """Gives the URL of an account that may only read it. Rows without an id count from 1."""
    url, renamed = server.create_database(), _RENAMED.get(release, {})
    for (table, usual), rows in zip(_TABLES.items(), (groups, jobs, history, users), strict=True):
        added = {
            name: "" for since, (to, name) in _ADDED.items() if to == table and release >= since
        }
        usual = {name: value for name, value in (usual | added).items() if renamed.get(name, name)}
        columns = "".join(f", `{renamed.get(n, n)}` {_type(n, v)}" for n, v in usual.items())
        statements = [f"CREATE TABLE {table} (id INT PRIMARY KEY{columns}) CHARSET utf8mb4"]
        values = [
            escape_item((row.get("id", n), *(row.get(*each) for each in usual.items())), "utf8mb4")
            for n, row in enumerate(rows, 1)
        ]
        for start in range(0, len(values), 1000):
            statements.append(
                f"INSERT INTO {table} VALUES {','.join(values[start : start + 1000])}"
            )
        server.execute(*statements, url=url)
    parts, reader = urlsplit(url), f"reader{secrets.token_hex(4)}"
    server.execute(
        f"CREATE USER {reader} IDENTIFIED BY 'p@ss/w#rd'",
        f"GRANT SELECT ON {parts.path[1:]}.* TO {reader}",
    )
    return f"mysql://{reader}:p@ss/w#rd@{parts.hostname}:{parts.port}{parts.path}"


def _type(column, usual):
    return (
        "DATETIME" if column == "add_time" else "BIGINT" if isinstance(usual, int) else "MEDIUMTEXT"
    )


def random_cron(rng):
    """As people write them, with every construct that Quartz documents."""

    def field(low, high, names=()):
        one, other = rng.randint(low, high), rng.randint(low, high)
        step = rng.randint(1, max(high // 2, 2))
        forms = ["*", one, one, f"{one},{other}", f"{one}-{other}", f"{one}/{step}", f"*/{step}"]
        forms += [f"{one}-{other}/{step}", f"{low},{one}-{other}"]
        if names:
            first, last = names[one - 1], names[other - 1]
            forms += [first, f"{first}-{last}", f"{first},{last}".lower()]
        return rng.choice(forms)

    days = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
    months = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
    day, date, before = rng.randint(1, 7), rng.randint(1, 28), rng.randint(1, 20)
    special_dates = ["L", "LW", f"{date}W", f"L-{before}", f"L-{before}W"]
    special_days = ["L", f"{day}L", f"{day}#{rng.randint(1, 5)}", f"{days[day - 1]}#2"]
    dates, weekdays = rng.choice(
        [
            *[("*", "?"), (field(1, 28), "?"), ("?", field(1, 7, days))] * 2,
            (rng.choice(special_dates), "?"),
            ("?", rng.choice(special_days)),
        ]
    )
    second = rng.choice([0, 0, 0, field(0, 59)])
    month = rng.choice(["*", "*", field(1, 12, months)])
    year = rng.choice(["", "", "", " *", " 2020-2090", " 2021/2"])
    return f"{second} {field(0, 59)} {field(0, 23)} {dates} {month} {weekdays}{year}"


def many_jobs(number, groups=50, seed=1):
    """A large installation's mix: a twentieth scripts with history, a twentieth children."""
    rng, jobs, history = random.Random(seed), [], []
    for job_id in range(1, number + 1):
        job = {
            "job_group": 1 + job_id // 20 % groups,
            "job_desc": f"同步订单 {rng.randrange(number)}",
            "schedule_conf": random_cron(rng),
            "executor_handler": f"handler{rng.randrange(200)}",
            "executor_param": f"region={rng.randrange(30)}",
            "executor_route_strategy": rng.choice(["FIRST", "ROUND", "SHARDING_BROADCAST"]),
            "executor_fail_retry_count": rng.randrange(3),
            "alarm_email": rng.choice([None, f"team{job_id % 40}@example.com"]),
        }
        if job_id % 20 == 1:
            sources = [f"#!/bin/bash\necho {job_id} {n}\n" + "# A line.\n" * 50 for n in range(3)]
            job |= {"glue_type": "GLUE_SHELL", "glue_source": sources[-1]}
            history += [{"job_id": job_id, "glue_source": each} for each in sources]
        elif job_id % 20 == 2 and job_id < number:
            job["child_jobid"] = str(job_id + 1)
        elif job_id % 20 == 3:
            job |= {"schedule_type": "NONE", "trigger_status": 0}
        jobs.append(job)
    apps = [{"app_name": f"service-{n}"} for n in range(groups)]
    return {"groups": apps, "jobs": jobs, "history": history}
