import json
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from django import forms
from django.http import QueryDict

from forecasting.engine.models.lagged.input_sets import INPUT_SETS, SEASON, parse_input_names
from research.laboratory import labels
from research.laboratory.forms.base import FamilyForm
from research.laboratory.forms.station_inputs import list_upstream_inputs, make_station_inputs_field
from research.laboratory.training import TrainingRequest
from stations.models import Station


def encode_builder_query(family: str, config: Mapping[str, Any], **series: str) -> str:
    """Return the query string that opens the builder with this configuration."""
    query = QueryDict(mutable=True)
    query.update(series | {"family": family})
    for name, value in config.items():
        if name == "inputs":
            query.setlist(name, list(value) or [""])
        else:
            query[name] = json.dumps(value) if isinstance(value, bool) else str(value)
    return query.urlencode()


class InputChoice(TypedDict):
    code: str
    label: str
    description: str
    checked: bool


class BuilderForm(FamilyForm):
    def __init__(
        self,
        data: Mapping[str, Any] | None,
        family: str,
        station: Station,
        requested_inputs: Iterable[str] = (),
    ) -> None:
        """`requested_inputs` are valid choices even if the station lacks them: the plan reports that."""
        super().__init__(data, family, station)
        self.station = station
        for name, option in self.options.items():
            if name != "inputs":
                self.add_option(name, self.build_option_field(option))
        default = self.options["inputs"].default
        codes = (
            *INPUT_SETS,
            SEASON,
            *sorted((parameter.code for parameter in self.parameters), key=str.lower),
            *list_upstream_inputs(station),
            *default,
            *requested_inputs,
        )
        choices = [
            (code, labels.format_option_value("inputs", [code])) for code in dict.fromkeys(codes) if code
        ]
        self.add_option("inputs", forms.MultipleChoiceField(choices=choices, required=False, initial=default))
        self.fields["station_inputs"] = make_station_inputs_field()

    @property
    def input_choices(self) -> list[InputChoice]:
        """Selected inputs keep their order, because a network's initial weights depend on it."""
        labels_by_code = dict(self.fields["inputs"].widget.choices)
        selected = [code for code in dict.fromkeys(self["inputs"].value() or ()) if code in labels_by_code]
        remaining = iter(selected)
        codes = [next(remaining) if code in selected else code for code in labels_by_code]
        descriptions = {parameter.code: str(parameter) for parameter in self.parameters} | {
            name: ", ".join(members) for name, members in INPUT_SETS.items()
        }
        return [
            {
                "code": code,
                "label": labels_by_code[code],
                "description": descriptions.get(code, ""),
                "checked": code in selected,
            }
            for code in codes
        ]

    def bind_initial_values(self) -> BuilderForm:
        """Return a copy of this form, bound to its initial values."""
        values = {field.name: field.value() for field in self}
        return BuilderForm(values, self.family, self.station, values["inputs"])

    def build_request(self) -> TrainingRequest:
        values, config = self.cleaned_data, self.get_config(self.options)
        config["inputs"] = list(
            dict.fromkeys([*values["inputs"], *parse_input_names(values["station_inputs"])])
        )
        return TrainingRequest.from_fields(
            station=self.station.code,
            family=self.family,
            config=config,
            **{name: values[name] for name in ("parameter", "layer", "frequency", "name")},
        )
