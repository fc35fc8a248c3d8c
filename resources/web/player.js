// Shows a recording, one moment at a time. It computes nothing about any network.
"use strict";
const recording = JSON.parse(document.getElementById("recording").textContent);
const { pages, words } = recording;
const PASSING = 350, WAITING = 2200; // milliseconds for a moment of training, and for a phase
let page = 0, moment = 0, timer = null, lesson = null;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const part = (className, ...children) => make("div", { className }, ...children);

function fill(element, children) {
  element.textContent = "";
  element.append(...children);
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function named(element, name) {
  element.title = name;
  element.setAttribute("aria-label", name);
  return element;
}

function term(place) {
  const [width, ascent, descent, texts, rules] = recording.terms[place];
  const em = (length) => `${length / recording.size}em`;
  const style = `width: ${em(width)}; height: ${em(ascent + descent)}; vertical-align: ${em(-descent)}`;
  return shape(
    "svg",
    { viewBox: `0 ${-ascent} ${width} ${ascent + descent}`, style },
    ...texts.map(([x, y, text, size, tint]) => shape("text", { x, y, "font-size": size, class: tint }, text)),
    ...rules.map(([points, thickness, tint]) => shape("polyline", { points, "stroke-width": thickness, class: tint })),
  );
}

// A line breaks before an equals sign if it can, or the first term after the sign would look like the answer.
function formula({ spoken, terms }, className = "") {
  const element = make("span", { className });
  for (const piece of terms.map(term)) {
    if (!element.lastChild || piece.textContent.startsWith("=")) element.append(make("span", { className: "side" }));
    element.lastChild.append(piece);
  }
  element.setAttribute("role", "math");
  element.setAttribute("aria-label", spoken);
  return element;
}

// The author's words in `html` were escaped when the page was written.
function rich({ html, insets }, tag = "div") {
  const element = make(tag, { innerHTML: html });
  element.querySelectorAll(".slot").forEach((slot, place) => {
    const inset = insets[place];
    slot.append(inset.terms ? formula(inset) : make("img", { src: recording.pictures[inset.picture], alt: inset.caption }));
  });
  return element;
}

function question({ text, choices, answer, why }) {
  const buttons = choices.map((choice) => rich(choice, "button")), verdict = make("b");
  const explanation = make("div", { hidden: true }, verdict, rich(why));
  const element = make("div", { className: "question" }, rich(text), ...buttons, explanation);
  element.showAnswer = () => {
    buttons[answer].className = "right";
    explanation.hidden = false;
  };
  buttons.forEach((button, place) => {
    button.onclick = () => {
      if (!explanation.hidden) return;
      button.className = "wrong";
      verdict.textContent = place === answer ? words.right : words.wrong;
      element.showAnswer();
    };
  });
  return element;
}

function derivation({ aim, lines, verdict, holds }) {
  const line = ({ text, claims }) => make("li", {}, text, ...claims.map((claim) => formula(claim, "formula")));
  const list = make("ol", { className: verdict ? "" : "unfinished" }, ...lines.map(line));
  return [make("b", {}, aim), list, make("b", { className: holds ? "positive" : "negative" }, verdict)];
}

// Figures are kept and given new pictures, so that nothing flickers or loses its scrolling.
function showFigures(holder, figures) {
  while (holder.children.length > figures.length) holder.lastChild.remove();
  while (holder.children.length < figures.length) {
    const zoom = make("button", { onclick: () => document.body.classList.toggle("zoomed") }, words.zoom);
    const frame = part("frame", make("img", { draggable: false, decoding: "sync" }));
    holder.append(make("figure", {}, make("figcaption", {}, make("span"), zoom), frame, part("why"), part("note")));
  }
  figures.forEach(({ picture, derivation: why, title, note, wide }, place) => {
    const figure = holder.children[place], find = (selector) => figure.querySelector(selector);
    figure.className = wide ? "wide" : "";
    find("button").hidden = !wide;
    find("span").textContent = title;
    find(".note").textContent = note;
    find(".frame").hidden = Boolean(why);
    fill(find(".why"), why ? derivation(why) : []);
    if (why) find(".why").scrollTop = find(".why").scrollHeight;
    else Object.assign(find("img"), { src: recording.pictures[picture], alt: title });
  });
}

const where = part("where"), notes = part("notes"), pictures = part("pictures");
const working = part("working"), text = part("words"), beside = part("beside");
const titles = pages.map(({ title }, place) => make("option", {}, `${place + 1} / ${pages.length} · ${title}`));
const chooser = named(make("select", {}, ...titles), words.page);
const slider = named(make("input", { type: "range", min: 0 }), words.moment);
const back = named(make("button", { className: "back" }, "‹"), words.back);
const play = named(make("button", { className: "play" }), words.play);
const next = make("button", { className: "next" }, `${words.next} ›`);
const home = recording.index ? [make("a", { href: recording.index }, `‹ ${words.course}`)] : [];
working.setAttribute("aria-live", "polite");
document.body.append(
  make("header", {}, ...home, make("h1", {}, document.title), chooser),
  make("main", { className: "player" }, part("stage", where, notes, pictures), working, text, beside),
  make("nav", {}, back, play, slider, next),
);

function showPage() {
  const { title, texts, questions } = pages[page], children = [make("h2", {}, title)];
  if (texts.text) children.push(rich(texts.text));
  for (const key of ["watch", "try"]) if (texts[key]) children.push(make("h3", {}, words[key]), rich(texts[key]));
  const then = texts.then && make("details", { className: "then" }, make("summary", {}, words.then), rich(texts.then));
  lesson = { then, questions: questions.map(question) };
  fill(text, [...children, ...(then ? [then] : []), ...lesson.questions]);
  text.hidden = text.children.length === 1; // a title alone, which the chooser shows too
  text.scrollTop = 0;
  chooser.selectedIndex = page;
  slider.max = pages[page].moments.length - 1;
}

function show(toPage, toMoment) {
  const turned = toPage !== page || !lesson;
  [page, moment] = [toPage, toMoment];
  if (turned) showPage();
  const now = pages[page].moments[moment], before = pages[page].moments[moment - 1];
  where.textContent = now.where;
  notes.textContent = now.notes;
  showFigures(beside, now.beside);
  showFigures(pictures, now.stage);
  const formulas = now.formulas.map((line) => formula(line, "formula"));
  fill(working, [part("whose", now.whose), ...formulas, make("p", { className: "sentence" }, now.sentence)]);
  if (lesson.then && now.revealed) lesson.then.open = true;
  lesson.questions.forEach((element, place) => {
    element.classList.toggle("asked", now.question === place + 1);
    if (now.answered.includes(place + 1)) element.showAnswer();
  });
  const newlyRevealed = now.revealed && !(before && before.revealed) && lesson.then;
  const news = lesson.questions[now.question - 1] || newlyRevealed;
  if (news) news.scrollIntoView({ block: "center" });
  else if (turned || (before && (before.question || before.revealed))) window.scrollTo(0, 0);
  slider.value = moment;
  back.disabled = page === 0 && moment === 0;
  next.disabled = page === pages.length - 1 && isLast();
}

const isLast = () => moment === pages[page].moments.length - 1;
const isPassing = () => pages[page].moments[moment].passing;

function pause() {
  clearTimeout(timer);
  timer = null;
  play.textContent = "▷";
}

// Goes on to the next moment for as long as `goesOn` holds.
function run(goesOn) {
  pause();
  if (isLast()) return;
  show(page, moment + 1);
  if (isLast() || !goesOn()) return;
  play.textContent = "Ⅱ";
  timer = setTimeout(run, isPassing() ? PASSING : WAITING, goesOn);
}

function forward() {
  if (timer !== null && isPassing()) {
    pause();
    show(page, pages[page].moments.findIndex((each, place) => place > moment && !each.passing));
  } else if (!isLast()) run(isPassing);
  else if (page < pages.length - 1) show(page + 1, 0);
}

function backward() {
  pause();
  let place = moment - 1;
  while (place > 0 && pages[page].moments[place].passing) place--;
  if (place >= 0) show(page, place);
  else if (page > 0) show(page - 1, pages[page - 1].moments.length - 1);
}

function toggle() {
  if (timer !== null) return pause();
  if (isLast()) show(page, 0);
  run(() => !pages[page].moments[moment].question);
}

next.onclick = forward;
back.onclick = backward;
play.onclick = toggle;
slider.oninput = () => (pause(), show(page, slider.valueAsNumber));
chooser.onchange = () => (pause(), show(chooser.selectedIndex, 0), chooser.blur());
pictures.onclick = (event) => {
  if (!event.target.closest("img, .why")) return;
  const box = pictures.getBoundingClientRect();
  (event.clientX < box.left + box.width / 3 ? backward : forward)();
};
document.onkeydown = (event) => {
  const onControl = event.target.closest("button, summary, select");
  const keys = { PageDown: forward, PageUp: backward };
  if (event.target !== slider) Object.assign(keys, { ArrowRight: forward, ArrowLeft: backward });
  if (!onControl) keys[" "] = toggle;
  if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
};
pause();
show(0, 0);
