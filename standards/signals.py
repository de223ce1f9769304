from django.dispatch import Signal

# Sent without arguments in the transaction that edits or assigns a standard.
standards_changed = Signal()
