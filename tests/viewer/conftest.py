from tests.viewer.chromium import browser, page  # noqa: F401
