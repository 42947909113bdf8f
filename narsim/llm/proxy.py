"""Which proxy, if any, lies between narsim and a server."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_for(endpoint: str) -> str | None:
    """The URL that the environment names, credentials and all. This machine is always reached directly."""
    url = urlsplit(endpoint)
    if _is_this_machine(url.hostname or "") or proxy_bypass(url.netloc):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified  # servers print 0.0.0.0
    return host.rpartition(".")[2] == "localhost"
