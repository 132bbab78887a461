from django.apps import AppConfig


class FmeaConfig(AppConfig):
    name = "fmea"
    verbose_name = "FMEA"
