from django.urls import path

from alerts.views import episodes, rules

app_name = "alerts"
urlpatterns = [
    path("alerts/", episodes.list_alerts, name="list"),
    path("alerts/<int:pk>/", episodes.show_alert, name="alert"),
    path("alerts/<int:pk>/acknowledge/", episodes.acknowledge_alert, name="acknowledge"),
    path("alerts/messages/", episodes.show_messages, name="messages"),
    path("alerts/messages/read/", episodes.mark_messages_read, name="read"),
    path("alerts/subscription/", episodes.change_subscription, name="subscription"),
    path("alerts/rules/", rules.list_rules, name="rules"),
    path("alerts/rules/new/", rules.edit_rule, name="new-rule"),
    path("alerts/rules/<int:pk>/", rules.show_rule, name="rule"),
    path("alerts/rules/<int:pk>/edit/", rules.edit_rule, name="edit-rule"),
    path("alerts/rules/<int:pk>/delete/", rules.delete_rule, name="delete-rule"),
    path("alerts/rules/<int:pk>/test/", rules.send_test_message, name="test-rule"),
    path("alerts/deliveries/", rules.list_deliveries, name="deliveries"),
    path("stations/<code:code>/alerts/", episodes.show_station_alerts, name="station"),
]
