"""The text files that come with models and labels, as editors save them."""

import json
from typing import Any


def decode_text(data: bytes) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark. Other encodings lose only their accents."""
    return data.decode(json.detect_encoding(data), "replace")


def parse_yaml(data: bytes) -> Any:
    """Raises ValueError. Tabs and the no-break spaces of text copied from a page, which YAML forbids, are spaces."""
    import yaml  # most labels need none

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            keys = [str(key.value).lower() for key, _ in node.value]
            if len(set(keys)) < len(keys):  # YAML would take the last without a word
                raise ValueError(f"`{max(keys, key=keys.count)}` is given twice")
            return super().construct_mapping(node, deep)

    try:
        return yaml.load(decode_text(data).replace("\xa0", " ").expandtabs(4), Loader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace(' in "<unicode string>",', " at").split())
        raise ValueError(f"it is not YAML ({cause})") from None
