// One triple: its verdict and the reason in words, then its bars, evidence and cards.

const ROUNDS = { forward: "with A shown first", swapped: "with B shown first", extra: "in an extra round" };
const cardsDecided = (triple) => data.onCards.some((feature) => decided(triple, feature));

function showTriple(triple, query) {
  $("#empty").hidden = Boolean(triple);
  $("#detail").hidden = !triple;
  if (!triple) return;
  showVerdict(triple);
  showBars(triple);
  showCards(triple, showEvidence(triple, query));
  const { aspects = {} } = triple;
  const sides = Object.keys(ASPECTS).filter((name) => aspects[name]).map((name) => `${ASPECTS[name]}: ${aspects[name]}`);
  fill("#aspects", sides.length && `Closer on each aspect alone, which need not agree with the verdict. ${sides.join(" · ")}`);
  const others = data.others.map((name, i) => make("span", "", `${name}: `, make("b", "", letter(triple.others[i]))));
  fill("#others", others.length && "Other systems chose", ...others);
}

function showVerdict(triple) {
  const side = letter(triple.answer);
  const outcome = { right: "✓ right", wrong: `✗ wrong: the label says ${letter(triple.label)}` }[triple.outcome] ?? "";
  fill("#verdict", make("b", side.toLowerCase(), `Story ${side}`), " is closer to the anchor ", make("small", triple.outcome, outcome));
  const decider = { score: triple.votes ? "the features and the judge" : "the features" }[triple.basis];
  const facts = [
    triple.id,
    `Triple ${triple.position + 1}`,
    triple.confidence && sureness(triple),
    triple.decidedBy && `decided by ${decider ?? `the ${triple.decidedBy}`}`,
  ];
  fill("#facts", facts.filter(Boolean).join(" · "));
  fill("#because", triple.because ?? "This answer comes from a file of predictions, which gives no reason.");
  fill("#reason", triple.reason && make("b", "", "The judge says: "), triple.reason);
  const source = cardsDecided(triple) ? "From the cards. " : "As illustration. ";
  fill("#explanation", triple.explanation && make("b", "", source), triple.explanation);
  fill("#votes", triple.votes && !triple.grades && `The judge's votes. ${describeVotes(triple.votes)}.`);
  const cautions = [
    triple.seen && "The model was trained on this triple, so it is no fair test.",
    triple.fallback && "The LLM gave too few votes or no card, so this verdict was reached without them.",
  ];
  fill("#cautions", cautions.filter(Boolean).join(" "));
}

function sureness({ confidence, aspect, basis }) {
  const lean = `a lean of ${percent(confidence)} (not calibrated)`;
  if (aspect) return `on the ${ASPECTS[aspect].toLowerCase()} alone, ${lean}`;
  return basis === "judge" ? lean : `${percent(confidence)} confident`;
}

// A letter always means this page's story, whichever the judge saw first.
function describeVotes(votes) {
  const round = ([name, cast]) => {
    const said = Array.isArray(cast) ? cast.map((vote) => (vote === null ? "tie" : letter(vote))).join(", ") : `${percent(cast)} for A`;
    return said && `${said} ${ROUNDS[name.split("_")[0]]}`;
  };
  const rounds = (of) => Object.entries(of).map(round).filter(Boolean).join("; ");
  return votes.theme ? Object.entries(ASPECTS).map(([name, title]) => `${title}: ${rounds(votes[name])}`).join(". ") : rounds(votes);
}

function showCards(triple, pairs) {
  const { cards, grades } = triple;
  const row = (title, cell) => {
    const cells = ["a", "anchor", "b"].map((side) => make("td", side, ...cell(side)));
    for (const one of cells) one.dataset.story = SIDES[one.className];
    const head = Object.assign(make("th", "", title), { scope: "row" });
    return cells.some((one) => one.textContent) ? [make("tr", "", head, ...cells)] : [];
  };
  const told = (side, name) => {
    const text = cards?.[side][name] ?? "";
    return [marked(text, pairsIn(text, side, pairs)), make("small", "", grades?.[side] ? `graded ${grades[side][name]} of 9` : "")];
  };
  const motifs = (side) =>
    (cards?.[side].motifs ?? []).flatMap((motif, n) => {
      const isShared = (side === "anchor" ? ["a", "b"] : ["anchor"]).some((other) => cards[other].motifs.includes(motif));
      return [n ? ", " : "", make(isShared ? "mark" : "span", "motif", motif.replaceAll("-", " "))];
    });
  const rows = [
    ...Object.entries(ASPECTS).flatMap(([name, title]) => row(title, (side) => told(side, name))),
    ...row("Ending", (side) => [cards?.[side].ending ?? ""]),
    ...row("Motifs", motifs),
  ];
  fill("#cards tbody", ...rows);
  fill("#cards-role", cardsRole(triple));
  $("#cards").hidden = !rows.length;
}

function cardsRole(triple) {
  if (!triple.cards) return "The judge's grades of each story's likeness to the anchor.";
  if (cardsDecided(triple)) return "The cards that were compared. A model wrote them, and can be wrong.";
  return `${triple.grades ? "The judge's grades. The rest is illustration" : "Illustration"}: how a model describes the stories. It can be wrong.`;
}
