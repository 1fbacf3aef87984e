// What may be written where, as template.xsd says.

let schema = null;

export function learnGrammar(xsd) {
  schema = new DOMParser().parseFromString(xsd, "application/xml").documentElement;
}

const definition = (tag, name) =>
  [...schema.children].find((each) => each.localName === tag && each.getAttribute("name") === name);

/** The `element`s or `attribute`s of a type, with those of the groups that it refers to. */
function members(type, tag) {
  return [...(type?.querySelectorAll("*") ?? [])].flatMap((each) => {
    if (each.hasAttribute("ref")) return members(definition(each.localName, each.getAttribute("ref")), tag);
    return each.localName === tag ? [each] : [];
  });
}

const member = (type, tag, name) => members(type, tag).find((each) => each.getAttribute("name") === name);
const typeOf = (declaration, tag) => definition(tag, declaration?.getAttribute("type"));
const helpOf = (node) => node?.querySelector(":scope > annotation > documentation")?.textContent;

/** The type of the innermost element, given the tags from the root down. */
const typeAt = (tags) =>
  tags
    .slice(1)
    .reduce((type, tag) => typeOf(member(type, "element", tag), "complexType"), definition("complexType", tags[0]));

const described = (each) => ({
  word: each.getAttribute("name"),
  help: helpOf(each) ?? helpOf(typeOf(each, "complexType")),
});

export const childrenAt = (tags) => members(typeAt(tags), "element").map(described);
export const attributesAt = (tags) => members(typeAt(tags), "attribute").map(described);

export function valuesAt(tags, attribute) {
  const type = typeOf(member(typeAt(tags), "attribute", attribute), "simpleType");
  return members(type, "enumeration").map((each) => ({ word: each.getAttribute("value") }));
}
