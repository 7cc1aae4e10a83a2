const graphemes = new Intl.Segmenter();

/** Text as the search compares it: whatever its case, accents, width, quotes and kind of blank. */
function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .replace(/[\u0300-\u036f\p{Default_Ignorable_Code_Point}]/gu, "")
    .normalize("NFC")
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐–—−]/g, "-")
    .replace(/[\s↵]/g, " ");
}

/** What finds the query in folded text, or null if there is nothing to look for. */
function patternOf(query) {
  const escaped = folded(query).trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return escaped ? new RegExp(escaped.replace(/ +/g, " +"), "g") : null;
}

/** The stretches of an element's text that match, which can run across the cells of a drawing. */
function* rangesIn(element, pattern) {
  const sources = []; // for each unit of the folded text, the character that gave it
  let text = "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    for (const { segment, index } of graphemes.segment(node.data)) {
      text += folded(segment);
      while (sources.length < text.length) sources.push({ node, start: index, end: index + segment.length });
    }
  }
  for (const match of text.matchAll(pattern)) {
    const first = sources[match.index];
    const last = sources[match.index + match[0].length - 1];
    yield new StaticRange({
      startContainer: first.node,
      startOffset: first.start,
      endContainer: last.node,
      endOffset: last.end,
    });
  }
}
