from . import agreements, bulk, findings, inventory, lifecycle, policies, work

ROUTES = {
    **inventory.ROUTES,
    **bulk.ROUTES,
    **policies.ROUTES,
    **lifecycle.ROUTES,
    **findings.ROUTES,
    **agreements.ROUTES,
    **work.ROUTES,
}
