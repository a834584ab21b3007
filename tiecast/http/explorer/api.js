// Requests to the server, and the token that they carry.

import { query } from "./address.js";

export const UNREACHABLE = 0;
const MOST_NAMES_AT_ONCE = 100;
const NAME_MILLISECONDS = 30_000;

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = () => localStorage.getItem("token");

// A header can hold nothing else, and fetch would throw on every request.
export const isSendable = (text) => /^[\x20-\x7e]+$/.test(text);

export function rememberToken(text) {
  if (isSendable(text)) localStorage.setItem("token", text);
}

// Of a stream that never ends, `firstChunk` reads only what comes first.
export async function send(path, { method = "GET", body, bearer = token(), firstChunk } = {}) {
  const headers = bearer ? { authorization: `Bearer ${bearer}` } : {};
  try {
    const response = await fetch(path, { method, body, headers, signal: AbortSignal.timeout(120_000) });
    if (!firstChunk) return { status: response.status, text: await response.text() };
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const { value } = await reader.read();
    await reader.cancel();
    return { status: response.status, text: value };
  } catch {
    return { status: UNREACHABLE, text: "" };
  }
}

function faultOf({ status, text }) {
  try {
    return new ApiError(status, JSON.parse(text).error);
  } catch {
    return new ApiError(status, status ? `The server answered ${status}.` : "The server does not answer.");
  }
}

async function request(path, parameters = {}, body) {
  const options = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const reply = await send(`v1/${path}${query(parameters)}`, options);
  dispatchEvent(new CustomEvent("replied", { detail: reply.status }));
  if (reply.status !== 200) throw faultOf(reply);
  return JSON.parse(reply.text);
}

const names = new Map();

export const displayName = (person) => names.get(person)?.name;

function peopleIn(value, key) {
  if (Array.isArray(value)) return value.flatMap((one) => peopleIn(one, key));
  if (typeof value === "string") return ["person", "user", "path", "people"].includes(key) ? [value] : [];
  return value && typeof value === "object" ? Object.entries(value).flatMap(([name, one]) => peopleIn(one, name)) : [];
}

export async function learnNames(people) {
  const unknown = [...new Set(people)].filter((one) => !(names.get(one)?.until > Date.now()));
  while (unknown.length) {
    const person = unknown.splice(0, MOST_NAMES_AT_ONCE);
    const found = await request("display-names", { person }).catch(() => []);
    found.forEach((name, at) => names.set(person[at], { name, until: Date.now() + NAME_MILLISECONDS }));
  }
}

// The reply comes with its people's names known, so that no row changes once it is drawn.
export async function ask(path, parameters, body) {
  const reply = await request(path, parameters, body);
  await learnNames(peopleIn(reply));
  return reply;
}
