"""A PostgreSQL of the tests' own on loopback, with TLS, and PgBouncer in front of it in transaction mode."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from support.project import need, wait_for

PASSWORD = "hush:@1"
# PostgreSQL does not run as root.
USER = {"user": "nobody", "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def certify(folder):
    """Writes ca.pem, and server.pem with server.key for localhost."""
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    leaf = ["-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE", "-CA", "ca.pem"]
    for words in (
        ["-subj", "/CN=tests", "-keyout", "ca.key", "-out", "ca.pem"],
        ["-subj", "/CN=localhost", "-keyout", "server.key", "-out", "server.pem", *leaf, "-CAkey", "ca.key"],
    ):
        subprocess.run([*new, *words], cwd=folder, check=True, capture_output=True)


class Postgres:
    def __enter__(self):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        pooler = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
        need(initdb and pooler, "PostgreSQL or PgBouncer")
        self.bin, self.folder = Path(initdb).resolve().parent, Path(tempfile.mkdtemp())
        self.port, self.pooler_port = free_port(), free_port()
        certify(self.folder)
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "users").write_text(f'"team" "{PASSWORD}"\n')
        (self.folder / "pooler.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {self.pooler_port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        for path in [self.folder, *self.folder.iterdir()] if USER else []:
            shutil.chown(path, "nobody")
        # A collation in which ids would sort wrongly, unless the tables say otherwise.
        collation = ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-u-kn"]
        options = ["-U", "team", "--pwfile=password", "-A", "scram-sha-256", "--no-sync", *collation]
        assert self.spawn(initdb, "-D", "data", *options).wait() == 0, (self.folder / "log").read_text()
        self.start()
        self.pooler = self.spawn(pooler, "pooler.ini")
        self.wait_until_ready(self.pooler, self.pooler_port)
        return self

    def __exit__(self, *_):
        self.pooler.kill()
        self.pooler.wait()
        self.crash()
        shutil.rmtree(self.folder)

    def spawn(self, *command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, env={}, stdout=log, stderr=log, **USER)

    def wait_until_ready(self, process, port):
        def is_ready():
            assert process.poll() is None, f"{process.args[0]} exited"
            return subprocess.run([self.bin / "pg_isready", "-qh", "127.0.0.1", "-p", str(port)]).returncode == 0

        try:
            wait_for(is_ready)
        except AssertionError as error:
            error.add_note((self.folder / "log").read_text(errors="replace")[-2000:])
            raise

    def start(self):
        """Its default would lose acknowledged commits in a crash."""
        tls = ["--ssl=on", "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key"]
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = self.spawn(self.bin / "postgres", "-D", "data", *where, *tls, "--synchronous_commit=off")
        self.wait_until_ready(self.process, self.port)

    def crash(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, host="127.0.0.1", pooled=False):
        return f"postgres://team:hush%3A%401@{host}:{self.pooler_port if pooled else self.port}/postgres"

    def new_store(self, **options):
        return f"{self.url(**options)}?schema=t{uuid.uuid4().hex}"

    def query(self, sql):
        command = [self.bin / "psql", "-XAtc", sql, self.url()]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
