from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "tenure_core"
    verbose_name = "Administration"
