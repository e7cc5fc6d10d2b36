"""Database URLs work as people write them, and their passwords stay unsaid."""

import pytest

from tickwell_scheduler.settings import StartupError
from tickwell_scheduler.store.migration import migrate_database
from tickwell_scheduler.store.url import describe, parse_url


@pytest.mark.parametrize(
    ("text", "password", "shown"),
    [
        ("postgres://u:s3cret@db/jobs", "s3cret", "postgresql://u@db/jobs"),
        (" postgresql+psycopg2://u:p%40ss@db:5/jobs\n", "p@ss", "postgresql://u@db:5/jobs"),
        ("PostgreSQL://u:p@ss@word@db/jobs?sslmode=require", "p@ss@word", "postgresql://u@db/jobs"),
        ("mariadb://u:a#b/c@[::1]:3306/jobs?charset=utf8", "a#b/c", "mysql://u@[::1]:3306/jobs"),
        ("mysql+pymysql://root@db/jobs", None, "mysql://root@db/jobs"),
        ("sqlite:////var/lib/a@b@c.db", None, "sqlite:////var/lib/a@b@c.db"),
    ],
)
def test_a_url_is_read_as_meant(text, password, shown):
    url = parse_url(text)
    assert (url.password, describe(url)) == (password, shown)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("u:s3cret@db/jobs", "not a database URL"),
        ("postgresql://u:s3cret@db:port/jobs", "not a database URL"),
        ("postgress://u:s3cret@db/jobs", "Did you mean 'postgresql'"),
        ("mysql://u:s3cret@db", "names no database"),
        ("mysql://u:a@s3cret/b@db/jobs", "%40"),
        ("mysql://u:s3cret@127.0.0.1/jobs?useSSL=true", "unknown option 'usessl'"),
        ("sqlite://jobs.db", "needs a file"),
        ("sqlite:///:memory:", "needs a file"),
    ],
)
def test_a_bad_url_is_refused_without_its_password(text, words):
    with pytest.raises(StartupError, match=words) as refusal:
        migrate_database(text)
    assert "s3cret" not in str(refusal.value)


def test_a_wrong_password_or_database_is_one_line(server_database_url):
    password = parse_url(server_database_url).password
    for wrong in (server_database_url.replace(password, "s3cret"), server_database_url + "x"):
        with pytest.raises(StartupError, match="Cannot use the database") as refusal:
            migrate_database(wrong)
        assert not any(text in str(refusal.value) for text in ("\n", "s3cret", password))


def test_libpqs_options_are_honoured(postgres_url):
    with pytest.raises(StartupError, match="SSL"):
        migrate_database(postgres_url + "?sslmode=require")
    with pytest.raises(StartupError, match="requires channel_binding"):
        migrate_database(postgres_url + "?channel_binding=require")
    needless = "connect_timeout=3&keepalives=1&keepalives_idle=30&gssencmode=disable"
    assert "Migrated" in migrate_database(f"{postgres_url}?sslmode=disable&{needless}")


def test_a_file_that_is_not_a_database_is_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("not SQLite " * 100)
    with pytest.raises(StartupError, match="not a database"):
        migrate_database(f"sqlite:///{tmp_path}/notes.txt")
