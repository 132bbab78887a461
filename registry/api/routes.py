from . import agreements, bulk, dashboard, findings, inventory, lifecycle, policies, relations, versions, work

ROUTES = {
    prefix: viewset
    for module in (inventory, versions, relations, bulk, policies, lifecycle, findings, agreements, work, dashboard)
    for prefix, viewset in module.ROUTES.items()
}
