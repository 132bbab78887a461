from .checks import JUDGED, METHODS, SETTLED, Check, Run, kind_of
from .cohorts import Cohort
from .data import Baseline, Dataset
from .feeds import Feed
from .months import MonthlyReport
from .retention import Retention
from .sources import Source, Taking
