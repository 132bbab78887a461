from . import checks, data

ROUTES = {**data.ROUTES, **checks.ROUTES}
