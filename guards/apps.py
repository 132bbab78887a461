from django.apps import AppConfig


class GuardsConfig(AppConfig):
    name = "guards"

    def ready(self) -> None:
        from monitoring.evaluation.equipment import EQUIPMENT
        from registry.hooks import ERRANDS, GATES, SECTIONS

        from . import hooks

        SECTIONS.add(hooks.Guards(), order=50)
        GATES.add(hooks.ApprovedGuard(), order=40)
        ERRANDS.add(hooks.unapproved_guards, order=40)
        EQUIPMENT.add(hooks.equip_check)
