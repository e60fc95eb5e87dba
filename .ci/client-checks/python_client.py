"""Uses all that the demo server lists, through the official MCP client.

Usage: python_client.py URL COMMAND...    (a running HTTP server, and how to start one on stdio)
"""

import asyncio
import json
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters, UriTemplate
from mcp.types import Tool

TOOL_LIST_BYTES = 16_000
DESCRIPTION_BYTES = 2_000
REPLY_BYTES = 24_000


class Era(NamedTuple):
    mode: str
    version: str
    not_found: int


ERAS = [Era("legacy", "2025-11-25", -32002), Era("auto", "2026-07-28", -32602)]

COVER = "extent-cache-v3-0@example.org"
FIX = "truncate-fix.devi@example.org"
REPORT = "kasan-truncate.fuzzbot@example.org"
FIND = {"id": "s", "tool": "lore_search", "args": {"query": "larkfs_truncate"}}
EACH_HIT = {"tool": "lore_thread", "for_each": "${s.hits}", "args": {"message_id": "${item.cite_key}"}}

# Arguments, and words that both forms of the first page must hold.
TOOLS: dict[str, list[tuple[dict[str, Any], str]]] = {
    "lore_search": [
        ({"query": "larkfs_truncate"}, FIX),
        ({"query": "dfn:fs/larkfs/", "limit": 3, "sort": "oldest"}, "extent-cache-v1-0"),
        ({"query": "s:extent", "group": "series"}, "extent-cache"),
        ({"query": "larkfs_truncate", "group": "thread"}, "truncate"),
        ({"query": f"mid:{REPORT}", "threads": True}, REPORT),
    ],
    "lore_message": [
        ({"message_id": FIX}, "larkfs_truncate"),
        ({"message_id": f"<{REPORT}>", "view": "raw"}, "Subject:"),
    ],
    "lore_thread": [
        ({"message_id": FIX}, "larkfs"),
        ({"message_id": REPORT, "view": "text"}, "KASAN"),
    ],
    "lore_patch": [({"message_id": FIX}, "diff --git")],
    "lore_series_versions": [({"message_id": COVER}, "Reviewed-by")],
    "lore_patch_diff": [
        ({"new": COVER}, "larkfs"),
        ({"new": COVER, "old": "extent-cache-v1-0@example.org"}, "dropped"),
    ],
    "lore_review": [
        ({"message_id": COVER}, "extent-cache"),
        ({"commit": "ccfcb26f1ff1", "open": True}, FIX),
    ],
    "lore_queue": [
        ({"file": "fs/larkfs/", "limit": 1}, "larkfs"),
        ({"person": "Ada Voss", "since": "all"}, "extent-cache"),
    ],
    "lore_activity": [
        ({"file": "fs/larkfs/"}, "maintainer"),
        ({"function": "larkfs_truncate"}, "truncate"),
        ({"person": "Ada Voss"}, "extent"),
    ],
    "lore_patch_status": [
        ({"message_id": "truncate-fix.devi@example.org"}, "ccfcb26f1ff1"),
        ({"commit": "ccfcb26f1ff1"}, "truncate-fix.backport"),
        ({"message_id": "extent-cache-v1-0@example.org"}, "superseded"),
    ],
    "lore_bug": [
        ({"id": REPORT}, "ccfcb26f1ff1"),
        ({"id": "ccfcb26f1ff1"}, REPORT),
    ],
    "lore_seen_before": [
        ({"text": "larkfs_truncate+0x9/0x70\nlarkfs_setattr+0x1/0x40"}, REPORT),
    ],
    "lore_count": [
        ({"query": "dfn:fs/larkfs/", "by": "file", "limit": 2}, "fs/larkfs/"),
        ({"query": "is:patch"}, "rt:5y"),
    ],
    "lore_plan": [
        ({"steps": [FIND, {**EACH_HIT, "select": ["messages.from_addr"]}]}, "from_addr"),
        ({"steps": [FIND, {**EACH_HIT, "tool": "lore_patch", "on_error": "continue"}]}, "diff --git"),
    ],
}
RESOURCES: dict[str, str] = {
    "blind-spots://coverage": "linux-fsdevel",
    "lore://query-syntax": "dfhh:",
}
TEMPLATES: dict[str, str] = {
    "lore://message/{message_id}": "larkfs_truncate",
    "lore://thread/{message_id}": "Reviewed-by",
    "lore://patch/{message_id}": "diff --git",
}
PROMPTS: dict[str, dict[str, str]] = {
    "already_reported": {"problem": "KASAN: use-after-free in larkfs_truncate"},
    "review_revision": {"message_id": COVER},
    "find_reviewers": {"file": "fs/larkfs/inode.c"},
}


