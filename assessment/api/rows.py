"""A table whose rows are built only for the page that is requested."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice

from core.common.export import Row


class LazyRows[Item]:
    """The result of `build_rows(items)`, with the length and slices that Django's paginator needs."""

    def __init__(
        self,
        items: Sequence[Item],
        build_rows: Callable[[Sequence[Item]], Iterable[Row]],
        count_rows: Callable[[Item], int] = lambda _item: 1,
    ) -> None:
        self._items, self._build_rows = items, build_rows
        self._starts = list(accumulate(map(count_rows, items), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._build_rows(self._items))

    def __getitem__(self, rows: slice) -> list[Row]:
        start, stop, _step = rows.indices(len(self))
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)
        offset = self._starts[first]
        return list(islice(self._build_rows(self._items[first:last]), start - offset, stop - offset))
