from django import template

from measurements.qc.messages import FLAG_LABELS

register = template.Library()


@register.filter(name="flag_label")
def get_flag_label(flag: str) -> str:
    """Translate the flag of a QC test. Any other flag is its own label."""
    return str(FLAG_LABELS.get(flag, flag))
