"""A throwaway PostgreSQL cluster on loopback, which can be stopped and started again."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing

PASSWORD = "s3cret-of-the-team"


def binaries():
    """The folder of PostgreSQL's server programs, or None."""
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), key=lambda path: float(path.split("/")[4]))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return initdb and os.path.dirname(os.path.realpath(initdb))


class Cluster:
    def __init__(self, durable=False):
        self.folder = tempfile.mkdtemp(prefix="vlk-postgres-")
        self.data = os.path.join(self.folder, "data")
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._names = itertools.count()
        secret = os.path.join(self.folder, "password")
        with open(secret, "w") as file:
            file.write(PASSWORD)
        self._run("initdb", self.data, "-NU", "vlk", "-A", "scram-sha-256", "--pwfile", secret, "-EUTF8", "--no-locale")
        with open(os.path.join(self.data, "postgresql.conf"), "a") as file:
            file.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            file.write(f"fsync = {durable}\n")
        self.running = False
        self.start()

    def _run(self, program, *arguments):
        command = [os.path.join(binaries(), program), *arguments]
        done = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *options):
        if not self.running:
            self._run("pg_ctl", "start", "-wD", self.data, "-l", os.path.join(self.folder, "log"), *options)
        self.running = True

    def stop(self, mode="fast"):
        if self.running:
            self._run("pg_ctl", "stop", "-wD", self.data, "-m", mode)
        self.running = False

    def use_tls(self):
        """Offer TLS until the next stop, with a certificate that nobody has signed. Returns its path."""
        key, certificate = (os.path.join(self.data, f"server.{kind}") for kind in ("key", "crt"))
        made = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-keyout", key, "-out", certificate)
        names = ("-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1")
        subprocess.run(
            ["openssl", "req", "-x509", "-nodes", *made, *names], user=self._user, capture_output=True, check=True
        )
        self.stop()
        self.start("-o", "-c ssl=on")
        return certificate

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def url(self, database, user="vlk", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        name = f"team{next(self._names)}"
        ask(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def dump(self, url):
        return self._run("pg_dump", url)


def ask(url, sql, *parameters):
    import psycopg

    with closing(psycopg.connect(url, autocommit=True)) as connection:
        cursor = connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []
