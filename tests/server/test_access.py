"""Who may ask. Every server here listens on loopback alone."""

from base64 import b64encode

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.server.listening import address_of
from tests.formats.samples import run

TOKEN = "a-token-of-enough-letters"


def test_without_a_token_the_host_must_name_this_machine(client):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:80", "[::1]:8000"):
        assert client("/info", Host=host).status == 200
    for host in ("site.example", "localhost.example", "127.0.0.1.example:80", "192.0.2.1", "", "["):
        refusal = client("/info", Host=host)
        assert refusal.status == 403 and "NER_PLUGINS_TOKEN" in refusal.json["detail"]


def test_pages_of_other_sites_cannot_post(client):
    assert client("/annotate", "a", Sec_Fetch_Site="cross-site").status == 403
    assert client("/annotate", "a", Sec_Fetch_Site="same-origin").status == 200
    assert client("/", Sec_Fetch_Site="cross-site").status == 200  # A link may be followed.


def basic(credentials):
    return f"Basic {b64encode(credentials.encode()).decode()}"


def test_a_token_guards_all_but_the_health_check(start, model):
    client = start(TOKEN)
    for path in ("/", "/info", "/openapi.json"):
        assert client(path).headers["WWW-Authenticate"].startswith("Basic")
    for path in ("/annotate", "/draw", "/setup", "/predict", "/webhook"):
        assert client(path, "a").status == 401
    for wrong in ("Bearer", f"Bearer {TOKEN}x", "Bearer é", "Basic a", basic(f"{TOKEN}:")):
        assert client("/annotate", "a", Authorization=wrong).status == 401
    assert model.batches == [] and client("/health").status == 200
    for right in (f"Bearer {TOKEN}", f"bearer  {TOKEN}", basic(f"anyone:{TOKEN}")):
        assert client("/annotate", "a", Authorization=right, Host="ner.example").status == 200
    assert {"token": []} in client("/openapi.json", Authorization=right).json["security"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "0"])
def test_an_address_beyond_loopback_needs_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        address_of(host, 8000, None)
    for weak in ("", "short"):
        with pytest.raises(InputError, match="could be guessed"):
            address_of(host, 8000, weak)
    assert address_of(host, 8000, TOKEN).port == 8000


def test_loopback_needs_none():
    hosts = [address_of(host, 0, None).host for host in ("localhost", "127.0.0.2", "[::1]")]
    assert hosts == ["127.0.0.1", "127.0.0.2", "::1"]


def test_the_command_says_why_it_cannot_start(client, tmp_path, capsys):
    for port, fault in [(client.port, "already in use"), (70000, "not a port"), (0, "absent.ner")]:
        assert run("serve", tmp_path / "absent.ner", "--port", port) == 1
        assert fault in capsys.readouterr().err
