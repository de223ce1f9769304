from django.dispatch import Signal

# Sent in the publishing transaction with `forecasts`, the stored forecasts that are served from now on.
# Their status is current or alternate. A receiver only enqueues jobs.
forecast_published = Signal()
