from django.db import models


class Submission(models.Model):
    """A form submission that is in progress or has taken effect. See `submissions.py`."""

    key = models.CharField(max_length=64, unique=True)
    redirect_url = models.TextField(blank=True)  # where a duplicate is sent; empty while in progress
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.key
