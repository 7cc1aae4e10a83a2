from pathlib import Path

from setuptools import find_packages, setup


def read(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


RUNNING = [
    requirement
    for line in read("requirements-run.txt").splitlines()
    if (requirement := line.partition("#")[0].strip())
]

# For training, exporting, downloading and the word vectors.
TRAINING = [
    "conllu",
    "fonttools",
    "jieba",
    "llvmlite",
    "numba>=0.59",
    "onnx",
    "pillow",
    "pooch",
    "requests",
    "safetensors",
    "scipy",
    "tokenizers",
    "urllib3>=2",  # earlier releases let a download that was cut short pass
]

# AllenNLP's own pins no longer resolve, so it is installed with --no-deps. It imports these.
FOR_ALLENNLP = [
    "base58",
    "cached-path",
    "dill",
    "fairscale",
    "h5py",
    "jsonnet",
    "lmdb",
    "more-itertools",
    "nltk",
    "numpy>=2",
    "pytest",
    "scikit-learn>=1.10",
    "sentencepiece",
    "spacy>=3.8,<4",
    "tensorboardX",
    "termcolor",
    "torch>=2.6",
    "torchvision",
    "transformers>=4.49,<4.50",  # later releases lack the AdamW that AllenNLP subclasses
]

# What allennlp-models imports.
MODELS = ["datasets", "ftfy", "py-rouge", "setuptools<81", "word2number"]

RAY = ["ray[data]>=2.61"]

DEV = [
    "dkpro-cassis>=0.10",
    "httpx",
    "hypothesis",
    "mypy",
    "playwright",
    "pytest",
    "pytest-xdist",
    "ruff",
    "seqeval",
    "types-regex",
    "types-requests",
    "types-tabulate",
]

setup(
    name="ner-plugins",
    version="0.2.0",
    description="Nested, discontinuous and Chinese named-entity recognition for AllenNLP",
    long_description=read("README.md"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.14",
    packages=[*find_packages(include=["ner_plugins", "ner_plugins.*"]), "ner_plugins.templates"],
    # `init` shares its templates with the recipes.
    package_dir={"ner_plugins.templates": "training_config"},
    package_data={
        "ner_plugins": ["py.typed", "viewer/templates/*"],
        "ner_plugins.templates": ["*.libsonnet"],
    },
    py_modules=["ner_plugins_spacy"],
    install_requires=RUNNING + TRAINING + FOR_ALLENNLP,
    extras_require={"models": MODELS, "ray": RAY, "dev": DEV},
    entry_points={
        "console_scripts": ["ner-plugins = ner_plugins.commands:main"],
        "spacy_factories": ["ner_plugins = ner_plugins_spacy:make_component"],
    },
)
