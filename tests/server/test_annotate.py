"""/annotate, its queue, and the routes that describe the server."""

import pytest

from ner_plugins.server import batcher, listening
from ner_plugins.server.app import MAX_TEXTS
from ner_plugins.server.messages import MAX_BODY_BYTES
from tests.server.stand_ins import answer

RASH = {"label": "ADR", "spans": [[2, 6]], "text": "rash", "score": 0.75}


def test_a_text_gives_a_document_and_a_list_gives_a_list(client):
    expected = {"text": "😀 rash", "mentions": [RASH]}
    assert client("/annotate", {"text": "😀 rash"}).json == expected
    assert client("/annotate", "😀 rash").json == expected
    given = ["", {"id": 7, "tokens": ["a", "rash"]}, "\ud83d rash", "neck and hip pain"]
    empty, tokenised, halved, broken = client("/annotate", given).json
    assert empty == {"text": "", "mentions": []}
    assert tokenised == {"id": 7, "text": "a rash", "mentions": [RASH], "tokens": ["a", "rash"]}
    assert halved == {"text": "\ud83d rash", "mentions": [RASH]}
    assert [each["spans"] for each in broken["mentions"]] == [[[0, 4], [13, 17]], [[9, 17]]]
    assert client("/annotate", []).json == []


def test_a_body_is_read_as_curl_or_a_windows_file_gives_it(client):
    form = "application/x-www-form-urlencoded"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        found = client("/annotate", '{"text": "苏 rash"}\r\n'.encode(encoding), Content_Type=form)
        assert found.json["mentions"] == [RASH] and "苏".encode() in found.body
    assert client("/annotate", iter([b'"a ra', b'sh"'])).json["mentions"] == [RASH]


def test_a_faulty_body_is_told_its_fault(client):
    for body, fault in [
        (b"", "not JSON"),
        (b"a rash", 'send {"text"'),
        ('"café"'.encode("latin-1"), "UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"null", "is not an object"),
        ({"txt": "a"}, 'has no "text"'),
        (["a", {"text": 5}], 'item 2 of the list: "text" is 5'),
        ("refuse this", "cannot read"),
    ]:
        refusal = client("/annotate", body)
        assert refusal.status == 422 and fault in refusal.json["detail"]


def test_too_much_is_refused_before_the_model_sees_it(client, model):
    # The first sends its headers alone, so it is answered with no body read.
    declared = client("/annotate", b"", Content_Length=str(10**12))
    chunked = client("/annotate", iter([b" " * MAX_BODY_BYTES, b'"a"']))
    whole = client("/annotate", "a" * MAX_BODY_BYTES)
    for refusal in (declared, chunked, whole):
        assert refusal.status == 413 and "5,000,000 bytes" in refusal.json["detail"]
    assert client("/annotate", [""] * (MAX_TEXTS + 1)).status == 413
    assert model.batches == []
    assert client("/annotate", b'"a"'.ljust(MAX_BODY_BYTES)).status == 200


def queued(client, model, bodies):
    """Connections whose requests wait, while the model is held at a first one."""
    model.may_work.clear()
    first = client.send("/annotate", "first")
    assert model.is_working.wait(30)
    connections = []
    for body in bodies:
        connections.append(client.send("/annotate", body))
        # This is read later than that request, and answered while the model is busy.
        assert client("/health").json == {"status": "UP"}
    return [first, *connections]


def test_requests_that_wait_together_share_a_batch(client, model):
    connections = queued(client, model, ["a", ["b", "c"], [], "d"])
    model.may_work.set()
    _, a, (b, c), nothing, d = (answer(each).json for each in connections)
    assert ([each["text"] for each in (a, b, c, d)], nothing) == (list("abcd"), [])
    assert model.batches == [["first"], list("abcd")]


def test_one_failure_in_a_batch_reaches_no_other_request(client, model):
    connections = queued(client, model, ["a", "fail private", "refuse private", "b"])
    model.may_work.set()
    answers = [answer(each) for each in connections]
    assert [each.status for each in answers] == [200, 200, 500, 422, 200]
    assert b"fail private" not in answers[3].body
    assert client("/annotate", "a rash").json["mentions"] == [RASH]


@pytest.mark.parametrize("limit, size", [("REQUESTS", 2), ("BYTES", 13)])
def test_a_full_queue_refuses_at_once_and_then_recovers(client, model, monkeypatch, limit, size):
    monkeypatch.setattr(batcher, f"MAX_WAITING_{limit}", size)
    *accepted, last = queued(client, model, ["aaaa", "bbbb", "cccc"])
    refusal = answer(last)
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    model.may_work.set()
    assert [answer(each).status for each in accepted] == [200] * 3
    assert client("/annotate", "cccc").status == 200


def test_a_client_that_gave_up_costs_no_work(client, model, monkeypatch, caplog):
    monkeypatch.setattr(batcher, "_LONG_WAIT_SECONDS", 0)
    first, leaving, staying = queued(client, model, ["gone", "here"])
    leaving.close()
    client("/health")
    model.may_work.set()
    assert answer(first).status == answer(staying).status == 200
    assert (model.batches, caplog.text) == ([["first"], ["here"]], "")


def test_what_is_unfinished_long_after_a_stop_is_told_so(start, model, monkeypatch):
    monkeypatch.setattr(listening, "GRACE_SECONDS", 0.01)
    client = start()
    connections = queued(client, model, ["a"])
    client.server.should_exit = True
    for refusal in map(answer, connections):
        assert refusal.status == 503 and "stopping" in refusal.json["detail"]


def test_the_server_describes_its_model_and_itself(client, model):
    assert client("/info").json == model.card
    paths = client("/openapi.json").json["paths"]
    assert set(paths) == {"/annotate", "/info", "/health", "/setup", "/predict", "/webhook"}
    described = paths["/annotate"]["post"]["responses"]["200"]["content"]["application/json"]
    mention = described["schema"]["anyOf"][0]["properties"]["mentions"]["items"]
    assert set(mention["properties"]) == {*RASH, "attributes", "concepts"}
    assert client("/docs").status == client("/redoc").status == 404
