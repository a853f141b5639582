"""Format 1 kept only the effects that it worked out from counts. The counts are read again from the stored file."""

import msgspec
import numpy as np

from filedrawer.errors import InputError
from filedrawer.measures import Measure
from filedrawer.studies.mapping import Mapping
from filedrawer.studies.reader import Reader

_COUNTS = ("Layout: arms with counts.", "Layout: a row per study, with counts.")


def with_counts(reading: str, data: bytes, mapping: str) -> str:
    """A study gets its counts only if they give exactly the effects that were stored. Nothing else changes."""
    stored = msgspec.json.decode(reading or "{}")
    if not set(_COUNTS).intersection(stored.get("notes", ())):
        return reading
    # These answers make today's reader take the file as format 1 took it.
    answers = {"layout": "counts", "hidden_rows": "read", "namesakes": "together", "fractions": "counts"}
    told = msgspec.convert(msgspec.json.decode(mapping) | answers, Mapping)
    reader = Reader(data, Measure(stored["measure"]), told)
    try:
        try:
            again = reader.read().studies
        except InputError:
            pooled = (reader.question.column,) if reader.question else ()
            again = Reader(data, reader.measure, msgspec.structs.replace(told, pool=pooled)).read().studies
    except InputError:
        again = ()
    by_arms: dict[tuple[str, ...], list[int]] = {}
    for i, study in enumerate(again):
        by_arms.setdefault(study.arms, []).append(i)

    lost = []
    for old in stored["studies"]:
        rivals = [again[i] for i in by_arms.get(tuple(old["arms"]), [])]
        rivals = [study for study in rivals if study.name == old["name"]] or rivals
        numbers = np.append(old["effects"], old["covariance"])
        same = [s for s in rivals if np.allclose(np.append(s.effects, s.covariance), numbers, rtol=1e-9, atol=1e-12)]
        if same:
            old |= {"given": "counts", "arm_data": msgspec.to_builtins(same[0].arm_data)}
        else:
            lost.append(old["name"])
    if lost:
        stored["notes"].append(
            f"The counts of {len(lost)} studies could not be read again after an upgrade, so they are analysed as "
            "normal. Upload the file again for their exact likelihood."
        )
    return msgspec.json.encode(stored).decode()
