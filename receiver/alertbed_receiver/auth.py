"""Who may post: the holder of the bearer token, or of the user name and password."""

import base64
import hmac

from alertbed_core.errors import InputError
from alertbed_core.settings import Settings, is_loopback, split_address


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._credentials: dict[str, bytes] = {}
        if settings.webhook_token:
            self._credentials["bearer"] = settings.webhook_token.encode()
        if settings.webhook_user:
            self._credentials["basic"] = base64.b64encode(
                f"{settings.webhook_user}:{settings.webhook_password}".encode()
            )
        host, _ = split_address(settings.listen)
        if not (self._credentials or is_loopback(host) or settings.allow_unauthenticated):
            raise InputError(
                f"Anyone who can reach {settings.listen} could post alerts. Set ALERTBED_WEBHOOK_TOKEN, or "
                "ALERTBED_WEBHOOK_USER and ALERTBED_WEBHOOK_PASSWORD, or pass --allow-unauthenticated."
            )

    @property
    def challenge(self) -> str:
        return ", ".join(f'{scheme.title()} realm="alertbed"' for scheme in self._credentials)

    def admits(self, authorization: str) -> bool:
        if not self._credentials:
            return True
        scheme, _, offered = authorization.partition(" ")
        expected = self._credentials.get(scheme.lower())
        return bool(expected and hmac.compare_digest(offered.strip().encode(errors="replace"), expected))
