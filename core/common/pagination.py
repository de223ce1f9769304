"""Pages of a list that is too long to count."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

MAX_PAGE_DIGITS = 6


@dataclass(frozen=True)
class UncountedPage[Item]:
    """What `includes/pagination.html` reads of Django's `Page`."""

    items: list[Item]
    number: int
    has_next: bool
    paginator = None

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def has_previous(self) -> bool:
        return self.number > 1

    @property
    def has_other_pages(self) -> bool:
        return self.has_previous or self.has_next

    @property
    def previous_page_number(self) -> int:
        return self.number - 1

    @property
    def next_page_number(self) -> int:
        return self.number + 1


def load_page[Item](
    load_slice: Callable[[slice], Iterable[Item]], number_text: str, page_size: int
) -> UncountedPage[Item]:
    """A `number_text` that is not the number of a page gives the first page."""
    is_number = number_text.isdecimal() and len(number_text) <= MAX_PAGE_DIGITS
    number = max(int(number_text), 1) if is_number else 1
    items = list(load_slice(slice((number - 1) * page_size, number * page_size + 1)))
    if number > 1 and not items:
        return load_page(load_slice, "", page_size)
    return UncountedPage(items[:page_size], number, len(items) > page_size)
