from . import (
    agreements,
    bulk,
    dashboard,
    findings,
    inventory,
    lifecycle,
    mlflow,
    policies,
    relations,
    strikes,
    versions,
    work,
)

ROUTES = {
    prefix: viewset
    for module in (
        inventory,
        versions,
        relations,
        bulk,
        policies,
        lifecycle,
        findings,
        agreements,
        work,
        dashboard,
        mlflow,
        strikes,
    )
    for prefix, viewset in module.ROUTES.items()
}
