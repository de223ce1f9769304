from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from core.accounts.permissions import allow_anonymous
from core.accounts.views import account, authentication, users

app_name = "accounts"
urlpatterns = [
    path(
        "sign-in/", allow_anonymous(LoginView.as_view(template_name="accounts/sign_in.html")), name="sign-in"
    ),
    path("sign-out/", allow_anonymous(LogoutView.as_view()), name="sign-out"),
    path("welcome/<str:token>/", authentication.welcome, name="welcome"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="password"),
    path("tokens/<int:pk>/revoke/", account.revoke_token, name="revoke"),
    path("users/", users.user_list, name="users"),
    path("users/<int:pk>/", users.user_page, name="user"),
]
