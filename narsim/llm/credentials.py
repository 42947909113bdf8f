"""The secrets that a request carries, and how to keep them out of messages."""

import base64
import os
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from narsim.errors import NarSimError
from narsim.llm.protocol import quotable
from narsim.llm.settings import LLMSettings


class Credentials:
    """The key from the environment, what `base_url` holds beyond the endpoint, and a proxy's login."""

    def __init__(self, settings: LLMSettings, proxy: str | None = None) -> None:
        variable = settings.api_key_env
        self.key = os.environ.get(variable, "").strip()
        if settings.needs_key and not self.key:
            raise NarSimError(
                f"The judge needs a key in {variable}. Or set judge.base_url to a local server, "
                "or judge.backend=transformers."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise NarSimError(f"The key in {variable} has a line break or a non-ASCII character in it.")
        url = urlsplit(settings.url)
        self.query = dict(parse_qsl(url.query))
        self.headers = {}
        secrets = [self.key, *self.query.values()]
        if url.username or url.password:
            user, password = unquote(url.username or ""), unquote(url.password or "")
            token = base64.b64encode(f"{user}:{password}".encode()).decode()
            self.headers["Authorization"] = f"Basic {token}"
            secrets += [user, password, token]
        if proxy and "@" in proxy:
            login = proxy.rpartition("@")[0].partition("://")[2]
            secrets += [*login.split(":"), *map(unquote, login.split(":"))]
        spellings = {*secrets, *(quote(secret, safe="") for secret in secrets), url.query} - {""}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def scrub(self, text: str) -> str:
        """A server's words as one short printable line, less any secret that it echoed."""
        for secret in self._secrets:
            whole_word = len(secret) < 8  # a user called "me" must not mangle "message"
            text = re.sub(
                rf"(?<!\w){re.escape(secret)}(?!\w)" if whole_word else re.escape(secret), "***", text
            )
        if len(self.key) >= 8:  # servers echo a key's two ends with its middle masked
            ends = re.escape(self.key[:4]), re.escape(self.key[-4:])
            text = re.sub(rf"\b{ends[0]}[\w-]*(\*|\.\.\.)[\w*.-]*|(\*|\.\.\.)[\w-]*{ends[1]}\b", "***", text)
        return quotable(text)
