from django.contrib import admin

from stations.models import Basin


@admin.register(Basin)
class BasinAdmin(admin.ModelAdmin):
    search_fields = ["name"]
