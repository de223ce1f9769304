from django.urls import path

from alerts.api import views

urlpatterns = [
    path("alert-rules/", views.RuleList.as_view(), name="alert-rules"),
    path("alert-rules/replay/", views.RuleReplay.as_view(), name="alert-rule-replay"),
    path("alert-rules/<int:pk>/", views.RuleDetail.as_view(), name="alert-rule"),
    path("alerts/", views.AlertList.as_view(), name="alerts"),
    path("alerts/<int:pk>/", views.AlertDetail.as_view(), name="alert"),
    path("alerts/<int:pk>/acknowledge/", views.AlertAcknowledge.as_view(), name="alert-acknowledge"),
]
