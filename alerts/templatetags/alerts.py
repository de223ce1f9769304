from django import template

from alerts import messages

register = template.Library()
for describe in (messages.describe_condition, messages.describe_start, messages.describe_end):
    register.filter(describe)
