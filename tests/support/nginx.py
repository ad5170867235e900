"""A real nginx with deploy/nginx.conf, on a free loopback port."""

import getpass
import os
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import trustme

from tests.support.ports import free_port
from tests.support.server import wait_for

EXAMPLE = Path(__file__).parents[2] / "deploy" / "nginx.conf"


class Nginx:
    """It connects to the server from the address `source`. `trust` accepts its certificate."""

    def __init__(self, folder, server_port, source):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url, self.trust = f"https://127.0.0.1:{self.port}", ssl.create_default_context()
        authority = trustme.CA()
        authority.configure_trust(self.trust)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
        certificate.private_key_pem.write_to_path(folder / "privkey.pem")
        example = EXAMPLE.read_text()
        for theirs, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8000": f"127.0.0.1:{server_port}",
            "/etc/ssl/downwind": str(folder),
            "/var/log/nginx": str(folder),
        }.items():
            assert theirs in example
            example = example.replace(theirs, ours)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            f"daemon off; user {getpass.getuser()}; pid {folder}/pid; error_log {folder}/error.log;\n"
            f"events {{}} http {{ access_log {folder}/access.log; {temporary} proxy_bind {source};\n"
            f"{example}}}"
        )

    def __enter__(self):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        assert program, "nginx is not installed; `make test` installs it"
        self.process = subprocess.Popen([program, "-e", "stderr", "-c", self.folder / "nginx.conf"])
        wait_for(self._listens)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    @property
    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

    def _listens(self):
        assert self.process.poll() is None, "nginx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
