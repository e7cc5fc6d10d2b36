"""Makes any message from its descriptor: mostly sensible, so that it gets past the first checks,
with an odd value here and there."""

import random

from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message_factory import GetMessageClass

from tickwell.values.instants import DAY, HOUR, SECOND, now_us

YEAR_9000, YEAR_10000, YEAR_1 = 221_845_391_999_999_999, 253_402_300_800 * SECOND, -(62 * 10**15)
ODD = {
    Field.TYPE_STRING: [
        *("", " ", "\0", "a\0b", "\n", "%", "_", "\\", "'", '"', "$1", "{a,b}", ":a", "..", "-1"),
        *(
            "NULL",
            "İß",
            "\u2028",
            "\uffff",
            "²",
            "٣",
            "🙂" * 100,
            "🙂" * 200,
            "é" * 201,
            "a " * 600,
        ),
        *("9" * 18, "9" * 19, "9" * 5000, "x" * 300_000, "1.2", "1.2.3", "9" * 18 + ".0", "a:\0"),
        *('{"a":"\\ud800"}', '{"a":"\\u0000"}', '{"a":1e999}', '{"a":NaN}', '{"a":' * 2000),
        *("0001-01-01", "9999-12-31", "0 0 30 2 *", "0 0 0 * * ? 1970", "+23:59", "../UTC"),
    ],
    Field.TYPE_INT64: [
        *(0, 1, -1, 2**31, 2**53, 2**62, 2**63 - 1, -(2**63), -(2**62)),
        *(36_500 * DAY, YEAR_1, YEAR_9000, YEAR_10000 - 1, YEAR_10000),
    ],
    Field.TYPE_INT32: [0, -1, 100, 1000, 10_000, 1_000_000, 2**31 - 1, -(2**31)],
    Field.TYPE_DOUBLE: [-1, 5e-324, 1e308, float("nan"), float("inf")],
    Field.TYPE_ENUM: [0, -1, 99, 2**31 - 1],
}
JOBS = ["a", "b", "c", "d"]
TEXTS = {
    "app": ["shop"],
    **dict.fromkeys(["job", "jobs", "was", "handler", "name", "key", "keys", "executor"], JOBS),
    **dict.fromkeys(["arguments_json", "result_json"], ("{}", '{"a": [1]}')),
    "cron": ["* * * * * ?", "0 9 * * MON", "0 0 0 L * ?"],
    "zone": ["UTC", "America/New_York", "Pacific/Kiritimati"],
    "country": ["CN"],
    "days_off": ["2030-01-01"],
    "working_days": ["2030-01-05"],
    "grants": ["shop:view", "shop:submit:a"],
    "emails": ["someone@example.invalid"],
    "url": ["http://example.invalid/"],  # Nothing runs it, and no channel takes it.
    "fields": ["muted", "behind_us", "recovery_us", "succeed_within_us", "running_long_us"],
    "reset_fields": ["schedule", "shards", "after", "rate", "overlap", "program", "handler"],
    "cursor": [""],
}
USUAL = {"app", "job", "name", "run", "filter", "submissions", "edits", "values", "rules", "zone"}
USUAL |= {"schedule", "count", "attempts", "delays_us", "per_us", "slots", "threads", "grants"}
USUAL |= {"declarations", "definition", "results", "outcome", "attempt_id", "accept_undeclared"}
USUAL |= {"from_at_us", "before_at_us", "executor"}


class OddMessages:
    def __init__(self, seed):
        self.luck = random.Random(seed)
        self.ids = [1]  # Of runs or attempts that exist.
        self._oddness = 0

    def make(self, descriptor):
        self._oddness = self.luck.choice([0, 0.1, 0.1, 0.3])
        message = GetMessageClass(descriptor)(**self._fields(descriptor))
        for edit in getattr(message, "edits", ()):
            edit.set_fields[:] = [field.name for field, _ in edit.values.ListFields()]
        return message

    def _fields(self, descriptor):
        luck, share = self.luck, min(0.6, 2 / (len(descriptor.fields) or 1))
        chosen = [f for f in descriptor.fields if luck.random() < share + 0.7 * (f.name in USUAL)]
        luck.shuffle(chosen)  # Of a oneof's fields, the last counts.
        return {f.name: self._many(f) if f.is_repeated else self._one(f) for f in chosen}

    def _many(self, field):
        count = range(self.luck.choice([1, 1, 2]))
        if field.message_type and field.message_type.GetOptions().map_entry:
            key, value = field.message_type.fields
            return {self._one(key): self._one(value) for _ in count}
        return [self._one(field) for _ in count]

    def _one(self, field):
        if field.message_type:
            return self._fields(field.message_type)
        odd = field.type in ODD and self.luck.random() < self._oddness
        return self.luck.choice(ODD[field.type] if odd else self._sensible(field))

    def _sensible(self, field):
        name = field.name
        if name == "request_id":
            return [str(self.luck.random())]
        if field.enum_type:
            return list(field.enum_type.values_by_number)[1:]
        if name.endswith("at_us"):
            return [now_us() + gap for gap in (-DAY, -HOUR, 0, SECOND, HOUR, DAY)]
        if name.endswith("_us"):
            return [SECOND, HOUR, 30 * DAY]
        if name.endswith(("id", "ids")):
            return self.ids[-10:]
        return {
            Field.TYPE_STRING: TEXTS.get(name, ["shop"]),
            Field.TYPE_BOOL: [True, False],
            Field.TYPE_DOUBLE: [1],
        }.get(field.type, [1, 2, 3])
