from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _

from core.accounts.models import MAX_TOKEN_DAYS, Role, User
from core.common.forms import Form


class FirstAdminForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class TokenForm(Form):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    days = forms.IntegerField(label=_("Days it lasts"), min_value=1, max_value=MAX_TOKEN_DAYS, initial=365)
    is_delivery_only = forms.BooleanField(
        label=_("Deliver only"),
        required=False,
        help_text=_("For a logger: it can send measurements, and nothing else."),
    )

    def __init__(self, *args: Any, owner: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if owner.role != Role.ADMIN:  # only admins import
            del self.fields["is_delivery_only"]


class UserForm(forms.ModelForm):
    """An admin's form for a new user or an existing one."""

    new_password = forms.CharField(
        label=_("Password"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    class Meta:
        model = User
        fields = ["username", "role", "is_active"]
        help_texts = {
            "role": _("Viewers read, analysts also run models, admins also import, edit and manage users."),
            "is_active": _("An inactive user can neither sign in nor use a token, and stays in the record."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        if self.instance.pk:
            self.fields["new_password"].help_text = _("Leave it empty to keep the present one.")
            del self.fields["username"]  # the record of who did what goes by it
        else:
            self.fields["new_password"].help_text = _("Leave it empty for a script that only uses tokens.")
            del self.fields["is_active"]
            self.instance.set_unusable_password()

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exists():
            raise self.instance.unique_error_message(User, ("username",))
        return name

    def clean_new_password(self) -> str:
        if password := self.cleaned_data["new_password"]:
            validate_password(
                password, User(username=self.cleaned_data.get("username", self.instance.username))
            )
            self.instance.set_password(password)
        return password
