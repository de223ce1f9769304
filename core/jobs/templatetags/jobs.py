from django import template

from core.jobs.selectors import describe_delay

register = template.Library()
register.filter("delay", describe_delay)
