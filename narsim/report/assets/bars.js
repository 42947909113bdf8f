// The features' contributions as bars, largest first, each with a line on what it means.

const MOST_BARS = 8; // so that they share a small screen with the verdict
const total = (triple) => sum(triple.shares.values());
const largest = (triple) => Math.max(Math.abs(total(triple)), ...[...triple.shares.values()].map(Math.abs));
// Bars share one scale, so that a close call looks like one. A clear call stretches it.
const usualReach = triples.map(largest).sort((x, y) => x - y)[Math.floor(0.75 * triples.length)];
let unfolded = false;

function showBars(triple) {
  const shares = [...triple.shares].filter(([name]) => features.has(name)).sort(([, x], [, y]) => Math.abs(y) - Math.abs(x));
  const folded = unfolded || shares.length <= MOST_BARS ? [] : shares.splice(MOST_BARS - 1);
  const rest = sum(folded.map(([, share]) => share));
  const reach = Math.max(usualReach, largest(triple), Math.abs(rest)) || 1;
  const row = (name, share, className, ...meaning) => {
    const cells = ["a", "b"].map((side) => make("td", side, make("div", "")));
    const bar = make("span", "bar");
    bar.style.width = `calc((100% - 3rem) * ${Math.abs(share) / reach})`;
    cells[share > 0 ? 0 : 1].firstChild.append(bar, Math.abs(share).toFixed(3));
    return make("tr", className, Object.assign(make("th", "", name), { scope: "row" }), ...cells, make("td", "meaning", ...meaning));
  };
  const rows = shares.map(([name, share]) => row(name, share, "", meanings.get(name), " ", make("b", "", triple.remarks.get(name) ?? "")));
  if (folded.length) rows.push(row(`${folded.length} smaller`, rest, "", unfoldButton(triple)));
  fill("#shares tbody", ...rows, row("total", total(triple), "total", "The sum of the bars, in log-odds: 0 is a toss-up, and 1 is 73% sure."));
  $("#weighed").textContent = triple.basis === "score" ? "What it measures" : "What it measures. These bars did not decide";
  $("#shares").classList.toggle("overruled", triple.basis !== "score");
  $("#shares").hidden = !rows.length;
}

function unfoldButton(triple) {
  const onclick = () => {
    unfolded = true;
    showBars(triple);
  };
  return Object.assign(make("button", "", "Show every feature"), { type: "button", onclick });
}
