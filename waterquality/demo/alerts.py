"""The demo's alert rules."""

from alerts.evaluation import evaluate_rules
from alerts.models import Rule, RuleKind
from alerts.services import complete_rule, save_rule
from core.accounts.models import User
from stations.models import Station
from waterquality.demo.sondes import SONDES

OBSERVED_THRESHOLD = 5.0  # mg/L; the river's sonde passes it at every dawn


def install_alerts(user: User) -> None:
    """Give the sondes a rule of each kind that applies to them, with `user` as its subscriber."""
    if not Rule.objects.exists():
        stations = list(Station.objects.filter(code__in=[sonde.code for sonde in SONDES]))
        for kind, threshold in ((RuleKind.OBSERVED, OBSERVED_THRESHOLD), (RuleKind.FORECAST, None)):
            rule = Rule(kind=kind, threshold=threshold, covers_network=False)
            complete_rule(rule, stations)
            save_rule(rule, stations, user, site_url="")
    evaluate_rules()
