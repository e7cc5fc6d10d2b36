"""`tickwell users` and `tickwell audit`."""


def test_a_users_life(tickwell, node, app_name):
    name = f"{app_name}@example.com"
    made = tickwell(f"users create {name.upper()} {app_name}:Operator, viewer")
    assert "set a password" in made.err and "--console-url" in made.err
    assert node.api.GetLink(secret=made.out.strip().removeprefix("/link/")).link.user == name
    assert tickwell(f"users create {name} admin").failed_with("exists")
    assert tickwell(f"users set {name} {app_name}:opertor").failed_with("'operator'", 2)

    changed = tickwell(f"users set {name} {app_name}:admin none")
    assert changed.out == f"{name} now has {app_name}:admin.\n"
    assert tickwell(f"users disable {name}").code == 0
    listed = tickwell(f"users --app {app_name}").out.splitlines()
    assert listed[1].split() == [name, f"{app_name}:admin", "disabled"]
    assert tickwell(f"users link {name}").failed_with("Enable")
    assert tickwell(f"users enable {name} --json").json["roles"] == {app_name: "admin"}
    assert tickwell(f"users link {name} --sign-in --json").json["user"] == name
    assert tickwell(f"users delete {name}").code == 0
    assert tickwell(f"users --app {app_name} --json").json == []

    assert f"roles.{app_name}: operator -> admin" in tickwell(f"audit user:{name}").out


def test_the_audit_trail_shows_what_changed_and_keeps_text_inert(tickwell, node, app_name):
    for source, seconds in (("echo one\nexit", 60), ("echo \x1b[31mtwo\nexit", 90)):
        script = {"language": "LANGUAGE_SHELL", "source": source}
        values = {"program": {"script": script}, "timeout_us": seconds * 10**6}
        edit = {"job": "backup", "values": values, "set_fields": list(values)}
        node.api.ApplyJobs(app=app_name, edits=[edit], note="\x1b]0;why\x07")

    shown = tickwell(f"audit backup --app {app_name} --diff -n 1 --since '1h ago'")
    assert "timeout: 1m -> 1m30s" in shown.out and "-echo one" in shown.out
    assert "\x1b" not in shown.out + tickwell(f"audit --app {app_name}").out
    cursor = shown.err.split()[-1]
    (first,) = tickwell(f"audit --app {app_name} --cursor {cursor} --json").json["entries"]
    assert (first["before"], first["subject"], first["by_token"]) == (None, "job:backup", True)
    assert tickwell(f"audit --app {app_name} --actor nobody").err == "No changes match.\n"
