// Marks the words that two texts do not share, by their longest common subsequence.

// Scripts without spaces are compared a character at a time.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`\\s*(?:[${UNSPACED}]|[^\\s${UNSPACED}]+)`, "gu");

// Case and invisible characters make no difference to a verdict, so they are not marked.
const folded = (word) => word.normalize("NFKC").replace(/\p{Cf}/gu, "").trim().toLowerCase();

/** For each text, its runs of words as {text, differs}. */
export function differences(first, second) {
  const words = [first, second].map((text) => text.match(WORD) ?? []);
  const [a, b] = words.map((list) => list.map(folded));
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] =
        a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const shared = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      shared[0].add(i++);
      shared[1].add(j++);
    } else if (common[i + 1][j] >= common[i][j + 1]) {
      i++;
    } else {
      j++;
    }
  }
  return words.map((list, side) => runs(list, shared[side]));
}

function runs(words, shared) {
  const found = [];
  words.forEach((word, place) => {
    const differs = !shared.has(place);
    if (found.at(-1)?.differs === differs) {
      found.at(-1).text += word;
    } else {
      const text = word.trimStart();
      found.push({ text: word.slice(0, -text.length), differs: false }, { text, differs });
    }
  });
  return found;
}
