import re

import pytest
from django.template import Context, Origin, Template

from stations.models import Station


def get_main_menu(client, url):
    return re.search(r'<nav[^>]*aria-label="Main">(.*?)</nav>', client.get(url).text, re.DOTALL)[1]


def test_main_menu_is_ordered_and_filtered_by_role(client, viewer, admin, settings):
    settings.PUBLIC_READING = True
    public_labels = ["Stations", "Alerts", "Standards", "Research"]
    assert [re.findall(r">(\w+)</a>", get_main_menu(user, "/")) for user in (client, viewer, admin)] == [
        public_labels,
        [*public_labels, "Jobs"],
        [*public_labels, "Imports", "Sources", "Jobs"],
    ]


@pytest.mark.parametrize(("url", "expected"), [("/jobs/", "Jobs"), ("/stations/A/values/", "Stations")])
def test_main_menu_marks_current_section(viewer, url, expected):
    Station.objects.create(code="A")
    assert re.findall(r'aria-current="true">(\w+)', get_main_menu(viewer, url)) == [expected]


@pytest.mark.parametrize(
    "source", ["{{ missing }}", "{% blocktranslate %}{{ missing }}{% endblocktranslate %}"]
)
def test_undefined_template_variable_fails_the_test(settings, source):
    template = Template(source, Origin(str(settings.BASE_DIR / "templates" / "example.html")))
    with pytest.raises(pytest.fail.Exception, match="missing"):
        template.render(Context())
