from django.apps import AppConfig


class GuardsConfig(AppConfig):
    name = "guards"

    def ready(self) -> None:
        from monitoring.evaluation.equipment import EQUIPMENT
        from registry.concerns.finders import FINDERS, finders_in
        from registry.hooks import GATES, SECTIONS

        from . import concerns, hooks

        SECTIONS.add(hooks.Guards(), order=50)
        FINDERS.add(*finders_in(concerns), order=50)
        GATES.add(hooks.ApprovedGuard(), order=40)
        EQUIPMENT.add(hooks.equip_check)
