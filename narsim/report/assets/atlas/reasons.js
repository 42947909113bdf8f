// A story's neighbours, and why each is near. The words are made here, as storing them would treble the file.

const listName = () => (data.lists.includes(state.get("by")) ? state.get("by") : data.lists[0]);
const joined = (names) => [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" and ");

// The part of a story or its card that has the words; else its theme, or its start.
function gist({ text, card }, words = []) {
  const lines = ["theme", "course", "outcome"].flatMap((name) => (card?.[name] ? capital(card[name]) : []));
  return excerpt([text, ...lines].find((one) => hitsIn(one.normalize("NFD"), words).length) ?? lines[0] ?? text, words);
}

// Rounded down, and never 100%, which a sample of pairs cannot show.
const share = (tenths) => `${tenths >= 990 ? Math.min(tenths, 999) / 10 : Math.floor(tenths / 10)}%`;

function neighboursOf(story) {
  const name = listName(), parts = name === "overall" ? data.parts : [];
  return story.lists[data.lists.indexOf(name)].map(([position, tenths, ...rest]) => ({
    story: stories[position],
    tenths,
    parts: parts.map((part, n) => [part, rest[n]]),
    sentences: rest.slice(parts.length),
  }));
}

function motifsInWords(one, other) {
  const depth = (motif) => one.motifs.indexOf(motif) + other.motifs.indexOf(motif);
  const shared = one.motifs.filter((motif) => other.motifs.includes(motif)).sort().sort((x, y) => depth(x) - depth(y));
  return `They share ${shared.length ? `the motif${shared.length > 1 ? "s" : ""} ${joined(shared.map(spoken))}` : "no motif"}.`;
}

function endingsInWords(one, other) {
  if (!one.ending || !other.ending) return "";
  return one.ending === other.ending ? `Both end ${ENDS.get(one.ending)}.` : `Unlike this story, it ends ${ENDS.get(other.ending)}.`;
}

// On one aspect, whole cards were compared by that line, so it is the reason. Sentences only illustrate.
function reason(own, { story, parts, sentences }) {
  const name = listName(), [one, other] = [own.card, story.card];
  const motifs = one && other && name !== "outcome" && (name === "overall" || one.motifs.some((motif) => other.motifs.includes(motif))) && motifsInWords(one, other);
  const endings = one && other && ["overall", "outcome"].includes(name) && endingsInWords(one, other);
  const line = other?.[name === "overall" ? "theme" : name];
  const quoted = (label, text) => make("q", {}, make("span", { className: "muted" }, `${label}: `), text);
  return [
    (motifs || endings) && make("p", { className: "reason" }, [motifs, endings].filter(Boolean).join(" ")),
    line && quoted(`Its ${name === "overall" ? "theme" : name}`, line),
    sentences.length && quoted("Here", own.sentences[sentences[0]]),
    sentences.length && quoted("There", story.sentences[sentences[1]]),
    parts.length && make("p", { className: "muted" }, parts.map(([part, tenths]) => `${capital(part)} ${share(tenths)}`).join(" · ")),
  ];
}
