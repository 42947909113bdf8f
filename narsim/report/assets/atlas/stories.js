// The page's data, and the helpers that every part uses. Users' text only ever becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const ENDS = new Map(data.ends);

const groups = data.groups.map(([name, traits], number) => ({ name, traits, number, stories: [] }));
const stories = data.stories.map(([key, title, sentences, x, y, group, card, original, lists], position) => {
  const text = sentences.join(" ");
  return { key, title, sentences, text, x, y, group: groups[group], card, original, lists, position };
});
for (const story of stories) story.group.stories.push(story);
const byKey = new Map(stories.map((story) => [story.key, story]));

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const spoken = (name) => name.replaceAll("-", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
const isLink = (text) => /^https?:\/\/\S+$/.test(text);
const swatch = (colour) => make("span", { className: "swatch", style: `background: ${colour}` });
