// Column choices, as they are typed or as they are pasted from a message or a command line.

const FLAG = /(?:^|\s)--column[\s=]+/;
const QUOTED = /^(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’|`(.*)`)(:[^:]*)?$/;

/** Removes the quotes around a text, which a unit may follow. Other quotes are part of a name. */
function unquote(text) {
  const match = QUOTED.exec(text.trim());
  if (!match) return text.trim();
  const [, double, single, ...rest] = match;
  return [double?.replace(/\\(["\\$`])/g, "$1"), single?.replaceAll("'\\''", "'"), ...rest].join("");
}

function choiceOf(text) {
  const choice = unquote(text);
  const equals = choice.indexOf("=");
  return equals < 0 ? choice : `${choice.slice(0, equals).trim()}=${unquote(choice.slice(equals + 1))}`;
}

/** Returns each PART=NAME or PART=NAME:UNIT in a text that has one on each line. */
export const columnChoices = (text) => text.split("\n").flatMap((line) => unquote(line).split(FLAG)).map(choiceOf).filter(Boolean);
