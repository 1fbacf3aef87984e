"""Turns a template's XML into its model. Everything that can be checked or compiled is, here and once."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from locale import locale_alias

from webharvest.errors import suggest
from webharvest.template import grammar
from webharvest.template.alerts import alert_of
from webharvest.template.examples import example_of
from webharvest.template.follows import check_placeholders, follow_of, inherited_fields, with_counting, with_inheritance
from webharvest.template.hosts import canonical_host, split_hosts
from webharvest.template.inheritance import extend
from webharvest.template.locators import Locator, locators_of, pattern_of
from webharvest.template.model import ImageFilter, PageRule, Revisit, Template
from webharvest.template.node import Node
from webharvest.template.ranges import seeds_of
from webharvest.template.records import RecordBuilder
from webharvest.template.rules import ImagesRule, LinksRule
from webharvest.template.source import Source, encoding_meant
from webharvest.template.tuning import login_of, render_of, revisit_of, tuning_of
from webharvest.template.variables import Variables

FindBase = Callable[[Source, Node], Source]


def build(source: Source, find_base: FindBase, variables: Variables) -> Template:
    """Raises TemplateError at the first mistake."""
    chain = [source]
    root = _extended(chain, find_base)
    if not root.all("page"):
        # A template that only tunes a site harvests it as the default one does.
        chain.append(find_base(source, replace(root, attributes={"extends": "site"})))
        root = replace(root, children=(*root.children, *_extended(chain, find_base).all("page")))
    locale = _locale(root)
    records = RecordBuilder(locale)
    pages = _pages(root, records, locale)
    description = root.one("description")
    return Template(
        name=source.name,
        fingerprint=hashlib.sha256("\0".join(member.text for member in chain).encode()).hexdigest(),
        pages=pages,
        tables=records.tables,
        description=" ".join(description.text.split()) if description else "",
        hosts=_hosts(root),
        encoding=_encoding(root),
        arguments=_arguments(root, variables),
        seeds=seeds_of(root, _seeded(chain, root)),
        sitemaps=bool(root.flag("sitemaps")),
        reads_seed=_reads_seed(root),
        alerts=tuple(alert_of(node, records.tables) for node in root.all("alert")),
        tuning=tuning_of(root.one("tuning"), variables),
        login=login_of(root.one("login"), variables),
        blocked=_blocked(root),
        secrets=tuple(variables.secrets),
        examples=tuple(example_of(node, source, list(pages), records.tables) for node in root.all("example")),
    )


def _reads_seed(node: Node) -> bool:
    return node.get("from") in ("seed", "seed_name") or any(map(_reads_seed, node.children))


def _extended(chain: list[Source], find_base: FindBase) -> Node:
    """The last source's elements, laid over those of its bases, which are added to `chain`."""
    root = grammar.parse(chain[-1])
    if root.get("extends") is None:
        return root
    base = find_base(chain[-1], root)
    if any(base.text == member.text for member in chain):
        circle = " extends ".join(member.name for member in (*chain, base))
        raise root.error(f"{circle}, in a circle; remove one extends")
    chain.append(base)
    return extend(_extended(chain, find_base), root)


def _seeded(chain: list[Source], root: Node) -> Source:
    """The template that the seeds are written in, from whose folder their paths start."""
    is_inherited = len(chain) > 1 and root.all("seed")
    return next(member for member in chain if not is_inherited or grammar.parse(member).all("seed"))


def _hosts(root: Node) -> tuple[str, ...]:
    hosts = []
    for entry in split_hosts(root.get("hosts") or ""):
        if (host := canonical_host(entry)) is None:
            raise root.error(f'"{entry}" is not a host; write shop.example, *.shop.example or shop.example:8080')
        hosts.append(host)
    return tuple(hosts)


def _blocked(root: Node) -> tuple[Locator, ...]:
    for node in root.all("blocked"):
        if not locators_of(node):
            raise node.error('<blocked> has no locator; name what a block page shows, as in css="#captcha"')
    return tuple(locator for node in root.all("blocked") for locator in locators_of(node))


def _locale(root: Node) -> str | None:
    if (written := root.get("locale")) is None:
        return None
    locale = written.strip().lower().replace("_", "-")
    if locale.partition("-")[0] not in {name.partition("_")[0] for name in locale_alias.values()}:
        raise root.error(f'unknown locale "{written}"; begin with the language, as in en-US, en-GB, zh-CN, ja or de')
    return locale


def _encoding(root: Node) -> str | None:
    label = root.get("encoding")
    if label is not None and not encoding_meant(label):
        raise root.error(f'unknown encoding "{label}"; write one such as utf-8, gbk, big5, shift_jis or euc-jp')
    return label and encoding_meant(label)


def _arguments(root: Node, variables: Variables) -> dict[str, str]:
    arguments = {name: root.attributes[name] for name in ("depth", "scope", "files", "whitespace") if root.get(name)}
    if output := root.one("output"):
        arguments |= {name: variables.fill(value, output) for name, value in output.attributes.items()}
        for name in (output.get("format") or "").lower().replace(",", " ").split():
            if name not in (formats := grammar.choices("format")) and not name.startswith("${"):
                raise output.error(f'unknown format "{name}"; {suggest(name, formats)}')
    return {name: value.strip() for name, value in arguments.items()}


def _pages(root: Node, records: RecordBuilder, locale: str | None) -> dict[str, PageRule]:
    nodes = root.named("page")
    names = list(nodes)
    follows = {name: [follow_of(f, node, names, locale) for f in node.all("follow")] for name, node in nodes.items()}
    follows = with_counting(nodes, with_inheritance(nodes, follows))
    inherited = inherited_fields(follows)
    revisit, render = revisit_of(root.one("revisit"), Revisit()), render_of(root.one("tuning"), None)
    pages = {}
    for name, node in nodes.items():
        images, continuation = node.one("images"), node.one("continue")
        next_part = follow_of(continuation, node, names, locale) if continuation else None
        for rule, written in (*zip(follows[name], node.all("follow"), strict=False), (next_part, continuation)):
            if rule and written:
                check_placeholders(rule, written, inherited[name])
        pages[name] = PageRule(
            name,
            revisit=revisit_of(node.one("revisit"), revisit),
            render=render_of(node, render_of(node.one("tuning"), render)),
            image_filter=_image_filter(images),
            url=pattern_of(node, "url"),
            links=_links(node.one("links")),
            images=ImagesRule(locators_of(images), bool(images.flag("download"))) if images else None,
            follows=tuple(follows[name]),
            continuation=next_part,
            records=tuple(records.build(record, inherited[name]) for record in node.all("record")),
        )
    return pages


def _links(node: Node | None) -> LinksRule | None:
    """The rule for <links>. `download="documents"` includes linked images."""
    if node is None:
        return None
    wanted = node.get("download") or "none"
    return LinksRule(locators_of(node), wanted not in ("none", "false"), wanted in ("documents", "all", "true"))


def _image_filter(node: Node | None) -> ImageFilter:
    if node is None:
        return ImageFilter()
    width, height = node.integer("min-width") or 0, node.integer("min-height") or 0
    return ImageFilter(width, height, node.flag("icons") is not False, node.integer("max-pages"))
