"""What the stored data should be, in plain Python. A batch is its id; a later batch has a higher one."""

from dataclasses import dataclass, field


@dataclass
class Delivery:
    """The replicates that files gave for one station code and sample."""

    code: str
    sample: tuple  # the date or clock reading, and the parameter
    values: list
    batches: list
    edits: list = field(default_factory=list)  # (batch, replicate index, action, argument)


@dataclass
class ReferenceModel:
    zones: dict
    deliveries: list = field(default_factory=list)
    merges: dict = field(default_factory=dict)  # batch -> (source, target)
    undone: set = field(default_factory=set)

    def resolve_code(self, code):
        targets = dict(merge for batch, merge in self.merges.items() if batch not in self.undone)
        while code in targets:
            code = targets[code]
        return code

    def get_keys(self):
        return sorted(
            {(self.resolve_code(row.code), row.sample) for row in self.deliveries if self.get_holders(row)}
        )

    def get_holders(self, delivery):
        return [batch for batch in delivery.batches if batch not in self.undone]

    def get_edits(self, delivery):
        return [edit for edit in delivery.edits if edit[0] not in self.undone]

    def get_candidates(self, key):
        """The latest delivery, and the one that a user edited last, unless a later one was accepted."""
        live = [
            row
            for row in self.deliveries
            if (self.resolve_code(row.code), row.sample) == key and self.get_holders(row)
        ]
        latest = max(live, key=lambda row: self.get_holders(row)[-1], default=None)
        edited = max(filter(self.get_edits, live), key=lambda row: self.get_edits(row)[-1][0], default=None)
        return latest, edited if edited and self.get_edits(edited)[-1][2] != "accept" else None

    def get_current(self, key):
        """The delivery that counts, and {replicate index: (value, flag)}."""
        latest, edited = self.get_candidates(key)
        delivery = edited or latest
        results = {}
        for index, delivered_value in enumerate(delivery.values):
            value, flag, action = delivered_value, "", None
            for _batch, edit_index, edit_action, argument in self.get_edits(delivery):
                if edit_index != index:
                    continue
                action = edit_action
                if action == "accept":
                    value, flag = delivered_value, ""
                value = argument if action == "value" else value * argument if action == "rescale" else value
                flag = argument if action == "flag" else flag
            if action != "remove":
                results[index] = value, flag
        return delivery, results

    def has_conflict(self, key):
        latest, edited = self.get_candidates(key)
        if not edited or self.get_holders(latest)[0] < self.get_edits(edited)[-1][0]:
            return False
        return latest.values not in (
            edited.values,
            sorted(value for value, _flag in self.get_current(key)[1].values()),
        )

    def deliver(self, batch, code, sample, values):
        for delivery in reversed(self.get_candidates((self.resolve_code(code), sample))):
            if delivery and (delivery.code, delivery.values) == (code, values):
                delivery.batches.append(batch)
                return
        self.deliveries.append(Delivery(code, sample, values, [batch]))

    def settle_conflict(self, batch, key, accept):
        latest, edited = self.get_candidates(key)
        results = self.get_current(key)[1]
        delivery = latest if accept else edited
        for index in range(len(delivery.values)):
            delivery.edits.append(
                (batch, index, "accept" if accept else "keep" if index in results else "remove", None)
            )
