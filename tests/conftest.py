import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def demo_archive(tmp_path_factory):
    """Trains a demo recipe the first time that it is asked for."""
    from tests.support import train

    archives = {}

    def archive(name):
        if name not in archives:
            archives[name] = train(f"demo/{name}", tmp_path_factory.mktemp(name))
        return archives[name]

    return archive


@pytest.fixture(scope="session")
def demo_model(demo_archive):
    """The model.ner of a demo recipe."""

    def model(name):
        if not (path := demo_archive(name).with_name("model.ner")).exists():
            from ner_plugins.workflows.exporting import export

            export(demo_archive(name), path)
        return path

    return model
