"""An app's administrator can never reach, or grant, beyond the app."""

import grpc
import pytest

from tests.node.people import PASSWORD, fresh_name, numbered, person
from tests.node.puppet import Puppet
from tests.node.shop import HOUR, refused
from tests.waiting import wait_until
from tickwell.v1 import accounts_pb2 as pb
from tickwell.v1 import scheduler_pb2 as api
from tickwell.v1.scheduler_pb2_grpc import SchedulerServiceStub


@pytest.fixture
def boss(lite):
    return person(lite.node, {lite.app: "admin", "elsewhere": "operator"})


def test_an_apps_admin_manages_its_members(lite, boss):
    member = boss.CreateUser(name=fresh_name(), roles=numbered({lite.app: "viewer"})).user
    assert member.manageable
    assert boss.UpdateUser(name=member.name, disabled=True).user.disabled
    with refused("FAILED_PRECONDITION", "Enable"):
        boss.CreateLink(name=member.name)
    first = boss.ListUsers(limit=1)
    rest = boss.ListUsers(limit=1, cursor=first.next_cursor)
    assert [first.users[0].name, rest.users[0].name] == sorted([boss.name, member.name])
    assert not rest.next_cursor
    with refused("ALREADY_EXISTS"):
        boss.CreateUser(name=member.name.upper(), roles=numbered({lite.app: "viewer"}))
    boss.DeleteUser(name=member.name)
    assert [user.name for user in boss.ListUsers().users] == [boss.name]


@pytest.mark.parametrize("app", ["*", "elsewhere"])
def test_an_apps_admin_grants_nothing_beyond_it(lite, boss, app):
    with refused("PERMISSION_DENIED", "role admin"):
        boss.CreateUser(name=fresh_name(), roles=numbered({lite.app: "viewer", app: "viewer"}))
    for role in ("admin", None):
        with refused("PERMISSION_DENIED"):
            boss.UpdateUser(name=boss.name, roles=numbered({app: role}))
    for grant in (f"{app}:view", "admin"):
        with refused("PERMISSION_DENIED"):
            boss.CreateToken(name=lite.app, grants=[f"{lite.app}:view", grant])


@pytest.mark.parametrize("further", [{"*": "admin"}, {"*": "viewer"}, {"elsewhere": "viewer"}])
def test_an_account_that_reaches_further_cannot_be_taken_over(lite, boss, further):
    name = person(lite.node, further).name
    with refused("NOT_FOUND"):
        boss.GetUser(name=name)
    seen = boss.UpdateUser(name=name, roles=numbered({lite.app: "viewer"})).user
    assert (dict(seen.roles), seen.manageable) == ({lite.app: pb.ROLE_VIEWER}, False)
    for call, fields in (
        ("CreateLink", {}),
        ("DeleteUser", {}),
        ("UpdateUser", {"disabled": True}),
    ):
        with refused("PERMISSION_DENIED", "beyond your apps"):
            getattr(boss, call)(name=name, **fields)
    entries = boss.ListAuditEntries(subject=f"user:{name}").entries
    assert [entry.after_json for entry in entries] == [f'{{"roles":{{"{lite.app}":"viewer"}}}}']


def test_a_link_ends_when_its_user_outgrows_its_maker(lite, boss):
    made = boss.CreateUser(name=fresh_name(), roles=numbered({lite.app: "viewer"}))
    with refused("PERMISSION_DENIED"):
        boss.CreateLink(name=made.user.name, kind=pb.LINK_KIND_SIGN_IN)
    lite.api.UpdateUser(name=made.user.name, roles=numbered({"*": "admin"}))
    with refused("NOT_FOUND"):
        boss.RedeemLink(secret=made.link.secret, password=PASSWORD)


def test_an_apps_admin_has_only_its_tokens(lite, boss):
    lite.api.CreateToken(name=(wider := f"{lite.app}w"), grants=[f"{lite.app}:view", "far:view"])
    boss.CreateToken(name=lite.app, grants=[f"{lite.app}:execute"])
    assert [token.name for token in boss.ListTokens().tokens] == [lite.app]
    with refused("NOT_FOUND"):
        boss.RevokeToken(name=wider)
    assert boss.RevokeToken(name=lite.app).token.revoked_at_us


def test_an_apps_admin_has_only_its_programs(lite, boss):
    edit = {"job": "job", "values": {"program": {"command": "true"}}, "set_fields": ["program"]}
    boss.ApplyJobs(app=lite.app, edits=[edit])
    assert boss.GetJob(app=lite.app, job="job").job.definition.program.command == "true"
    with refused("PERMISSION_DENIED", "admin"):
        boss.ApplyJobs(app="elsewhere", edits=[edit])
    operator = person(lite.node, {"*": "operator"})
    assert operator.GetJob(app=lite.app, job="job").job.definition.program.command == ""


def test_a_lesser_role_ends_an_open_stream(lite, boss):
    puppet = Puppet(lite.app, {"job": {}})
    puppet.connect(lite.node, boss.secret)
    lite.api.UpdateUser(name=boss.name, roles=numbered({lite.app: "viewer"}))
    assert wait_until(lambda: puppet.error).code() == grpc.StatusCode.PERMISSION_DENIED
    puppet.disconnect()


@pytest.mark.parametrize("name", ["", " ", "a b", "-a", "<b>", "a:b", "a/b", "x" * 101])
def test_a_bad_name_is_refused(lite, name):
    with refused("INVALID_ARGUMENT", "name") as refusal:
        lite.api.CreateUser(name=name)
    assert refusal.detail.field == "name"


def test_a_wait_that_outlasts_its_user_tells_them_nothing(lite, boss):
    run = lite.submit(delay_us=HOUR)
    asked = api.WaitRunRequest(run={"id": run.run_id})
    waiting = SchedulerServiceStub(boss.channel).WaitRun.future(asked, metadata=boss.metadata)
    boss.GetRun(run=asked.run)  # The wait was sent first, on the same connection.
    lite.api.DeleteUser(name=boss.name)
    lite.cancel(run)
    assert waiting.code() == grpc.StatusCode.UNAUTHENTICATED
