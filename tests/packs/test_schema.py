"""Keeps pack.schema.json true: it takes every manifest here, and lists the very keys and words that the loader does."""

import json
import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator
from workshop import SOURCE, PackTest

SCHEMA = json.loads((SOURCE / "catalog" / "pack.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
WRONG = "no_such_word"

Place = tuple[Any, Any, Any]


def places(parent: Any, key: Any, schema: Any) -> Iterator[Place]:
    """Each part of `parent[key]` for which the schema lists keys or words, as its parent, key and schema."""
    value = parent[key]
    if "$ref" in schema:
        target = SCHEMA
        for part in schema["$ref"].split("/")[1:]:
            target = target[part]
        yield from places(parent, key, target)
    for choice in schema.get("anyOf", []):
        if VALIDATOR.evolve(schema=choice).is_valid(value):
            yield from places(parent, key, choice)
    if "properties" in schema or ("enum" in schema and isinstance(value, str)):
        yield parent, key, schema
    if isinstance(value, dict):
        for name in list(value):
            yield from places(
                value, name, schema.get("properties", {}).get(name, schema.get("additionalProperties", {}))
            )
    elif isinstance(value, list):
        for index in range(len(value)):
            yield from places(value, index, schema.get("items", {}))


def listed_in(schema: Any) -> Iterator[frozenset[str]]:
    """Every set of keys or words in the schema."""
    if isinstance(schema, dict):
        words = schema.get("properties", schema.get("enum", []))
        if words and all(isinstance(word, str) for word in words):
            yield frozenset(words)
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []:
        yield from listed_in(part)


class Schema(PackTest):
    def test_it_takes_every_manifest(self) -> None:
        Draft202012Validator.check_schema(SCHEMA)
        files = [*SOURCE.glob("shaders/**/*.json"), *SOURCE.glob("tests/packs/*/*.json")]
        self.assertGreater(len(files), 5)
        for file in files:
            with self.subTest(file):
                VALIDATOR.validate(json.loads(re.sub(r"(?m)(^|\s)//.*$", "", file.read_text())))
        VALIDATOR.validate(json.loads(self.call("catalog-inspect", "draft", self.pack / "polynomial.spv")))

    def test_it_lists_what_the_loader_does(self) -> None:
        self.descriptor("rows")["symbols"] = {"W": {"min": 1}}
        del self.descriptor("polynomial")["static_parameters"]["gain"]["constant_id"]
        self.descriptor("polynomial")["constants"]["1"] = {"f32": "gain"}
        self.manifest["operations"][2]["parameters_from"] = {"operation": "invert"}
        unchecked = set(listed_in(SCHEMA))
        for parent, key, schema in places([self.manifest], 0, SCHEMA):
            words = frozenset(schema.get("properties") or schema["enum"])
            if words not in unchecked:
                continue
            unchecked.remove(words)
            value = parent[key]
            if isinstance(value, dict):
                value[WRONG] = 1
            else:
                parent[key] = WRONG
            self.assertFalse(VALIDATOR.is_valid(self.manifest))
            cause = next(cause for cause in self.problems().values() if WRONG in cause)
            listing = re.search(r"(?:use one of|use|must be) (.*?)(?:, got | \(in |$)", cause)
            assert listing, cause
            self.assertEqual(set(re.split(", | or ", listing[1])), words)
            if isinstance(value, dict):
                del value[WRONG]
            parent[key] = value
        self.assertEqual(unchecked, set())
