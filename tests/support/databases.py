"""Real databases for the tests. PostgreSQL is a throwaway cluster that they start themselves."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support import free_port, need


def postgres_programs():
    """The folder of `initdb`, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


class Cluster:
    def __init__(self, programs):
        self.programs = programs
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="dogudana-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N")

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", action, "-D", "data", "-w", "-m", "fast", "-l", "log", "-o", options)

    def new_database(self):
        import psycopg

        server = f"postgresql://postgres@127.0.0.1:{self.port}"
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __enter__(self):
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)

    def _run(self, program, *args):
        command = [self.programs / program, *args]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)


@pytest.fixture(scope="session")
def cluster():
    with Cluster(need(postgres_programs(), "PostgreSQL's server programs")) as running:
        yield running


@pytest.fixture(scope="session")
def pgbouncer(cluster):
    """The port of a pooler in transaction mode, which keeps no state between transactions."""
    program = need(shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"), "PgBouncer")
    port, config = free_port(), cluster.folder / "pgbouncer.ini"
    config.write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        "log_connections = 0\nlog_disconnections = 0\nlog_stats = 0\n"
    )
    options = {"user": cluster.user, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, config], **options) as process:
        try:
            assert any("process up" in line for line in process.stderr)
            yield port
        finally:
            process.kill()


@pytest.fixture(params=["sqlite", "postgres"])
def store_location(request, private_store, monkeypatch):
    """An empty store of each kind, which is also the default one for this test.

    A test that names "pgbouncer" as an indirect parameter gets PostgreSQL behind that.
    """
    from dogudana.store.database import Store

    location = str(private_store)
    if request.param != "sqlite":
        cluster = request.getfixturevalue("cluster")
        location = cluster.new_database()
    if request.param == "pgbouncer":
        port = request.getfixturevalue("pgbouncer")
        location = location.replace(f":{cluster.port}/", f":{port}/")
    monkeypatch.setenv("DOGUDANA_STORE", location)
    yield location
    Store.at(location).disconnect()
