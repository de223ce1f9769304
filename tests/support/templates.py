"""A fixture that fails the test when a project template renders an undefined variable.

`{% if %}`, `{% for %}` and the `default` filter may still name an optional one. `string_if_invalid` is not
used, because it changes how filters run and also applies to Django's admin templates.
"""

from contextvars import ContextVar

import pytest
from django.conf import settings
from django.template.base import FilterExpression, TokenType, Variable, VariableDoesNotExist
from django.templatetags.i18n import BlockTranslateNode

is_required = ContextVar("is_required", default=False)


def reject_variable(name, context):
    template = context.render_context.template
    if template and template.origin.name.startswith(str(settings.BASE_DIR / "templates")):
        pytest.fail(f"Undefined template variable {name} while rendering {context.template_name}")


@pytest.fixture(autouse=True, scope="session")
def reject_undefined_variables():
    resolve_expression, resolve_variable = FilterExpression.resolve, Variable.resolve
    render_translation = BlockTranslateNode.render

    def resolve_expression_strictly(expression, context, ignore_failures=False):
        has_default = any(function.__name__ == "default" for function, _arguments in expression.filters)
        with is_required.set(not ignore_failures and not has_default):
            return resolve_expression(expression, context, ignore_failures)

    def resolve_variable_strictly(variable, context):
        try:
            return resolve_variable(variable, context)
        except VariableDoesNotExist:
            if is_required.get():
                reject_variable(variable.var, context)
            raise

    def render_translation_strictly(node, context, **options):
        for token in [*node.singular, *(node.plural or [])]:
            name = token.contents
            is_defined = name in context or name in node.extra_context or name == node.countervar
            if token.token_type == TokenType.VAR and not is_defined:
                reject_variable(name, context)
        return render_translation(node, context, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FilterExpression, "resolve", resolve_expression_strictly)
        patch.setattr(Variable, "resolve", resolve_variable_strictly)
        patch.setattr(BlockTranslateNode, "render", render_translation_strictly)
        yield
