from django.urls import include, path

from measurements.qc.views import show_settings
from measurements.readings import views as readings
from measurements.views import conflicts, imports, values

app_name = "measurements"
urlpatterns = [
    path("measurements.csv", values.measurement_export, name="export"),
    path("imports/", imports.import_list, name="imports"),
    path("imports/template.xlsx", imports.import_template, name="template"),
    path("imports/visit/", values.visit_form, name="visit"),
    path("imports/<int:pk>/", imports.import_page, name="import"),
    path("imports/<int:pk>/undo/", imports.import_undo, name="undo"),
    path("imports/<int:pk>/discard/", imports.import_discard, name="discard"),
    path("imports/<int:pk>/again/", imports.import_repeat, name="again"),
    path("imports/<int:pk>/files/<int:file>/", imports.import_file, name="original"),
    path("imports/conflicts/", conflicts.conflict_list, name="conflicts"),
    path("corrections/", include("measurements.corrections.urls")),
    path("quality-control/", show_settings, name="quality_control"),
    path("values/<code:code>/", values.value_list, name="values"),
    path("readings/<code:code>/", readings.readings_page, name="readings"),
    path("readings-chart/<code:code>/", readings.readings_chart, name="readings-chart"),
    path("value/<int:pk>/", values.value_page, name="value"),
]
