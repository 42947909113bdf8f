"""Most of these tests reach the model through the judge, as users do."""

from tests.judge.conftest import make_judge, no_real_account, server, triples

__all__ = ["make_judge", "no_real_account", "server", "triples"]
