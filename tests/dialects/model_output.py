"""JSON as a model might write it, from nothing but the schema that it was shown."""

import json
import re

FORMATS = {
    "date": ["2027-01-31", "2024-02-29"],
    "date-time": ["2027-01-31T09:30:00Z", "2027-01-31t09:30:00.123456789-03:30"],
    "time": ["09:30:00Z", "23:59:59.5+01:00"],
    "duration": ["P1D", "PT0S", "P1Y2M3DT4H5M6S", "P2W"],
    "uuid": ["123E4567-e89b-12d3-a456-426614174000"],
}
TEXTS = ["", "a", "cab", "1", "-2", "1.50", "7", "true", "false", "null", "[]", "{", "大阪", "2027-01-31"]
NUMBERS = [0, 1, 3, -6, 57, 3.0, 0.25, -1.5, 2**70, 1e300]
JUNK = [
    None,
    True,
    0,
    1.5,
    1e308,
    "",
    "x",
    "[",
    "null",
    [],
    [None],
    [[]],
    {},
    {"key": [], "value": 1},
    {"\0": 1},
]
_IN_WORDS = {
    "A date,": {"format": "date"},
    "A time,": {"format": "time"},
    "date-time, as": {"format": "date-time"},
    "ISO 8601 duration": {"format": "duration"},
    "A decimal number": {"pattern": r"^-?\d+(\.\d+)?$"},
}
_MOVED = re.compile(r"(?:\(|, )(\w+): ")


class Unknown(Exception):
    """Only the enclosing type says what belongs here."""


def draw(rng, node, root, *, obedient, depth=0):
    """An instance of the schema. An obedient model also follows what the descriptions ask."""

    def inner(child):
        return draw(rng, child, root, obedient=obedient, depth=depth + 1)

    def optional(child):
        try:
            return [inner(child)] if depth < 9 and rng.random() < 0.6 else []
        except Unknown:
            return []

    node = node if isinstance(node, dict) else {}
    said = node.get("description", "") if obedient else ""
    if "Null leaves it out" in said and "properties" in node:  # Its description is about the value inside.
        return {
            "value": inner({**node["properties"]["value"], "description": said.replace("Null leaves", "")})
        }
    node = node if "anyOf" in node else node | _moved(said)
    if node.get("nullable") and (rng.random() < 0.2 or "JSON text: another" in said):
        return None
    if node.get("type") == "null" or "Always null" in said:
        return None
    if depth > 30 or ("JSON text: another" in said and "anyOf" not in node):
        raise Unknown
    if "$ref" in node:
        return inner(root["$defs"][node["$ref"].rpartition("/")[2]])
    if listed := [node["const"]] if "const" in node else node.get("enum"):
        return rng.choice(listed)
    if "anyOf" in node:
        members = rng.sample(node["anyOf"], len(node["anyOf"]))
        for member in sorted(
            members, key=lambda m: depth > 8 and m.get("type", "object") in ("object", "array")
        ):
            try:
                return inner({**member, "description": f"{member.get('description', '')} {said}"})
            except Unknown:
                continue
        raise Unknown
    if node.get("type") == "object":
        value = {}
        for name, child in node.get("properties", {}).items():
            for item in [inner(child)] if name in node.get("required", ()) else optional(child):
                value[name] = item
        if node.get("additionalProperties"):
            for item in optional(node["additionalProperties"]):
                names = node.get("propertyNames", {})
                value["7" if "each key's" in said else inner({"type": "string", **names})] = item
        return value
    if node.get("type") == "array":
        items = [inner(child) for child in node.get("prefixItems", ())]
        items = items[: rng.randint(node.get("minItems", 0), len(items))] if items else items
        items += [inner(node.get("items")) for _ in range(node.get("minItems", 0) - len(items))]
        if "prefixItems" not in node and len(items) < node.get("maxItems", 9):
            items += optional(node.get("items"))
        return items
    if "JSON text" in said:
        return json.dumps({} if "empty object" in said else rng.choice(JUNK[:4]))
    return rng.choice(_scalars(node, said))


def _moved(description):
    moved = {}
    for found in _MOVED.finditer(description):
        try:
            moved[found[1]] = json.JSONDecoder().raw_decode(description, found.end())[0]
        except ValueError:
            continue
    for words, constraint in _IN_WORDS.items():
        moved |= constraint if words in description else {}
    if found := re.search(r"In (\S+) format\.", description):
        moved["format"] = found[1]
    if found := re.search(r"Must match /(.*?)/\.", description):
        moved["pattern"] = found[1]
    if found := re.search(r"One of (\[.*?\])\.", description):
        moved["enum"] = json.loads(found[1])
    return moved


def _scalars(node, said):
    kind = node.get("type")
    if kind == "string":
        return FORMATS.get(node.get("format")) or [
            text
            for text in TEXTS
            if node.get("minLength", 0) <= len(text) <= node.get("maxLength", 99)
            and re.search(node.get("pattern", ""), text)
            and not (">= 0" in said and text.startswith("-"))
        ]
    if kind in ("integer", "number"):
        return [
            number
            for number in NUMBERS
            if (kind == "number" or (number == int(number) and number != 1e300))
            and node.get("minimum", number) <= number <= node.get("maximum", number)
            and node.get("exclusiveMinimum", -1e301) < number < node.get("exclusiveMaximum", 1e301)
            and number % node.get("multipleOf", number or 1) == 0
        ]
    return [True, False] if kind == "boolean" else JUNK[:4]


def damage(rng, value):
    """The value, with one part of it replaced, dropped or added."""
    if isinstance(value, dict) and value and rng.random() < 0.85:
        key = rng.choice(list(value))
        if rng.random() < 0.15:
            return {rng.choice(["x", "value"]) if name == key else name: item for name, item in value.items()}
        return {**value, key: damage(rng, value[key])}
    if isinstance(value, list) and value and rng.random() < 0.85:
        return [*value[rng.randint(0, 1) :], damage(rng, value[0])]
    return rng.choice([*JUNK, json.dumps(value), [value]])


def quote(rng, value):
    """An object, with some of the values in it put inside strings."""

    def part(item):
        return json.dumps(item) if rng.random() < 0.2 else quote(rng, item)

    if isinstance(value, dict):
        return {key: part(item) for key, item in value.items()}
    return [*map(part, value)] if isinstance(value, list) else value
