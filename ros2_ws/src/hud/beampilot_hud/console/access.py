"""Who may use the console."""

import hmac
import secrets
import socket
from dataclasses import dataclass
from ipaddress import ip_address

from beampilot_core.errors import InputError
from beampilot_core.params_file import config_folder

MIN_TOKEN = 16  # characters


def kept_token() -> str:
    """Return this user's token. It is made once, so that a phone's bookmark goes on working."""
    path = config_folder() / "console-token"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(f"{secrets.token_urlsafe(18)}\n", encoding="utf-8")
    token = path.read_text("utf-8-sig", "replace").strip()
    if len(token) < MIN_TOKEN or not token.isascii() or not token.isprintable():
        raise InputError(f"{path} must hold {MIN_TOKEN} or more ASCII characters, or be deleted")
    return token


@dataclass(frozen=True)
class Access:
    token: str  # empty on loopback

    def knows_host(self, name: str) -> bool:
        """A hostile site can point its own name at this computer, but then sends that name."""
        try:
            return ip_address(name.strip("[]")).is_loopback or bool(self.token)
        except ValueError:
            own = socket.gethostname().lower()
            ours = (own, f"{own.partition('.')[0]}.local") if self.token else ()
            return name in ("localhost", *ours)

    def admits(self, offered: str) -> bool:
        return not self.token or hmac.compare_digest(offered.encode(), self.token.encode())
