"""The host makes its download folder before it opens any file, even a local one."""

import os
import tempfile

from allennlp.common import file_utils

try:
    os.makedirs(file_utils.CACHE_DIRECTORY, exist_ok=True)
except OSError:
    _until_exit = tempfile.TemporaryDirectory(prefix="ner-plugins-")
    file_utils.CACHE_DIRECTORY = _until_exit.name
