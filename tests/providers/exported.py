"""Shorthands for the tests of the provider modules."""

import importlib

import pytest

from providers.loopback import PROVIDERS, answers

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


def export(provider, tools, **options):
    return importlib.import_module(f"toolcast_adapters.{provider}").export(tools, **options)


def texts(provider, messages):
    return [text for _, text, _ in answers(provider, messages)]
