"""The requests that Label Studio makes of an ML backend."""

import pytest

from ner_plugins.formats import read_documents
from tests.formats.samples import quoted, save


def config(options='<Label value="ADR"/><Label value="Drug"/>', text='value="$body"'):
    labels = f'<Labels name="ner" toName="post">{options}</Labels>'
    return f'<View>{labels}<Text name="post" {text}/></View>'


def predict(client, layout, *data):
    tasks = [{"id": number, "data": each, "annotations": []} for number, each in enumerate(data)]
    parameters = {"login": None, "password": None, "context": None}
    body = {"tasks": tasks, "project": "1.17", "label_config": layout, "params": parameters}
    return client("/predict", body)


def labels_in(prediction):
    return [(each["from_name"], *each["value"]["labels"]) for each in prediction["result"]]


def test_each_task_gets_suggestions_in_the_projects_own_names(client, tmp_path):
    version = client("/setup", {"project": "1.17", "schema": config()}).json["model_version"]
    data = {"body": "😀 rash", "text": "aspirin"}
    found, nothing = predict(client, config(), data, {"body": 12}).json["results"]
    value = {"start": 2, "end": 6, "labels": ["ADR"], "text": "rash"}
    result = {"id": "m1", "from_name": "ner", "to_name": "post", "type": "labels", "score": 0.75}
    assert found == {"result": [result | {"value": value}], "score": 0.75, "model_version": version}
    assert nothing == {"result": [], "score": None, "model_version": version}
    accepted = [{"data": {"body": data["body"]}, "annotations": [found]}]
    export = save(tmp_path / "export.json", accepted)
    assert quoted(read_documents(export, "label-studio")) == [("ADR", "rash")]


def test_the_version_follows_the_model(start, model):
    def version():
        return start()("/setup", {"schema": config()}).json["model_version"]

    first, again = version(), version()
    model.card = {**model.card, "date": "2027-02-01"}
    assert first == again != version()


@pytest.mark.parametrize(
    "options, expected",
    [
        ('<Label value="adr"/><Label value="Medicine" alias="Drug"/>', ["Drug", "adr"]),
        ('<Label value="ADR" alias="A"/><Label value="adr"/>', ["A"]),
        ('<Label value="Any" predicted_values="ADR, Drug"/>', ["Any", "Any"]),
    ],
)
def test_labels_are_matched_to_those_of_the_project(client, options, expected):
    [found] = predict(client, config(options), {"body": "aspirin rash"}).json["results"]
    assert labels_in(found) == [("ner", label) for label in expected]


def test_several_texts_and_controls_each_get_their_own(client):
    layout = """<View><Text name="a" value="$post.title"/><Text name="b" value="$body"/>
        <Labels name="drugs" toName="a"><Label value="Drug"/></Labels>
        <Labels name="all" toName="b" value="$options"/></View>"""
    data = {"post": {"title": "aspirin rash"}, "body": "rash"}
    [found] = predict(client, layout, data).json["results"]
    assert labels_in(found) == [("drugs", "Drug"), ("all", "ADR")]
    assert [each["id"] for each in found["result"]] == ["m1", "m2"]


def test_what_a_project_cannot_show_is_counted_in_the_log(client, caplog):
    data = {"body": "aspirin gave neck and hip pain"}
    [found] = predict(client, config('<Label value="ADR"/>'), data).json["results"]
    assert [each["value"]["text"] for each in found["result"]] == ["hip pain"]
    assert "1 of the label Drug, which the project lacks, 1 discontinuous" in caplog.text


def test_a_project_that_could_get_nothing_is_refused_when_it_connects(client, caplog):
    for layout in (config('<Label value="PER"/>'), config(text='value="$u" valueType="url"')):
        assert client("/setup", {"schema": layout}).status == 422
    assert caplog.text.count("the model's labels: ADR, Drug") == 2
    assert 'lacks "body"' in predict(client, config(), {"text": "a"}).json["detail"]


def test_events_are_acknowledged_but_training_is_not_pretended(client):
    assert client("/webhook", {"action": "ANNOTATION_CREATED"}).status == 200
    assert client("/webhook", {"action": "START_TRAINING"}).status == 501
