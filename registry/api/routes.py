from . import agreements, bulk, dashboard, findings, inventory, lifecycle, mlflow, policies, relations, versions, work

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
    )
    for prefix, viewset in module.ROUTES.items()
}
