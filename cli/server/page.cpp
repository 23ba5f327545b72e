// GET /: a page on which to try the model. It holds nothing of the model, which it learns from
// /info, so it needs no token. Its script sets only `textContent`, and shows an explanation in a
// frame that may run no script.
#include <random>

#include "cli/server/routes.h"

namespace heed::server {
namespace {

constexpr std::string_view page_markup = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>heed</title>
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 1.5rem 0 .5rem; border-bottom: 1px solid #d8dde5 }
label { display: block; margin: .7rem 0; color: #5a6475 }
textarea, input, button { font: inherit; color: #1c2330; box-sizing: border-box }
textarea, #token { display: block; width: 100%; padding: .4rem }
#options { display: flex; flex-wrap: wrap; gap: 0 1rem }
#options input { display: block; width: 8rem }
button { padding: .35rem 1.2rem; margin-right: .5rem }
th, td { padding: .1rem 1rem .1rem 0; text-align: left; vertical-align: top }
th, #about { font-weight: 400; color: #5a6475 }
td, #status { white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: plaintext }
#status.failed { color: #b3261e }
iframe { width: 100%; border: 0 }
[hidden] { display: none !important }
</style>
<h1 id="name">heed</h1>
<p id="about"></p>
<form id="login" hidden>
  <label>Token <input id="token" type="password" autocomplete="off"></label>
  <button>Use this token</button>
</form>
<form id="ask" hidden>
  <label id="text-row">Text <textarea id="text" rows="4" dir="auto"></textarea></label>
  <label id="pair-row"><span id="pair-name"></span> <textarea id="pair" rows="2" dir="auto"></textarea></label>
  <label id="audio-row">Sound file <input id="audio" type="file" accept="audio/*"></label>
  <div id="options"></div>
  <button id="answer">Answer</button><button id="explain">Answer and explain</button>
</form>
<p id="status" role="status"></p>
<section id="result" hidden><h2>Answer</h2><div id="values"></div></section>
<section id="reasons" hidden><h2>Explanation</h2>
  <iframe id="frame" title="Explanation" sandbox="allow-same-origin"></iframe>
</section>
)html";

constexpr std::string_view page_script = R"js(
"use strict";
const $ = id => document.getElementById(id);
let model;

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function say(text, failed = false) {
  $("status").textContent = text;
  $("status").className = failed ? "failed" : "";
}

async function call(route, body) {
  const token = $("token").value.trim();
  const headers = token ? {Authorization: "Bearer " + token} : {};
  const reply = await fetch(route, body ? {method: "POST", headers, body: JSON.stringify(body)} : {headers});
  if (reply.status === 401) $("login").hidden = false;
  const json = await reply.json();
  if (!reply.ok) throw new Error(json.error.message);
  return json;
}

function show(parent, value) {
  const brief = x => typeof x === "number" && !Number.isInteger(x) ? x.toPrecision(4) : String(x);
  if (value === null || typeof value !== "object") return add(parent, "span", brief(value ?? "none"));
  if (Array.isArray(value) && value.every(x => typeof x !== "object")) {
    const more = value.length > 32 ? `, … (${value.length} in all)` : "";
    return add(parent, "span", (value.slice(0, 32).map(brief).join(", ") || "none") + more);
  }
  const table = add(parent, "table");
  if (Array.isArray(value)) {
    const names = Object.keys(value[0]), heading = add(table, "tr");
    for (const name of names) add(heading, "th", name);
    for (const item of value) {
      const row = add(table, "tr");
      for (const name of names) show(add(row, "td"), item[name]);
    }
    return;
  }
  for (const [name, part] of Object.entries(value)) {
    const row = add(table, "tr");
    add(row, "th", name);
    show(add(row, "td"), part);
  }
}

async function start() {
  try {
    model = await call("info");
  } catch (error) {
    const isFirstVisit = !$("login").hidden && !$("token").value;
    return say(isFirstVisit ? "This server needs its token." : error.message, !isFirstVisit);
  }
  say("");
  document.title = $("name").textContent = model.name;
  $("about").textContent = `${model.model}, for ${model.task}${model.int8 ? ", in int8" : ""}`;
  $("login").hidden = true;
  $("ask").hidden = false;
  $("text-row").hidden = model.input === "audio";
  $("audio-row").hidden = model.input !== "audio";
  $("pair-row").hidden = !model.takes_pairs;
  $("pair-name").textContent = model.input === "pairs" ? "Second text" : "Second text, if any";
  $("options").replaceChildren();
  for (const name of model.options) {
    const type = {chat: "checkbox", prefix: "text", stop: "text"}[name] ?? "number";
    Object.assign(add(add($("options"), "label", name), "input"), {name, type, step: "any"});
  }
}

function readOptions() {
  const options = {};
  for (const input of $("options").querySelectorAll("input")) {
    if (input.type === "checkbox") options[input.name] = input.checked;
    else if (input.value) options[input.name] = input.type === "number" ? Number(input.value) : input.value;
  }
  return options;
}

function readAudio() {
  return new Promise((resolve, reject) => {
    if (!$("audio").files.length) throw new Error("Choose a sound file.");
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",").pop());
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL($("audio").files[0]);
  });
}

async function ask(explains) {
  const options = readOptions(), audio = model.input === "audio" ? await readAudio() : undefined;
  const text = audio === undefined ? $("text").value : undefined;
  const pair = model.input === "pairs" || $("pair").value ? $("pair").value : undefined;
  const answer = await call("predict", {texts: text, pairs: pair, audio, ...options});
  $("values").replaceChildren();
  show($("values"), answer.predictions[0]);
  $("result").hidden = false;
  if (explains) {
    // A language model's explanation scores the text itself, and takes no options.
    const own = model.options.includes("max_tokens") ? {} : options;
    $("frame").srcdoc = (await call("explain", {text, pair, audio, html: true, ...own})).html;
    $("reasons").hidden = false;
  }
  say((answer.warnings ?? []).map(warning => "Note: " + warning.message).join("\n"));
}

function fitFrame() {
  $("frame").style.height = 0;
  $("frame").style.height = $("frame").contentDocument.documentElement.scrollHeight + 20 + "px";
}

$("frame").onload = window.onresize = fitFrame;
$("login").onsubmit = event => { event.preventDefault(); start(); };
$("ask").onsubmit = async event => {
  event.preventDefault();
  $("result").hidden = $("reasons").hidden = $("answer").disabled = $("explain").disabled = true;
  say("Working…");
  await ask(event.submitter === $("explain")).catch(error => say(error.message, true));
  $("answer").disabled = $("explain").disabled = false;
};
start();
)js";

}  // namespace

Reply page(Call& /*call*/) {
  std::random_device random;
  const std::string nonce =
      fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  return {
      200,
      fmt::format("{}<script nonce=\"{}\">{}</script>\n</html>\n", page_markup, nonce, page_script),
      "text/html; charset=utf-8",
      {{"Content-Security-Policy",
        fmt::format("default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; "
                    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
                    "frame-ancestors 'none'",
                    nonce)}}};
}

}  // namespace heed::server
