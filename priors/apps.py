from importlib import import_module

from django.apps import AppConfig


class PriorsConfig(AppConfig):
    name = "priors"

    def ready(self) -> None:
        import_module("priors.withdrawal")
