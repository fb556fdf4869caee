import socket

import pytest

from foodkb.stack.home import LOOPBACK, address, claim_port, secret


@pytest.fixture
def usual():
    """A listening socket, whose port stands for a service's usual one."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        yield listener


def claimed(home, usual_port):
    with claim_port(home, "service", usual_port) as port:
        return port


def test_a_secret_is_made_once_and_for_its_owner_alone(tmp_path):
    made = secret(tmp_path / "one", "token", digits=40)
    assert len(made) == 40
    assert secret(tmp_path / "one", "token") == made != secret(tmp_path / "two", "token", 40)
    assert (tmp_path / "one/secrets/token").stat().st_mode & 0o777 == 0o600


def test_the_usual_port_is_taken_when_it_is_free(tmp_path, usual):
    port = usual.getsockname()[1]
    usual.close()
    assert claimed(tmp_path, port) == port
    assert address(tmp_path, "service") == f"http://127.0.0.1:{port}"


def test_a_busy_port_gives_way_to_another_which_is_then_kept(tmp_path, usual):
    port = usual.getsockname()[1]
    other = claimed(tmp_path, port)
    usual.close()
    assert claimed(tmp_path, port) == other != port


def test_two_workspaces_that_start_together_get_different_ports(tmp_path, usual):
    port = usual.getsockname()[1]
    usual.close()
    with claim_port(tmp_path / "one", "service", port) as first:
        assert first == port != claimed(tmp_path / "two", port)