def require(holds: object, fault: str) -> None:
    """Unlike `assert`, no interpreter option turns this off."""
    if not holds:
        raise AssertionError(fault)


def require_cases(listed: Iterable[str], cases: Iterable[str]) -> None:
    odd = set(listed) ^ set(cases)
    require(not odd, f"listed without a case, or the reverse: {sorted(odd)}")


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def check_sizes(tools: list[Tool], instructions: str) -> int:
    """Returns the size of the tool list as a model is shown it."""
    shown = [t.model_dump(by_alias=True, exclude_none=True, exclude={"output_schema"}) for t in tools]
    size = len(compact(shown))
    require(size < TOOL_LIST_BYTES, f"the tool list has {size} bytes")
    for name, text in [("instructions", instructions), *((t.name, t.description) for t in tools)]:
        length = len((text or "").encode())
        require(0 < length < DESCRIPTION_BYTES, f"{name}: {length} bytes of description")
    return size


async def check_call(client: Client, tool: Tool, arguments: dict[str, Any], words: str) -> None:
    """Follows the cursor to the last page."""
    Draft202012Validator(tool.input_schema).validate(arguments)
    page = arguments
    while True:
        result = await client.call_tool(tool.name, page)
        text, content = result.content[0].text, result.structured_content
        where = f"{tool.name} {page}: {text}"
        require(not result.is_error, where)
        Draft202012Validator(tool.output_schema).validate(content)
        require(len(compact(content)) <= REPLY_BYTES, f"too large: {where}")
        if page is arguments:
            require(words in text and words.encode() in compact(content), f"no {words!r} in {where}")
        if "next_cursor" not in content:
            return
        require(content["next_cursor"] != page.get("cursor"), f"the cursor stands still: {where}")
        page = {**arguments, "cursor": content["next_cursor"]}


async def check_tools(client: Client, tools: list[Tool]) -> None:
    require_cases((tool.name for tool in tools), TOOLS)
    for tool in tools:
        Draft202012Validator.check_schema(tool.input_schema)
        Draft202012Validator.check_schema(tool.output_schema)
        for arguments, words in TOOLS[tool.name]:
            await check_call(client, tool, arguments, words)
        refused = await client.call_tool(tool.name, {**TOOLS[tool.name][0][0], "cursor": "forged"})
        text = refused.content[0].text
        require(refused.is_error and text.startswith("bad_cursor: "), f"{tool.name}: {text}")


async def check_resources(client: Client, era: Era) -> None:
    require_cases((str(r.uri) for r in (await client.list_resources()).resources), RESOURCES)
    templates = (await client.list_resource_templates()).resource_templates
    require_cases((template.uri_template for template in templates), TEMPLATES)
    expanded = {UriTemplate.parse(t).expand({"message_id": FIX}): w for t, w in TEMPLATES.items()}
    for uri, words in (RESOURCES | expanded).items():
        text = (await client.read_resource(uri)).contents[0].text
        require(words in text, f"no {words!r} in {uri}: {text}")
    try:
        await client.read_resource("lore://message/absent@example.org")
    except MCPError as error:
        require(error.code == era.not_found, f"an absent message gives {error.code}")
    else:
        require(False, "an absent message was read")


async def check_prompts(client: Client) -> None:
    prompts = (await client.list_prompts()).prompts
    require_cases((prompt.name for prompt in prompts), PROMPTS)
    for prompt in prompts:
        arguments = PROMPTS[prompt.name]
        require_cases((argument.name for argument in prompt.arguments), arguments)
        text = (await client.get_prompt(prompt.name, arguments)).messages[0].content.text
        require(all(value in text for value in arguments.values()), f"{prompt.name}: {text}")


async def main(url: str, command: str, *arguments: str) -> None:
    stdio = StdioServerParameters(command=command, args=list(arguments))
    for transport, target in [("stdio", stdio), ("HTTP", url)]:
        for era in ERAS:
            async with Client(target, mode=era.mode, read_timeout_seconds=120) as client:
                version = client.protocol_version
                require(version == era.version, f"{era.mode} mode agreed on {version}")
                tools = (await client.list_tools()).tools
                size = check_sizes(tools, client.instructions)
                await check_tools(client, tools)
                await check_resources(client, era)
                await check_prompts(client)
            print(
                f"ok: {transport}, {version}: {len(tools)} tools listed in {size} bytes, "
                f"{len(RESOURCES)} resources, {len(TEMPLATES)} templates, {len(PROMPTS)} prompts"
            )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
