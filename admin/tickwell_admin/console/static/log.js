// A run's log: follows it with a cursor, and shows the lines that match the search.
"use strict";

{
  const POLL_MS = 1000;
  const MOST_SHOWN = 20000; // Past this a browser crawls. The search and the download cover all.
  const view = $("#log");
  const search = $("#log-search");
  const lines = [];
  let cursor = "";

  function draw(line) {
    const wanted = search.value.toLowerCase();
    const at = line.text.toLowerCase().indexOf(wanted);
    line.row?.remove();
    line.row = null;
    if (at < 0) return;
    if (view.lastChild?.dataset.attempt !== line.attempt) {
      const heading = view.appendChild(document.createElement("h3"));
      heading.textContent = $(`#attempt-${line.attempt}`)?.textContent ?? view.dataset.attempt;
      heading.dataset.attempt = line.attempt;
    }
    const row = (line.row = view.appendChild(document.createElement("div")));
    Object.assign(row.dataset, { line: line.number, attempt: line.attempt });
    if (!wanted) return row.append(line.text);
    const mark = document.createElement("mark");
    mark.textContent = line.text.slice(at, at + wanted.length);
    row.append(line.text.slice(0, at), mark, line.text.slice(at + wanted.length));
  }

  function drawAll() {
    const wanted = search.value.toLowerCase();
    view.replaceChildren();
    lines.filter((line) => line.text.toLowerCase().includes(wanted)).slice(-MOST_SHOWN).forEach(draw);
    tell();
  }

  function tell() {
    $("#log-none").textContent = lines.length ? view.dataset.noMatch : view.dataset.empty;
    $("#log-cut").hidden = view.childElementCount < MOST_SHOWN;
  }

  // A chunk may end in the middle of a line, which the next one goes on with.
  function take({ attempt, text }) {
    return text.split(/(?<=\n)/).map((piece) => {
      const last = lines.at(-1);
      if (last?.attempt !== attempt || last.ended) lines.push({ attempt, text: "", number: lines.length + 1 });
      const line = lines.at(-1);
      line.ended = piece.endsWith("\n");
      line.text += line.ended ? piece.slice(0, -1) : piece;
      return line;
    });
  }

  async function poll() {
    let wait = POLL_MS;
    const resting = cursor && (document.hidden || sessionStorage.paused === "true");
    const url = `${view.dataset.url}?${new URLSearchParams({ cursor })}`;
    const response = !resting && (await fetch(url, { redirect: "manual" }).catch(() => null));
    if (response?.ok) {
      const answer = await response.json();
      const following = view.scrollHeight - view.scrollTop - view.clientHeight < 30;
      const changed = new Set(answer.chunks.flatMap(take));
      if (changed.size && view.childElementCount + changed.size > MOST_SHOWN) drawAll();
      else changed.forEach(draw);
      if (following) view.scrollTop = view.scrollHeight;
      tell();
      cursor = answer.cursor;
      if (answer.complete) return;
      if (answer.chunks.length) wait = 100;
    }
    setTimeout(poll, wait);
  }

  search.addEventListener("input", drawAll);
  poll();
}
