from registry.bulk import api as bulk
from registry.dashboard import api as dashboard
from registry.dependencies import api as dependencies
from registry.findings import api as findings
from registry.inventory import api as inventory
from registry.lifecycle import api as lifecycle
from registry.mlflow import api as mlflow
from registry.policies import api as policies
from registry.retirement import api as retirement
from registry.reviews import api as reviews
from registry.strikes import api as strikes
from registry.work import api as work

ROUTES = {
    prefix: viewset
    for module in (
        inventory,
        dependencies,
        bulk,
        policies,
        lifecycle,
        reviews,
        retirement,
        findings,
        work,
        dashboard,
        mlflow,
        strikes,
    )
    for prefix, viewset in module.ROUTES.items()
}
