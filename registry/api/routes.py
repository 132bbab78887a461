from registry.bulk import api as bulk
from registry.dashboard import api as dashboard
from registry.dependencies import api as relations
from registry.findings import api as findings
from registry.inventory import api as inventory
from registry.inventory import version_api
from registry.lifecycle import api as lifecycle
from registry.mlflow import api as mlflow
from registry.policies import api as policies
from registry.strikes import api as strikes
from registry.work import api as work

ROUTES = {
    prefix: viewset
    for module in (
        inventory,
        version_api,
        relations,
        bulk,
        policies,
        lifecycle,
        findings,
        work,
        dashboard,
        mlflow,
        strikes,
    )
    for prefix, viewset in module.ROUTES.items()
}
