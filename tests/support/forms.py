def fill_form(client, address, **changes):
    """What a browser would send from the form on that page, with these changes."""
    values = {field.name: field.value() for field in client.get(address).context["form"]} | changes
    return {name: value for name, value in values.items() if value is not None and value is not False}
