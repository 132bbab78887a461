from . import agreements, findings, inventory, lifecycle, policies

ROUTES = {**inventory.ROUTES, **policies.ROUTES, **lifecycle.ROUTES, **findings.ROUTES, **agreements.ROUTES}
