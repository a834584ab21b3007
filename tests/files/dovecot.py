"""Dovecot on loopback, with one account, and TLS under an authority of its own."""

import getpass
import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import trustme

from tests.live.processes import wait_until

PROGRAM = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
PASSWORD = "made-up"

_CONFIGURATION = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
default_internal_user = {user.pw_name}
default_internal_group = {group}
default_login_user = {user.pw_name}
first_valid_uid = 1
mail_location = maildir:{folder}/home/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user.pw_uid} gid={user.pw_gid} home={folder}/home
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {ports[0]}
  }}
  inet_listener imaps {{
    port = {ports[1]}
  }}
}}
"""


def is_installed():
    """The configuration is in the language of version 2.3, which Debian 12 has."""
    return bool(PROGRAM) and subprocess.check_output([PROGRAM, "--version"]).startswith(b"2.3")


class Dovecot:
    def __enter__(self):
        # Dovecot does not serve mail as root, so its folder must be one that others can enter.
        self.folder = folder = Path(tempfile.mkdtemp(prefix="dovecot"))
        folder.chmod(0o755)
        user = pwd.getpwnam("nobody" if os.getuid() == 0 else getpass.getuser())
        (folder / "home").mkdir()
        os.chown(folder / "home", user.pw_uid, user.pw_gid)
        authority, self.authority = trustme.CA(), str(folder / "authority.pem")
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        certificate.write_to_path(folder / "server.pem")
        with ExitStack() as stack:
            free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
            self.ports = [one.getsockname()[1] for one in free]
        group = grp.getgrgid(user.pw_gid).gr_name
        (folder / "dovecot.conf").write_text(
            _CONFIGURATION.format(
                folder=folder, user=user, group=group, password=PASSWORD, ports=self.ports
            )
        )
        self._process = subprocess.Popen([PROGRAM, "-F", "-c", folder / "dovecot.conf"])
        wait_until(self._is_listening, seconds=30)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports[1])) == 0

    def url(self, folder, scheme="imaps"):
        return f"{scheme}://ann%40x.org@127.0.0.1:{self.ports[scheme == 'imaps']}/{folder}"

    def session(self):
        context = ssl.create_default_context(cafile=self.authority)
        session = imaplib.IMAP4_SSL("127.0.0.1", self.ports[1], ssl_context=context)
        session.login("ann@x.org", PASSWORD)
        return session

    def deliver(self, folder, *messages, flags=None):
        with self.session() as session:
            session.create(folder)
            for message in messages:
                assert session.append(folder, flags, None, message.encode())[0] == "OK"
