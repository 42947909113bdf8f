"""Join a Ray cluster, or start a private one that talks to this machine alone."""

import atexit
import logging
import os
import shutil
import socket
from urllib.parse import urlsplit

from narsim.errors import NarSimError, first_line
from narsim.progress import log

_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: bind to loopback, and do not look for an IP
    "RAY_USAGE_STATS_ENABLED": "0",
}


def connect(address: str | None, cores: int) -> None:
    """A connection that the program already has is used as it is. Ray closes ours at exit."""
    if address is None:
        os.environ.update(_PRIVATE)
    import ray

    if ray.is_initialized():
        return
    try:
        if address is None:
            _start(cores)
        else:
            _check_reachable(address)
            ray.init(address, **_QUIET)
    except (OSError, ValueError, RuntimeError) as error:
        what = f"join the Ray cluster at {address}" if address else "start Ray"
        raise NarSimError(f"Cannot {what}: {first_line(error)}") from error


def _start(cores: int) -> None:
    """Ray's API server is left out: even with the dashboard and usage reports off, it asks the metadata
    addresses of three clouds where it runs. No public setting stops that, and Ray Data does not need it.
    """
    from unittest.mock import patch

    import ray
    from ray._private import node, ray_constants

    log.info("Starting Ray on this machine.")
    ray_constants.ENABLE_RAY_CLUSTER = False  # in case Ray was imported before the variables were set
    with patch.object(node.Node, "start_api_server"):
        context = ray.init("local", num_cpus=cores, include_dashboard=False, **_QUIET)
    atexit.register(shutil.rmtree, context.address_info["session_dir"], ignore_errors=True)  # Ray leaves it
    atexit.register(ray.shutdown)  # the last registered runs first


def _check_reachable(address: str) -> None:
    """Ray itself retries a wrong address for many minutes."""
    if address == "auto":
        return
    head = urlsplit(f"//{address}")
    if "://" in address or not head.hostname or not head.port:
        raise ValueError("write runtime.address as HOST:PORT or auto, and run on a node of the cluster.")
    socket.create_connection((head.hostname, head.port), timeout=10).close()
