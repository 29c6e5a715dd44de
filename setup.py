"""Hands the metadata in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = parser["DEFAULT"]

setup(
    author=settings["author"],
    license_expression=settings["license"],
    keywords=settings["keywords"].split(),
    python_requires=">=" + settings["min_python"],
    install_requires=settings["requirements"].split(),
    extras_require={
        extra: settings[f"{extra}_requirements"].split()
        for extra in ("explore", "biom", "nexus", "obo", "skbio", "dask", "search", "dev", "bench")
    },
    entry_points={"console_scripts": settings["console_scripts"].split()},
    packages=find_packages(include=["hilbert_nbdev*"]),
    package_data={"hilbert_nbdev": ["py.typed", "__init__.pyi"]},
)
